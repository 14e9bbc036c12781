import pytest
import torch

from mean_ray.errors import MeanRayError
from mean_ray.models.devices import choose_device
from mean_ray.models.precision import autocast, choose_dtype


def test_a_named_precision_is_obeyed():
    assert choose_dtype("fp32", "cpu") == torch.float32
    assert choose_dtype("bf16", "cpu") == torch.bfloat16


@pytest.mark.parametrize(
    ("capabilities", "expected"),
    [({"avx512_bf16": True}, torch.bfloat16), ({"avx512_f": True}, torch.float32)],
)
def test_auto_follows_the_cpu(monkeypatch, capabilities, expected):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: capabilities)
    assert choose_dtype("auto", "cpu") == expected


@pytest.mark.parametrize(
    ("capability", "expected"), [((8, 0), torch.bfloat16), ((7, 5), torch.float32)]
)
def test_auto_follows_the_gpu(monkeypatch, capability, expected):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: capability)
    assert choose_dtype("auto", torch.device("cuda", 0)) == expected


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_products_run_in_the_chosen_type(dtype):
    with autocast("cpu", dtype):
        assert (torch.eye(2) @ torch.eye(2)).dtype == dtype


def test_only_a_gpu_that_torch_has_code_for_is_chosen(monkeypatch):
    cards = [(3, 5), (9, 0)]
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", cards.__len__)
    monkeypatch.setattr(torch.cuda, "get_device_capability", cards.__getitem__)
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_90"])
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    assert [str(choose_device(asked)) for asked in ("auto", "cpu")] == ["cuda:1", "cpu"]
    cards.pop()
    assert choose_device("auto").type == "cpu"
    with pytest.raises(MeanRayError, match="needs an NVIDIA GPU"):
        choose_device("cuda")
