"""Learning a teacher's probabilities, which takes no labels."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, kl_div

from mean_ray.entities.documents import Document
from mean_ray.training.batching import Batcher
from mean_ray.training.checkpoint import Metrics
from mean_ray.training.loop import Task
from mean_ray.training.passages import LONG, Passage, Verdicts, cut, key_of


@dataclass(frozen=True)
class Imitating(Task):
    batcher: Batcher
    verdicts: Verdicts

    @property
    def width(self) -> int:
        return self.batcher.config.width

    @property
    def labels(self) -> int:
        return next(iter(self.verdicts.values())).shape[1]

    def build(self) -> nn.ModuleDict:
        return self.batcher.build_members(self.labels)

    def losses(self, members: dict[str, nn.Module], documents: list[Document]) -> dict[str, Tensor]:
        """Half the articles come as passages: several verdicts for the price of one."""
        texts, vectors, verdicts = [], [], []
        for document, is_whole in zip(documents, torch.rand(len(documents)) < 0.5, strict=True):
            parts = [Passage.whole(document)] if is_whole else list(cut(document, LONG))
            first, own_vectors = 0 if is_whole else 1, self.batcher.word_vectors(document.tokens)
            texts += [one.document for one in parts]
            vectors += [own_vectors[one.span] for one in parts]
            verdicts += list(self.verdicts[key_of(document)][first : first + len(parts)])
        scores, device = self.batcher.scores(members, texts, vectors)
        targets = _probabilities(verdicts, device)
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
        verdicts = [self.verdicts[key_of(document)][0] for document in documents]
        scores, device = self.batcher.scores(dict(members.items()), documents)
        targets = _probabilities(verdicts, device)
        logs = torch.stack([own.article for own in scores.values()]).log_softmax(dim=-1)
        agreeing = (logs.exp().sum(0).argmax(1) == targets.argmax(1)).sum()
        divergences = [kl_div(own, targets, reduction="sum") for own in logs]
        return torch.tensor([len(documents), agreeing, *divergences], dtype=torch.float64)

    def metrics(self, tally: Tensor) -> Metrics:
        names = ["agreement", *(f"{member}_loss" for member in self.batcher.config.members)]
        return dict(zip(names, (tally[1:] / tally[0]).tolist(), strict=True))


def _probabilities(verdicts: list[np.ndarray], device: torch.device) -> Tensor:
    return torch.from_numpy(np.stack(verdicts)).softmax(dim=1).to(device)
