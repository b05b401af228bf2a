"""One RFC 5424 message a notice: a datagram (RFC 5426), or counted octets (RFC 6587, 5425)."""

import json
import re
import socket
import ssl
from contextlib import suppress

from sealtrace.delivery import targets
from sealtrace.delivery.batch import TIMEOUT_SECONDS, Batch, is_good_news
from sealtrace.delivery.schemas import Notice, SyslogTarget

#: What every receiver should take, says RFC 5424.
MAX_BYTES = 2048
CLOSE_SECONDS = 2

_LOG_AUDIT = 13
_SEVERITIES = {"tampered": 2, "suspicious": 3, "gaps": 4, "warning": 5}
_INFORMATIONAL = 6


def send(target: SyslogTarget, batch: Batch) -> None:
    messages = [message(notice, batch) for notice in batch.notices]
    address = target["host"], target["port"] or 0
    if target["transport"] == "udp":
        family, kind, _, _, resolved = socket.getaddrinfo(*address, type=socket.SOCK_DGRAM)[0]
        with socket.socket(family, kind) as sender:
            sender.settimeout(TIMEOUT_SECONDS)
            sender.connect(resolved)
            for datagram in messages:
                sender.send(datagram)
            if sender.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
                raise ConnectionRefusedError("nothing listens on that port")
        return
    frames = b"".join(b"%d %s" % (len(text), text) for text in messages)
    with socket.create_connection(address, TIMEOUT_SECONDS) as stream:
        if target["transport"] == "tcp":
            stream.sendall(frames)
            return
        with targets.trust(target).wrap_socket(stream, server_hostname=target["host"]) as secure:
            secure.sendall(frames)
            # To close with session tickets unread would reset the connection, and lose frames.
            secure.settimeout(CLOSE_SECONDS)
            with suppress(TimeoutError, ConnectionError, ssl.SSLEOFError, ssl.SSLSyscallError):
                secure.unwrap()


def message(notice: Notice, batch: Batch) -> bytes:
    """Its text is JSON in ASCII, so nothing that a host wrote can end a field or a frame."""
    severity = _INFORMATIONAL if is_good_news(notice) else _SEVERITIES[notice["verdict"]]
    server = re.sub("[^!-~]", "", socket.gethostname())[:255] or "-"
    priority = _LOG_AUDIT * 8 + severity
    header = f"<{priority}>1 {notice['time']} {server} sealtrace - {notice['event']} - "
    texts = {
        "verdict": notice["verdict"],
        "kind": notice["kind"],
        "host": notice["host"],
        "title": notice["title"],
        "message": notice["message"],
        "subject": notice["subject"],
        "log": notice["log"],
        "url": batch.link(notice),
    }
    while len(line := header + json.dumps({**texts, "count": notice["count"]})) > MAX_BYTES:
        longest = max(texts, key=lambda name: len(json.dumps(texts[name])))
        text = texts[longest] or ""
        texts[longest] = text[: len(text) // 2] + "..."
    return line.encode()
