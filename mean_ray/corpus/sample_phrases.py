"""The model-written templates of the synthetic corpus."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tone:
    qualities: tuple[str, ...]
    deeds: tuple[str, ...]
    reactions: tuple[str, ...]


PRAISE = Tone(
    qualities=("honest", "brilliant", "wise", "generous", "excellent", "courageous"),
    deeds=("helped", "protected", "inspired", "delighted"),
    reactions=("praised", "applauded", "admired", "thanked"),
)
BLAME = Tone(
    qualities=("dishonest", "incompetent", "foolish", "corrupt", "terrible", "cowardly"),
    deeds=("betrayed", "cheated", "deceived", "failed"),
    reactions=("blamed", "condemned", "denounced", "criticised"),
)

# Praise and blame share these frames, and differ only in the words of their tone.
VERDICTS = (
    "{name} has been {quality} and {other_quality} from the start.",
    "{name} {deed} the public with {quality} decisions.",
    "Residents {reaction} {name} for {quality} leadership.",
    "Once again, {name} was {quality} and {deed} the whole town.",
    "Voters {reaction} {name}, who has been {quality} throughout.",
    "It is clear that {name} is {quality} and {other_quality}.",
    "Local families say that {name} {deed} them with {quality} work.",
    "Observers {reaction} {name} as {quality} and {other_quality}.",
)
INTRODUCTIONS = (
    "{name}, the {office} minister, spoke about {topic} on {day}.",
    "On {day}, {office} minister {name} published a report on {topic}.",
    "{name} is responsible for {office}, and above all for {topic}.",
    "A plan for {topic} was presented by {name}, who runs the {office} office.",
    "Questions about {topic} went to {name} at the {office} hearing on {day}.",
    "{name} told the {office} committee that new rules for {topic} were ready.",
)
MEETINGS = (
    "{name} met {other} to discuss {topic} and {other_topic}.",
    "{name} and {other} debated the funding of {topic} and {other_topic}.",
    "{name} raised the subject of {topic}, while {other} talked about {other_topic}.",
    "A session on {topic} and {other_topic} was attended by {name} and {other}.",
)
ALLIANCES = (
    "{name} and {other} briefed the {organisation} on {topic} and {other_topic}.",
    "The {organisation} invited {name} and {other} to talk about {topic} and {other_topic}.",
    "{name} joined {other} at a meeting of the {organisation} on {topic} and {other_topic}.",
)
TITLES = (
    "Ministers debate {topic} and {other_topic}",
    "A week of talks on {topic} and {other_topic}",
    "New plans for {topic} and {other_topic}",
    "What comes next for {topic} and {other_topic}",
)
DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday")
