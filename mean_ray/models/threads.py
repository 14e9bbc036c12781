"""A thread for each piece of torch's work. Sharing out each operation leaves cores waiting."""

import ctypes
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

Item = TypeVar("Item")
Result = TypeVar("Result")

# These limit only the thread that calls them, whereas torch's own setting would reach the host's.
_LIBRARY = ctypes.CDLL(torch._C.__file__)
_limit_openmp = getattr(_LIBRARY, "omp_set_num_threads", None)
_limit_mkl = getattr(_LIBRARY, "MKL_Set_Num_Threads_Local", None)
_CAN_LIMIT = _limit_openmp and (_limit_mkl or not torch.backends.mkl.is_available())


def on_threads(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Without gradients or the caller's autocast, on as many cores as torch may use."""

    def plainly(item: Item) -> Result:
        with torch.no_grad(), torch.autocast("cpu", enabled=False):
            return work(item)

    if (cores := torch.get_num_threads()) == 1 or not items or not _CAN_LIMIT:
        return [*map(plainly, items)]
    threads = min(cores, len(items))
    with ThreadPoolExecutor(threads, "encoder", _keep_to, (cores // threads,)) as pool:
        return [*pool.map(plainly, items)]


def _keep_to(cores: int) -> None:
    torch.get_num_threads()  # Torch sets a thread's limits when it is first asked.
    if _limit_openmp:
        _limit_openmp(cores)
    if _limit_mkl:
        _limit_mkl(1)  # Its products here are small, and its rounding depends on its threads.
