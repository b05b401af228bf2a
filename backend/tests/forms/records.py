"""A small reader of auditd's own lines, from which the other forms are written."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property

LINE = re.compile(
    rb"(?:node=(\S+) )?type=(\S+) msg=audit\((\d+)\.(\d+):(\d+)\): ?([^\x1d]*)\x1d?(.*)"
)
FIELD = re.compile(rb"""([\w\[\]-]+)=("[^"]*"|'.*'|\{.*\}|\S*)""")

# From the kernel's `include/uapi/linux/audit.h` and libaudit.
TYPE_NUMBERS = {
    b"LOGIN": 1006,
    b"DAEMON_START": 1200,
    b"DAEMON_END": 1201,
    b"SYSCALL": 1300,
    b"PATH": 1302,
    b"CONFIG_CHANGE": 1305,
    b"SOCKADDR": 1306,
    b"CWD": 1307,
    b"EXECVE": 1309,
    b"FD_PAIR": 1317,
    b"MMAP": 1323,
    b"PROCTITLE": 1327,
    b"AVC": 1400,
    b"MAC_UNLBL_ALLOW": 1406,
    b"MAC_MAP_ADD": 1409,
}


@dataclass(frozen=True)
class Record:
    line: bytes
    node: bytes
    kind: bytes
    millis: int
    serial: int
    body: bytes
    enriched: bytes

    @cached_property
    def fields(self) -> dict[bytes, bytes]:
        """Values as they were logged, with their quotes."""
        return dict(FIELD.findall(self.body))

    @cached_property
    def names(self) -> dict[bytes, bytes]:
        return {key: name.strip(b'"') for key, name in FIELD.findall(self.enriched)}

    @property
    def time(self) -> datetime:
        return datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=self.millis)

    @property
    def stamp(self) -> bytes:
        return b"%d.%03d:%d" % (*divmod(self.millis, 1000), self.serial)

    @property
    def without_node(self) -> bytes:
        return self.line[self.line.index(b"type=") :]


Event = list[Record]


def read_events(log: bytes) -> list[Event]:
    events: dict[bytes, Event] = {}
    for line in log.removesuffix(b"\n").split(b"\n"):
        match = LINE.fullmatch(line)
        assert match, line
        node, kind, seconds, fraction, serial, body, enriched = match.groups(b"")
        millis = int(seconds) * 1000 + int(fraction)
        record = Record(line, node, kind, millis, int(serial), body, enriched)
        events.setdefault(record.stamp, []).append(record)
    return list(events.values())


def text(value: bytes) -> bytes | None:
    """Decode a value that the kernel logs in quotes or in hex."""
    if value == b"(null)":
        return None
    return value[1:-1] if value.startswith(b'"') else bytes.fromhex(value.decode())


def arguments(event: Event) -> list[bytes]:
    joined: dict[int, bytes] = {}
    for record in event:
        for key, value in record.fields.items() if record.kind == b"EXECVE" else ():
            if match := re.fullmatch(rb"a(\d+)(\[\d+\])?", key):
                joined[int(match[1])] = joined.get(int(match[1]), b"") + (text(value) or b"")
    return list(joined.values())
