from __future__ import annotations

from argparse import ArgumentParser
from contextlib import suppress
from typing import TYPE_CHECKING, Any, cast

from sealtrace.audits import terminal
from sealtrace.audits.schemas import (
    AuditReport,
    AuditSettings,
    Plan,
    PlanRequest,
    Recovery,
    ReplicaMap,
    ResultList,
    SettingsChange,
)
from sealtrace.audits.settings import DEFAULTS, PERIOD, changed, whole
from sealtrace.clock import moment
from sealtrace.console import output
from sealtrace.console.command import Command
from sealtrace.console.target import data_path
from sealtrace.fleet.naming import log_of
from sealtrace.fleet.schemas import Host
from sealtrace.folder import FORMAT_FILE, DataFolder, FolderLocked

if TYPE_CHECKING:
    from sealtrace.console.client import Client

_HOST_HELP = "a host's name, or the start of its log's id"
_MOST_ROWS = 10_000


def _add_settings(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--replicas", metavar="R", type=int, help="how many peers keep each block")
    add("--period", metavar="SECONDS", type=float, help="from one round of audits to the next")
    add("--challenges", metavar="W", type=int, help="how many peers a host audits in a round")
    add("--timeout", metavar="SECONDS", type=float, help="how long a peer has to answer")


def _add_limit(parser: ArgumentParser) -> None:
    parser.add_argument("--limit", metavar="N", type=int, default=50, help="(default: 50)")


def _hosts_here(folder: DataFolder) -> list[Host]:
    from sealtrace.fleet.hosts import list_hosts

    return list_hosts(folder)["hosts"]


class PlanAudits(Command[Plan]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--hosts", metavar="N", type=int, help="hosts besides the attacked one")
        add("--compromised", metavar="F", type=int, help="how many of them collude with it")
        _add_settings(parser)
        add("--target", metavar="P", type=float, help="the chance to suggest settings for (0.001)")
        parser.epilog = "The defaults are the fleet's size and settings, with a tenth compromised."

    @property
    def request(self) -> Any:
        return {name: getattr(self.args, name) for name in PlanRequest.__annotations__}

    def execute(self) -> int:
        if self.args.server is not None or (data_path(self.args) / FORMAT_FILE).exists():
            # A long import must not keep anyone from a plan.
            with suppress(FolderLocked):
                return super().execute()
        from sealtrace.audits.planner import KnownFleet, plan

        (self.show_json if self.args.json else self.show)(plan(self.request, KnownFleet()))
        return 0

    def run_here(self, folder: DataFolder) -> Plan:
        from sealtrace.audits.plans import plan_for_fleet

        return plan_for_fleet(folder, self.request)

    def run_remote(self, client: Client) -> Plan:
        return cast(Plan, client.get("audits/plan", self.request))

    def show(self, result: Plan) -> None:
        terminal.print_plan(result)


class SetAudits(Command[AuditSettings]):
    creates_folder = True

    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        _add_settings(parser)

    @property
    def change(self) -> SettingsChange:
        given = {name: getattr(self.args, name) for name in SettingsChange.__annotations__}
        # Said here, as JSON cannot carry every number that a flag can.
        changed({**DEFAULTS, "period": PERIOD[1]}, given)
        return cast(SettingsChange, {name: it for name, it in given.items() if it is not None})

    def run_here(self, folder: DataFolder) -> AuditSettings:
        from sealtrace.audits.roster import change_settings

        return change_settings(folder, self.change)

    def run_remote(self, client: Client) -> AuditSettings:
        return cast(AuditSettings, client.patch("audits/settings", json=self.change))

    def show(self, result: AuditSettings) -> None:
        output.print_line(terminal.describe_settings(result))


class ShowReport(Command[AuditReport]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--from", dest="start", metavar="TIME", help="in ISO 8601 (default: 60 rounds ago)")
        add("--to", dest="end", metavar="TIME", help="(default: now)")

    def run_here(self, folder: DataFolder) -> AuditReport:
        from sealtrace.audits.report import global_state

        start, end = (moment(time) if time else None for time in (self.args.start, self.args.end))
        return global_state(folder, start, end)

    def run_remote(self, client: Client) -> AuditReport:
        return cast(
            AuditReport, client.get("audits", {"from": self.args.start, "to": self.args.end})
        )

    def show(self, result: AuditReport) -> None:
        terminal.print_report(result)


class ListResults(Command[ResultList]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("host", metavar="HOST", nargs="?", help="only the audits of this host")
        parser.add_argument("--by", metavar="HOST", help="only those by this host")
        parser.add_argument("--failed", action="store_true", help="only those that did not pass")
        _add_limit(parser)

    def _question(self, hosts: list[Host]) -> dict[str, Any]:
        return {
            "audited": self.args.host and log_of(hosts, self.args.host),
            "auditor": self.args.by and log_of(hosts, self.args.by),
            "failed": self.args.failed,
            "limit": whole("rows", self.args.limit, (1, _MOST_ROWS)),
        }

    def run_here(self, folder: DataFolder) -> ResultList:
        from sealtrace.audits.report import list_results

        return list_results(folder, before=None, **self._question(_hosts_here(folder)))

    def run_remote(self, client: Client) -> ResultList:
        question = self._question(client.get("hosts")["hosts"])
        return cast(ResultList, client.get("audits/results", question))

    def show(self, result: ResultList) -> None:
        terminal.print_results(result)


class ListReplicas(Command[ReplicaMap]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("host", metavar="HOST", help=_HOST_HELP)
        _add_limit(parser)

    @property
    def limit(self) -> int:
        return whole("rows", self.args.limit, (1, _MOST_ROWS))

    def run_here(self, folder: DataFolder) -> ReplicaMap:
        from sealtrace.audits.replicas import replica_map

        return replica_map(folder, log_of(_hosts_here(folder), self.args.host), None, self.limit)

    def run_remote(self, client: Client) -> ReplicaMap:
        log = log_of(client.get("hosts")["hosts"], self.args.host)
        return cast(ReplicaMap, client.get(f"audits/replicas/{log}", {"limit": self.limit}))

    def show(self, result: ReplicaMap) -> None:
        terminal.print_replicas(result)


class Recover(Command[Recovery]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("host", metavar="HOST", help=f"{_HOST_HELP}; a name means all its logs")

    def run_here(self, folder: DataFolder) -> Recovery:
        from sealtrace.recovery.service import recover

        return recover(folder, self.args.host)

    def run_remote(self, client: Client) -> Recovery:
        return cast(Recovery, client.post("audits/recover", json={"host": self.args.host}))

    def exit_code(self, result: Recovery) -> int:
        if result["verdict"] in ("suspicious", "tampered"):
            return 1
        return 0 if result["complete"] and result["verdict"] == "intact" else 3

    def show(self, result: Recovery) -> None:
        terminal.print_recovery(result)
