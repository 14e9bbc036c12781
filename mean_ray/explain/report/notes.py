"""What a report needs of one article. It is small, and any process can work it out."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from mean_ray.answers import has_sides
from mean_ray.corpus.seen import Seen
from mean_ray.explain.report.lemmas import Uses, uses_in
from mean_ray.explain.report.stories import Terms, terms_of
from mean_ray.models.arrays import Array
from mean_ray.systems.attribution import Attribution, by_sentence

WEIGHTIEST = 3
# Beside the strongest sentence, one with less of its force than this reads as neutral.
_LEAST_SHARE = 0.25
# Someone else's words say little of an outlet.
_QUOTED_WEIGHT = 0.2


class Scale(NamedTuple):
    """From left at -1 to right at 1; for a model without sides, its first label's probability."""

    low: str
    high: str
    least: int

    @classmethod
    def of(cls, labels: Sequence[str]) -> Self:
        if has_sides(labels):
            return cls("left", "right", -1)
        return cls(labels[1] if len(labels) == 2 else f"not {labels[0]}", labels[0], 0)

    def position(self, probabilities: dict[str, float]) -> float:
        return probabilities[self.high] - (probabilities[self.low] if self.least else 0)

    def is_high(self, score: float) -> bool:
        return score > (self.least + 1) / 2


class Quotes(NamedTuple):
    """An article's sentences that a report may show, by their number in it."""

    sentences: dict[int, str]
    # Those that push hardest toward its end of the scale, each with its force.
    weightiest: dict[int, float]
    # By name: the tone of each sentence that refers to it, and the ways in which it is written.
    tones: dict[str, dict[int, float]]
    spellings: dict[str, set[str]]


class Notes(NamedTuple):
    label: str
    probabilities: dict[str, float]
    score: float
    in_training: bool
    # Each entity's and pair's name, kind, mentions and tone.
    subjects: list[tuple[str, str, int, float]]
    # The weightiest of those that favour its label.
    top_sentence: str
    quotes: Quotes
    terms: Terms
    uses: Uses


def notes_on(attribution: Attribution, seen: Seen) -> Notes:
    document, label = attribution.document, attribution.prediction["label"]
    tokens, probabilities = document.tokens, attribution.prediction["probabilities"]
    labels, spans = [*probabilities], tokens.sentence_spans
    scale, effects = Scale.of(labels), by_sentence(attribution.word_effects, document)
    in_text = tokens.starts[tokens.sentence_bounds[:-1]] >= len(document.article.title)
    weights = attribution.sentence_weights * in_text * (effects.argmax(1) == labels.index(label))
    score = scale.position(probabilities)
    pushes = np.asarray(scale.position(dict(zip(labels, effects.T, strict=True)))) * in_text
    forces = _forces(attribution, scale, pushes if scale.is_high(score) else -pushes)
    return Notes(
        label,
        probabilities,
        score,
        seen.has_article(document.article),
        [(one.name, one.kind, one.mentions, tone.score) for one, tone in attribution.tones.items()],
        document.article.content[slice(*spans[weights.argmax()])] if weights.any() else "",
        _quotes(attribution, forces, spans),
        terms_of(tokens),
        uses_in(attribution),
    )


def _forces(attribution: Attribution, scale: Scale, pushes: Array) -> Array:
    """[sentences]: how well each shows that the article is at its end of the scale."""
    document, biases = attribution.document, attribution.biases
    quoted = (
        by_sentence(document.tokens.is_quoted * 1.0, document) / document.tokens.sentence_lengths
    )
    forces = pushes * (1 - quoted * (1 - _QUOTED_WEIGHT))
    if biases is None or not scale.least:
        return forces
    # A push is a share of the article's bias, of which a plain article has little to share.
    return forces * biases.sum() * biases


def _quotes(attribution: Attribution, forces: Array, spans: list[tuple[int, int]]) -> Quotes:
    tokens, ranked = attribution.document.tokens, (-forces).argsort(kind="stable")[:WEIGHTIEST]
    least = max(_LEAST_SHARE * forces[ranked[0]], 0)
    weightiest = {n: forces.item(n) for n in ranked.tolist() if forces[n] > least}
    entities = (one for one in attribution.tones.items() if one[0].kind != "relation")
    tones = {entity.name: tone.sentences for entity, tone in entities}
    spellings, text = defaultdict(set), tokens.text
    for entity, _, start, end in attribution.document.mentions:
        spellings[entity].add(_on_one_line(text[tokens.starts[start] : tokens.ends[end - 1]]))
    needed = set(weightiest).union(*tones.values())
    sentences = {number: _on_one_line(text[slice(*spans[number])]) for number in needed}
    return Quotes(sentences, weightiest, tones, spellings)


def _on_one_line(text: str) -> str:
    return text if text.isprintable() and "  " not in text else " ".join(text.split())
