"""What a prediction says: the same keys in Python, on the command line and over HTTP."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NotRequired, final

# pydantic, which describes these for HTTP, needs this one.
from typing_extensions import TypedDict

Side = Literal["left", "right"] | None
ToneLabel = Literal["negative", "neutral", "positive"]


class AspectView(TypedDict):
    """How the article reads through one entity or pair. It describes the article, not them."""

    name: str
    kind: str
    mentions: int
    probabilities: dict[str, float]


# Final, so that a type checker tells answers apart by `"error" in answer`.
@final
class Prediction(TypedDict):
    """`unread` is the share of the article's words that were left out.

    With the labels `left` and `right` there is a `score`, from -1 to 1. A model that also judges
    strength gives the probability that the article is `hyperpartisan`.
    """

    id: str
    label: str
    probabilities: dict[str, float]
    score: NotRequired[float]
    hyperpartisan: NotRequired[float]
    aspects: list[AspectView]
    unread: float


@final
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
    """`weight` is its share of the evidence, and `favours` the label that it points to.

    `bias` is how likely it is to be slanted, from a model that has learnt that. `unread` are
    the stretches inside it that were left out, if any were.
    """

    text: str
    weight: float
    bias: NotRequired[float]
    favours: str
    words: list[Word]
    unread: NotRequired[list[Span]]


class AspectSentence(TypedDict):
    """`sentence` is an index into the explanation's `sentences`."""

    sentence: int
    weight: float
    tone_score: float
    words: list[Word]


class AspectEvidence(AspectView):
    """`tone` is how the article treats it. `spans` are its mentions."""

    tone: ToneLabel
    tone_score: float
    spans: list[Span]
    evidence: list[AspectSentence]


class Entity(TypedDict):
    """A person, organisation, group or cause. `tone` is how the article treats it."""

    name: str
    kind: str
    mentions: int
    side: Side
    tone: ToneLabel
    tone_score: float
    spans: list[Span]


class Feature(TypedDict):
    """What it adds to each label's logit. A whole vector is one feature, without a `value`."""

    name: str
    group: str
    value: float | None
    contributions: dict[str, float]


class Part(TypedDict):
    """What an entity, a pair or the `wording` adds to the score. `text` says it in words."""

    name: str
    kind: str
    value: float
    text: str


@final
class Explanation(TypedDict):
    """Only a model that is one regression has `features`. `parts` add up to `score`."""

    id: str
    label: str
    probabilities: dict[str, float]
    score: NotRequired[float]
    hyperpartisan: NotRequired[float]
    parts: NotRequired[list[Part]]
    aspects: list[AspectEvidence]
    unread: float
    entities: list[Entity]
    title: str
    text: str
    title_weight: float
    sentences: list[Sentence]
    features: list[Feature]


_ASPECTS_NAMED = 10
# The numbers that only some models give.
MEASURES = ("score", "hyperpartisan")
_PREFIX = "mean_ray_"


def has_sides(labels: Sequence[str]) -> bool:
    return "left" in labels and "right" in labels


def measures_of(labels: Sequence[str], learns_tone: bool) -> Sequence[str]:
    """Those of MEASURES that a model's predictions have."""
    if not has_sides(labels):
        return ()
    return MEASURES if learns_tone else ("score",)


def answer_columns(
    answer: Mapping[str, Any],
    labels: Sequence[str],
    measures: Sequence[str] = (),
    nested: bool = False,
) -> dict[str, object]:
    """The same columns for every answer of a model with these `labels`, refusals included.

    Each holds one number or text, unless the format can hold `nested` values.
    """
    probabilities, aspects = answer.get("probabilities"), answer.get("aspects")
    details = {"probabilities": probabilities, "aspects": aspects}
    if not nested:
        details = {f"probability_{label}": (probabilities or {}).get(label) for label in labels}
        names = [aspect["name"] for aspect in (aspects or [])[:_ASPECTS_NAMED]]
        details["aspects"] = "; ".join(names) or None
    return {
        "predicted_label": answer.get("label"),
        **{name: answer.get(name) for name in measures},
        **details,
        "unread": answer.get("unread"),
        "error": answer.get("error"),
    }


def names_beside(own: Iterable[object], ours: Sequence[str]) -> list[str]:
    """Names for our columns that none of the user's `own` has.

    Many tables have a `score` or a `hyperpartisan`, so those give way alone, and the rest together.
    """
    taken = {str(name).strip().casefold() for name in own}

    def free(prefix: str, names: Sequence[str]) -> str:
        while any(f"{prefix}{name}".casefold() in taken for name in names):
            prefix += _PREFIX
        return prefix

    shared = free("", [name for name in ours if name not in MEASURES])
    return [(free(shared, [name]) if name in MEASURES else shared) + name for name in ours]
