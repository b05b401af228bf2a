"""The address that the server listens on."""

import ipaddress
import re
import socket

from sealtrace.errors import BadInput
from sealtrace.folder import DataFolder

DEFAULT_LISTEN = "127.0.0.1:8470"


def listen_on(address: str, flag: str = "--listen") -> socket.socket:
    """Bind `HOST:PORT`."""
    host, _, port = address.rpartition(":")
    if not (host and re.fullmatch("[0-9]{1,5}", port) and int(port) < 1 << 16):
        raise BadInput(f"'{address}' is not HOST:PORT; write it like {DEFAULT_LISTEN}.")
    try:
        family, *_, place = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(place, family=family)
    except (OSError, UnicodeError) as error:
        reason = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise BadInput(
            f"Cannot listen on {address} ({reason}); choose another address with {flag}."
        ) from None
    # Accepted connections inherit this. Without it, each small answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket, *, tls: bool) -> str:
    """A URL by which this machine reaches `listener`."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    if ":" in host:
        host = f"[{host}]"
    return f"{'https' if tls else 'http'}://{host}:{port}"


def public_url(folder: DataFolder, otherwise: str = f"http://{DEFAULT_LISTEN}") -> str:
    from sealtrace.settings.service import current

    return (current(folder)["public_url"] or otherwise).rstrip("/")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
