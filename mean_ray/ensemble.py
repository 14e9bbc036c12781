"""The members together: from linked documents to predictions."""

from collections.abc import Sequence
from typing import NamedTuple, cast, get_args

import torch
from torch import Tensor

from mean_ray.answers import AspectView, Prediction
from mean_ray.bundle import Bundle
from mean_ray.config.schema import Precision
from mean_ray.entities.aspects import Aspect, sentences_naming
from mean_ray.entities.documents import Document
from mean_ray.errors import MeanRayError
from mean_ray.linear.members import Words
from mean_ray.models.batch import Reading, Scores
from mean_ray.models.mean import Mean
from mean_ray.models.precision import autocast, choose_dtype
from mean_ray.text.encoded import Encode
from mean_ray.text.encoder import Encoder
from mean_ray.text.ngrams import ngram_keys
from mean_ray.training.batching import Batcher
from mean_ray.training.contextual import Contextual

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
        if precision not in get_args(Precision):
            raise MeanRayError(f"precision must be fp32, bf16 or auto, not {precision!r}")
        parts, contextual = bundle.pretrained, None
        if bundle.projection:
            contextual = Contextual(encode or Encoder(parts.config.encoder), bundle.projection)
        self.labels, self.precision, self.linear = bundle.labels, precision, bundle.linear
        self.linear_share = parts.config.linear.share if bundle.linear else 0.0
        self.batcher = Batcher(parts.config.model, parts.words, parts.aspects, contextual)
        self.members = self.batcher.build_members(len(self.labels)).eval()
        self.members.load_state_dict(bundle.weights)

    @torch.inference_mode()
    def judge(self, documents: Sequence[Document]) -> list[Prediction]:
        return [self._prediction(*parts) for parts in self._read(documents)]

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

    def _read(self, documents: Sequence[Document]) -> list[tuple[Document, Words, list[_Vote]]]:
        if not documents:
            return []
        votes: list[list[_Vote]] = [[] for _ in documents]
        with autocast(CPU, choose_dtype(self.precision, CPU)):
            texts = [document.tokens for document in documents]
            words = [Words(ngram_keys(text), self.batcher.word_vectors(text)) for text in texts]
            inputs = self.batcher(documents, self.members, CPU, [own.vectors for own in words])
            for name, (batch, aspects) in inputs.items():
                member = cast(Mean, self.members[name])
                reading = member.read(batch)
                scores = zip(*member.score(batch, reading), strict=True)
                parts = zip(votes, aspects, scores, reading.by_article(batch), strict=True)
                for own, found, own_scores, own_reading in parts:
                    own.append(_Vote(found, Scores(*own_scores), own_reading))
        return list(zip(documents, words, votes, strict=True))

    def _prediction(self, document: Document, words: Words, votes: list[_Vote]) -> Prediction:
        """The paper adds the networks' probabilities; their mean ranks alike and sums to 1."""
        networks = torch.stack([vote.scores.article.log_softmax(dim=0) for vote in votes])
        probabilities = self._probabilities(networks.logsumexp(dim=0), words)
        return Prediction(
            id=document.article.id,
            label=max(probabilities, key=probabilities.__getitem__),
            probabilities=probabilities,
            aspects=[
                self._view(aspect, logits, document, words)
                for vote in votes
                # Further rows are padding.
                for aspect, logits in zip(vote.aspects, vote.scores.aspects, strict=False)
            ],
        )

    def _view(self, aspect: Aspect, logits: Tensor, document: Document, words: Words) -> AspectView:
        """The linear members have no attention, so they read the sentences that name the aspect."""
        if self.linear:
            lengths = document.tokens.sentence_lengths
            words = words.where(
                sentences_naming(aspect, document.mentions, lengths).repeat(lengths)
            )
        return AspectView(
            name=aspect.name,
            kind=aspect.kind,
            mentions=aspect.mentions,
            probabilities=self._probabilities(logits, words),
        )

    def _probabilities(self, logits: Tensor, words: Words) -> dict[str, float]:
        if self.linear:
            logits = logits.lerp(self.linear.logits(words), self.linear_share)
        return dict(zip(self.labels, logits.softmax(dim=0).tolist(), strict=True))
