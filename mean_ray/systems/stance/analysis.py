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
from mean_ray.systems.stance.reading import Reading
from mean_ray.systems.stance.verdict import (
    STRENGTHS,
    Factors,
    Scale,
    Verdict,
    Votes,
    readout_features,
)

# How far putting someone in a good or bad light slants a sentence whose own words are plain.
TONE_AS_BIAS = 0.5


class Heads(NamedTuple):
    members: nn.ModuleDict
    probes: Tensor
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
        stances = torch.tensor([one.stance for one in self.stanced.values()])
        return Votes.of(self.reading, stances, self.heads.probes)

    @cached_property
    def verdict(self) -> Verdict:
        return self.heads.scale(self.votes.factors())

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
        biases = 1 - (1 - reading.biases) * (1 - TONE_AS_BIAS * reading.strongest_tones)
        weights = shares_of(biases.double().numpy() + 1e-9)
        loaded = reading.encoding.words[:, BIAS].double().split(lengths.tolist())
        word_weights = torch.cat([own.softmax(0) for own in loaded]).numpy() * weights.repeat(
            lengths
        )
        pushes = self._sentence_logits()
        pushes = (pushes - pushes.mean(1, keepdim=True)).numpy()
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

    def _rows(self, most: int) -> list[Aspect]:
        return [*self.reading.entities[:most], *self.reading.pairs[:most]]

    @cached_property
    def _directions(self) -> dict[Aspect, float]:
        """What each aspect adds to the verdict's direction."""
        entities, pairs, _ = self.heads.scale.mix.exp()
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
        sentences = self.reading.sentences_of(aspect)
        factors = Votes.of_one(self.reading, aspect, self.stanced[aspect].stance, self.votes)
        states = self.reading.encoding.sentences[sentences].float().mean(0)
        return self.heads.logits(self.heads.scale(factors), states)

    def _sentence_logits(self) -> Tensor:
        """[sentences, labels]: as if the whole article read as each does."""
        reading, votes = self.reading, self.votes
        toward_right = torch.zeros(len(votes.wording))
        for entity, sign in zip(reading.entities, reading.signs.tolist(), strict=True):
            if sign:
                sentences = reading.sentences_of(entity)
                toward_right[sentences] += sign * reading.tones_of(entity.name, sentences) / 2
        wording = votes.wording * len(votes.wording)
        factors = Factors(toward_right, 0 * wording, wording, votes.strength, votes.politics)
        return self.heads.logits(self.heads.scale(factors), reading.encoding.sentences.float())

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
        return weights
