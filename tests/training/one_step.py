"""One worker of a gloo group. Takes a step from each batch size, and saves what came of them."""

import pickle
import sys
from pathlib import Path

import torch
import torch.distributed as dist

from mean_ray.training.loop import Loop, ProcessGroup

# Seven gives uneven shares, and one leaves a worker with nothing.
BATCH_SIZES = (7, 1)


def steps(task, group):
    results = []
    for size in BATCH_SIZES:
        loop = Loop(task, group)
        share = next(task.training.shares(size, [0], group.rank, group.size))
        loop.step(dict(loop.members.items()), share)
        parameters = dict(loop.members.named_parameters())
        gradients = {name: parameter.grad for name, parameter in parameters.items()}
        results.append((gradients, loop.members.state_dict(), loop.validate()))
    return results


if __name__ == "__main__":
    folder, rank = Path(sys.argv[1]), int(sys.argv[2])
    dist.init_process_group("gloo", f"file://{folder}/group", rank=rank, world_size=2)
    results = steps(pickle.loads((folder / "task").read_bytes()), ProcessGroup(rank, 2))
    torch.save(results, folder / f"rank-{rank}")
    dist.destroy_process_group()
