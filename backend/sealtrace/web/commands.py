import shlex
import sys
from argparse import ArgumentParser
from pathlib import Path

from sealtrace.cli import output
from sealtrace.cli.command import BaseCommand
from sealtrace.cli.target import data_path, open_target
from sealtrace.errors import BadInput, Conflict
from sealtrace.folder import DataFolder
from sealtrace.web.address import DEFAULT_LISTEN, listen_on


class Serve(BaseCommand):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument(
            "--listen",
            metavar="HOST:PORT",
            default=DEFAULT_LISTEN,
            help="the address; port 0 picks a free one (default: %(default)s)",
        )
        parser.add_argument("--tls-cert", metavar="FILE", type=Path, help="a PEM certificate chain")
        parser.add_argument("--tls-key", metavar="FILE", type=Path, help="its PEM private key")
        parser.add_argument(
            "--behind-proxy",
            action="store_true",
            help="a proxy ends TLS: allow plain HTTP on any address, and trust X-Forwarded-Proto",
        )
        parser.add_argument(
            "--sign-in",
            action="store_true",
            help="print a sign-in link even if a browser is signed in already",
        )

    def execute(self) -> int:
        args = self.args
        if args.server is not None:
            raise BadInput("`serve` starts a server here; use --listen instead of --server.")
        if (args.tls_cert is None) != (args.tls_key is None):
            raise BadInput("--tls-cert and --tls-key belong together; give both.")
        from sealtrace.web.server import Tls, serve

        tls = Tls(args.tls_cert, args.tls_key) if args.tls_cert else None
        if tls:
            tls.check()
        with open_target(args, create=True) as folder:
            if not isinstance(folder, DataFolder):
                raise Conflict(
                    f"The data folder {data_path(args)} is locked by the server at {folder.url}; "
                    "use that one, or stop it first."
                )
            with listen_on(args.listen, encrypted=bool(tls or args.behind_proxy)) as listener:
                serve(
                    folder,
                    listener,
                    tls=tls,
                    behind_proxy=args.behind_proxy,
                    on_ready=lambda url: self._announce(folder, url),
                )
        return 0

    def _announce(self, folder: DataFolder, url: str) -> None:
        from sealtrace.auth import service

        link = None
        if self.args.sign_in or not service.is_anyone_signed_in(folder):
            link = service.create_sign_in_link(folder, url)["url"]
        if self.args.json:
            output.print_json({"url": url, "sign_in": link})
        else:
            output.print_line(f"Serving {folder.path} at {url}")
            output.print_line(
                f"Sign in with this one-time link: {link}"
                if link
                else f"For a sign-in link: sealtrace sign-in --data {shlex.quote(str(folder.path))}"
            )
        sys.stdout.flush()
