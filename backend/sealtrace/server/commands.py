from __future__ import annotations

import shlex
import sys
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from sealtrace.console import output
from sealtrace.console.command import BaseCommand
from sealtrace.console.target import data_path, open_target
from sealtrace.errors import BadInput, Conflict
from sealtrace.folder import DataFolder
from sealtrace.network.address import DEFAULT_LISTEN, is_loopback, listen_on, public_url

if TYPE_CHECKING:
    from sealtrace.feeds.listener import Beats
    from sealtrace.network.tls import Tls


def wants_own_tls(args: Namespace, address: str) -> bool:
    """Plain HTTP from other hosts would expose credentials and evidence."""
    return bool(args.tls or not (args.behind_proxy or is_loopback(address)))


class Serve(BaseCommand):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument(
            "--listen",
            metavar="HOST:PORT",
            default=DEFAULT_LISTEN,
            help="the address; port 0 picks a free one (default: %(default)s)",
        )
        parser.add_argument(
            "--tls",
            action="store_true",
            help="use the folder's own certificate on loopback too, as on any other address",
        )
        parser.add_argument("--tls-cert", metavar="FILE", type=Path, help="a PEM certificate chain")
        parser.add_argument("--tls-key", metavar="FILE", type=Path, help="its PEM private key")
        parser.add_argument(
            "--behind-proxy",
            action="store_true",
            help="a proxy ends TLS: speak plain HTTP on any address, and trust its "
            "X-Forwarded-For and X-Forwarded-Proto",
        )
        parser.add_argument(
            "--beats-listen",
            metavar="HOST:PORT",
            help="also take events from Beats there, with TLS and client certificates",
        )
        parser.add_argument(
            "--beats-name",
            metavar="NAME",
            action="append",
            default=[],
            help="a further name or address by which Beats reach it; may be repeated",
        )
        parser.add_argument(
            "--sign-in",
            action="store_true",
            help="print a sign-in link even if an admin can get in without one",
        )

    def execute(self) -> int:
        args = self.args
        if args.server is not None:
            raise BadInput("`serve` starts a server here; use --listen instead of --server.")
        if (args.tls_cert is None) != (args.tls_key is None):
            raise BadInput("--tls-cert and --tls-key belong together; give both.")
        if args.beats_name and not args.beats_listen:
            raise BadInput("--beats-name names the listener for Beats; give --beats-listen too.")
        from sealtrace.network.tls import Tls, own_tls
        from sealtrace.server.serving import serve

        tls = Tls(args.tls_cert, args.tls_key) if args.tls_cert else None
        if tls:
            tls.context()
        with open_target(args, create=True) as folder:
            if not isinstance(folder, DataFolder):
                raise Conflict(
                    f"The data folder {data_path(args)} is locked by the server at {folder.url}; "
                    "use that one, or stop it first."
                )
            with listen_on(args.listen) as listener, ExitStack() as sockets:
                beats = self._beats(folder, sockets) if args.beats_listen else None
                if tls is None and wants_own_tls(args, listener.getsockname()[0]):
                    public_host = urlsplit(public_url(folder)).hostname or ""
                    tls = own_tls(folder, [args.listen.rpartition(":")[0], public_host])
                serve(
                    folder,
                    listener,
                    tls=tls,
                    behind_proxy=args.behind_proxy,
                    on_ready=lambda url: self._announce(folder, url, tls, beats),
                    beats=beats,
                )
        return 0

    def _beats(self, folder: DataFolder, sockets: ExitStack) -> Beats:
        from sealtrace.feeds.listener import Beats

        address, public_host = self.args.beats_listen, urlsplit(public_url(folder)).hostname or ""
        listener = sockets.enter_context(listen_on(address, "--beats-listen"))
        return Beats(listener, [address.rpartition(":")[0], public_host, *self.args.beats_name])

    def _announce(self, folder: DataFolder, url: str, tls: Tls | None, beats: Beats | None) -> None:
        from sealtrace.auth import service
        from sealtrace.network.tls import own_tls_pin

        link = None
        if self.args.sign_in or not service.has_an_admin(folder):
            link = service.create_sign_in_link(folder, url)["url"]
        fingerprint = tls.fingerprint() if tls else None
        pin = own_tls_pin(folder) if tls and tls.is_own else None
        if self.args.json:
            told = {"url": url, "sign_in": link, "tls_fingerprint": fingerprint, "tls_pin": pin}
            output.print_json(told | ({"beats": beats.address} if beats else {}))
        else:
            output.print_line(f"Serving {folder.path} at {url}")
            if beats:
                output.print_line(f"Taking events from Beats at {beats.address}")
            if fingerprint:
                output.print_line(f"The certificate's SHA-256 fingerprint is {fingerprint}")
            if pin:
                output.print_line("It is self-signed: when a browser warns, compare that.")
                output.print_line(f"For `sealtrace --server` elsewhere, add --tls-pin {pin}")
            output.print_line(
                f"Sign in with this one-time link: {link}"
                if link
                else f"For a sign-in link: sealtrace sign-in --data {shlex.quote(str(folder.path))}"
            )
        sys.stdout.flush()
