"""Reads the records in which an agent marks its starts, stops and answers."""

from collections.abc import Iterator
from enum import IntEnum

from sealtrace.evidence.models import BlockNote

_LIFECYCLE = 9


class Event(IntEnum):
    START = 1
    CLEAN_STOP = 2
    RECOVERY = 3
    CHALLENGE = 4


def details(block: BlockNote, event: Event) -> Iterator[bytes]:
    code = event.to_bytes(2)
    return (mark[2:] for kind, mark in block.marks if kind == _LIFECYCLE and mark[:2] == code)


def has(block: BlockNote, event: Event) -> bool:
    return next(details(block, event), None) is not None
