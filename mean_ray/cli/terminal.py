"""Lines and tables on standard output, in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

_console = Console(markup=False, emoji=False, highlight=False)


def _printable(value: Any) -> str:
    """An id or a name can't send the terminal commands."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in str(value))


def show_line(text: str, style: str | None = None) -> None:
    _console.print(_printable(text), style=style, soft_wrap=True)


def show_passage(pieces: Iterable[tuple[str, bool]]) -> None:
    """Running text, indented and wrapped. Each piece says whether it is stressed."""
    passage = Text()
    for text, is_stressed in pieces:
        passage.append(_printable(re.sub(r"\s+", " ", text)), "underline" if is_stressed else None)
    _console.print(Padding(passage, (0, 0, 0, 4), expand=False))


def show_table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, header_style="dim")
    for position, heading in enumerate(headings):
        table.add_column(
            _printable(heading), justify="right" if position else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*map(_printable, row))
    _console.print(table)
