"""Finds the host that a person means."""

from difflib import get_close_matches

from sealtrace.errors import BadInput, NotFound
from sealtrace.fleet.schemas import Host

SHORTEST_ID = 6


def log_of(hosts: list[Host], wanted: str) -> str:
    """By the start of a log's id, or else by name. A name means the one that is in service."""
    # Ids come first, or a host could name itself after another's log.
    found = [
        host for host in hosts if len(wanted) >= SHORTEST_ID and host["log"].startswith(wanted)
    ]
    if not found:
        named = [host for host in hosts if host["name"] == wanted]
        found = [host for host in named if not host["revocation"]] or named
    if len(found) > 1:
        logs = ", ".join(f"{host['log'][:16]} ({host['enrolled_at']})" for host in found[-4:])
        raise BadInput(f"'{wanted}' could be any of {len(found)} logs; give one, such as {logs}.")
    if not found:
        near = get_close_matches(wanted, {host["name"] for host in hosts}, n=1)
        advice = f"did you mean {near[0]}?" if near else "`sealtrace hosts list` shows them."
        raise NotFound(f"There is no host '{wanted}'; {advice}")
    return found[0]["log"]
