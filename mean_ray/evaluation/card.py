"""A model card, written from what the model records about itself."""

from collections.abc import Mapping, Sequence
from typing import Any

from mean_ray.bundle import Bundle
from mean_ray.systems import as_code

CARD = "README.md"

_ROWS = "A row for a person or an organisation describes the article, not them."
_LIMITS = (
    "It reads English only, and refuses text of fewer than 10 words.",
    "It judges wording, as its labels did. It is not a fact check.",
    _ROWS,
    "It tends to do worse on outlets, topics and years unlike those it learnt from.",
)
_AGREEMENT = (
    "These take the teacher's answers as the truth, so they say nothing of accuracy. The "
    "articles also chose the epoch, and the last linear steps were fitted with them."
)


def model_card(
    name: str,
    bundle: Bundle,
    about: str = "",
    sections: Mapping[str, str] | None = None,
    limits: Sequence[str] = (),
) -> str:
    """Markdown. `sections` go between the validation figures and the limits."""
    system = bundle.system
    labels, has_rows = (
        ", ".join(map(as_code, system.labels)),
        system.profile(system.config).has_aspects,
    )
    facts, caveat = system.describe(bundle.provenance)
    versions = ", ".join(map(" ".join, bundle.provenance["versions"].items()))
    if teacher := bundle.provenance.get("teacher"):
        facts.append(f"Distilled from the model with the digest `{teacher}`")
        caveat = _AGREEMENT
    parts = {
        "Data": _data(bundle.provenance["data"]),
        "Model": _listed([*facts, f"Trained with {versions}; `bundle.json` has every setting"]),
        "Validation": _validation(bundle.provenance) + caveat,
        **(sections or {}),
        "Limits": _listed([*limits, *(one for one in _LIMITS if has_rows or one != _ROWS)]),
    }
    opening = (
        f"# {as_code(name)}\n\nA mean-ray model that labels a news article as one of {labels}."
    )
    body = (f"## {heading}\n\n{text}" for heading, text in parts.items())
    return "\n\n".join(filter(None, [opening, about, *body])) + "\n"


def with_interval(value: float, interval: Sequence[float], sign: str = "") -> str:
    """In per cent, or in points with `sign` "+"."""
    return "{:{s}.1f} ({:{s}.1f} to {:{s}.1f})".format(
        *(100 * v for v in (value, *interval)), s=sign
    )


def _data(data: Mapping[str, Any]) -> str:
    counts = ", ".join(
        f"{count + data['validation'][label]:,} {as_code(label)}"
        for label, count in data["training"].items()
    )
    return f"{data['articles']:,} articles from {as_code(data['source'])}: {counts or 'no labels'}."


def _validation(provenance: Mapping[str, Any]) -> str:
    figures, unit = provenance["validation"], provenance["data"]["split_by"]
    accuracy, macro_f1 = (
        with_interval(figures[name], figures["intervals"][name])
        for name in ("accuracy", "macro_f1")
    )
    measure = "agreement" if "teacher" in provenance else "accuracy"
    return (
        f"On {figures['n']:,} articles held out by {unit}: {measure} {accuracy} and macro F1 "
        f"{macro_f1}, in per cent with 95% intervals. "
    )


def _listed(items: Sequence[str]) -> str:
    return "\n".join(f"- {item}" for item in items)
