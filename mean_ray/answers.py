"""What a prediction says: the same keys in Python, on the command line and over HTTP."""

from typing import Literal

# pydantic, which writes the OpenAPI schema from these, needs this TypedDict on Python 3.11.
from typing_extensions import TypedDict


class AspectView(TypedDict):
    """How the article reads through one entity or pair. It describes the article, not them."""

    name: str
    kind: str
    mentions: int
    probabilities: dict[str, float]


class Prediction(TypedDict):
    id: str
    label: str
    probabilities: dict[str, float]
    aspects: list[AspectView]


class Refusal(TypedDict):
    id: str
    error: str


Answer = Prediction | Refusal


class Span(TypedDict):
    """`text[start:end]` of the article's text, counted in Unicode code points."""

    start: int
    end: int


class Word(Span):
    text: str
    weight: float


class Sentence(Span):
    """`weight` is its share of the evidence, and `favours` the label that it points to."""

    text: str
    weight: float
    favours: str
    words: list[Word]


class AspectSentence(TypedDict):
    """`sentence` is an index into the explanation's `sentences`."""

    sentence: int
    weight: float
    tone_score: float
    words: list[Word]


class AspectEvidence(AspectView):
    """`tone` is that of the wording around it. `spans` are its mentions."""

    tone: Literal["negative", "neutral", "positive"]
    tone_score: float
    spans: list[Span]
    evidence: list[AspectSentence]


class Feature(TypedDict):
    """What it adds to each label's logit. A whole vector is one feature, without a `value`."""

    name: str
    group: str
    value: float | None
    contributions: dict[str, float]


class Explanation(TypedDict):
    """Only a model that is one regression has `features`."""

    id: str
    label: str
    probabilities: dict[str, float]
    aspects: list[AspectEvidence]
    title: str
    text: str
    title_weight: float
    sentences: list[Sentence]
    features: list[Feature]
