"""A model card, written from what the model records about itself."""

from collections.abc import Mapping, Sequence
from typing import Any

from mean_ray.bundle import Bundle
from mean_ray.models.members import ASPECT_KINDS, TITLES

CARD = "README.md"

_ROWS = "A row for a person or an organisation describes the article, not them."
_LIMITS = (
    "It reads English only, and refuses text of fewer than 10 words.",
    "It judges wording, as its labels did. It is not a fact check.",
    _ROWS,
    "It tends to do worse on outlets, topics and years unlike those it learnt from.",
)
_OPTIMISTIC = (
    "These articles also chose the networks' epoch and temperature, and whether to keep any linear "
    "members, so the figures are optimistic. Linear members were then fitted again with them."
)
_REFITTED = "These articles chose nothing. The model was then fitted again with them."
_AGREEMENT = (
    "These take the teacher's answers as the truth, so they say nothing of accuracy. The "
    "articles also chose the epoch and the linear members' scale."
)


def model_card(
    name: str,
    bundle: Bundle,
    about: str = "",
    sections: Mapping[str, str] | None = None,
    limits: Sequence[str] = (),
) -> str:
    """Markdown. `sections` go between the validation figures and the limits."""
    labels = ", ".join(map(_code, bundle.labels))
    config = bundle.parts.config
    is_regression = config.system == "features"
    has_rows = not is_regression and not ASPECT_KINDS.keys().isdisjoint(config.model.members)
    facts = _regression(bundle) if is_regression else _networks(bundle)
    versions = ", ".join(map(" ".join, bundle.provenance["versions"].items()))
    caveat = _REFITTED if is_regression else _OPTIMISTIC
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
    opening = f"# {_code(name)}\n\nA mean-ray model that labels a news article as one of {labels}."
    body = (f"## {heading}\n\n{text}" for heading, text in parts.items())
    return "\n\n".join(filter(None, [opening, about, *body])) + "\n"


def with_interval(value: float, interval: Sequence[float], sign: str = "") -> str:
    """In per cent, or in points with `sign` "+"."""
    return "{:{s}.1f} ({:{s}.1f} to {:{s}.1f})".format(
        *(100 * v for v in (value, *interval)), s=sign
    )


def _data(data: Mapping[str, Any]) -> str:
    counts = ", ".join(
        f"{count + data['validation'][label]:,} {_code(label)}"
        for label, count in data["training"].items()
    )
    return f"{data['articles']:,} articles from {_code(data['source'])}: {counts or 'no labels'}."


def _regression(bundle: Bundle) -> list[str]:
    config = bundle.parts.config
    if not (groups := config.features.groups):
        return ["It reads no features, and gives every article the same answer"]
    looseness = bundle.provenance["regression_c"]
    facts = [f"Logistic regression (L2, C = {looseness:.2g}) over {', '.join(map(_code, groups))}"]
    if "word_vectors" in groups:
        facts.append(f"Static word vectors: {_code(config.vectors)}")
    if "sentence_encoder" in groups:
        name, revision = config.features.encoder, config.features.revision
        facts.append(f"Sentence encoder: {_code(name)} at `{revision}`, frozen")
    return facts


def _networks(bundle: Bundle) -> list[str]:
    config = bundle.pretrained.config
    encoder, linear = config.encoder, bundle.linear.members if bundle.linear else ()
    members = [*(TITLES[name] for name in config.model.members), *linear]
    facts = [f"Members: {', '.join(members)}", f"Static word vectors: {_code(config.vectors)}"]
    if encoder.name:
        layers = f"the lowest {encoder.layers} layers of " if encoder.layers else ""
        facts.append(f"Encoder: {layers}{_code(encoder.name)} at `{encoder.revision}`, frozen")
    if bundle.understudy:
        facts.append("An understudy reads those vectors in place of the teacher's encoder")
    if "bert" in config.model.members:
        bert = config.bert
        facts.append(
            f"BERT: {_code(bert.name)} at `{bert.revision}`, fine-tuned. "
            f"It reads only an article's first {bert.length:,} subwords"
        )
    return facts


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


def _code(text: str) -> str:
    """A user's label or file name stays text."""
    return "`{}`".format(" ".join(text.replace("`", "'").split()))
