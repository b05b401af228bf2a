"""Speaks to a Logstash http input: each request is one JSON array of documents."""

import gzip
import json
import logging
import re
import ssl
from collections.abc import Iterable
from typing import Self
from urllib.parse import urlsplit

import httpx

from sealtrace import __version__
from sealtrace.delivery.targets import MAX_SECRET, check_certificate, is_web_address
from sealtrace.errors import BadInput, Unavailable
from sealtrace.forwarding.portions import Document
from sealtrace.forwarding.schemas import LogstashTarget
from sealtrace.network.address import is_loopback
from sealtrace.text import printable

TIMEOUT_SECONDS = 20
REQUEST_BYTES = 2 << 20

_ADVICE = {
    401: "check the user and the password",
    403: "check the user and the password",
    413: "raise its `max_content_length`",
    429: "its queue is full, so see to its outputs",
}
_HEADERS = {
    "Content-Type": "application/json",
    "Content-Encoding": "gzip",
    "User-Agent": f"sealtrace/{__version__}",
}

# At the level INFO, httpx logs each URL, whose path may be a secret.
logging.getLogger("httpx").setLevel(logging.WARNING)


def checked(target: LogstashTarget) -> LogstashTarget:
    url, username, password = target["url"].strip(), target.get("username"), target.get("password")
    if not is_web_address(url) or "@" in urlsplit(url).netloc:
        raise BadInput("The URL is not valid; write it like https://host:8080, without a user.")
    if certificate := target.get("ca_certificate"):
        check_certificate(certificate)
    if username or password:
        is_plain = (
            re.fullmatch(f"[ -~]{{1,{MAX_SECRET}}}", it or "") for it in (username, password)
        )
        if not all(is_plain) or ":" in (username or ""):
            raise BadInput("Signing in needs a user without `:` and a password, in plain ASCII.")
        if url.startswith("http:") and not is_loopback(urlsplit(url).hostname or ""):
            raise BadInput("A password is never sent unencrypted; use an https:// URL.")
    return {**target, "url": url}


def destination(target: LogstashTarget) -> str:
    url = urlsplit(target["url"])
    return f"{url.scheme}://{url.netloc}"


class Logstash:
    """Use it in a `with` block. Whatever it raises, some documents may have arrived."""

    def __init__(self, target: LogstashTarget, server_id: str) -> None:
        self._target, self._server_id = target, server_id
        self._client: httpx.Client | None = None

    def send(self, documents: Iterable[Document]) -> int:
        """Returns how many there were."""
        waiting: list[bytes] = []
        count = size = 0
        for document in documents:
            document["sealtrace"].setdefault("forwarded_by", []).append(self._server_id)
            waiting.append(json.dumps(document, separators=(",", ":")).encode())
            count, size = count + 1, size + len(waiting[-1])
            if size >= REQUEST_BYTES:
                self._post(waiting)
                waiting, size = [], 0
        if waiting:
            self._post(waiting)
        return count

    def _post(self, documents: list[bytes]) -> None:
        status = self._status_of(gzip.compress(b"[%b]" % b",".join(documents), compresslevel=1))
        if status == httpx.codes.REQUEST_ENTITY_TOO_LARGE and (half := len(documents) // 2):
            self._post(documents[:half])
            self._post(documents[half:])
        elif not httpx.codes.is_success(status):
            advice = _ADVICE.get(status, "check that the URL is that of its http input")
            raise self._failure(f"it answered HTTP {status}", advice)

    def _status_of(self, body: bytes) -> int:
        target = self._target
        self._client = self._client or httpx.Client(
            verify=ssl.create_default_context(cadata=target.get("ca_certificate") or None),
            auth=(user, target.get("password") or "") if (user := target.get("username")) else None,
            headers=_HEADERS,
            timeout=TIMEOUT_SECONDS,
            follow_redirects=False,
            # A proxy would be given the password, unencrypted.
            trust_env=not is_loopback(urlsplit(target["url"]).hostname or ""),
        )
        try:
            # As a stream, so that the answer's body is never read.
            with self._client.stream("POST", target["url"], content=body) as response:
                return response.status_code
        except (httpx.NetworkError, httpx.TimeoutException) as error:
            cause = printable(str(error)[:200]) or "it did not answer"
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            # Their texts can quote the request or the answer.
            cause = f"the exchange failed with {type(error).__name__}"
        raise self._failure(cause, "check that it runs, and that its certificate is trusted")

    def _failure(self, cause: str, advice: str) -> Unavailable:
        return Unavailable(f"Sending to {destination(self._target)} failed ({cause}); {advice}.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._client:
            self._client.close()
