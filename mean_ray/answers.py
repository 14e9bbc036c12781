"""What a prediction says: the same keys in Python, on the command line and over HTTP."""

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
