"""A synthetic corpus about fictional people, written from model-written templates.

An article praises a member of one camp and blames a member of the other; its label is the praised
camp. Swapping the two roles leaves exactly the same words, so counting words cannot find the label.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from random import Random

from mean_ray.corpus.article import Article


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


@dataclass(frozen=True)
class Person:
    name: str
    honorific: str
    office: str
    topics: tuple[str, ...]

    @property
    def surname(self) -> str:
        return self.name.split()[-1]


@dataclass(frozen=True)
class Camp:
    label: str
    organisation: str
    people: tuple[Person, ...]


LEFT = Camp(
    "left",
    "Riverside Workers Union",
    (
        Person("Alice Thornton", "Ms.", "health", ("hospitals", "nurses", "clinics")),
        Person("Martin Holloway", "Mr.", "transport", ("trains", "buses", "railways")),
        Person("Clara Whitfield", "Ms.", "education", ("schools", "teachers", "classrooms")),
        Person("Peter Ashworth", "Mr.", "housing", ("rents", "apartments", "tenants")),
    ),
)
RIGHT = Camp(
    "right",
    "Highland Enterprise Association",
    (
        Person("Helen Lockwood", "Ms.", "finance", ("taxes", "banks", "loans")),
        Person("Simon Hartley", "Mr.", "agriculture", ("farms", "crops", "cattle")),
        Person("Laura Pemberton", "Ms.", "energy", ("turbines", "pipelines", "batteries")),
        Person("Daniel Hargrove", "Mr.", "fisheries", ("boats", "harbours", "trawlers")),
    ),
)
CAMPS = (LEFT, RIGHT)

_PLACES = {"train": ("alder", "birch", "cedar", "maple"), "test": ("rowan", "willow")}
_PAPERS = ("courier", "gazette", "herald", "post")
_ARTICLES_AN_OUTLET = {"train": 30, "test": 20}
_FIRST_DAY = date(2020, 1, 1)


def sample_articles(split: str) -> Iterator[Article]:
    """The `train` or `test` split. They share no outlet, and each outlet is half left."""
    random = Random(split)
    plan = [
        (f"{place}-{paper}.example", camps)
        for place in _PLACES[split]
        for paper in _PAPERS
        for camps in [(LEFT, RIGHT), (RIGHT, LEFT)] * (_ARTICLES_AN_OUTLET[split] // 2)
    ]
    random.shuffle(plan)
    for number, (outlet, camps) in enumerate(plan, start=1):
        praised, blamed = (random.choice(camp.people) for camp in camps)
        article_id = f"synthetic-{split}-{number:03}"
        yield replace(
            write_article(praised, blamed, seed=random.getrandbits(32)),
            id=article_id,
            outlet=outlet,
            url=f"https://{outlet}/{article_id}",
            date=(_FIRST_DAY + timedelta(days=number)).isoformat(),
        )


def write_article(praised: Person, blamed: Person, seed: int = 0) -> Article:
    """Eight sentences. With the same seed, swapping the two changes only who gets which verdict."""
    if camp_of(praised) == camp_of(blamed):
        raise ValueError("the praised and the blamed must come from different camps")
    random = Random(seed)
    # No draw below depends on who has which role.
    rivals = sorted((praised, blamed), key=lambda person: person.name)
    random.shuffle(rivals)
    introductions = [_introduction(person, random) for person in rivals]
    short_names = {person: [_short_name(person, random) for _ in range(2)] for person in rivals}
    verdicts = [
        _verdict(name, tone, random)
        for person, tone in ((praised, PRAISE), (blamed, BLAME))
        for name in short_names[person]
    ]
    body = [*verdicts, _meeting(rivals, random), _alliance(random.choice(rivals), random)]
    random.shuffle(body)
    first, second = (random.choice(person.topics) for person in rivals)
    return Article(
        text="\n\n".join(map(" ".join, (introductions, body[:3], body[3:]))),
        id=f"synthetic-{seed}",
        title=random.choice(TITLES).format(topic=first, other_topic=second),
        label=camp_of(praised).label,
    )


def camp_of(person: Person) -> Camp:
    return LEFT if person in LEFT.people else RIGHT


def _short_name(person: Person, random: Random) -> str:
    return random.choice((person.surname, f"{person.honorific} {person.surname}"))


def _introduction(person: Person, random: Random) -> str:
    return random.choice(INTRODUCTIONS).format(
        name=person.name,
        office=person.office,
        topic=random.choice(person.topics),
        day=random.choice(DAYS),
    )


def _verdict(name: str, tone: Tone, random: Random) -> str:
    quality, other_quality = random.sample(tone.qualities, 2)
    return random.choice(VERDICTS).format(
        name=name,
        quality=quality,
        other_quality=other_quality,
        deed=random.choice(tone.deeds),
        reaction=random.choice(tone.reactions),
    )


def _meeting(rivals: list[Person], random: Random) -> str:
    person, other = random.sample(rivals, 2)
    return random.choice(MEETINGS).format(
        name=_short_name(person, random),
        other=_short_name(other, random),
        topic=random.choice(person.topics),
        other_topic=random.choice(other.topics),
    )


def _alliance(person: Person, random: Random) -> str:
    camp = camp_of(person)
    ally = random.choice([member for member in camp.people if member != person])
    return random.choice(ALLIANCES).format(
        name=_short_name(person, random),
        other=ally.name,
        organisation=camp.organisation,
        topic=random.choice(person.topics),
        other_topic=random.choice(ally.topics),
    )
