from __future__ import annotations

from argparse import ArgumentParser
from typing import TYPE_CHECKING, cast

from sealtrace.cli import output
from sealtrace.cli.command import Command
from sealtrace.clock import seconds
from sealtrace.fleet.schemas import (
    DEFAULT_TOKEN_SECONDS,
    DEFAULT_TOKEN_USES,
    EnrolmentToken,
    HostList,
    TokenRequest,
)
from sealtrace.folder import DataFolder

if TYPE_CHECKING:
    from sealtrace.cli.client import Client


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

    @property
    def request(self) -> TokenRequest:
        return {"uses": self.args.uses, "expires_in_seconds": self.args.expires}

    def run_here(self, folder: DataFolder) -> EnrolmentToken:
        from sealtrace.fleet.enrolment import create_token

        return create_token(folder, self.request)

    def run_remote(self, client: Client) -> EnrolmentToken:
        return cast(EnrolmentToken, client.post("hosts/tokens", json=self.request))

    def show(self, result: EnrolmentToken) -> None:
        output.print_line(result["token"])
        agents = "one agent" if result["uses"] == 1 else f"{result['uses']:,} agents"
        output.warn(
            f"It enrols {agents} until {result['expires_at']}. "
            "On the host, run: sealtrace-agent enrol --server URL --token TOKEN"
        )


class HostsList(Command[HostList]):
    def run_here(self, folder: DataFolder) -> HostList:
        from sealtrace.fleet.hosts import list_hosts

        return list_hosts(folder)

    def run_remote(self, client: Client) -> HostList:
        return cast(HostList, client.get("hosts"))

    def show(self, result: HostList) -> None:
        if not result["hosts"]:
            output.print_line("No agent has enrolled; `sealtrace hosts token` lets one.")
            return
        rows = [
            (
                host["name"],
                host["log"][:16],
                host["assurance"],
                f"{host['blocks']:,}",
                host["last_contact"] or "never",
                ", ".join(problem["code"] for problem in host["problems"]),
            )
            for host in result["hosts"]
        ]
        headings = ("Host", "Log", "Assurance", "Blocks", "Last contact", "Problems")
        output.print_table(headings, rows, right={"Blocks"})
        for host in result["hosts"]:
            for problem in host["problems"]:
                output.print_line(f"{host['name']}: {problem['message']}")
