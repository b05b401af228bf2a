"""Writes the vectors beside this file, from `docs/protocol.md` and the RFCs alone.

It shares no code with Sealtrace, so that they test it. Each run gives the same bytes.
"""

import json
import struct
from base64 import b64encode
from collections.abc import Mapping, Sequence
from hashlib import sha256
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

Case = Mapping[str, object]

SERVER, STRANGER = (Ed25519PrivateKey.from_private_bytes(bytes([n]) * 32) for n in (1, 2))
PUBLIC = SERVER.public_key().public_bytes_raw()
LOG, BLOCK, NONCE, ROOT = (sha256(name).digest() for name in (b"log", b"block", b"nonce", b"root"))
EPOCH, TIME, OPEN_BLOCK = 1_760_000_000_000_000, 1_770_000_000_000_001, 2**64 - 1


def message(
    kind: int,
    body: bytes,
    start: bytes = b"sealtrace audit\0\1\1",
    log: bytes = LOG,
    key: Ed25519PrivateKey = SERVER,
) -> bytes:
    signed = start + struct.pack(">B32sQq", kind, log, EPOCH, TIME) + body
    return signed + key.sign(signed)


def messages() -> list[Case]:
    receipt, challenge = struct.pack(">Q32s", 7, BLOCK), struct.pack(">32sQQ", NONCE, 7, OPEN_BLOCK)
    ranged = struct.pack(">32sQQ", NONCE, 7, 9)
    asks = {"nonce": NONCE.hex(), "first": 7}
    valid = {
        "receipt": (message(1, receipt), {"blocks": 7, "last_id": BLOCK.hex()}),
        "receipt-for-nothing": (message(1, bytes(40)), {"blocks": 0, "last_id": "00" * 32}),
        "challenge": (message(2, challenge), {**asks, "last": None}),
        "challenge-for-a-range": (message(2, ranged), {**asks, "last": 9}),
        "result-passed": (message(3, ranged + b"\1"), {**asks, "last": 9, "passed": True}),
        "result-failed": (message(3, challenge + b"\0"), {**asks, "last": None, "passed": False}),
    }
    good = message(1, receipt)
    invalid = [
        ("empty", b"", "malformed"),
        ("cut-short", good[:-1], "malformed"),
        ("body-too-long", message(1, receipt + b"\0"), "malformed"),
        ("receipt-with-a-challenges-body", message(1, challenge), "malformed"),
        ("passed-is-two", message(3, challenge + b"\2"), "malformed"),
        ("wrong-tag", message(1, receipt, b"sealtrace block\0\1\1"), "malformed"),
        ("unknown-version", message(1, receipt, b"sealtrace audit\0\2\1"), "unsupported"),
        ("unknown-algorithm", message(1, receipt, b"sealtrace audit\0\1\2"), "unsupported"),
        ("unknown-type", message(255, receipt), "unsupported"),
        ("count-changed", good[:74] + b"\x08" + good[75:], "bad-signature"),
        ("other-key", message(1, receipt, key=STRANGER), "bad-signature"),
        ("other-log", message(1, receipt, log=BLOCK), "wrong-log"),
    ]
    common = {"epoch": EPOCH, "time": TIME}
    return [
        {"name": name, "message": signed.hex(), "expect": "valid", "fields": common | fields}
        for name, (signed, fields) in valid.items()
    ] + [{"name": name, "message": bad.hex(), "expect": fault} for name, bad, fault in invalid]


def origin(epoch: object = EPOCH, key: Ed25519PrivateKey = SERVER) -> str:
    return f"sealtrace/{sha256(key.public_key().public_bytes_raw()).hexdigest()[:16]}/{epoch}"


def signature(text: str, name: str, key: Ed25519PrivateKey = SERVER) -> str:
    key_id = sha256(name.encode() + b"\n\1" + key.public_key().public_bytes_raw()).digest()[:4]
    return f"— {name} {b64encode(key_id + key.sign(text.encode())).decode()}\n"


def note(
    name: str = origin(),
    size: object = 12,
    root: bytes = ROOT,
    more: str = "",
    key: Ed25519PrivateKey = SERVER,
) -> str:
    text = f"{name}\n{size}\n{b64encode(root).decode()}\n{more}"
    return f"{text}\n{signature(text, name, key)}"


