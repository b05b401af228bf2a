"""Offers as a `multipart/form-data` body, written and read as a stream.

A part named `files` is a file, and one named `skipped` holds the reason why a file was passed
over. Either may carry its exact name, percent-encoded, in a `Sealtrace-Path` header.
"""

import secrets
from collections import deque
from collections.abc import Iterable, Iterator
from urllib.parse import quote, unquote_to_bytes

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from sealtrace.errors import BadInput
from sealtrace.imports.offers import File, Offer, Passed
from sealtrace.text import lossless

_PIECE_BYTES = 1 << 20
_MAX_HEADER_BYTES = 64 << 10
_MAX_REASON_BYTES = 1 << 10
_ADVICE = "send multipart/form-data with each file in a part named `files`."

_Headers = dict[bytes, bytes]


def encode(offers: Iterable[Offer]) -> tuple[str, Iterator[bytes]]:
    """A content type, and the body that goes with it."""
    boundary = secrets.token_hex(24)

    def body() -> Iterator[bytes]:
        for offer in offers:
            field = 'name="files"; filename="log"' if isinstance(offer, File) else 'name="skipped"'
            yield (
                f"--{boundary}\r\nContent-Disposition: form-data; {field}\r\n"
                f"Sealtrace-Path: {quote(offer.path)}\r\n\r\n"
            ).encode()
            if isinstance(offer, File):
                while piece := offer.read(_PIECE_BYTES):
                    yield piece
            else:
                yield offer.reason.encode()
            yield b"\r\n"
        yield f"--{boundary}--\r\n".encode()

    return f"multipart/form-data; boundary={boundary}", body()


def decode(content_type: str | None, body: Iterator[bytes]) -> Iterator[Offer]:
    """Holds no more of `body` than one of its pieces."""
    parts = _Parts(content_type, body)
    while (headers := parts.next_headers()) is not None:
        _, disposition = parse_options_header(headers.get(b"content-disposition"))
        path = _path(headers.get(b"sealtrace-path"), disposition.get(b"filename"))
        match disposition.get(b"name", b""):
            case b"files":
                yield File(path, parts.read)
            case b"skipped":
                yield Passed(path, lossless(parts.read_whole(_MAX_REASON_BYTES)))
            case other:
                raise BadInput(
                    f"The upload has a part named '{lossless(other[:40])}'; put options in the "
                    f"URL's query, and {_ADVICE}"
                )


def _path(exact: bytes | None, filename: bytes | None) -> str:
    if exact is not None:
        return unquote_to_bytes(exact).decode(errors="backslashreplace")
    # Browsers escape these three, and nothing else.
    for escape in (b"%22", b"%0A", b"%0D"):
        filename = (filename or b"").replace(escape, unquote_to_bytes(escape))
    return lossless(filename or b"(unnamed)")


class _Parts:
    """Turns the parser's callbacks into something that can be pulled from."""

    def __init__(self, content_type: str | None, body: Iterator[bytes]) -> None:
        media_type, parameters = parse_options_header(content_type)
        if media_type != b"multipart/form-data" or not parameters.get(b"boundary"):
            raise BadInput(f"The request is not an upload; {_ADVICE}")
        self._body = body
        #: A part's headers, pieces of its content, and `None` at the end of the body.
        self._parsed: deque[_Headers | memoryview | None] = deque()
        self._headers: _Headers = {}
        self._name, self._value = bytearray(), bytearray()
        try:
            self._parser = MultipartParser(
                parameters[b"boundary"],
                {
                    "on_header_field": lambda data, start, end: self._name.extend(data[start:end]),
                    "on_header_value": lambda data, start, end: self._value.extend(data[start:end]),
                    "on_header_end": self._end_header,
                    "on_headers_finished": self._end_headers,
                    "on_part_data": self._add_content,
                    "on_end": lambda: self._parsed.append(None),
                },
                max_header_size=_MAX_HEADER_BYTES,
            )
        except FormParserError as error:
            raise _malformed(error) from None

    def next_headers(self) -> _Headers | None:
        """Passes over what is left of the current part."""
        while isinstance(item := self._peek(), memoryview):
            self._parsed.popleft()
        self._parsed.popleft()
        return item

    def read(self, size: int) -> bytes:
        if not isinstance(content := self._peek(), memoryview):
            return b""
        if len(content) > size:
            self._parsed[0] = content[size:]
        else:
            self._parsed.popleft()
        return bytes(content[:size])

    def read_whole(self, limit: int) -> bytes:
        whole = b""
        while len(whole) < limit and (piece := self.read(limit - len(whole))):
            whole += piece
        return whole

    def _peek(self) -> _Headers | memoryview | None:
        while not self._parsed:
            piece = next(self._body, None)
            if piece is None:
                raise BadInput("The upload ended before its last boundary; send it again.")
            try:
                self._parser.write(piece)
            except FormParserError as error:
                raise _malformed(error) from None
        return self._parsed[0]

    def _end_header(self) -> None:
        self._headers[bytes(self._name).lower()] = bytes(self._value)
        self._name, self._value = bytearray(), bytearray()

    def _end_headers(self) -> None:
        self._parsed.append(self._headers)
        self._headers = {}

    def _add_content(self, data: bytes, start: int, end: int) -> None:
        if start < end:
            self._parsed.append(memoryview(data)[start:end])


def _malformed(error: FormParserError) -> BadInput:
    return BadInput(f"The upload is malformed ({error}); {_ADVICE}")
