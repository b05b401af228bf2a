"""Asks an authority for a stamp, and believes nothing of its answer until it is checked."""

import secrets
import time
from hashlib import sha256

from asn1crypto import parser, tsp

from sealtrace import _engine
from sealtrace.clock import iso_time
from sealtrace.progress import Progress
from sealtrace.stamps import certificates
from sealtrace.stamps.repository import Authority
from sealtrace.stamps.transport import NoStamp, exchange

MAX_CLOCK_DIFFERENCE_SECONDS = 300

_GRANTED = ("granted", "granted_with_mods")


def ask(
    authority: Authority, data: bytes, progress: Progress
) -> tuple[bytes, _engine.CheckedStamp]:
    """A valid token over `data`. The authority sees only its hash."""
    # The top bit keeps the nonce at its length.
    imprint, nonce = sha256(data).digest(), secrets.randbits(63) | 1 << 63
    token = _token_in(exchange(authority, _query(imprint, nonce), progress))
    roots = certificates.from_pem(authority.roots)
    further = certificates.from_pem(authority.certificates) + roots
    stamp = _engine.check_stamp(token, further, roots, imprint)
    if stamp.time_micros is None:
        raise NoStamp(f"sent a stamp that is not valid: {stamp.reason}")
    if stamp.status != "valid":
        raise NoStamp(
            "sent a stamp whose certificate does not lead to the given root, "
            "so that root is the wrong one or a further certificate is missing"
        )
    if stamp.nonce != nonce.to_bytes(8):
        raise NoStamp("sent a stamp without this request's nonce, which may be an old one")
    if abs(stamp.time_micros / 1e6 - time.time()) > MAX_CLOCK_DIFFERENCE_SECONDS:
        raise NoStamp(
            f"stamped the time {iso_time(stamp.time_micros)}, "
            "so its clock or this server's is wrong by more than 5 minutes"
        )
    return token, stamp


def as_reply(token: bytes) -> bytes:
    """A `TimeStampResp` that grants `token`, which is the form that most tools read."""
    return bytes(parser.emit(0, 1, 16, tsp.PKIStatusInfo({"status": "granted"}).dump() + token))


def _query(imprint: bytes, nonce: int) -> bytes:
    hashed = {"hash_algorithm": {"algorithm": "sha256"}, "hashed_message": imprint}
    fields = {"version": "v1", "message_imprint": hashed, "nonce": nonce, "cert_req": True}
    return bytes(tsp.TimeStampReq(fields).dump())


def _token_in(reply: bytes) -> bytes:
    """`SEQUENCE { status, token? }`. The token is cut out unread, and so keeps its bytes."""
    try:
        contents = parser.parse(reply, strict=True)[4]
        end = parser.peek(contents)
        status = tsp.PKIStatusInfo.load(contents[:end]).native
    except (ValueError, TypeError, KeyError, IndexError, AttributeError, RecursionError):
        raise NoStamp("answered with something that is not an RFC 3161 reply") from None
    if status["status"] not in _GRANTED:
        said = status["status_string"] or sorted(map(str, status["fail_info"] or ()))
        raise NoStamp(f"refused to stamp ({' '.join(said)[:200] or 'it gave no reason'})")
    return bytes(contents[end:])
