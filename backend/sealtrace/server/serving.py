"""Runs the HTTP server on an open data folder."""

import json
import logging
import resource
import signal
import socket
from collections.abc import Callable
from contextlib import nullcontext
from types import FrameType

import uvicorn
from fastapi import FastAPI

from sealtrace.agents import polls
from sealtrace.api.app import create_app
from sealtrace.durable import write_private_file
from sealtrace.feeds.listener import Beats, listening
from sealtrace.fleet import saving
from sealtrace.folder import SERVER_FILE, DataFolder
from sealtrace.ingest.service import recover_agent_logs
from sealtrace.network.address import url_of
from sealtrace.network.tls import Tls
from sealtrace.server.connections import KEEP_ALIVE_SECONDS, Door
from sealtrace.server.jobs import running_jobs

GRACE_SECONDS = 10
OPEN_FILES = 65_536
# A query of 8 KiB can grow threefold in a URL, and one that is too long deserves its own error.
HEADER_BYTES = 128 * 1024


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, folder: DataFolder) -> None:
        super().__init__(config)
        self.folder = folder

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Unlike uvicorn's, this does not raise the signal again before the folder is closed."""
        self.force_exit = self.should_exit
        self.should_exit = True
        self.folder.progress.cancel()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        polls.release(self.folder)
        await super().shutdown(sockets)


def configure(app: FastAPI, door: Door) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        http=door.protocol(),
        loop="asyncio",
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        h11_max_incomplete_event_size=HEADER_BYTES,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=GRACE_SECONDS,
    )


def serve(
    folder: DataFolder,
    listener: socket.socket,
    *,
    tls: Tls | None,
    behind_proxy: bool,
    on_ready: Callable[[str], None],
    beats: Beats | None = None,
) -> None:
    """Serve until SIGINT or SIGTERM. `on_ready` gets the URL once requests are accepted."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    # Its warnings are about strangers' junk, with which they could fill the log.
    logging.getLogger("uvicorn.error").setLevel(logging.ERROR)
    _raise_open_file_limit()
    app = create_app(folder, uses_own_tls=bool(tls and tls.is_own), behind_proxy=behind_proxy)
    config = configure(app, Door(tls.context() if tls else None))
    server = _Server(config, folder)
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, server.handle_exit)

    recover_agent_logs(folder)
    url = url_of(listener, tls=tls is not None)
    whereabouts = {"url": url, "certificate": tls.leaf_pem() if tls else None}
    write_private_file(folder.path / SERVER_FILE, json.dumps(whereabouts))
    try:
        on_ready(url)
        with running_jobs(folder), listening(folder, beats) if beats else nullcontext():
            server.run([listener])
        saving.save(folder)
    finally:
        (folder.path / SERVER_FILE).unlink(missing_ok=True)


def _raise_open_file_limit() -> None:
    """The usual 1,024 is too few: each agent has two connections and open files of its log."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(OPEN_FILES, hard)), hard))
