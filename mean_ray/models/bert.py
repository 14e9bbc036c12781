"""A frozen BERT, DistilBERT or RoBERTa, with low-rank adapters (Hu et al. 2022).

It reads sequences laid end to end. Unlike the `transformers` classes, it multiplies no padding,
and takes no seconds to import.
"""

import json
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional

from mean_ray.errors import MeanRayError
from mean_ray.models.arrays import under
from mean_ray.models.batch import Weights

# DistilBERT's names for BERT's weights and settings, and those of the first checkpoints.
_SYNONYMS = {
    "transformer.layer": "encoder.layer",
    "q_lin": "self.query",
    "k_lin": "self.key",
    "v_lin": "self.value",
    "out_lin": "output.dense",
    "sa_layer_norm": "attention.output.LayerNorm",
    "ffn.lin1": "intermediate.dense",
    "ffn.lin2": "output.dense",
    "output_layer_norm": "output.LayerNorm",
    "gamma": "weight",
    "beta": "bias",
}
_SETTINGS = {"n_heads": "num_attention_heads", "n_layers": "num_hidden_layers"}
_SETTINGS |= {"activation": "hidden_act"}

Attend = Callable[[Tensor], Tensor]


class Dense(nn.Module):
    """Only the adapter is a parameter, so only it is trained and stored."""

    weight: Tensor
    bias: Tensor

    def __init__(self, weight: Tensor, bias: Tensor, rank: int = 0, gelu: bool = False) -> None:
        super().__init__()
        self.register_buffer("weight", weight, persistent=False)
        self.register_buffer("bias", bias, persistent=False)
        outputs, inputs = weight.shape
        self.rank, self.gelu = rank, gelu
        if rank:
            self.down = nn.Parameter(torch.empty(rank, inputs).uniform_(-1, 1) / inputs**0.5)
            self.up = nn.Parameter(torch.zeros(outputs, rank))

    def forward(self, states: Tensor, residual: Tensor | None = None) -> Tensor:
        product = functional.linear(states, self.weight, self.bias)
        if self.rank:
            product = torch.addmm(product, states @ self.down.T, self.up.T)
        if self.gelu:
            return functional.gelu(product)
        return product if residual is None else residual + product

    def merged(self) -> Tensor:
        """The one matrix that does what the frozen one and the adapter do together."""
        if not self.rank:
            return self.weight
        return torch.addmm(self.weight, self.up.detach(), self.down.detach())


class _Norm(nn.Module):
    weight: Tensor
    bias: Tensor

    def __init__(self, weights: Weights, name: str, epsilon: float) -> None:
        super().__init__()
        self.epsilon = epsilon
        for part in ("weight", "bias"):
            self.register_buffer(part, weights[f"{name}.LayerNorm.{part}"], persistent=False)

    def forward(self, states: Tensor) -> Tensor:
        return functional.layer_norm(states, self.bias.shape, self.weight, self.bias, self.epsilon)


class Layer(nn.Module):
    def __init__(self, weights: Weights, epsilon: float, rank: int) -> None:
        super().__init__()

        def dense(name: str, gelu: bool = False) -> Dense:
            return Dense(weights[f"{name}.dense.weight"], weights[f"{name}.dense.bias"], rank, gelu)

        weight, bias = (
            torch.cat([weights[f"attention.self.{n}.{part}"] for n in ("query", "key", "value")])
            for part in ("weight", "bias")
        )
        self.roles = Dense(weight, bias, rank)
        self.attended = dense("attention.output")
        self.attended_norm = _Norm(weights, "attention.output", epsilon)
        self.widen = dense("intermediate", gelu=True)
        self.narrow = dense("output")
        self.norm = _Norm(weights, "output", epsilon)

    def forward(self, states: Tensor, attend: Attend) -> Tensor:
        states = self.attended_norm(self.attended(attend(self.roles(states)), states))
        return self.norm(self.narrow(self.widen(states), states))


