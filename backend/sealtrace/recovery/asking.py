"""One signed request to a peer. Whatever answers is hostile, so time and size are bounded."""

import secrets
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sealtrace import _engine

CONNECT_SECONDS = 3.0
#: An answer has this long, and a second more for each `SLOWEST_RATE` bytes of it.
ANSWER_SECONDS = 10.0
SLOWEST_RATE = 256 << 10
MAX_ANSWER_BYTES = 1 << 30
MAX_GREETING_BYTES = 256

#: Takes the spans of an inventory, or a replica.
Receive = Callable[[list[tuple[int, int]], bytes | None], None]


class PeerFailed(Exception):
    """Its text completes `The peer gave no answer: ...`."""


def ask(
    address: str,
    holder: tuple[str, list[bytes]],
    log: str,
    blocks: range | None,
    sign: Callable[[bytes], bytes],
    receive: Receive,
) -> int | None:
    """Asks a log with these peer keys for its inventory, or with `blocks` for its replicas of them.

    Returns the block below which it has had to drop some, or `None` if it did not sign its answer.
    The address is the host's own word, so nothing is sent until a peer has greeted from it.
    """
    name, _, port = address.rpartition(":")
    with _blaming(address):
        peer = socket.create_connection((name.strip("[]"), int(port)), CONNECT_SECONDS)
    with peer:
        line, wanted = _Line(peer), None if blocks is None else (blocks.start, blocks.stop)
        with _blaming(address):
            greeting, nonce = line.frame(MAX_GREETING_BYTES), secrets.token_bytes(16)
            exchange = _engine.PeerExchange(greeting, holder[0], log, wanted, nonce, sign)
            peer.sendall(exchange.request)
        while True:
            with _blaming(address):
                sent = exchange.read(line.frame(_engine.MAX_PEER_FRAME_BYTES), holder[1])
            if sent is None:
                return exchange.dropped
            receive(*sent)


@contextmanager
def _blaming(address: str) -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise PeerFailed("it did not answer in time") from None
    except OSError as error:
        raise PeerFailed(f"{address} cannot be reached ({error.strerror or error})") from None
    except ValueError as error:
        raise PeerFailed(str(error)) from None


class _Line:
    def __init__(self, peer: socket.socket) -> None:
        self._peer, self._received = peer, 0
        self._deadline = time.monotonic() + ANSWER_SECONDS

    def frame(self, longest: int) -> bytes:
        length = int.from_bytes(self._read(4))
        if length > longest or self._received + length > MAX_ANSWER_BYTES:
            raise PeerFailed("it sent more than a peer does")
        return self._read(length)

    def _read(self, length: int) -> bytes:
        received = bytearray()
        while len(received) < length:
            left = self._deadline + self._received / SLOWEST_RATE - time.monotonic()
            if left <= 0:
                raise TimeoutError
            self._peer.settimeout(min(left, ANSWER_SECONDS))
            if not (piece := self._peer.recv(min(length - len(received), 1 << 20))):
                raise PeerFailed("it closed the connection")
            received += piece
            self._received += len(piece)
        return bytes(received)
