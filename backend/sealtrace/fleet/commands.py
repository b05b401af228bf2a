from __future__ import annotations

from argparse import ArgumentParser
from typing import TYPE_CHECKING, cast

from sealtrace.clock import seconds
from sealtrace.console import output
from sealtrace.console.command import Command
from sealtrace.errors import Unavailable
from sealtrace.fleet import terminal
from sealtrace.fleet.naming import log_of
from sealtrace.fleet.schemas import (
    DEFAULT_TOKEN_SECONDS,
    DEFAULT_TOKEN_USES,
    ChallengeList,
    EnrolmentToken,
    HostDetail,
    HostList,
    RevocationRequest,
    TokenList,
    TokenRequest,
)
from sealtrace.folder import DataFolder

if TYPE_CHECKING:
    from sealtrace.console.client import Client

_HOST_HELP = "a host's name, or the start of its log's id"


def _log_here(folder: DataFolder, host: str) -> str:
    from sealtrace.fleet.hosts import list_hosts

    return log_of(list_hosts(folder)["hosts"], host)


def _log_remote(client: Client, host: str) -> str:
    return log_of(client.get("hosts")["hosts"], host)


class HostsToken(Command[EnrolmentToken]):
    creates_folder = True

    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument(
            "--uses",
            metavar="N",
            type=int,
            default=DEFAULT_TOKEN_USES,
            help="how many agents it enrols (default: %(default)s)",
        )
        parser.add_argument(
            "--expires",
            metavar="DURATION",
            type=seconds,
            default=f"{DEFAULT_TOKEN_SECONDS // 3600}h",
            help="how long it works, such as 30m or 7d (default: %(default)s)",
        )
        parser.add_argument("--note", metavar="TEXT", default="", help="what it is for")
        parser.add_argument(
            "--url", help="where hosts reach the server (default: the setting public_url)"
        )

    @property
    def request(self) -> TokenRequest:
        return {
            "uses": self.args.uses,
            "expires_in_seconds": self.args.expires,
            "note": self.args.note,
            "server_url": self.args.url or "",
        }

    def run_here(self, folder: DataFolder) -> EnrolmentToken:
        from sealtrace.fleet.tokens import create_token

        return create_token(folder, self.request)

    def run_remote(self, client: Client) -> EnrolmentToken:
        return cast(EnrolmentToken, client.post("hosts/tokens", json=self.request))

    def show(self, result: EnrolmentToken) -> None:
        terminal.show_token(result)


class HostsTokens(Command[TokenList]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument(
            "--revoke", metavar="ID", type=int, help="revoke this token, and show it"
        )

    def run_here(self, folder: DataFolder) -> TokenList:
        from sealtrace.fleet.tokens import list_tokens, revoke_token

        if self.args.revoke is None:
            return list_tokens(folder)
        return {"tokens": [revoke_token(folder, self.args.revoke)]}

    def run_remote(self, client: Client) -> TokenList:
        if self.args.revoke is None:
            return cast(TokenList, client.get("hosts/tokens"))
        return {"tokens": [client.post(f"hosts/tokens/{self.args.revoke}/revoke")]}

    def show(self, result: TokenList) -> None:
        terminal.show_tokens(result["tokens"])


class HostsList(Command[HostList]):
    def run_here(self, folder: DataFolder) -> HostList:
        from sealtrace.fleet.hosts import list_hosts

        return list_hosts(folder)

    def run_remote(self, client: Client) -> HostList:
        return cast(HostList, client.get("hosts"))

    def show(self, result: HostList) -> None:
        terminal.show_hosts(result)


class HostsShow(Command[HostDetail]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("host", metavar="HOST", help=_HOST_HELP)

    def run_here(self, folder: DataFolder) -> HostDetail:
        from sealtrace.fleet.hosts import show_host

        return show_host(folder, _log_here(folder, self.args.host))

    def run_remote(self, client: Client) -> HostDetail:
        return cast(HostDetail, client.get(f"hosts/{_log_remote(client, self.args.host)}"))

    def show(self, result: HostDetail) -> None:
        terminal.show_host(result)


class HostsChallenge(Command[ChallengeList]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        which = parser.add_mutually_exclusive_group(required=True)
        which.add_argument("host", metavar="HOST", nargs="?", help=_HOST_HELP)
        which.add_argument("--all", action="store_true", help="every host that should be running")

    def run_here(self, folder: DataFolder) -> ChallengeList:
        raise Unavailable(
            f"No server is running on {folder.path}, so no host can hear a challenge; "
            "start `sealtrace serve`."
        )

    def run_remote(self, client: Client) -> ChallengeList:
        if self.args.all:
            return cast(ChallengeList, client.post("hosts/challenges"))
        log = _log_remote(client, self.args.host)
        return {"challenges": [client.post(f"hosts/{log}/challenges")]}

    def show(self, result: ChallengeList) -> None:
        terminal.show_challenges(result["challenges"])

    def exit_code(self, result: ChallengeList) -> int:
        statuses = {challenge["status"] for challenge in result["challenges"]}
        return 1 if "failed" in statuses else 3 if "pending" in statuses else 0


class HostsRevoke(Command[HostDetail]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("host", metavar="HOST", help=_HOST_HELP)
        parser.add_argument("--reason", metavar="TEXT", required=True, help="why, for the ledger")
        how = parser.add_mutually_exclusive_group()
        how.add_argument(
            "--from-block",
            metavar="N",
            type=int,
            help="distrust its key from this block on (default: its next)",
        )
        how.add_argument(
            "--retire",
            action="store_true",
            help="keep trusting its key, and only stop expecting blocks",
        )

    @property
    def request(self) -> RevocationRequest:
        request = RevocationRequest(reason=self.args.reason, retire=self.args.retire)
        if self.args.from_block is not None:
            request["from_block"] = self.args.from_block
        return request

    def run_here(self, folder: DataFolder) -> HostDetail:
        from sealtrace.fleet.revocation import revoke

        return revoke(folder, _log_here(folder, self.args.host), self.request)

    def run_remote(self, client: Client) -> HostDetail:
        log = _log_remote(client, self.args.host)
        return cast(HostDetail, client.post(f"hosts/{log}/revoke", json=self.request))

    def show(self, result: HostDetail) -> None:
        output.print_line(f"{result['name']}: {terminal.service_of(result)}")
