"""One log as Sealtrace and Auditbeat's parser read it, in a form that can be compared."""

import json
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from backend.tests.support import PATIENCE_SECONDS, Cli

#: Each dotted field name with its values. An element of `auditd.paths` is `auditd.paths.0.name`.
Event = dict[str, list[bytes]]
#: A log's events, by their time and serial.
Reading = dict[tuple[bytes, bytes], Event]

_ESCAPE = re.compile(rb"\\x(5c|[89a-f][0-9a-f])")


def read_with_sealtrace(log: Path, data: Path) -> Reading:
    cli = Cli(data)
    cli.run("import", log)
    return _by_stamp([dict(_flatten(event)) for event in cli.json_lines("search", "--limit", 0)])


def read_with_auditbeat(log: bytes, reference: Path) -> Reading:
    done = subprocess.run(reference, input=log, capture_output=True, timeout=PATIENCE_SECONDS)
    assert done.returncode == 0, done.stderr
    events = [
        {field: [value.encode("latin-1") for value in values] for field, values in event.items()}
        for event in map(json.loads, done.stdout.splitlines())
    ]
    return _by_stamp(events)


def _by_stamp(events: list[Event]) -> Reading:
    reading = {(event["@timestamp"][0], event["auditd.sequence"][0]): event for event in events}
    assert len(reading) == len(events), "two events have one stamp"
    return reading


def _flatten(document: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, list[bytes]]]:
    for key, value in document.items():
        if key == "paths":
            value = dict(enumerate(value))
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            values = value if isinstance(value, list) else [value]
            yield f"{prefix}{key}", [_logged_bytes(str(item)) for item in values]


def _logged_bytes(text: str) -> bytes:
    return _ESCAPE.sub(lambda match: bytes.fromhex(match[1].decode()), text.encode())
