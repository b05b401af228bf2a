"""How the CLI knows a server whose certificate the system does not trust."""

import re
import ssl
from hashlib import sha256

import httpx

from sealtrace.console.client import CONNECT_SECONDS, checked_url
from sealtrace.errors import BadInput, Unavailable


def only(certificate: str | None) -> ssl.SSLContext:
    """This certificate (PEM) and no other, even at an address that it does not name."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if certificate:
        context.check_hostname = False
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        context.load_verify_locations(cadata=certificate)
    return context


def authority(path: str) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    try:
        context.load_verify_locations(path)
    except OSError as error:
        raise BadInput(f"Cannot use {path} ({error.strerror}); give a PEM certificate.") from None
    return context


def pinned(url: str, pin: str) -> ssl.SSLContext:
    """`pin` is the SHA-256 of the server's key, or that of its certificate."""
    from sealtrace.network.tls import pin_of

    pin, address = pin.strip().replace(":", "").lower(), httpx.URL(checked_url(url))
    if not re.fullmatch("[0-9a-f]{64}", pin):
        raise BadInput("A TLS pin has 64 hex digits; copy it from what `sealtrace serve` printed.")
    if address.scheme != "https":
        raise BadInput(f"A TLS pin cannot protect {url}; use its https:// address.")
    try:
        place = (address.host, address.port or 443)
        certificate = ssl.get_server_certificate(place, timeout=CONNECT_SECONDS)
    except (OSError, UnicodeError) as error:
        raise Unavailable(
            f"Cannot reach the server at {url} ({error}); "
            "check the address and that `sealtrace serve` is running."
        ) from None
    if pin not in (pin_of(certificate), sha256(ssl.PEM_cert_to_DER_cert(certificate)).hexdigest()):
        raise BadInput(
            f"The server at {url} does not have the pinned key, so nothing was sent; "
            "check the address and the pin."
        )
    return only(certificate)
