"""The parts of a score, in plain words."""

from mean_ray.answers import Part
from mean_ray.entities.aspects import Aspect
from mean_ray.entities.camps import CAMP_SIDES
from mean_ray.entities.names import unqualified
from mean_ray.systems.attribution import Attribution

_TREATMENT = {"negative": "critical of", "positive": "favourable to"}


def parts_of(attribution: Attribution) -> list[Part]:
    """The largest first."""
    parts = [
        Part(
            name=aspect.name if aspect else "wording",
            kind=aspect.kind if aspect else "wording",
            value=value,
            text=f"{_cause(aspect, attribution)}: {_amount(value)}",
        )
        for aspect, value in attribution.parts.items()
    ]
    return sorted(parts, key=lambda part: -abs(part["value"]))


def _amount(value: float) -> str:
    if round(value, 2):
        return f"{abs(value):.2f} toward {'right' if value > 0 else 'left'}"
    return "next to nothing"


def _cause(aspect: Aspect | None, attribution: Attribution) -> str:
    if aspect is None:
        return "the wording on issues, apart from who is named"
    tone = attribution.tones[aspect]
    if aspect.kind == "relation":
        better, worse = map(_in_a_sentence, aspect.entities[:: -1 if tone.score > 0 else 1])
        return f"where both appear, kinder to {better} than to {worse}"
    slight = "a shade " * (tone.label == "neutral")
    treatment = slight + _TREATMENT["positive" if tone.score > 0 else "negative"]
    who = "who" if aspect.kind == "person" else "which"
    side = attribution.document.sides[aspect.name]
    name = _in_a_sentence(aspect.name)
    if aspect.kind in ("group", "cause"):
        return f"{treatment} {name}" + f", a {aspect.kind} of the {side}" * (name != f"the {side}")
    return f"{treatment} {name}, {who} is on the {side}"


def _in_a_sentence(name: str) -> str:
    is_common_noun = (
        name in CAMP_SIDES and name[1:].islower() and not name.startswith(("Christian", "Project"))
    )
    return name.lower() if is_common_noun else unqualified(name)
