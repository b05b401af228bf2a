from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, cast

from sealtrace.console import output
from sealtrace.console.command import Command
from sealtrace.durable import write_private_file
from sealtrace.errors import BadInput, Conflict, NotFound
from sealtrace.feeds.schemas import (
    Feed,
    FeedCertificate,
    FeedCertificateRequest,
    FeedList,
    FeedToken,
    FeedTokenRequest,
    UnparsedRecords,
    check_name,
)
from sealtrace.folder import DataFolder
from sealtrace.text import display

if TYPE_CHECKING:
    from sealtrace.console.client import Client

_MOST_TOKEN_BYTES = 4096
_FILES = ("ca.pem", "client.pem", "client.key")


def _add_name_and_label(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the feed, which is made if it is new")
    parser.add_argument("--label", metavar="TEXT", help="who gets it, such as a host's name")


def _print_feeds(feeds: list[Feed]) -> None:
    counts = ("Records", "Unparsed", "Duplicates")
    rows = [
        (
            feed["name"],
            feed["status"],
            feed["last_contact"] or "never",
            f"{feed['records']:,}",
            "?" if feed["unparsed"] is None else f"{feed['unparsed']:,}",
            f"{feed['duplicates']:,}",
            feed["problem"],
        )
        for feed in feeds
    ]
    output.print_table(("Name", "Status", "Last contact", *counts, "Problem"), rows, right=counts)


def _print_feed(feed: Feed) -> None:
    _print_feeds([feed])
    output.print_line()
    rows = [
        (it["id"], it["kind"], it["label"], it["created_at"], it["revoked_at"])
        for it in feed["credentials"]
    ]
    output.print_table(("Credential", "Kind", "Label", "Made", "Revoked"), rows)


class ListFeeds(Command[FeedList]):
    def run_here(self, folder: DataFolder) -> FeedList:
        from sealtrace.feeds.service import list_feeds

        return list_feeds(folder)

    def run_remote(self, client: Client) -> FeedList:
        return cast(FeedList, client.get("feeds"))

    def show(self, result: FeedList) -> None:
        if result["feeds"]:
            _print_feeds(result["feeds"])
        else:
            output.print_line(
                "There is no feed; `sealtrace feeds add` makes one for Logstash, "
                "and `sealtrace feeds certificate` one for Beats."
            )


class ShowFeed(Command[Feed]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")

    def run_here(self, folder: DataFolder) -> Feed:
        from sealtrace.feeds.service import get_feed

        return get_feed(folder, self.args.name)

    def run_remote(self, client: Client) -> Feed:
        name = check_name(self.args.name)
        for feed in cast(FeedList, client.get("feeds"))["feeds"]:
            if feed["name"] == name:
                return feed
        raise NotFound(f"There is no feed {name!r}; `sealtrace feeds list` shows them.")

    def show(self, result: Feed) -> None:
        _print_feed(result)


class AddToken(Command[FeedToken]):
    creates_folder = True

    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        _add_name_and_label(parser)
        parser.add_argument(
            "--token-file",
            metavar="FILE",
            type=Path,
            help="use the token in this file; doing so again changes nothing",
        )

    def __init__(self, args: Namespace) -> None:
        super().__init__(args)
        self.request = FeedTokenRequest(name=check_name(args.name), label=args.label)
        if args.token_file:
            with args.token_file.open("rb") as file:
                self.request["token"] = file.read(_MOST_TOKEN_BYTES).decode("latin-1").strip()

    def run_here(self, folder: DataFolder) -> FeedToken:
        from sealtrace.feeds.credentials import add_token

        return add_token(folder, self.request)

    def run_remote(self, client: Client) -> FeedToken:
        return cast(FeedToken, client.post("feeds/tokens", json=self.request))

    def show(self, result: FeedToken) -> None:
        if result["token"]:
            output.print_line(result["token"])
            output.warn("It is not shown again. Logstash sends it to /api/v1/feeds/events.")
        elif result["credential"]["revoked_at"]:
            output.warn("That token is revoked, and stays so; put a new one into the file.")
        else:
            output.print_line(f"The feed {result['name']} takes that token.")


class AddCertificate(Command[FeedCertificate]):
    """The private key is made here, and never reaches the server."""

    creates_folder = True

    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        _add_name_and_label(parser)
        parser.add_argument(
            "--out", metavar="DIR", type=Path, required=True, help=f"for {', '.join(_FILES)}"
        )

    def __init__(self, args: Namespace) -> None:
        from sealtrace.feeds import certificates

        super().__init__(args)
        name, key = check_name(args.name), certificates.new_key()
        if any((args.out / file).exists() for file in _FILES):
            raise Conflict(f"{args.out} has a certificate already; give --out another folder.")
        args.out.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._private_key = certificates.private_pem(key)
        self.request = FeedCertificateRequest(
            name=name, public_key=certificates.public_pem(key), label=args.label
        )

    def run_here(self, folder: DataFolder) -> FeedCertificate:
        from sealtrace.feeds.credentials import add_certificate

        return self._saved(add_certificate(folder, self.request))

    def run_remote(self, client: Client) -> FeedCertificate:
        issued = client.post("feeds/certificates", json=self.request)
        return self._saved(cast(FeedCertificate, issued))

    def _saved(self, issued: FeedCertificate) -> FeedCertificate:
        texts = (issued["authority"], issued["certificate"], self._private_key)
        for file, text in zip(_FILES, texts, strict=True):
            write_private_file(self.args.out / file, text)
        return issued

    def show(self, result: FeedCertificate) -> None:
        number = result["credential"]["id"]
        output.print_line(f"Wrote certificate {number} of {result['name']} to {self.args.out}.")
        output.warn("Copy the three files to the host, and name them under `output.logstash.ssl`.")


class RevokeFeed(Command[Feed]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument(
            "--credential", metavar="N", type=int, help="only this one, from `feeds show`"
        )

    def run_here(self, folder: DataFolder) -> Feed:
        from sealtrace.feeds.service import revoke

        return revoke(folder, self.args.name, self.args.credential)

    def run_remote(self, client: Client) -> Feed:
        path = f"feeds/{check_name(self.args.name)}/revoke"
        return cast(Feed, client.post(path, json={"credential": self.args.credential}))

    def show(self, result: Feed) -> None:
        _print_feed(result)


class ListUnparsed(Command[UnparsedRecords]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--limit", metavar="N", type=int, default=20, help="(default: 20)")

    def __init__(self, args: Namespace) -> None:
        super().__init__(args)
        if not 1 <= args.limit <= 1000:
            raise BadInput("--limit is from 1 to 1000; give a number between those.")

    def run_here(self, folder: DataFolder) -> UnparsedRecords:
        from sealtrace.feeds.service import unparsed_records

        return unparsed_records(folder, self.args.name, self.args.limit)

    def run_remote(self, client: Client) -> UnparsedRecords:
        path = f"feeds/{check_name(self.args.name)}/unparsed"
        return cast(UnparsedRecords, client.get(path, {"limit": self.args.limit}))

    def show(self, result: UnparsedRecords) -> None:
        for warning in result["warnings"]:
            output.warn(warning)
        for it in result["records"]:
            output.print_line(f"{it['log'][:16]}-{it['record']}  {display(it['text'])}")
        if not result["records"]:
            output.print_line("All that the feed has sent was read as audit events.")
