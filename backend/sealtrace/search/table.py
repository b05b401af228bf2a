"""Events as lines of a table. Rows are printed as they arrive, so widths come from the first."""

import json
import math
from collections.abc import Iterable

from sealtrace.console import output
from sealtrace.search.paging import Page
from sealtrace.search.schemas import Event, Facets, Histogram
from sealtrace.text import display

HEADINGS = ("Time (UTC)", "Host", "Event", "Process", "Action", "Summary")
# A longer cell pushes its own row aside, and not the whole table.
MAX_WIDTH = 32
BAR_WIDTH = 40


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


def print_histogram(histogram: Histogram) -> None:
    if not histogram["count"]:
        return output.warn("No event matches.")
    tallest = max(each["observed"] + each["reconstructed"] for each in histogram["buckets"])

    def bar(symbol: str, events: int) -> str:
        return symbol * math.ceil(events * BAR_WIDTH / tallest)

    rows = [
        [
            _time(each["start"]),
            f"{each['observed']:,}",
            f"{each['reconstructed']:,}",
            bar("#", each["observed"]) + bar("~", each["reconstructed"]),
        ]
        for each in histogram["buckets"]
    ]
    counts = ["Observed (#)", "Reconstructed (~)"]
    return output.print_table(["From (UTC)", *counts, ""], rows, right=counts)


def print_facets(facets: Facets) -> None:
    for number, facet in enumerate(facets["facets"]):
        if number:
            output.print_line()
        rows = [[f"{each['count']:,}", display(each["value"])] for each in facet["values"]]
        output.print_table(["Events", display(facet["field"])], rows, right=["Events"])
        output.print_line(
            f"Values: {facet['distinct']:,}. "
            f"Events that have the field: {facet['events']:,} of {facets['count']:,}."
        )


def _time(iso: str) -> str:
    return iso.replace("T", " ").removesuffix("Z")


def _cells(event: Event) -> tuple[str, ...]:
    pid = _text(event, "process", "pid")
    time, summary = _time(_text(event, "@timestamp")), _text(event, "message")
    if template := _text(event, "sealtrace", "template"):
        end = _time(_text(event, "event", "end")).removeprefix(time[: len("2025-01-01 ")])
        # The mark leads the line, where no logged text can imitate it.
        time = f"~{time}"
        summary = f"[reconstructed: by {end}, template {template[:12]}] {summary}"
    return (
        time,
        _text(event, "host", "name"),
        _text(event, "event", "id"),
        _text(event, "process", "name") + (f"[{pid}]" if pid else ""),
        _text(event, "event", "action"),
        summary,
    )


def _text(value: object, *path: str) -> str:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    values = value if isinstance(value, list) else [value]
    return ",".join(display(str(each)) for each in values if each is not None)
