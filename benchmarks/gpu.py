"""A training step of MEAN at the paper's size, on a GPU and on two of its machine's cores.

It needs only torch and pyarrow, so a bare GPU machine can run `python -m benchmarks.gpu`.
"""

import json
from statistics import median
from time import perf_counter
from typing import Any

import torch

from mean_ray.models.batch import Batch
from mean_ray.models.mean import Mean, Shape
from mean_ray.models.network import aspect_loss
from mean_ray.models.precision import autocast

WIDTH, HEADS, ASPECTS, SENTENCES, STEPS = 300, 4, 5, 30, 7


def measure() -> dict[str, Any]:
    torch.set_num_threads(2)
    sides = [("cpu", torch.float32), ("cuda", torch.float32), ("cuda", torch.bfloat16)]
    return {
        "gpu": torch.cuda.get_device_name(),
        "tokens_per_second": {
            f"{device}, {dtype}, {articles} articles": round(_rate(device, dtype, articles))
            for articles in (10, 64)
            for device, dtype in sides
        },
        "method": (
            f"Forward, backward and an Adam step; {WIDTH} wide, {HEADS} heads, {ASPECTS} aspects. "
            f"Random vectors, in {SENTENCES} sentences an article of 5 to 45 tokens, copied to the "
            f"device in each step. The median of {STEPS} steps after one to warm up."
        ),
    }


def _rate(device: str, dtype: torch.dtype, articles: int) -> float:
    torch.manual_seed(0)
    model = Mean(Shape(WIDTH, WIDTH, 2, WIDTH, HEADS, HEADS)).to(device)
    optimiser, rates = torch.optim.Adam(model.parameters(), fused=True), []
    labels, weights = torch.arange(articles, device=device) % 2, torch.ones(2, device=device)
    counts = torch.full((articles,), SENTENCES), torch.full((articles,), ASPECTS)
    for _ in range(1 + STEPS):
        lengths = torch.randint(5, 46, (articles * SENTENCES,))
        words, aspects = (
            torch.randn(int(lengths.sum()), WIDTH),
            torch.randn(articles, ASPECTS, WIDTH),
        )
        start = perf_counter()
        batch = Batch(words.to(device), lengths, counts[0], aspects.to(device), counts[1])
        with autocast(device, dtype):
            loss = aspect_loss(model(batch), labels, weights)
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        torch.cuda.synchronize()
        rates.append(len(words) / (perf_counter() - start))
    return median(rates[1:])


if __name__ == "__main__":
    print(json.dumps(measure(), indent=2))
