"""A long audit log, made by replaying ENRICHED logs as one boot of one host."""

import lzma
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, count, cycle
from pathlib import Path

SAMPLES = ("intrusion", "diffusion-mixed", "odd-names")
MOST_OFFSET = 10_000

# Each replay gets its own stamps, pids, and names and inodes for its data files. Without that,
# every event would repeat an earlier one, and the index's caches would never miss.
_VARYING = (
    rb"audit\((?P<stamp>\d+\.\d+:\d+)"
    rb"|pid=(?P<pid>\d{3,})"
    rb"|syscall=5[68] success=yes exit=(?P<child>\d+)"
    rb"|inode=(?P<inode>\d+)"
    rb'|"(?P<folder>/(?:tmp|home|srv|var))(?=/)'
)
_SAMPLES_DATA_INODES = rb"inode=((?:2[2-9]|32[78])\d\d)\b"
_MADE_INODES = rb"inode=(\d+) [^\n]* nametype=CREATE"
_INODES_PER_REPLAY = 100_000

#: Some events' text, and the number of events so far.
Stretch = tuple[bytes, int]


class Sample:
    """Each replay moves on by so many `pids` and `seconds`. `data_inodes` finds those that vary."""

    def __init__(self, log: bytes, data_inodes: bytes, pids: int, seconds: int) -> None:
        text = b"".join(it for it in log.splitlines(keepends=True) if b" type=DAEMON_" not in it)
        self.pids, self.seconds = pids, seconds
        inodes = set(re.findall(data_inodes, text))
        places: dict[tuple[str, bytes], int] = {}
        self.pieces: list[bytes] = []
        self.slots: list[int] = []
        end = 0
        for found in re.finditer(_VARYING, text):
            kind = found.lastgroup
            if kind and (kind != "inode" or found[kind] in inodes):
                self.pieces.append(text[end : found.start(kind)])
                self.slots.append(places.setdefault((kind, found[kind]), len(places)))
                end = found.end(kind)
        self.pieces.append(text[end:])
        self.others = [(at, kind, value) for (kind, value), at in places.items() if kind != "stamp"]
        stamps = [
            (at, *map(int, re.split(rb"[.:]", value)))
            for (kind, value), at in places.items()
            if kind == "stamp"
        ]
        _, first_second, _, first_serial = map(min, zip(*stamps, strict=True))
        self.stamps = [
            (at, second - first_second, millis, serial - first_serial)
            for at, second, millis, serial in stamps
        ]

    def replay(self, number: int, first_serial: int) -> bytes:
        values = [b""] * (len(self.stamps) + len(self.others))
        start = 1_750_000_000 + number * self.seconds
        for at, second, millis, serial in self.stamps:
            values[at] = b"%d.%03d:%d" % (start + second, millis, first_serial + serial)
        for at, kind, value in self.others:
            if kind == "folder":
                values[at] = b"%b/%d" % (value, number)
            else:
                step = _INODES_PER_REPLAY if kind == "inode" else self.pids
                values[at] = b"%d" % (int(value) + number * step)
        filled = [b""] * (2 * len(self.pieces) - 1)
        filled[::2], filled[1::2] = self.pieces, map(values.__getitem__, self.slots)
        return b"".join(filled)


def replayed_samples(samples: Path, at_least: int) -> Iterator[Stretch]:
    logs = (lzma.decompress((samples / f"{name}.log.xz").read_bytes()) for name in SAMPLES)
    return _replays([Sample(log, _SAMPLES_DATA_INODES, 200, 120) for log in logs], at_least)


def replayed_recording(recording: Path, at_least: int) -> Iterator[Stretch]:
    return _replays([Sample(recording.read_bytes(), _MADE_INODES, 2000, 3600)], at_least)


def _replays(samples: list[Sample], at_least: int) -> Iterator[Stretch]:
    events = 0
    replays = zip(count(), cycle(samples))
    while events < at_least:
        number, sample = next(replays)
        yield sample.replay(number, events + 1), (events := events + len(sample.stamps))


def write_log(samples: Path, destination: Path, at_least: int) -> int:
    """Returns the number of events."""
    written = 0
    with destination.open("wb") as log:
        for text, events in replayed_samples(samples, at_least):
            log.write(text)
            written = events
    return written


def seconds_of(samples: Path, offset: int, rate: int, seconds: int) -> list[list[bytes]]:
    """Each second's lines, for a host that logs `rate` events a second from event `offset` on."""
    events = _events(samples, MOST_OFFSET + rate * seconds)[offset:]
    return [
        list(chain.from_iterable(events[start : start + rate]))
        for start in range(0, rate * seconds, rate)
    ]


@lru_cache(maxsize=1)
def _events(samples: Path, at_least: int) -> list[list[bytes]]:
    events: dict[bytes, list[bytes]] = {}
    for text, _ in replayed_samples(samples, at_least):
        for line in text.splitlines(keepends=True):
            events.setdefault(line.partition(b"audit(")[2].partition(b")")[0], []).append(line)
    return list(events.values())
