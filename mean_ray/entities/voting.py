"""Spends a budget of named-entity recognition on the most widespread candidates."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from spacy.tokens import Doc

from mean_ray.entities.names import fold
from mean_ray.entities.survey import EXAMPLES, Candidate, Example
from mean_ray.text.pipelines import load_ner

# So many articles use the name that it earns all its examples.
WIDESPREAD = 30
_KINDS = {"PERSON": "person", "PER": "person", "ORG": "organisation"}
_NOT_A_NAME = ""


def vote(candidates: Mapping[str, Candidate], pipeline: str, budget: int) -> dict[str, str]:
    """The kind that most examples give each candidate, for those that NER takes to be names."""
    examples = list(within_budget(candidates, budget))
    if not examples:
        return {}
    texts = (example.text.encode(errors="replace").decode() for _, example in examples)
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for (key, example), doc in zip(examples, load_ner(pipeline).pipe(texts), strict=True):
        votes[key][_kind(doc, example)] += 1
    winners = {key: counts.most_common(1)[0][0] for key, counts in votes.items()}
    return {key: kind for key, kind in winners.items() if kind != _NOT_A_NAME}


def within_budget(
    candidates: Mapping[str, Candidate], budget: int
) -> Iterator[tuple[str, Example]]:
    """A mistake costs more the more widespread the name is, so those get more examples."""
    for key, candidate in candidates.items():
        wanted = (
            EXAMPLES if candidate.articles >= WIDESPREAD else 3 if candidate.articles >= 8 else 1
        )
        for example in candidate.examples[:wanted]:
            budget -= example.tokens
            if budget < 0:
                return
            yield key, example


def _kind(doc: Doc, example: Example) -> str:
    name = fold(example.text[example.start : example.end])
    for span in doc.ents:
        overlaps = span.start_char < example.end and example.start < span.end_char
        if overlaps and fold(span.text) in (name, f"the{name}", f"{name}s", f"the{name}s"):
            return _KINDS.get(span.label_, "other")
    return _NOT_A_NAME
