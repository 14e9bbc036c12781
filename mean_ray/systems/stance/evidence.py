"""An analysis as an attribution. The evidence is the computation that gave the answer."""

import numpy as np

from mean_ray.entities.aspects import Aspect
from mean_ray.entities.tone import Tone
from mean_ray.models.arrays import Array, sigmoid, sums
from mean_ray.systems.attribution import Attribution, shares_of
from mean_ray.systems.stance.analysis import Analysis
from mean_ray.systems.stance.encoding import BIAS, SLANT
from mean_ray.systems.stance.probes import lone_features
from mean_ray.systems.stance.reading import Reading
from mean_ray.systems.stance.verdict import (
    PRIOR_SALIENCE,
    PRIOR_SENTENCES,
    Factors,
    strength_and_politics,
)

# Taken from a name's logit, since it is never the name that slants a sentence.
_AS_NOTHING = 1000


def attribution_of(analysis: Analysis) -> Attribution:
    """The analysis must read everyone."""
    reading, prediction = analysis.reading, analysis.prediction()
    lengths, biases = reading.document.tokens.sentence_lengths, _slants(reading)
    weights = shares_of(biases + 1e-9)
    word_weights = _loaded_words(reading) * weights.repeat(lengths)
    logits = _sentence_logits(analysis)
    pushes = logits - logits.mean(1, keepdims=True)
    return Attribution(
        reading.document,
        prediction,
        pushes.repeat(lengths, 0) * word_weights[:, None],
        word_weights,
        weights,
        _aspect_word_weights(analysis),
        _tones(analysis),
        [],
        biases,
        _parts(analysis, prediction["score"]) if "score" in prediction else {},
    )


def _slants(reading: Reading) -> Array:
    return sigmoid(reading.sentence_logits[:, SLANT].astype(float))


def _loaded_words(reading: Reading) -> Array:
    """[words]: its share of its sentence's loaded wording."""
    tokens, logits = reading.document.tokens, reading.encoding.words[:, BIAS].astype(float)
    for _, kind, start, end in reading.document.mentions:
        logits[start:end] -= _AS_NOTHING * (kind in ("person", "organisation"))
    lengths = tokens.sentence_lengths
    powers = np.exp(
        logits - np.maximum.reduceat(logits, tokens.sentence_bounds[:-1]).repeat(lengths)
    )
    return powers / sums(powers, lengths).repeat(lengths)


def _sentence_logits(analysis: Analysis) -> Array:
    """[sentences, labels]: as if the whole article read as each does."""
    reading, votes, heads = analysis.reading, analysis.votes, analysis.heads
    count, references = len(votes.wings), reading.references
    sided = reading.signs[references.entities] * reading.tones
    entities = np.bincount(references.sentences, sided, count) / (1 + PRIOR_SALIENCE)
    wings = votes.wings * (count + PRIOR_SENTENCES) / (1 + PRIOR_SENTENCES)
    features = lone_features(reading)
    strength, _ = strength_and_politics(heads.probes, features, count)
    # One sentence seldom shows that its subject is politics.
    politics = analysis.factors.politics[0]
    factors = Factors(entities, 0 * entities, wings, votes.vocabulary, strength, politics)
    return heads.logits(heads.scale(factors), features)


def _aspect_word_weights(analysis: Analysis) -> dict[Aspect, Array]:
    reading, most, found = analysis.reading, analysis.most_aspects, {}
    for aspects in (reading.entities, reading.pairs):
        for number, aspect in enumerate(aspects[:most]):
            member = analysis.pairs if aspect.kind == "relation" else analysis.entities
            weights, (places, own) = np.zeros(len(reading.document.tokens)), member.support(number)
            weights[places] = own + 1e-12
            found[aspect] = shares_of(weights)
    return found


def _tones(analysis: Analysis) -> dict[Aspect, Tone]:
    """A pair's is how much better its right-hand member comes off."""
    reading, tones, found = analysis.reading, analysis.reading.tones.tolist(), {}
    stances = np.concatenate(analysis.stances).tolist()
    for aspect, stance in zip([*reading.entities, *reading.pairs], stances, strict=True):
        each = [tones[row] for row in reading.rows_of(aspect, -1)]
        if aspect.kind == "relation":
            lefts = zip(each, reading.rows_of(aspect), strict=True)
            each = [(right - tones[left]) / 2 for right, left in lefts]
        found[aspect] = Tone(stance, dict(zip(reading.sentences_of(aspect), each, strict=True)))
    return found


def _parts(analysis: Analysis, score: float) -> dict[Aspect | None, float]:
    """The score is shared out as the log odds of right against left are."""
    reading, heads, votes = analysis.reading, analysis.heads, analysis.votes

    def rightward(logits: Array) -> float:
        return float(logits[heads.labels.index("right")] - logits[heads.labels.index("left")])

    total = rightward(analysis.logits[0])
    carried = 1.0 if heads.readout is None else rightward(heads.readout[0])
    entities, pairs, *_ = np.exp(heads.scale.mix) * (carried * score / total if total else 0.0)
    values = np.append(votes.entities * entities, votes.pairs * pairs).tolist()
    aspects = zip([*reading.entities, *reading.pairs], values, strict=True)
    parts: dict[Aspect | None, float] = {aspect: value for aspect, value in aspects if value}
    return parts | {None: score - sum(parts.values())}
