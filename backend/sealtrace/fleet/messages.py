"""What the server signs for one log. docs/protocol.md specifies it.

tag (16) | version | algorithm | type | log id (32) | epoch (8) | time (8) | body | signature (64)
"""

import struct
from dataclasses import dataclass
from hashlib import sha256

from sealtrace.checkpoints.service import epoch
from sealtrace.evidence.models import Log
from sealtrace.folder import DataFolder
from sealtrace.ledger.key import server_key

_PREAMBLE = b"sealtrace audit\0" + bytes([1, 1])
_RECEIPT, _CHALLENGE, _RESULT, _OFFER = 1, 2, 3, 4
_COMMON = struct.Struct(">18sB32sQq")
_RECEIPT_BODY = struct.Struct(">Q32s")
_CHALLENGE_BODY = struct.Struct(">32sQQ")
_SIGNATURE_BYTES = 64
#: As a challenge's last block: the open one, which the host must close.
_OPEN_BLOCK = 2**64 - 1


@dataclass(frozen=True)
class Receipt:
    signed: bytes
    epoch: int
    time: float
    blocks: int
    last_id: str


@dataclass(frozen=True)
class Demand:
    """A challenge as it was sent."""

    signed: bytes
    time: float
    nonce: bytes


def receipt(folder: DataFolder, log: Log, now: float) -> bytes:
    body = _RECEIPT_BODY.pack(log.blocks, bytes.fromhex(log.last_id))
    return _sign(folder, _RECEIPT, log.id, now, body)


def challenge(folder: DataFolder, log_id: str, now: float, nonce: bytes, first: int) -> bytes:
    return _sign(folder, _CHALLENGE, log_id, now, _CHALLENGE_BODY.pack(nonce, first, _OPEN_BLOCK))


def result(
    folder: DataFolder, log_id: str, now: float, nonce: bytes, first: int, last: int | None
) -> bytes:
    """`last` is the block that passed the challenge, if one did."""
    body = _CHALLENGE_BODY.pack(nonce, first, _OPEN_BLOCK if last is None else last)
    return _sign(folder, _RESULT, log_id, now, body + bytes([last is not None]))


def offer(
    folder: DataFolder, log_id: str, now: float, name: bytes, merge: bool, text: str
) -> bytes:
    body = name + bytes([merge]) + sha256(text.encode()).digest()
    return _sign(folder, _OFFER, log_id, now, body)


def read_receipt(signed: bytes, log_id: str) -> Receipt | None:
    """Checks the form alone. Ask `is_ours` before believing it."""
    if not (found := _read(signed, _RECEIPT, log_id, _RECEIPT_BODY)):
        return None
    blocks, last_id = _RECEIPT_BODY.unpack_from(signed, _COMMON.size)
    return Receipt(signed, *found, blocks, last_id.hex())


def read_challenge(signed: bytes, log_id: str) -> Demand | None:
    """Checks the form alone. Ask `is_ours` before believing it."""
    if not (found := _read(signed, _CHALLENGE, log_id, _CHALLENGE_BODY)):
        return None
    return Demand(signed, found[1], _CHALLENGE_BODY.unpack_from(signed, _COMMON.size)[0])


def is_ours(folder: DataFolder, message: Receipt | Demand) -> bool:
    text, signature = message.signed[:-_SIGNATURE_BYTES], message.signed[-_SIGNATURE_BYTES:]
    return server_key(folder).verifies(text, signature)


def _sign(folder: DataFolder, kind: int, log_id: str, now: float, body: bytes) -> bytes:
    common = _COMMON.pack(_PREAMBLE, kind, bytes.fromhex(log_id), epoch(folder), int(now * 1e6))
    return common + body + server_key(folder).sign(common + body)


def _read(signed: bytes, kind: int, log_id: str, body: struct.Struct) -> tuple[int, float] | None:
    """The epoch and the time of a message of this kind and log."""
    if len(signed) != _COMMON.size + body.size + _SIGNATURE_BYTES:
        return None
    *heading, its_epoch, micros = _COMMON.unpack_from(signed)
    is_wanted = heading == [_PREAMBLE, kind, bytes.fromhex(log_id)]
    return (its_epoch, micros / 1e6) if is_wanted else None
