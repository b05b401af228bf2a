"""The CLI's side of the HTTP API."""

import re
import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self

import httpx

from sealtrace.errors import BadInput, SealtraceError, Unavailable
from sealtrace.progress import TaskState

Parameters = Mapping[str, str | int | bool | list[str] | None]

CONNECT_SECONDS = 10


class Client:
    """Calls routes by their path under `/api/v1/`. Every failure is a `SealtraceError`.

    Parameters that are `None` are left out. Further keywords (`json`, `files`, `content`,
    `headers`) go to httpx.
    """

    def __init__(
        self, url: str, token: str, *, local: bool = False, trust: ssl.SSLContext | None = None
    ) -> None:
        """A `local` server is reached without proxies. `trust` replaces the system's roots."""
        self.url = checked_url(url)
        token = token.strip()
        if not re.fullmatch(r"[!-~]+", token):
            raise BadInput("The token has characters that no token has; copy it again.")
        self._http = httpx.Client(
            base_url=f"{self.url}/api/v1/",
            headers={"Authorization": f"Bearer {token}"},
            # An import or a verification takes as long as it takes.
            timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
            trust_env=not local,
            verify=trust or ssl.create_default_context(),
        )

    def get(self, path: str, params: Parameters | None = None, **options: Any) -> Any:
        return self._json("GET", path, params, **options)

    def post(self, path: str, params: Parameters | None = None, **options: Any) -> Any:
        return self._json("POST", path, params, **options)

    def patch(self, path: str, params: Parameters | None = None, **options: Any) -> Any:
        return self._json("PATCH", path, params, **options)

    def put(self, path: str, params: Parameters | None = None, **options: Any) -> Any:
        return self._json("PUT", path, params, **options)

    def delete(self, path: str, params: Parameters | None = None, **options: Any) -> Any:
        return self._json("DELETE", path, params, **options)

    def download(
        self, path: str, params: Parameters | None = None, method: str = "GET"
    ) -> Iterator[bytes]:
        with self.request(method, path, params) as response:
            yield from response.iter_bytes()

    def tasks(self) -> list[TaskState]:
        """The server's work under way. Failures are for the command itself to report."""
        try:
            tasks: list[TaskState] = self.get("progress", timeout=2)["tasks"]
        except SealtraceError:
            return []
        return tasks

    def _json(self, method: str, path: str, params: Parameters | None, **options: Any) -> Any:
        with self.request(method, path, params, **options) as response:
            response.read()
        try:
            return None if response.status_code == httpx.codes.NO_CONTENT else response.json()
        except ValueError:
            raise self._not_sealtrace(response) from None

    @contextmanager
    def request(
        self, method: str, path: str, params: Parameters | None, **options: Any
    ) -> Iterator[httpx.Response]:
        given = {name: value for name, value in (params or {}).items() if value is not None}
        try:
            with self._http.stream(method, path, params=given, **options) as response:
                if not response.is_success:
                    raise self._refusal(response)
                yield response
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise Unavailable(
                    f"The certificate of {self.url} is not trusted ({error}); give --tls-pin "
                    "with what `sealtrace serve` printed, or --tls-ca with its authority's file."
                ) from None
            raise Unavailable(
                f"Cannot reach the server at {self.url} ({error}); "
                "check the address and that `sealtrace serve` is running."
            ) from None
        except httpx.HTTPError as error:
            raise Unavailable(
                f"The connection to {self.url} broke ({str(error) or 'no reason given'}); "
                "check the server and try again."
            ) from None
        except (httpx.InvalidURL, UnicodeEncodeError) as error:
            raise BadInput(f"An argument cannot be sent to a server ({error}).") from None

    def _refusal(self, response: httpx.Response) -> SealtraceError:
        response.read()
        try:
            error = SealtraceError(str(response.json()["detail"]))
        except (ValueError, KeyError, TypeError):
            return self._not_sealtrace(response)
        error.status = response.status_code
        return error

    def _not_sealtrace(self, response: httpx.Response) -> SealtraceError:
        return Unavailable(
            f"{self.url} did not answer as a Sealtrace server does "
            f"(HTTP {response.status_code}); check the address."
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()


def checked_url(url: str) -> str:
    try:
        parsed = httpx.URL(url)
        if parsed.scheme in ("http", "https") and parsed.host and (parsed.port or 0) < 1 << 16:
            return url.rstrip("/")
    except (httpx.InvalidURL, UnicodeError):
        pass
    raise BadInput(f"'{url}' is not a server address; write it like https://host:8470.")
