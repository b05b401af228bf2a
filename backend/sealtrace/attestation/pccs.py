"""Version 4 of the API of Intel's certification service, and of the PCCS that caches it.

All that it gives is signed, and is checked with each quote. Time and size are bounded here.
"""

import json
import logging
import re
import ssl
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from urllib.parse import unquote

import httpx

from sealtrace import __version__
from sealtrace.assurance.schemas import PlatformFamily
from sealtrace.attestation.collateral import Source
from sealtrace.errors import Unavailable
from sealtrace.text import printable

TIMEOUT_SECONDS = 20.0
MAX_ANSWER = 256 << 10

_PATH = "/sgx/certification/v4"
_HEADERS = {"Accept-Encoding": "identity", "User-Agent": f"sealtrace/{__version__}"}

# At the level INFO, httpx logs each URL, which may hold a secret.
logging.getLogger("httpx").setLevel(logging.WARNING)


class NoCollateral(Unavailable):
    def __init__(self, clause: str) -> None:
        super().__init__(printable(f"The collateral service {clause}."))


def fetch(source: Source, family: PlatformFamily, is_cancelled: Callable[[], bool]) -> str:
    """On a thread of its own, as a name look-up or a trickle of bytes outlasts any time-out."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    answer: Future[str] = Future()

    def work() -> None:
        try:
            answer.set_result(json.dumps(_gather(client, source, family), indent=1))
        except Exception as error:
            answer.set_exception(error)

    trust = ssl.create_default_context(cadata=source.tls_root)
    # Closing the client ends a thread that was given up on.
    with httpx.Client(verify=trust, headers=_HEADERS, timeout=2 * TIMEOUT_SECONDS) as client:
        threading.Thread(target=work, name="collateral", daemon=True).start()
        while not wait([answer], timeout=0.05).done:
            if is_cancelled() or time.monotonic() > deadline:
                raise NoCollateral(f"did not answer within {TIMEOUT_SECONDS:g} s; check its URL")
    return answer.result()


def _gather(client: httpx.Client, source: Source, family: PlatformFamily) -> dict[str, str]:
    base = source.url.rstrip("/").removesuffix(_PATH) + _PATH
    fmspc, authority = family["fmspc"].upper(), family["authority"]
    tcb = _get(client, f"{base}/tcb?fmspc={fmspc}", f"the TCB info of {fmspc}")
    identity = _get(client, f"{base}/qe/identity", "the quoting enclave's identity")
    _, pck_crl = _get(client, f"{base}/pckcrl?ca={authority}&encoding=der", "the PCK CRL")
    what = "the root CRL (Intel's own service needs a separate URL for it)"
    _, root_crl = _get(client, source.root_crl_url or f"{base}/rootcacrl", what)
    return {
        "root_ca_crl": _in_hex(root_crl),
        "pck_crl": _in_hex(pck_crl),
        **_signed("tcb_info", "tcbInfo", "TCB-Info-Issuer-Chain", *tcb),
        **_signed("qe_identity", "enclaveIdentity", "SGX-Enclave-Identity-Issuer-Chain", *identity),
    }


def _get(client: httpx.Client, url: str, what: str) -> tuple[httpx.Headers, bytes]:
    try:
        with client.stream("GET", url) as response:
            if response.status_code != httpx.codes.OK:
                more = ", and redirects are not followed" if response.is_redirect else ""
                raise NoCollateral(f"answered HTTP {response.status_code} for {what}{more}")
            body = b""
            for piece in response.iter_raw():
                body += piece
                if len(body) > MAX_ANSWER:
                    raise NoCollateral(f"answered with more than 256 KiB for {what}")
            return response.headers, body
    except httpx.NetworkError as error:
        cause = re.sub(r"^\[Errno -?\d+\] ", "", str(error)) or "the connection broke"
        raise NoCollateral(f"cannot be reached ({cause}); check its URL and certificate") from None
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        # Their texts can quote the request or the answer.
        raise NoCollateral(f"broke off the exchange ({type(error).__name__})") from None


def _signed(
    name: str, member: str, header: str, headers: httpx.Headers, body: bytes
) -> dict[str, str]:
    """The signature is over the member's very bytes, so they are cut out and not written anew."""
    chain = headers.get(header) or headers.get(f"SGX-{header}")
    try:
        text = body.decode()
        signature, start = json.loads(text)["signature"], re.search(rf'"{member}"\s*:\s*', text)
        if start and chain:
            _, end = json.JSONDecoder().raw_decode(text, start.end())
            parts = {"": text[start.end() : end], "_signature": signature}
            parts["_issuer_chain"] = unquote(chain)
            return {name + suffix: part for suffix, part in parts.items()}
    except (ValueError, KeyError, TypeError, RecursionError):
        pass
    raise NoCollateral(f"gave no signed `{member}` with its certificates; check that it is a PCCS")


def _in_hex(crl: bytes) -> str:
    """A PCCS gives some lists in hex, and Intel gives DER."""
    return crl.strip().decode() if re.fullmatch(rb"[0-9a-fA-F]+", crl.strip()) else crl.hex()
