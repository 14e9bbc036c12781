"""Keeps PyTorch's threads from starving each other on a machine that has other work."""

import os


def wait_politely() -> None:
    """Has an effect only before torch is imported.

    By default a thread spins for milliseconds at the end of every small operation. When another
    program holds a core, the thread that it waits for cannot run meanwhile.
    """
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", "2000")
