"""The members together: from linked documents to predictions."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor

from mean_ray.answers import AspectView, Prediction
from mean_ray.bundle import Bundle
from mean_ray.config.schema import Precision
from mean_ray.entities.aspects import Aspect, sentences_naming
from mean_ray.entities.documents import Document
from mean_ray.linear.members import Words
from mean_ray.models.batch import Reading, Scores
from mean_ray.models.network import Network
from mean_ray.models.precision import autocast, choose_dtype
from mean_ray.text.encoded import Encode
from mean_ray.text.encoder import Encoder
from mean_ray.training.batching import Batcher
from mean_ray.training.contextual import Contextual
from mean_ray.training.understudying import UnderstudyEncoder

CPU = torch.device("cpu")


class Inspection(NamedTuple):
    """A prediction, and what each token had to do with it."""

    prediction: Prediction
    aspects: list[Aspect]  # as in the prediction
    attention: Tensor  # [tokens]: sentence × word attention over all views, summing to 1
    aspect_attention: Tensor  # [tokens, aspects]: the same for each aspect's own view
    effects: Tensor  # [tokens, labels]: what it adds to each logit, centred over the labels


class _Vote(NamedTuple):
    """One network's answer for one article."""

    aspects: list[Aspect]
    scores: Scores
    reading: Reading


class Ensemble:
    def __init__(
        self, bundle: Bundle, precision: Precision = "fp32", encode: Encode | None = None
    ) -> None:
        self.labels, self.precision, self.linear = bundle.labels, precision, bundle.linear
        self.linear_share = bundle.parts.config.linear.share if bundle.linear else 0.0
        self.batcher = batcher_of(bundle, encode)
        self.members = self.batcher.build_members(len(self.labels)).eval()
        self.members.load_state_dict(bundle.weights)

    @torch.inference_mode()
    def judge(
        self, documents: Sequence[Document], word_vectors: Sequence[Tensor] = ()
    ) -> list[Prediction]:
        """A caller that has the documents' `word_vectors` already can pass them."""
        return [self._prediction(*parts) for parts in self._read(documents, word_vectors)]

    @torch.inference_mode()
    def inspect(self, document: Document) -> Inspection:
        ((_, words, votes),) = self._read([document])
        lengths = torch.from_numpy(document.tokens.sentence_lengths).long()
        overall, by_aspect, effects = [], [], []
        for aspects, scores, reading in votes:
            attention = reading.word_weights * reading.sentence_weights.repeat_interleave(
                lengths, 0
            )
            overall.append(attention @ scores.shares)
            by_aspect.append(attention[:, : len(aspects)])
            logits = reading.sentence_logits.repeat_interleave(lengths, 0)
            effects.append(torch.einsum("ta,a,tal->tl", attention, scores.shares, logits))
        effect = (1 - self.linear_share) * torch.stack(effects).mean(dim=0)
        if self.linear:
            effect += self.linear_share * self.linear.effects(words)
        return Inspection(
            self._prediction(document, words, votes),
            [aspect for vote in votes for aspect in vote.aspects],
            torch.stack(overall).mean(dim=0),
            torch.cat(by_aspect, dim=1),
            effect - effect.mean(dim=1, keepdim=True),
        )

    def _read(
        self, documents: Sequence[Document], word_vectors: Sequence[Tensor] = ()
    ) -> list[tuple[Document, Words, list[_Vote]]]:
        if not documents:
            return []
        votes: list[list[_Vote]] = [[] for _ in documents]
        with autocast(CPU, choose_dtype(self.precision, CPU)):
            texts = [document.tokens for document in documents]
            vectors = word_vectors or list(map(self.batcher.word_vectors, texts))
            inputs = self.batcher(documents, self.members, CPU, vectors)
            for name, (batch, aspects) in inputs.items():
                member = cast(Network, self.members[name])
                reading = member.read(batch)
                scores = zip(*member.score(batch, reading), strict=True)
                parts = zip(votes, aspects, scores, reading.by_article(batch), strict=True)
                for own, found, own_scores, own_reading in parts:
                    own.append(_Vote(found, Scores(*own_scores), own_reading))
        return list(zip(documents, map(Words, texts, vectors), votes, strict=True))

    def _prediction(self, document: Document, words: Words, votes: list[_Vote]) -> Prediction:
        """The paper adds the networks' probabilities; their mean ranks alike and sums to 1."""
        aspects = [aspect for vote in votes for aspect in vote.aspects]
        networks = torch.stack([vote.scores.article for vote in votes]).log_softmax(dim=1)
        # Further rows are padding.
        views = (vote.scores.aspects[: len(vote.aspects)] for vote in votes)
        logits = torch.cat([networks.logsumexp(dim=0, keepdim=True), *views])
        if self.linear:
            # The linear members have no attention, so they read the sentences that name an aspect.
            lengths = document.tokens.sentence_lengths
            naming = (sentences_naming(aspect, document.mentions, lengths) for aspect in aspects)
            parts = np.stack([np.ones(len(lengths), bool), *naming])
            logits = logits.lerp(self.linear.logits(words, parts), self.linear_share)
        overall, *by_aspect = (
            dict(zip(self.labels, row, strict=True)) for row in logits.softmax(dim=1).tolist()
        )
        return Prediction(
            id=document.article.id,
            label=max(overall, key=overall.__getitem__),
            probabilities=overall,
            aspects=[
                AspectView(name=one.name, kind=one.kind, mentions=one.mentions, probabilities=own)
                for one, own in zip(aspects, by_aspect, strict=True)
            ],
        )


def batcher_of(bundle: Bundle, encode: Encode | None = None) -> Batcher:
    parts, contextual = bundle.pretrained, None
    if bundle.understudy:
        encode = UnderstudyEncoder.of(bundle.understudy, parts.words)
    if bundle.projection:
        contextual = Contextual(encode or Encoder(parts.config.encoder), bundle.projection)
    return Batcher(parts.config.model, parts.words, parts.aspects, contextual, parts.config.bert)
