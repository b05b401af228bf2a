from __future__ import annotations

from argparse import ArgumentParser
from typing import TYPE_CHECKING, cast

from sealtrace import clock
from sealtrace.console import output
from sealtrace.console.command import Command
from sealtrace.console.target import path_segment
from sealtrace.folder import DataFolder
from sealtrace.reduction import terminal
from sealtrace.reduction.schemas import (
    DEFAULT_REASONS,
    REASONS,
    DeviationAlertList,
    DeviationDetail,
    DeviationList,
    WatchRequest,
)

if TYPE_CHECKING:
    from sealtrace.console.client import Client


class ListDeviations(Command[DeviationList]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("--host", metavar="NAME", help="only this host")
        parser.add_argument("--last", metavar="DURATION", type=clock.seconds, help="such as 12h")

    def run_here(self, folder: DataFolder) -> DeviationList:
        from sealtrace.reduction.deviations import list_deviations

        return list_deviations(folder, self.args.host, self.args.last)

    def run_remote(self, client: Client) -> DeviationList:
        wanted = {"host": self.args.host, "seconds": self.args.last}
        return cast(DeviationList, client.get("deviations", wanted))

    def show(self, result: DeviationList) -> None:
        terminal.show_deviations(result)


class ShowDeviation(Command[DeviationDetail]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("id", metavar="ID", help="as `deviations list` gives it")
        parser.add_argument("--event", metavar="ID", help="another example than the latest")

    def run_here(self, folder: DataFolder) -> DeviationDetail:
        from sealtrace.reduction.deviations import show_deviation

        return show_deviation(folder, self.args.id, self.args.event)

    def run_remote(self, client: Client) -> DeviationDetail:
        route = f"deviations/{path_segment(self.args.id)}"
        return cast(DeviationDetail, client.get(route, {"event": self.args.event}))

    def show(self, result: DeviationDetail) -> None:
        terminal.show_deviation(result)


class Watch(Command[WatchRequest]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        subject = parser.add_mutually_exclusive_group(required=True)
        subject.add_argument("--host", metavar="NAME", help="whatever templates it has")
        subject.add_argument("--set", type=int, help="on whichever host has its templates")
        which = parser.add_mutually_exclusive_group()
        usual = f"by default: {', '.join(DEFAULT_REASONS)}"
        which.add_argument("--reasons", nargs="+", choices=REASONS, help=usual)
        which.add_argument("--off", action="store_true", help="raise no more alerts")

    @property
    def request(self) -> WatchRequest:
        reasons = [] if self.args.off else self.args.reasons or DEFAULT_REASONS
        if self.args.host is None:
            return WatchRequest(set=self.args.set, reasons=reasons)
        return WatchRequest(host=self.args.host, reasons=reasons)

    def run_here(self, folder: DataFolder) -> WatchRequest:
        from sealtrace.reduction.deviations import watch

        return watch(folder, self.request)

    def run_remote(self, client: Client) -> WatchRequest:
        return cast(WatchRequest, client.put("deviations/watch", json=self.request))

    def show(self, result: WatchRequest) -> None:
        output.print_line(f"Reasons that raise an alert: {', '.join(result['reasons']) or 'none'}.")


class ListAlerts(Command[DeviationAlertList]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("--acknowledged", action="store_true", help="add those dealt with")

    def run_here(self, folder: DataFolder) -> DeviationAlertList:
        from sealtrace.reduction.alerts import list_alerts

        return list_alerts(folder, self.args.acknowledged)

    def run_remote(self, client: Client) -> DeviationAlertList:
        wanted = {"acknowledged": self.args.acknowledged}
        return cast(DeviationAlertList, client.get("deviations/alerts", wanted))

    def show(self, result: DeviationAlertList) -> None:
        terminal.show_alerts(result)


class Acknowledge(Command[DeviationAlertList]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("alerts", metavar="ALERT", type=int, nargs="+", help="its number")
        parser.add_argument("--reason", required=True, help="why; it goes into the ledger")

    def run_here(self, folder: DataFolder) -> DeviationAlertList:
        from sealtrace.reduction.alerts import acknowledge

        return acknowledge(folder, self.args.alerts, self.args.reason)

    def run_remote(self, client: Client) -> DeviationAlertList:
        body = {"alerts": self.args.alerts, "reason": self.args.reason}
        return cast(DeviationAlertList, client.post("deviations/alerts/acknowledge", json=body))

    def show(self, result: DeviationAlertList) -> None:
        output.print_line(f"Acknowledged. Still open: {result['open']:,}.")
