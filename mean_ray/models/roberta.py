"""A frozen RoBERTa with low-rank adapters (Hu et al. 2022), over sentences laid end to end.

Unlike the `transformers` class, it multiplies no padding, and takes no seconds to import.
"""

import json
from collections.abc import Iterator
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional

from mean_ray.errors import MeanRayError
from mean_ray.models.batch import Weights, under


class Dense(nn.Module):
    """Only the adapter is a parameter, so only it is trained and stored."""

    weight: Tensor
    bias: Tensor

    def __init__(self, weights: Weights, names: list[str], rank: int) -> None:
        super().__init__()
        for part in ("weight", "bias"):
            joined = torch.cat([weights[f"{name}.{part}"] for name in names])
            self.register_buffer(part, joined, persistent=False)
        outputs, inputs = self.weight.shape
        self.rank = rank
        if rank:
            self.down = nn.Parameter(torch.empty(rank, inputs).uniform_(-1, 1) / inputs**0.5)
            self.up = nn.Parameter(torch.zeros(outputs, rank))

    def forward(self, states: Tensor) -> Tensor:
        frozen = functional.linear(states, self.weight, self.bias)
        if not self.rank:
            return frozen
        return torch.addmm(frozen, states @ self.down.T, self.up.T)

    def merged(self) -> Tensor:
        """The one matrix that does what the frozen one and the adapter do together."""
        if not self.rank:
            return self.weight
        return torch.addmm(self.weight, self.up, self.down)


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


class _Layer(nn.Module):
    def __init__(self, weights: Weights, heads: int, epsilon: float, rank: int) -> None:
        super().__init__()
        self.heads = heads
        roles = [f"attention.self.{role}" for role in ("query", "key", "value")]
        self.roles = Dense(weights, roles, rank)
        self.attended = Dense(weights, ["attention.output.dense"], rank)
        self.attended_norm = _Norm(weights, "attention.output", epsilon)
        self.widen = Dense(weights, ["intermediate.dense"], rank)
        self.narrow = Dense(weights, ["output.dense"], rank)
        self.norm = _Norm(weights, "output", epsilon)

    def forward(self, states: Tensor, is_real: Tensor, places: Tensor) -> Tensor:
        """`is_real` is [sentences, longest], and `places` are the subwords' cells in it."""
        roles = self.roles(states)
        padded = roles.new_zeros(is_real.numel(), roles.shape[1]).index_copy_(0, places, roles)
        query, key, value = padded.view(*is_real.shape, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
        mixed = functional.scaled_dot_product_attention(query, key, value, is_real[:, None, None])
        mixed = mixed.transpose(1, 2).reshape(len(padded), -1).index_select(0, places)
        states = self.attended_norm(states + self.attended(mixed))
        return self.norm(states + self.narrow(functional.gelu(self.widen(states))))


class Roberta(nn.Module):
    subwords: Tensor
    positions: Tensor

    def __init__(self, folder: Path, rank: int) -> None:
        super().__init__()
        config = json.loads((folder / "config.json").read_text())
        if (kind := config.get("model_type")) != "roberta":
            raise MeanRayError(f"the stance system needs a RoBERTa encoder, not {kind}")
        stored = safetensors.torch.load_file(folder / "model.safetensors")
        weights = {name.removeprefix("roberta."): own.float() for name, own in stored.items()}
        self.width, epsilon = config["hidden_size"], config["layer_norm_eps"]
        self.opening, self.closing = config["bos_token_id"], config["eos_token_id"]

        tables = under("embeddings.", weights)
        positions = tables["position_embeddings.weight"][config["pad_token_id"] + 1 :]
        positions = positions + tables["token_type_embeddings.weight"][0]
        self.register_buffer("subwords", tables["word_embeddings.weight"], persistent=False)
        self.register_buffer("positions", positions, persistent=False)
        self.norm = _Norm(weights, "embeddings", epsilon)
        # The lowest layer has no adapter, which spares its backward pass.
        heads = config["num_attention_heads"]
        self.layers = nn.ModuleList(
            _Layer(under(f"encoder.layer.{n}.", weights), heads, epsilon, rank if n else 0)
            for n in range(config["num_hidden_layers"])
        )

    def forward(self, ids: Tensor, lengths: Tensor) -> list[Tensor]:
        """Each layer's states, [subwords, width]. No sentence sees another."""
        is_real = torch.arange(int(lengths.max()), device=ids.device) < lengths[:, None]
        places = is_real.flatten().nonzero()[:, 0]
        states = [self.norm(self.subwords[ids] + self.positions[places % is_real.shape[1]])]
        for layer in self.layers:
            states.append(layer(states[-1], is_real, places))
        return states[1:]

    def dense_layers(self) -> Iterator[tuple[str, Dense]]:
        return ((name, one) for name, one in self.named_modules() if isinstance(one, Dense))
