"""An answer as the columns of a table."""

from collections.abc import Mapping, Sequence
from typing import Any

_ASPECTS_NAMED = 10


def answer_columns(
    answer: Mapping[str, Any], labels: Sequence[str], nested: bool = False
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
        **details,
        "unread": answer.get("unread"),
        "error": answer.get("error"),
    }
