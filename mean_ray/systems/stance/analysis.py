"""One article through the members and the scale. Its evidence is that same computation."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from mean_ray.answers import Prediction, has_sides
from mean_ray.entities.aspects import Aspect
from mean_ray.entities.tone import Tone
from mean_ray.systems.attribution import Array, Attribution, prediction_of, shares_of
from mean_ray.systems.stance.encoder import BIAS
from mean_ray.systems.stance.members import Stanced, read
from mean_ray.systems.stance.probes import SUMMARY_FACTS, Probes, lone_features, summary_features
from mean_ray.systems.stance.reading import SIGNS, Reading
from mean_ray.systems.stance.verdict import (
    PRIOR_SALIENCE,
    PRIOR_SENTENCES,
    STRENGTHS,
    Factors,
    Scale,
    Verdict,
    Votes,
    readout_features,
    strength_and_politics,
)

# A sentence whose own words are plain can still slant, by its tone toward someone or by what it
# quotes. These add to the log odds of its bias, and were chosen on BASIL's development half.
TONE_AS_BIAS, QUOTATION_AS_BIAS, PLAINNESS = 2.4, 2.0, -1.5
# Taken from a name's logit, since it is never the name that slants a sentence.
_AS_NOTHING = 1000


class Heads(NamedTuple):
    members: nn.ModuleDict
    probes: Probes
    scale: Scale
    # [readout features + 1, labels]. Without it the labels are the leanings or the strengths.
    readout: Tensor | None
    labels: list[str]

    def logits(self, verdict: Verdict, states: Tensor) -> Tensor:
        if self.readout is not None:
            return readout_features(verdict, states) @ self.readout[:-1] + self.readout[-1]
        return verdict.strengths if self.labels == STRENGTHS else verdict.leanings

    def rightward(self, logits: Tensor) -> float:
        return float(logits[self.labels.index("right")] - logits[self.labels.index("left")])


@dataclass(frozen=True)
class Analysis:
    reading: Reading
    heads: Heads

    @cached_property
    def stanced(self) -> dict[Aspect, Stanced]:
        """Every entity, and then every pair."""
        return read(self.heads.members, self.reading)

    @cached_property
    def votes(self) -> Votes:
        return Votes.of(self.reading, self.stanced, self.heads.probes)

    @cached_property
    def factors(self) -> Factors:
        return self.votes.factors(self.reading, self.heads.probes)

    @cached_property
    def verdict(self) -> Verdict:
        return self.heads.scale(self.factors)

    @cached_property
    def states(self) -> Tensor:
        return self.reading.encoding.sentences.float().mean(0)

    @cached_property
    def logits(self) -> Tensor:
        return self.heads.logits(self.verdict, self.states)

    def prediction(self, most_aspects: int) -> Prediction:
        labels = self.heads.labels
        rows = [(one, self._through(one).softmax(0).tolist()) for one in self._rows(most_aspects)]
        strong = float(self.verdict.strengths[0].exp()) if has_sides(labels) else None
        probabilities = self.logits.double().softmax(0).tolist()
        return prediction_of(self.reading.document, labels, probabilities, rows, strong)

    def attribution(self, most_aspects: int) -> Attribution:
        reading, prediction = self.reading, self.prediction(most_aspects)
        lengths = reading.document.tokens.sentence_lengths
        slant = TONE_AS_BIAS * reading.strongest_tones + QUOTATION_AS_BIAS * reading.quoted
        biases = (reading.biases.logit(1e-6) + slant + PLAINNESS).sigmoid()
        weights = shares_of(biases.double().numpy() + 1e-9)
        loaded = (reading.encoding.words[:, BIAS].double() - self._is_name * _AS_NOTHING).split(
            lengths.tolist()
        )
        word_weights = torch.cat([own.softmax(0) for own in loaded]).numpy()
        word_weights *= weights.repeat(lengths)
        logits = self._sentence_logits()
        pushes = (logits - logits.mean(1, keepdim=True)).numpy()
        return Attribution(
            reading.document,
            prediction,
            pushes.repeat(lengths, 0) * word_weights[:, None],
            word_weights,
            weights,
            {aspect: self._word_weights(aspect) for aspect in self._rows(most_aspects)},
            {aspect: self._tone(aspect) for aspect in self.stanced},
            [],
            biases.numpy(),
            self._parts(prediction["score"]) if "score" in prediction else {},
        )

    @cached_property
    def _is_name(self) -> Tensor:
        is_name = torch.zeros(len(self.reading.document.tokens))
        for _, kind, start, end in self.reading.document.mentions:
            is_name[start:end] = kind in ("person", "organisation")
        return is_name

    def _rows(self, most: int) -> list[Aspect]:
        return [*self.reading.entities[:most], *self.reading.pairs[:most]]

    @cached_property
    def _directions(self) -> dict[Aspect, float]:
        """What each aspect adds to the verdict's direction."""
        entities, pairs, *_ = self.heads.scale.mix.exp()
        votes = torch.cat([self.votes.entities * entities, self.votes.pairs * pairs])
        return dict(zip(self.stanced, votes.tolist(), strict=True))

    def _parts(self, score: float) -> dict[Aspect | None, float]:
        """The score is shared out as the log odds of right against left are."""
        heads = self.heads
        total = heads.rightward(self.logits)
        carried = 1.0 if heads.readout is None else heads.rightward(heads.readout[0])
        rate = carried * score / total if total else 0.0
        parts: dict[Aspect | None, float] = {
            aspect: rate * direction for aspect, direction in self._directions.items() if direction
        }
        return parts | {None: score - sum(parts.values())}

    def _through(self, aspect: Aspect) -> Tensor:
        """The logits if the sentences that refer to it were all, and it were the only one named."""
        reading, votes, is_pair = self.reading, self.votes, aspect.kind == "relation"
        sentences, sign = reading.sentences_of(aspect), SIGNS[reading.sides.get(aspect.name)]
        stance = torch.tensor(self.stanced[aspect].stance)
        vote = stance / (1 + PRIOR_SALIENCE / len(sentences) ** 0.5)
        growth = (len(votes.wings) + PRIOR_SENTENCES) / (len(sentences) + PRIOR_SENTENCES)
        wording = votes.wings[sentences].sum() * growth, votes.vocabulary[sentences].sum()
        features = summary_features(reading, sentences)
        overall = strength_and_politics(self.heads.probes, features, len(sentences))
        factors = Factors._make([vote * (sign or is_pair), vote * is_pair, *wording, *overall])
        return self._logits_of(factors, features)

    def _sentence_logits(self) -> Tensor:
        """[sentences, labels]: as if the whole article read as each does."""
        reading, votes = self.reading, self.votes
        entities = torch.zeros(len(votes.wings))
        for entity, sign in zip(reading.entities, reading.signs.tolist(), strict=True):
            if sign:
                sentences = reading.sentences_of(entity)
                entities[sentences] += sign * reading.tones_of(entity.name, sentences)
        growth = (len(votes.wings) + PRIOR_SENTENCES) / (1 + PRIOR_SENTENCES)
        own = [
            entities / (1 + PRIOR_SALIENCE),
            0 * entities,
            votes.wings * growth,
            votes.vocabulary,
        ]
        features = lone_features(reading)
        strength, _ = strength_and_politics(self.heads.probes, features, len(entities))
        # One sentence seldom shows that its subject is politics.
        return self._logits_of(Factors._make([*own, strength, self.factors.politics]), features)

    def _logits_of(self, factors: Factors, features: Tensor) -> Tensor:
        return self.heads.logits(self.heads.scale(factors), features[..., :-SUMMARY_FACTS])

    def _tone(self, aspect: Aspect) -> Tone:
        """A pair's is how much better its right-hand member comes off."""
        sentences = self.reading.sentences_of(aspect)
        tones: Sequence[Tensor] = [self.reading.tones_of(n, sentences) for n in aspect.entities]
        each = tones[0] if len(tones) == 1 else (tones[1] - tones[0]) / 2
        return Tone(self.stanced[aspect].stance, dict(zip(sentences, each.tolist(), strict=True)))

    def _word_weights(self, aspect: Aspect) -> Array:
        weights = np.zeros(len(self.reading.document.tokens))
        _, places, own = self.stanced[aspect]
        weights[places.numpy()] = own.numpy() + 1e-12
        return shares_of(weights)
