"""Runs the HTTP server on an open data folder."""

import json
import logging
import signal
import socket
import ssl
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import FrameType

import uvicorn

from sealtrace.api.app import create_app
from sealtrace.durable import write_private_file
from sealtrace.errors import BadInput
from sealtrace.evidence.service import recover_agent_logs
from sealtrace.folder import SERVER_FILE, DataFolder
from sealtrace.web.address import url_of
from sealtrace.web.jobs import running_jobs

GRACE_SECONDS = 10
# A query of 8 KiB can grow threefold in a URL, and one that is too long deserves its own error.
HEADER_BYTES = 128 * 1024


@dataclass(frozen=True)
class Tls:
    certificate: Path
    key: Path

    def check(self) -> None:
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(self.certificate, self.key, "")
        except OSError as error:
            raise BadInput(
                f"Cannot use {self.certificate} with {self.key} ({error.strerror}); "
                "give a PEM certificate and its unencrypted key."
            ) from None

    def own_certificate(self) -> str:
        """The first of the chain. The file may hold more, even the key."""
        _, rest = self.certificate.read_text(errors="replace").split(ssl.PEM_HEADER, 1)
        return ssl.PEM_HEADER + rest.partition(ssl.PEM_FOOTER)[0] + ssl.PEM_FOOTER


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, folder: DataFolder) -> None:
        super().__init__(config)
        self.folder = folder

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Unlike uvicorn's, this does not raise the signal again before the folder is closed."""
        self.force_exit = self.should_exit
        self.should_exit = True
        self.folder.progress.cancel()


def serve(
    folder: DataFolder,
    listener: socket.socket,
    *,
    tls: Tls | None,
    behind_proxy: bool,
    on_ready: Callable[[str], None],
) -> None:
    """Serve until SIGINT or SIGTERM. `on_ready` gets the URL once requests are accepted."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    config = uvicorn.Config(
        create_app(folder),
        http="h11",
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=behind_proxy,
        forwarded_allow_ips="*",
        ssl_certfile=tls.certificate if tls else None,
        ssl_keyfile=tls.key if tls else None,
        h11_max_incomplete_event_size=HEADER_BYTES,
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    server = _Server(config, folder)
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, server.handle_exit)

    recover_agent_logs(folder)
    url = url_of(listener, tls=tls is not None)
    whereabouts = {"url": url, "certificate": tls.own_certificate() if tls else None}
    write_private_file(folder.path / SERVER_FILE, json.dumps(whereabouts))
    try:
        on_ready(url)
        with running_jobs(folder):
            server.run([listener])
    finally:
        (folder.path / SERVER_FILE).unlink(missing_ok=True)
