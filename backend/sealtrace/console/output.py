"""Results go to standard output; warnings and progress go to standard error.

Nothing here reads markup or lets a control character through. Logged text still needs
`sealtrace.text.display`, which also makes it unambiguous.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

from sealtrace.text import printable

if TYPE_CHECKING:
    from rich.console import Console

    from sealtrace.progress import TaskState

# A pipe has no width, and a path that is folded over two lines cannot be found with grep.
_UNLIMITED_WIDTH = 1_000_000


def print_json(value: object) -> None:
    print(json.dumps(value))


def print_line(text: str = "") -> None:
    print(printable(text))


def warn(sentence: str) -> None:
    print(printable(sentence), file=sys.stderr)


def console() -> Console:
    """A rich console on standard output, for trees and colour."""
    from rich.console import Console

    class Output(Console):
        def on_broken_pipe(self) -> None:
            raise BrokenPipeError  # rich would exit with 1, which here means `tampered`

    width = None if sys.stdout.isatty() else _UNLIMITED_WIDTH
    return Output(markup=False, emoji=False, highlight=False, width=width)


def print_table(
    headings: Sequence[str], rows: Iterable[Sequence[object]], right: Collection[str] = ()
) -> None:
    """Print rows under headings. Columns whose heading is in `right` are aligned to the right."""
    from rich.table import Table

    table = Table(box=None, pad_edge=False)
    for heading in headings:
        table.add_column(heading, justify="right" if heading in right else "left", overflow="fold")
    for row in rows:
        table.add_row(*("" if cell is None else printable(str(cell)) for cell in row))
    console().print(table)


def progress_bars(tasks: Callable[[], list[TaskState]]) -> AbstractContextManager[None]:
    """Draw `tasks` for the length of a `with` block, if a person is watching."""
    if not sys.stderr.isatty():
        return nullcontext()
    from sealtrace.console.bars import drawing

    return drawing(tasks)
