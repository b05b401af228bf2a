"""Events as lines of a table. Rows are printed as they arrive, so widths come from the first."""

import json
from collections.abc import Iterable

from sealtrace.cli import output
from sealtrace.search.paging import Page
from sealtrace.search.schemas import Event
from sealtrace.text import display

HEADINGS = ("Time (UTC)", "Host", "Event", "Process", "Action", "Summary")
# A longer cell pushes its own row aside, and not the whole table.
MAX_WIDTH = 28


def print_events(pages: Iterable[Page]) -> None:
    widths: list[int] = []
    for page in pages:
        rows = [_cells(json.loads(document)) for document in page.documents]
        if rows and not widths:
            rows.insert(0, HEADINGS)
            widths = [min(MAX_WIDTH, max(map(len, column))) for column in zip(*rows, strict=True)]
        for row in rows:
            output.print_line("  ".join(map(str.ljust, row, widths)).rstrip())
    if not widths:
        output.warn("No event matches.")


def _cells(event: Event) -> tuple[str, ...]:
    pid = _text(event, "process", "pid")
    return (
        _text(event, "@timestamp").replace("T", " ").removesuffix("Z"),
        _text(event, "host", "name"),
        _text(event, "event", "id"),
        _text(event, "process", "name") + (f"[{pid}]" if pid else ""),
        _text(event, "event", "action"),
        _text(event, "message"),
    )


def _text(value: object, *path: str) -> str:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    values = value if isinstance(value, list) else [value]
    return ",".join(display(str(each)) for each in values if each is not None)
