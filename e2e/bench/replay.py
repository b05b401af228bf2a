"""Simulated agents, which replay blocks that were sealed beforehand, and poll as real ones do.

They share the machine with the server, so they speak just enough HTTP to cost next to nothing.
"""

import asyncio
import json
import secrets
import ssl
import time
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any
from urllib.parse import urlsplit

from backend.tests.support import Server
from sealtrace import _engine

# Where the nonce lies in a signed challenge: see docs/protocol.md.
_NONCE_HEX = slice(2 * 67, 2 * 99)
JSON = "Content-Type: application/json\r\n"


def first_poll() -> bytes:
    return json.dumps({"time": time.time_ns() // 1000, "blocks": 0, "wait": 0}).encode()


class Connection:
    def __init__(self, url: str, trust: ssl.SSLContext, bearer: str) -> None:
        self.place, self.trust, self.bearer = urlsplit(url), trust, bearer
        self.streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def call(self, method: str, route: str, body: bytes = b"", headers: str = "") -> Any:
        """The answer's JSON. An overloaded server is waited for, and any other refusal is fatal."""
        self.streams = self.streams or await asyncio.open_connection(
            self.place.hostname, self.place.port, ssl=self.trust
        )
        reader, writer = self.streams
        request = (
            f"{method} /api/v1/{route} HTTP/1.1\r\nHost: {self.place.netloc}\r\n{headers}"
            f"Authorization: Bearer {self.bearer}\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        writer.write(request.encode() + body)
        head = (await reader.readuntil(b"\r\n\r\n")).lower()
        length = int(head.partition(b"content-length:")[2].split()[0])
        status, answer = int(head.split()[1]), json.loads(await reader.readexactly(length))
        if status in (429, 503):
            self.close()
            await asyncio.sleep(1)
            return await self.call(method, route, body, headers)
        if status != 200:
            raise SystemExit(f"{route} answered {status}: {answer}")
        return answer

    def close(self) -> None:
        if self.streams:
            self.streams[1].transport.abort()
        self.streams = None


@dataclass
class SimulatedAgent:
    credential: str
    #: One for each second.
    blocks: list[bytes]
    #: When each block was due to be sent, and when it was acknowledged.
    times: list[tuple[float, float]] = field(default_factory=list)

    @classmethod
    def enrol(
        cls, server: Server, token: str, name: str, seconds: list[list[bytes]]
    ) -> "SimulatedAgent":
        sealer, credential = _engine.TestSealer(), secrets.token_hex(32)
        request = {
            "name": name,
            "key_record": sealer.key_record.hex(),
            "credential_sha256": sha256(credential.encode()).hexdigest(),
        }
        bearer = {"Authorization": f"Bearer {token}"}
        server.api.post("agent/enrol", json=request, headers=bearer).raise_for_status()
        *earlier, last = seconds
        return cls(credential, [*(sealer.seal(it, False) for it in earlier), sealer.seal(last)])

    async def ship(self, connection: Connection, start: float) -> None:
        """Whatever is due goes in one request, as from a spool."""
        receipt = ""
        while (sent := len(self.times)) < len(self.blocks):
            await asyncio.sleep(start + sent - time.monotonic())
            due = self.blocks[sent : max(int(time.monotonic() - start), sent) + 1]
            answer = await connection.call("POST", "agent/blocks", b"".join(due), receipt)
            receipt = f"Sealtrace-Receipt: {answer['receipt']}\r\n"
            now = time.monotonic()
            self.times += [(start + number, now) for number in range(sent, answer["blocks"])]

    async def poll(self, connection: Connection, start: float) -> None:
        """Challenges are taken, but a block that is sealed already cannot answer one."""
        await asyncio.sleep(start - time.monotonic())
        state: dict[str, Any] = {"wait": 10}
        while True:
            state |= {"time": time.time_ns() // 1000, "blocks": len(self.times)}
            news = await connection.call("POST", "agent/poll", json.dumps(state).encode(), JSON)
            if news.get("challenge"):
                state["answered"] = news["challenge"][_NONCE_HEX]
            if news.get("checkpoint"):
                state["checkpoint"] = news["checkpoint"]
