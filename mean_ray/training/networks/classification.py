"""Learning the label: the networks of a model, side by side."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from mean_ray.config.schema import TrainConfig
from mean_ray.entities.documents import Document
from mean_ray.models.batch import Scores, Weights
from mean_ray.models.network import aspect_loss, ensemble_logits
from mean_ray.systems.networks.collator import Collator
from mean_ray.training.loop import Checkpoint, CorpusTask, Metrics, best_epoch

# On unseen outlets a member grows overconfident long before it stops improving. So its validation
# loss is taken at the best of these temperatures, which lets it train on.
TEMPERATURES = [2 ** (step / 2) for step in range(7)]
BERT_WIDTH = 768


@dataclass(frozen=True)
class MembersTask(CorpusTask):
    """Trains the networks that the collator's settings name."""

    collator: Collator

    @property
    def width(self) -> int:
        config = self.collator.config
        return BERT_WIDTH if "bert" in config.members else config.width

    def learning_rate(self, member: str) -> float:
        """A rate that suits a network from scratch would wreck a pretrained one."""
        return (self.collator.bert.config if member == "bert" else self.arguments).learning_rate


@dataclass(frozen=True)
class Classification(MembersTask):
    arguments: TrainConfig
    # Training articles of each label, in the order of the model's outputs.
    label_counts: dict[str, int]

    def build(self) -> nn.ModuleDict:
        return self.collator.build_members(len(self.label_counts))

    def losses(self, members: dict[str, nn.Module], documents: list[Document]) -> dict[str, Tensor]:
        scores, labels, weights = self._forward(members, documents)
        weights = weights if self.arguments.class_weights else torch.ones_like(weights)
        losses = {name: aspect_loss(scores[name], labels, weights) for name in members}
        if self.collator.config.aspect_weights == "learned":
            # Equation 7 never meets the views' weights, so the article's own loss must teach them.
            for name, own in scores.items():
                losses[name] += cross_entropy(own.article, labels, weights, reduction="sum")
        return losses

    def tally(self, members: nn.ModuleDict, documents: list[Document]) -> Tensor:
        """Articles, right answers, class weight, and each member's loss at each temperature."""
        if not documents:
            return torch.zeros(3 + len(members) * len(TEMPERATURES), dtype=torch.float64)
        scores, labels, weights = self._forward(dict(members.items()), documents)
        logits = [scores[name].article for name in members]
        answers = ensemble_logits(logits).argmax(dim=-1)
        losses = [
            cross_entropy(own / temperature, labels, weights, reduction="sum")
            for own in logits
            for temperature in TEMPERATURES
        ]
        counts = [len(labels), (answers == labels).sum(), weights[labels].sum(), *losses]
        return torch.tensor(counts, dtype=torch.float64)

    def metrics(self, tally: Tensor) -> Metrics:
        articles, right, weight = tally[:3].tolist()
        metrics = {"accuracy": right / articles}
        by_member = tally[3:].view(-1, len(TEMPERATURES))
        for name, losses in zip(self.collator.config.members, by_member, strict=True):
            metrics[f"{name}_loss"] = float(losses.min()) / weight
            metrics[f"{name}_temperature"] = TEMPERATURES[int(losses.argmin())]
        return metrics

    def result(self, checkpoint: Checkpoint) -> Weights:
        """Each member's best weights, with its temperature folded into its classifier."""
        weights = dict(checkpoint.best)
        for name in self.collator.config.members:
            best = checkpoint.history[best_epoch(checkpoint.history, name) - 1]
            for key in (f"{name}.classifier.weight", f"{name}.classifier.bias"):
                weights[key] = weights[key] / best[f"{name}_temperature"]
        return weights

    def _forward(
        self, members: dict[str, nn.Module], documents: list[Document]
    ) -> tuple[dict[str, Scores], Tensor, Tensor]:
        """Each member's scores, the true labels, and the class weights."""
        scores, device = self.collator.scores(members, documents)
        numbers = {label: number for number, label in enumerate(self.label_counts)}
        labels = [numbers[str(document.article.label)] for document in documents]
        counts = torch.tensor(list(self.label_counts.values()), dtype=torch.float, device=device)
        return scores, torch.tensor(labels, device=device), counts.mean() / counts
