"""What all the article networks share: from views of an article to its logits."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from mean_ray.models.batch import Batch, Reading, Scores
from mean_ray.models.precision import autocast


class Network(nn.Module, ABC):
    """Gives one view of an article for each of its aspects, or just one if it uses none."""

    def add_classifier(
        self, view_width: int, labels: int, dropout: float, weighs_aspects: bool = False
    ) -> None:
        self.classifier = nn.Linear(view_width, labels)
        # The paper averages the views, and leaves learned weights for future work.
        self.aspect_gate = nn.Linear(view_width, 1, bias=False) if weighs_aspects else None
        self.dropout = nn.Dropout(dropout)

    @abstractmethod
    def encode(self, batch: Batch) -> Reading: ...

    def forward(self, batch: Batch) -> Scores:
        return self.score(batch, self.encode(batch))

    def score(self, batch: Batch, reading: Reading) -> Scores:
        views = self.dropout(reading.views)
        counts = batch.aspect_counts.clamp(min=1).to(views.device)[:, None]
        present = torch.arange(views.shape[1], device=views.device) < counts
        with autocast(views.device, torch.float32):
            shares = present / counts
            if self.aspect_gate is not None:
                shares = (
                    self.aspect_gate(views)[..., 0].masked_fill(~present, -torch.inf).softmax(1)
                )
            document = (views * shares[..., None]).sum(1)  # equation 8
            # Equation 6, short of its softmax.
            return Scores(self.classifier(document), self.classifier(views), present, shares)


def even_weights(lengths: Tensor, device: torch.device) -> Tensor:
    """[steps, 1], for a network without attention: each step's equal share of its sequence."""
    return (1 / lengths).repeat_interleave(lengths)[:, None].to(device)


def aspect_loss(scores: Scores, labels: Tensor, class_weights: Tensor) -> Tensor:
    """Equation 7: every view must predict its article's label. Summed, not averaged."""
    targets = labels[:, None].expand_as(scores.present)
    losses = functional.cross_entropy(
        scores.aspects.transpose(1, 2), targets, class_weights, reduction="none"
    )
    return (losses * scores.present).sum()


def ensemble_logits(members: Sequence[Tensor]) -> Tensor:
    """The paper adds the members' probabilities. The softmax of this is their mean."""
    return torch.stack(list(members)).log_softmax(dim=-1).logsumexp(dim=0)
