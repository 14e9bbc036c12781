"""MEAN_ENT and MEAN_REL together: from linked documents to predictions."""

from collections.abc import Sequence
from typing import get_args

import torch
from torch import Tensor

from mean_ray.answers import AspectView, Prediction
from mean_ray.bundle import Bundle
from mean_ray.config.schema import Precision
from mean_ray.entities.aspects import Aspect
from mean_ray.entities.documents import Document
from mean_ray.errors import MeanRayError
from mean_ray.models.precision import autocast, choose_dtype
from mean_ray.training.batching import Batcher

CPU = torch.device("cpu")


class Ensemble:
    def __init__(self, bundle: Bundle, precision: Precision = "fp32") -> None:
        if precision not in get_args(Precision):
            raise MeanRayError(f"precision must be fp32, bf16 or auto, not {precision!r}")
        parts = bundle.pretrained
        self.labels, self.precision = bundle.labels, precision
        self.batcher = Batcher(parts.config.model, parts.words, parts.aspects)
        self.members = self.batcher.build_members(len(self.labels)).eval()
        self.members.load_state_dict(bundle.weights)

    @torch.inference_mode()
    def judge(self, documents: Sequence[Document]) -> list[Prediction]:
        """The paper adds the members' probabilities; their mean ranks alike and sums to 1."""
        if not documents:
            return []
        views: list[list[AspectView]] = [[] for _ in documents]
        votes = []
        for name, (batch, aspects) in self.batcher(documents, self.members, CPU).items():
            with autocast(CPU, choose_dtype(self.precision, CPU)):
                scores = self.members[name](batch)
            votes.append(scores.article.softmax(dim=-1))
            for own, found, logits in zip(views, aspects, scores.aspects, strict=True):
                own += map(self._view, found, logits.softmax(dim=-1))  # Further rows are padding.
        return list(map(self._prediction, documents, torch.stack(votes).mean(dim=0), views))

    def _view(self, aspect: Aspect, probabilities: Tensor) -> AspectView:
        return AspectView(
            name=aspect.name,
            kind=aspect.kind,
            mentions=aspect.mentions,
            probabilities=self._by_label(probabilities),
        )

    def _prediction(
        self, document: Document, probabilities: Tensor, views: list[AspectView]
    ) -> Prediction:
        return Prediction(
            id=document.article.id,
            label=self.labels[int(probabilities.argmax())],
            probabilities=self._by_label(probabilities),
            aspects=views,
        )

    def _by_label(self, probabilities: Tensor) -> dict[str, float]:
        return dict(zip(self.labels, probabilities.tolist(), strict=True))
