"""A long audit log, made by replaying the ENRICHED samples as one boot of one host."""

import lzma
import re
from itertools import count, cycle
from pathlib import Path

SAMPLES = ("intrusion", "diffusion-mixed", "odd-names")

# Each replay gets its own stamps, pids, and names and inodes for its data files. Without that,
# every event would repeat an earlier one, and the index's caches would never miss.
_VARYING = re.compile(
    rb"(?<=audit\()(?P<stamp>\d+\.\d+:\d+)"
    rb"|(?<=pid=)(?P<pid>\d{3,})"
    rb"|(?<=syscall=5[68] success=yes exit=)(?P<child>\d+)"
    rb"|(?<=inode=)(?P<inode>2[2-9]\d\d)\b"
    rb'|(?<=")(?P<folder>/(?:tmp|home|srv|var))(?=/)'
)
_PIDS_PER_REPLAY = 200
_INODES_PER_REPLAY = 1000
_SECONDS_PER_REPLAY = 120


class Sample:
    def __init__(self, path: Path) -> None:
        lines = lzma.decompress(path.read_bytes()).splitlines(keepends=True)
        self.text = b"".join(line for line in lines if b" type=DAEMON_" not in line)
        stamps = {found["stamp"] for found in _VARYING.finditer(self.text) if found["stamp"]}
        self.events = len(stamps)
        self.first_second = min(int(stamp.partition(b".")[0]) for stamp in stamps)
        self.first_serial = min(int(stamp.partition(b":")[2]) for stamp in stamps)
        self.pieces = _VARYING.split(self.text)[:: _VARYING.groups + 1]
        self.slots = [(found.lastgroup, found[0]) for found in _VARYING.finditer(self.text)]

    def replay(self, number: int, first_serial: int) -> bytes:
        def vary(kind: str | None, value: bytes) -> bytes:
            if kind == "folder":
                return b"%b/%d" % (value, number)
            if kind != "stamp":
                step = _INODES_PER_REPLAY if kind == "inode" else _PIDS_PER_REPLAY
                return b"%d" % (int(value) + number * step)
            seconds, millis, serial = re.split(rb"[.:]", value)
            second = 1_750_000_000 + number * _SECONDS_PER_REPLAY + int(seconds) - self.first_second
            return b"%d.%b:%d" % (second, millis, first_serial + int(serial) - self.first_serial)

        values = {slot: vary(*slot) for slot in set(self.slots)}
        filled = [b""] * (2 * len(self.pieces) - 1)
        filled[::2], filled[1::2] = self.pieces, map(values.__getitem__, self.slots)
        return b"".join(filled)


def write_log(samples: Path, destination: Path, at_least: int) -> int:
    """Returns the number of events."""
    events = 0
    replays = zip(count(), cycle([Sample(samples / f"{name}.log.xz") for name in SAMPLES]))
    with destination.open("wb") as log:
        while events < at_least:
            number, sample = next(replays)
            log.write(sample.replay(number, events + 1))
            events += sample.events
    return events
