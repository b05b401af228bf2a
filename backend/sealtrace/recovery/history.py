"""The one history of a log that the ledger's heads allow. Peers may hold another."""

from hashlib import sha256

from sealtrace.recovery.staging import HEADER_BYTES, Staged

_PREVIOUS = slice(80, 112)


def block_id(block: bytes) -> bytes:
    return sha256(block[:HEADER_BYTES]).digest()


class History:
    def __init__(self, heads: list[tuple[int, str]]) -> None:
        #: By number: each recorded head's id, and those of the blocks that were seen to lead to it.
        self._ids = {blocks - 1: bytes.fromhex(last_id) for blocks, last_id in heads}
        self._others: set[bytes] = set()

    def sift(self, staged: Staged) -> None:
        """Drops each block that a head rules out, and those that follow from it."""
        numbers = sorted(staged.blocks)
        for number in reversed(numbers):
            for header in staged.headers(number):
                if self._ids.get(number) == block_id(header):
                    self._ids.setdefault(number - 1, header[_PREVIOUS])
        for number in numbers:
            staged.keep(number, [self._allows(number, it) for it in staged.headers(number)])

    def _allows(self, number: int, header: bytes) -> bool:
        own, previous = block_id(header), header[_PREVIOUS]
        known = self._ids.get(number, own), self._ids.get(number - 1, previous)
        if known != (own, previous) or previous in self._others:
            self._others.add(own)
        return own not in self._others
