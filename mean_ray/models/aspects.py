"""Vectors for entities, and for relations between two of them."""

import torch
from torch import Tensor, nn


class AspectSpace(nn.Module):
    """A relation is composed from its two entities, so a pair never seen still has a vector."""

    name_projection: Tensor

    def __init__(self, entities: int, pairs: int, word_width: int, width: int) -> None:
        super().__init__()
        self.width = width
        self.entities = nn.Parameter(torch.zeros(entities, width))
        # What a pair seen in pretraining adds to its composition.
        self.pair_offsets = nn.Parameter(torch.zeros(pairs, width))
        self.composition = nn.Linear(2 * width, width)
        # Takes the word vectors of a name to where an entity of that name starts.
        self.register_buffer("name_projection", torch.zeros(word_width, width))

    def compose(self, first: Tensor, second: Tensor) -> Tensor:
        """[..., width] twice to [..., width]. A sum and a product don't depend on the order."""
        return self.composition(torch.cat([first + second, first * second], dim=-1))
