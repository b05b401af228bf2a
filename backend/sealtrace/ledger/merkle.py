"""RFC 6962's tree, over the stored hashes of its complete subtrees. No I/O."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from hashlib import sha256

HASH_BYTES = 32

#: `(level, last)` to the hash of the `2**level` leaves that end with leaf `last`.
Subtrees = Callable[[int, int], bytes]


def leaf_hash(entry: bytes) -> bytes:
    return sha256(b"\0" + entry).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\1" + left + right).digest()


def completed_by(subtrees: Subtrees, number: int, entry: bytes) -> list[bytes]:
    """The hashes of the subtrees that end with a new leaf, from level 0 up."""
    hashes, level = [leaf_hash(entry)], 0
    while number >> level & 1:
        hashes.append(node_hash(subtrees(level, number - (1 << level)), hashes[-1]))
        level += 1
    return hashes


def root(subtrees: Subtrees, size: int) -> bytes:
    return _range_hash(subtrees, 0, size) if size else sha256().digest()


def inclusion_proof(subtrees: Subtrees, number: int, size: int) -> list[bytes]:
    siblings = [_range_hash(subtrees, *other) for _, other in _descend(number, size)]
    return siblings[::-1]


def consistency_proof(subtrees: Subtrees, old_size: int, new_size: int) -> list[bytes]:
    return [_range_hash(subtrees, *span) for span in _consistency_spans(old_size, new_size)]


def is_consistent(
    proof: Sequence[bytes], old_size: int, old_root: bytes, new_size: int, new_root: bytes
) -> bool:
    spans = _consistency_spans(old_size, new_size)
    if old_size > new_size or len(proof) != len(spans):
        return False
    if old_size == 0:
        return old_root == sha256().digest()
    old = new = old_root
    for (_, end), sibling in zip(spans, proof, strict=True):
        if end == old_size:
            old = new = sibling
        elif end < old_size:
            old, new = node_hash(sibling, old), node_hash(sibling, new)
        else:
            new = node_hash(new, sibling)
    return (old, new) == (old_root, new_root)


class Frontier:
    """A tree that is hashed as its leaves go by, keeping one hash a level."""

    def __init__(self) -> None:
        self.size = 0
        self._newest: dict[int, bytes] = {}

    def append(self, entry: bytes) -> list[bytes]:
        hashes = completed_by(self._subtree, self.size, entry)
        self._newest[len(hashes) - 1] = hashes[-1]
        self.size += 1
        return hashes

    def root(self) -> bytes:
        return root(self._subtree, self.size)

    def _subtree(self, level: int, _last: int) -> bytes:
        return self._newest[level]


Span = tuple[int, int]


def _descend(leaf: int, size: int) -> Iterator[tuple[Span, Span]]:
    """From the root down: the half that holds `leaf`, and the other half."""
    start, end = 0, size
    while end - start > 1:
        middle = start + (1 << (end - start - 1).bit_length() - 1)
        left, right = (start, middle), (middle, end)
        (start, end), other = (left, right) if leaf < middle else (right, left)
        yield (start, end), other


def _consistency_spans(old_size: int, new_size: int) -> list[Span]:
    spans: list[Span] = []
    if 0 < old_size < new_size:
        for (start, end), other in _descend(old_size - 1, new_size):
            spans.append(other)
            if end == old_size:
                # From leaf 0, this is the old root, which the verifier has.
                spans += [(start, end)] if start else []
                break
    return spans[::-1]


def _range_hash(subtrees: Subtrees, start: int, end: int) -> bytes:
    parts = []
    while start < end:
        level = (end - start).bit_length() - 1
        start += 1 << level
        parts.append(subtrees(level, start - 1))
    return reduce(lambda right, left: node_hash(left, right), reversed(parts))
