"""Stages, progress bars and notes, all on standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

# Without markup or emoji codes, users' text stays text.
console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)

Advance = Callable[[float, float | None, str], None]
"""Takes the work done, the work in all if known, and a few words on the present state."""


def note(message: str) -> None:
    console.print(f"  {message}")


@contextmanager
def stage(title: str) -> Iterator[Advance]:
    """A live bar on a terminal; elsewhere a line at the start and one at the end."""
    started = time.monotonic()
    if not console.is_terminal:
        console.print(f"{title} ...")
    with Progress(
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=14),
        TimeElapsedColumn(),
        TextColumn("{task.fields[state]}", markup=False),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    ) as bars:
        bar = bars.add_task(title, total=None, state="")
        yield lambda done, total, state: bars.update(bar, completed=done, total=total, state=state)
    console.print(f"✓ {title} ({time.monotonic() - started:.0f} s)", style="green")
