"""Mixed precision: parameters stay fp32, and matrix products run in bf16 where that is faster."""

from typing import Literal

import torch


def choose_dtype(
    precision: Literal["auto", "fp32", "bf16"], device: torch.device | str
) -> torch.dtype:
    """`auto` takes bf16 only where the hardware has it, since emulating it is slower than fp32."""
    if precision == "auto":
        return torch.bfloat16 if _has_bf16(torch.device(device)) else torch.float32
    return {"fp32": torch.float32, "bf16": torch.bfloat16}[precision]


def autocast(device: torch.device | str, dtype: torch.dtype) -> torch.autocast:
    """The context for a forward pass in `dtype`. The backward pass belongs outside it."""
    return torch.autocast(torch.device(device).type, torch.bfloat16, dtype == torch.bfloat16)


def working_dtype(tensor: torch.Tensor) -> torch.dtype:
    """The type in which a matrix product with `tensor` would run here."""
    device = tensor.device.type
    return torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else tensor.dtype


def _has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
