"""Tells the routine that every program goes through from what may matter.

This only decides what a picture folds. Whatever the log shows being written is never routine,
wherever it lies, so a planted library stays in view.
"""

import re

from sealtrace.traces.repository import StoredNode
from sealtrace.traces.schemas import Noise

_ROUTINE_PATHS: dict[Noise, str] = {
    "locale": r"/usr/(lib|share)/(locale|i18n|zoneinfo)/|.*/gconv/|/etc/(localtime|locale\.\w+)$",
    "library": r"(/usr)?/(s?bin|lib(32|64|x32|exec)?)/|/usr/local/lib/|/etc/ld\.so\.(cache|conf)",
    "terminal": r"/dev/(tty|pts/|console$|ptmx$)",
    "system": r"/(proc|sys)/|/dev/(null|zero|u?random)$|/usr/share/|/etc/(mtab|selinux/|magic)",
    "lookup": (
        r"/etc/(passwd|group|nsswitch\.conf|hosts|host\.conf|resolv\.conf|gai\.conf|services"
        r"|protocols|profile|bash\.bashrc|inputrc|ssl/openssl\.cnf)$"
        r"|/etc/(ssl/certs|pki/tls/certs|terminfo|pam\.d|profile\.d|python[0-9.]*)/"
    ),
}
_ROUTINE = re.compile("|".join(f"(?P<{noise}>{paths})" for noise, paths in _ROUTINE_PATHS.items()))
_ROUTINE_SOCKETS = re.compile(r"netlink$|(/var)?/run/(nscd|systemd|dbus)/|/dev/log$")


def noise_of(node: StoredNode) -> Noise | None:
    if node.kind == "socket":
        return "system" if node.remote and _ROUTINE_SOCKETS.match(node.remote) else None
    if node.kind != "file":
        return None
    if node.variety == "unknown":
        return "terminal"
    kinds = [_routine(path) for path in node.names]
    if not kinds or None in kinds or (node.was_written and node.variety != "device"):
        return None
    return kinds[0]


def _routine(path: str) -> Noise | None:
    found = _ROUTINE.match(path)
    return next((noise for noise in _ROUTINE_PATHS if found and found[noise] is not None), None)
