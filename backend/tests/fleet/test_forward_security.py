"""The state folder, read after the fact, cannot rewrite what was sealed before.

Keys and signatures are worked out here from docs/evidence-format.md, without the product's code.
"""

from dataclasses import dataclass
from hashlib import sha256

from backend.tests.fleet.agents import Agent, append, findings, lines, split_blocks
from backend.tests.support import Server

Point = tuple[int, int]

# The curve P-256.
PRIME = 2**256 - 2**224 + 2**192 + 2**96 - 1
ORDER = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551
GENERATOR = (
    0x6B17D1F2E12C4247F8BCE6E563A440F277037D812DEB33A0F4A13945D898C296,
    0x4FE342E2FE1A7F9B8EE7EB4A7C0F9E162BCE33576B315ECECBB6406837BF51F5,
)
HEADER_BYTES = 268
SLOT_BYTES = 4096


def add(one: Point, other: Point) -> Point:
    (x1, y1), (x2, y2) = one, other
    rise, run = (3 * x1 * x1 - 3, 2 * y1) if one == other else (y2 - y1, x2 - x1)
    slope = rise * pow(run, -1, PRIME)
    x = (slope * slope - x1 - x2) % PRIME
    return x, (slope * (x1 - x) - y1) % PRIME


def multiple(scalar: int) -> Point:
    point = GENERATOR
    for bit in f"{scalar:b}"[1:]:
        point = add(point, point)
        if bit == "1":
            point = add(point, GENERATOR)
    return point


def next_seed(seed: bytes) -> bytes:
    return sha256(b"sealtrace seed\0\0" + seed).digest()


def private_key(seed: bytes) -> bytes:
    return sha256(b"sealtrace key\0\0\0" + seed + bytes(4)).digest()


@dataclass
class SigningState:
    #: The next block's number, the previous id and the first record's index, as in a header.
    link: bytes
    seed: bytes
    key_record: bytes
    path: bytes

    @classmethod
    def of(cls, agent: Agent) -> "SigningState":
        slots = (agent.state / "signing-key").read_bytes()
        [slot] = [slot for slot in (slots[:SLOT_BYTES], slots[SLOT_BYTES:]) if any(slot)]
        saved = slot[2 : 2 + int.from_bytes(slot[:2])]
        link = saved[49:57] + saved[65:97] + saved[57:65]
        return cls(link, saved[97:129], saved[129:189], saved[189:-32])

    def sign(self, header: bytes, body: bytes) -> bytes:
        secret = int.from_bytes(private_key(self.seed))
        nonce = int.from_bytes(sha256(self.seed + header).digest())
        r = multiple(nonce)[0] % ORDER
        s = pow(nonce, -1, ORDER) * (int.from_bytes(sha256(header).digest()) + r * secret) % ORDER
        x, y = multiple(secret)
        signature = r.to_bytes(32) + min(s, ORDER - s).to_bytes(32)
        public_key = bytes([2 + y % 2]) + x.to_bytes(32)
        return header + signature + self.key_record + public_key + self.path + body


def test_no_key_in_the_state_can_sign_an_earlier_block(server: Server, agent: Agent) -> None:
    seeds = [SigningState.of(agent).seed]
    for start in (0, 10, 20):
        append(agent.log, lines(start, start + 10))
        agent.once()
    blocks = split_blocks(agent.spooled())
    for _ in blocks:
        seeds.append(next_seed(seeds[-1]))

    current = SigningState.of(agent)
    assert current.seed == seeds.pop()
    disk = b"".join(path.read_bytes() for path in agent.state.rglob("*") if path.is_file())
    for secret in (*seeds, *map(private_key, seeds)):
        assert secret not in disk
        assert secret.hex().encode() not in disk

    for block in blocks:
        header = block[:HEADER_BYTES]
        body = block[-int.from_bytes(header[124:128]) :]
        backdated = current.sign(header[:-8] + bytes(8), body)
        assert agent.upload(server, backdated).json()["code"] == "forged"
    assert findings(server) == ["forged"] * len(blocks)

    # The same key does sign the next block, so the refusals were about the number alone.
    following = current.sign(header[:72] + current.link + header[120:], body)
    assert agent.upload(server, following).json()["blocks"] == len(blocks) + 1
