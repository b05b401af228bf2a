"""IP addresses and networks, as spans of `Scale.ADDRESS`."""

import ipaddress

_MAPPED_IPV4 = 0xFFFF << 32


def address_span(text: str) -> tuple[int, int] | None:
    """The first and last address of an address or a CIDR block, if `text` is one."""
    try:
        network = ipaddress.ip_network(text, strict=False)
    except ValueError:
        return None
    base = _MAPPED_IPV4 if network.version == 4 else 0
    return base + int(network.network_address), base + int(network.broadcast_address)