def checkpoints() -> list[Case]:
    text = note().split("\n\n")[0] + "\n"
    witness = signature(text, "witness.example", STRANGER)
    valid = {
        "plain": note(),
        "extension-line": note(more="later use\n"),
        "cosigned": f"{text}\n{witness}{signature(text, origin())}",
    }
    invalid = [
        ("unsigned", f"{text}\n", "malformed"),
        ("no-last-newline", note()[:-1], "malformed"),
        ("carriage-return", note(more="later use\r\n"), "malformed"),
        ("empty-extension-line", note(more="\nlater use\n"), "malformed"),
        ("size-with-leading-zero", note(size="012"), "malformed"),
        ("size-with-sign", note(size="+12"), "malformed"),
        ("size-too-large", note(size=2**64), "malformed"),
        ("epoch-with-leading-zero", note(origin("00")), "malformed"),
        ("root-too-short", note(root=ROOT[:31]), "malformed"),
        ("other-product", note("example.org/log"), "malformed"),
        ("other-server", note(origin(key=STRANGER), key=STRANGER), "other-server"),
        ("other-key-under-our-name", note(key=STRANGER), "bad-signature"),
        ("size-changed", note().replace("\n12\n", "\n13\n"), "bad-signature"),
        ("witness-only", f"{text}\n{witness}", "bad-signature"),
        ("other-epochs-key-name", f"{text}\n{signature(text, origin(0))}", "bad-signature"),
    ]
    fields = {"epoch": EPOCH, "size": 12, "root": ROOT.hex()}
    return [
        {"name": name, "note": good, "expect": "valid", "fields": fields}
        for name, good in valid.items()
    ] + [{"name": name, "note": bad, "expect": fault} for name, bad, fault in invalid]


def split(count: int) -> int:
    return 1 << (count - 1).bit_length() - 1


def tree_hash(entries: bytes) -> bytes:
    """MTH of RFC 6962, section 2.1. Each byte is an entry."""
    if len(entries) < 2:
        return sha256(b"\0" + entries if entries else b"").digest()
    k = split(len(entries))
    return sha256(b"\1" + tree_hash(entries[:k]) + tree_hash(entries[k:])).digest()


def subproof(m: int, entries: bytes, is_whole: bool = True) -> list[bytes]:
    """SUBPROOF of RFC 6962, section 2.1.2."""
    if m == len(entries):
        return [] if is_whole else [tree_hash(entries)]
    k = split(len(entries))
    if m <= k:
        return [*subproof(m, entries[:k], is_whole), tree_hash(entries[k:])]
    return [*subproof(m - k, entries[k:], False), tree_hash(entries[:k])]


def consistency() -> list[Case]:
    seven, fork = bytes(range(7)), b"\xff" + bytes(range(1, 7))
    cases = [
        *((f"{m}-to-7", seven[:m], seven, subproof(m, seven), "valid") for m in range(1, 8)),
        ("empty-to-7", b"", seven, [], "valid"),
        ("entry-changed", seven[:3], fork, subproof(3, fork), "inconsistent"),
        ("entry-changed-in-a-whole-subtree", seven[:4], fork, subproof(4, fork), "inconsistent"),
        ("same-size-other-root", seven, fork, [], "inconsistent"),
        ("shrunk", seven, seven[:3], subproof(3, seven), "inconsistent"),
        ("no-proof", seven[:4], seven, [], "inconsistent"),
        ("proof-too-long", seven[:3], seven, [*subproof(3, seven), ROOT], "inconsistent"),
    ]
    return [
        {
            "name": name,
            "old": {"size": len(old), "root": tree_hash(old).hex()},
            "new": {"size": len(new), "root": tree_hash(new).hex()},
            "proof": [node.hex() for node in proof],
            "expect": expected,
        }
        for name, old, new, proof, expected in cases
    ]


def write(name: str, cases: Sequence[Case], **trusted: str) -> None:
    text = json.dumps({**trusted, "cases": cases}, indent=1)
    Path(__file__).with_name(f"{name}.json").write_text(f"{text}\n")


if __name__ == "__main__":
    write("messages", messages(), server_key=PUBLIC.hex(), log_id=LOG.hex())
    write("checkpoints", checkpoints(), server_key=PUBLIC.hex())
    write("consistency", consistency())
