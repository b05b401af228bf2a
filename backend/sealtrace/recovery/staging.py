"""Fetched blocks that wait on disk for their turn."""

import os
from collections.abc import Iterator
from itertools import compress
from typing import IO

from sealtrace.recovery.fetching import Holder

#: Within an upload's limits, however well the blocks are compressed.
BATCH_BLOCKS, BATCH_BYTES = 16, 8 << 20
HEADER_BYTES = 268


class Staged:
    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._end = file, 0
        #: By number: who gave each, and its offset and length.
        self.blocks: dict[int, list[tuple[Holder, int, int]]] = {}

    def add(self, holder: Holder, number: int, block: bytes) -> bool:
        self._file.seek(self._end)
        self._file.write(block)
        self._file.flush()
        self.blocks.setdefault(number, []).append((holder, self._end, len(block)))
        self._end += len(block)
        return True

    def read(self, number: int) -> Iterator[bytes]:
        """More than one, if the host sealed several."""
        for _, offset, length in self.blocks.get(number, []):
            yield os.pread(self._file.fileno(), length, offset)

    def headers(self, number: int) -> list[bytes]:
        return [os.pread(self._file.fileno(), HEADER_BYTES, at) for _, at, _ in self.blocks[number]]

    def keep(self, number: int, chosen: list[bool]) -> None:
        self.blocks[number] = list(compress(self.blocks[number], chosen))
        if not self.blocks[number]:
            del self.blocks[number]

    def batch(self, first: int) -> bytes:
        body = b""
        for number in range(first, first + BATCH_BLOCKS):
            if number not in self.blocks or len(body) >= BATCH_BYTES:
                break
            body += next(self.read(number))
        return body

    def drop(self, number: int) -> Holder:
        holder, _, _ = self.blocks[number].pop(0)
        self.forget()
        return holder

    def forget(self, before: int = 0, giver: Holder | None = None) -> None:
        later = ((number, alike) for number, alike in self.blocks.items() if number >= before)
        kept = ((number, [it for it in alike if it[0] is not giver]) for number, alike in later)
        self.blocks = {number: alike for number, alike in kept if alike}
        if not self.blocks:
            self._end = 0
