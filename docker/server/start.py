"""Readies $SEALTRACE_DATA for the other services, then becomes `sealtrace serve`."""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

from sealtrace.durable import PARTIAL_SUFFIX, write_private_file
from sealtrace.errors import SealtraceError
from sealtrace.folder import DataFolder
from sealtrace.install.service import PACKAGES_FOLDER
from sealtrace.network.address import public_url
from sealtrace.network.tls import own_tls
from sealtrace.settings import service as settings

FEED = "logstash"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--feed-token", type=Path, required=True, help="the file of Logstash's")
    parser.add_argument("--publish-certificate", type=Path, required=True, help="where to put it")
    parser.add_argument("--packages", type=Path, required=True, help="the agent's, to offer hosts")
    parser.add_argument("--public-url", default="", help="if empty, the setting stays as it is")
    parser.add_argument("flags", nargs="*", help="those of `serve`, after --")
    args = parser.parse_args()
    try:
        with DataFolder(Path(os.environ["SEALTRACE_DATA"])) as folder:
            if args.public_url:
                settings.change(folder, {"public_url": args.public_url})
            # `serve` keeps a certificate that has these names.
            host = urlsplit(public_url(folder)).hostname or "localhost"
            write_private_file(args.publish_certificate, own_tls(folder, [host]).leaf_pem())
            offer(args.packages, folder.path / PACKAGES_FOLDER)
    except SealtraceError as error:
        sys.exit(error.message)
    add_feed = ["sealtrace", "feeds", "add", FEED, "--token-file", args.feed_token]
    if subprocess.run(add_feed, stdout=subprocess.DEVNULL).returncode:
        # As when an admin has revoked the feed, which must not keep the agents out too.
        print("Logstash is not let in; the server starts all the same.", file=sys.stderr)
    names = [f"--beats-name={name}" for name in dict.fromkeys([host, "localhost", "127.0.0.1"])]
    os.execvp("sealtrace", ["sealtrace", "serve", *args.flags, *names])


def offer(packages: Path, offered: Path) -> None:
    offered.mkdir(exist_ok=True)
    for package in packages.iterdir():
        partial = offered / f".{package.name}{PARTIAL_SUFFIX}"
        shutil.copyfile(package, partial)
        partial.replace(offered / package.name)


if __name__ == "__main__":
    main()