class Bert(nn.Module):
    subwords: Tensor
    positions: Tensor

    def __init__(self, folder: Path, rank: int = 0, layers: int = 0) -> None:
        """Only the lowest `layers` are built, or all for 0."""
        super().__init__()
        if not is_bert(folder):
            raise MeanRayError(f"{folder} holds no BERT, DistilBERT or RoBERTa encoder")
        self.config = config = _config(folder)
        if layers > (depth := config["num_hidden_layers"]):
            raise MeanRayError(f"the encoder has {depth} layers, not {layers}")
        stored = safetensors.torch.load_file(folder / "model.safetensors")
        weights = {_in_berts_terms(name, config): own.float() for name, own in stored.items()}
        self.heads, epsilon = config["num_attention_heads"], config.get("layer_norm_eps", 1e-12)

        tables = under("embeddings.", weights)
        first = config["pad_token_id"] + 1 if config["model_type"] == "roberta" else 0
        positions = tables["position_embeddings.weight"][first:]
        if (segments := tables.get("token_type_embeddings.weight")) is not None:
            positions = positions + segments[0]
        self.register_buffer("subwords", tables["word_embeddings.weight"], persistent=False)
        self.register_buffer("positions", positions, persistent=False)
        self.width, self.norm = positions.shape[1], _Norm(weights, "embeddings", epsilon)
        # The lowest layer has no adapter, which spares its backward pass.
        self.layers = nn.ModuleList(
            Layer(under(f"encoder.layer.{n}.", weights), epsilon, rank if n else 0)
            for n in range(layers or depth)
        )
        # The subwords are filled up to a multiple of this, for kernels that are built by size.
        self.multiple = 1

    def forward(self, ids: Tensor, lengths: Tensor) -> list[Tensor]:
        """Each layer's states, [subwords, width]. No sequence sees another. Both are on the CPU."""
        count, device = len(ids), self.positions.device
        if filling := -count % self.multiple:
            ids = functional.pad(ids, (0, filling))
            lengths = functional.pad(lengths, (0, filling), value=1)
        is_real = torch.arange(int(lengths.max())) < lengths[:, None]
        cells = is_real.flatten().nonzero()[:, 0].to(device)
        if device.type == "cpu" and not torch.is_grad_enabled():
            blocks = [(len([*same]), length) for length, same in groupby(lengths.tolist())]
            attend = partial(self._attend_in_blocks, blocks)
        else:
            attend = partial(self._attend_padded, is_real.to(device), cells)
        embedded = functional.embedding(ids.to(device), self.subwords)
        states = [self.norm(embedded + self.positions.index_select(0, cells % is_real.shape[1]))]
        for layer in self.layers:
            states.append(layer(states[-1], attend))
        return [own[:count] for own in states[1:]]

    def dense_layers(self) -> Iterator[tuple[str, Dense]]:
        return ((name, one) for name, one in self.named_modules() if isinstance(one, Dense))

    def _attend_in_blocks(self, blocks: list[tuple[int, int]], roles: Tensor) -> Tensor:
        """A call for each stretch of equally long sequences, since a CPU's calls cost little."""
        parts = roles.split([count * length for count, length in blocks])
        return torch.cat([self._attend(*own) for own in zip(parts, blocks, strict=True)])

    def _attend_padded(self, is_real: Tensor, cells: Tensor, roles: Tensor) -> Tensor:
        """`is_real` is [sequences, longest], and `cells` are the subwords' places in it."""
        padded = roles.new_zeros(is_real.numel(), roles.shape[1]).index_copy_(0, cells, roles)
        return self._attend(padded, is_real.shape, is_real[:, None, None]).index_select(0, cells)

    def _attend(self, roles: Tensor, shape: tuple[int, ...], mask: Tensor | None = None) -> Tensor:
        query, key, value = roles.view(*shape, 3, self.heads, -1).permute(2, 0, 3, 1, 4).unbind()
        if mask is not None and roles.is_cpu:
            # In bf16, the fused kernel's backward pass would take longer than all the rest.
            scores = query @ key.mT / query.shape[-1] ** 0.5
            mixed = scores.masked_fill(~mask, -torch.inf).softmax(-1) @ value
        else:
            mixed = functional.scaled_dot_product_attention(query, key, value, mask)
        return mixed.transpose(1, 2).reshape(-1, self.width)


def is_bert(folder: Path) -> bool:
    """Whether `Bert` can read the model in this folder."""
    try:
        config = _config(folder)
    except (OSError, ValueError):
        return False
    return (
        config.get("model_type") in ("bert", "distilbert", "roberta")
        and config.get("hidden_act") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not config.get("is_decoder")
        and (folder / "model.safetensors").exists()
    )


def _config(folder: Path) -> dict[str, Any]:
    stored = json.loads((folder / "config.json").read_bytes())
    return {_SETTINGS.get(name, name): value for name, value in stored.items()}


def _in_berts_terms(name: str, config: dict[str, Any]) -> str:
    for theirs, ours in _SYNONYMS.items():
        name = name.replace(theirs, ours)
    return name.removeprefix(f"{config['model_type']}.")
