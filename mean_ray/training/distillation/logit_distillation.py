"""The distillation loss: cross-entropy against a teacher's probabilities, with no labels."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, kl_div

from mean_ray.entities.documents import Document
from mean_ray.models.network import ensemble_logits
from mean_ray.training.distillation.soft_labels import LONG, Passage, SoftLabels, cut, key_of
from mean_ray.training.loop import Metrics
from mean_ray.training.networks.classification import MembersTask


@dataclass(frozen=True)
class LogitDistillation(MembersTask):
    soft_labels: SoftLabels

    @property
    def labels(self) -> int:
        return next(iter(self.soft_labels.values())).shape[1]

    def build(self) -> nn.ModuleDict:
        return self.collator.build_members(self.labels)

    def losses(self, members: dict[str, nn.Module], documents: list[Document]) -> dict[str, Tensor]:
        """Half the articles come as passages: several soft labels for the price of one."""
        texts, vectors, soft_labels = [], [], []
        for document, is_whole in zip(documents, torch.rand(len(documents)) < 0.5, strict=True):
            parts = [Passage.whole(document)] if is_whole else list(cut(document, LONG))
            first, own_vectors = 0 if is_whole else 1, self.collator.word_vectors(document.tokens)
            texts += [one.document for one in parts]
            vectors += [own_vectors[one.span] for one in parts]
            soft_labels += list(self.soft_labels[key_of(document)][first : first + len(parts)])
        scores, device = self.collator.scores(members, texts, vectors)
        targets = _probabilities(soft_labels, device)
        losses = {}
        for name, own in scores.items():
            each = targets[..., None].expand(-1, -1, own.present.shape[1])
            views = cross_entropy(own.aspects.transpose(1, 2), each, reduction="none")
            losses[name] = (views * own.present / own.present.sum(1, keepdim=True)).sum()
            losses[name] += cross_entropy(own.article, targets, reduction="sum")
        return losses

    def tally(self, members: nn.ModuleDict, documents: list[Document]) -> Tensor:
        """Articles, labels that agree with the teacher's, and each member's divergence from it."""
        if not documents:
            return torch.zeros(2 + len(members), dtype=torch.float64)
        soft_labels = [self.soft_labels[key_of(document)][0] for document in documents]
        scores, device = self.collator.scores(dict(members.items()), documents)
        targets = _probabilities(soft_labels, device)
        logits = [own.article for own in scores.values()]
        agreeing = (ensemble_logits(logits).argmax(1) == targets.argmax(1)).sum()
        divergences = [kl_div(own.log_softmax(1), targets, reduction="sum") for own in logits]
        return torch.tensor([len(documents), agreeing, *divergences], dtype=torch.float64)

    def metrics(self, tally: Tensor) -> Metrics:
        names = ["agreement", *(f"{member}_loss" for member in self.collator.config.members)]
        return dict(zip(names, (tally[1:] / tally[0]).tolist(), strict=True))


def _probabilities(soft_labels: list[np.ndarray], device: torch.device) -> Tensor:
    return torch.from_numpy(np.stack(soft_labels)).softmax(dim=1).to(device)
