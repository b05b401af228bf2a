from __future__ import annotations

import time
from argparse import ArgumentParser, ArgumentTypeError
from typing import TYPE_CHECKING, Any, cast, get_args

from sealtrace.alerts import terminal
from sealtrace.alerts.schemas import (
    DEFAULT_ALERTS,
    AcknowledgedAlerts,
    AlertDetail,
    AlertFilter,
    AlertList,
    MaintenanceWindow,
    SeenAlert,
    WindowList,
    WindowRequest,
)
from sealtrace.clock import seconds
from sealtrace.console import output
from sealtrace.console.command import Command
from sealtrace.evidence.schemas import VERDICTS
from sealtrace.folder import DataFolder

if TYPE_CHECKING:
    from sealtrace.console.client import Client


class ListAlerts(Command[AlertList]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        status = parser.add_mutually_exclusive_group()
        status.add_argument(
            "--status",
            choices=get_args(AlertFilter),
            default="current",
            help="which alerts (default: current, which is all that are not cleared)",
        )
        status.add_argument(
            "--open", dest="status", action="store_const", const="open", help="--status open"
        )
        parser.add_argument("--host", metavar="NAME", help="only this host's")
        parser.add_argument("--verdict", choices=VERDICTS[1:], help="only with this verdict")
        parser.add_argument("--warnings", action="store_true", help="add the health warnings")
        parser.add_argument(
            "--limit", metavar="N", type=int, default=DEFAULT_ALERTS, help="(default: %(default)s)"
        )
        parser.add_argument("--offset", metavar="N", type=int, default=0, help="skip the first N")

    @property
    def query(self) -> dict[str, Any]:
        names = ("status", "host", "verdict", "warnings", "limit", "offset")
        return {name: getattr(self.args, name) for name in names}

    def run_here(self, folder: DataFolder) -> AlertList:
        from sealtrace.alerts.review import list_alerts

        return list_alerts(folder, **self.query)

    def run_remote(self, client: Client) -> AlertList:
        return cast(AlertList, client.get("alerts", self.query))

    def show(self, result: AlertList) -> None:
        terminal.print_alerts(result)


class ShowAlert(Command[AlertDetail]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("id", metavar="ID", type=int, help="as `alerts list` gives it")
        parser.add_argument(
            "--offset", metavar="N", type=int, default=0, help="skip the newest N occurrences"
        )

    def run_here(self, folder: DataFolder) -> AlertDetail:
        from sealtrace.alerts.review import show_alert

        return show_alert(folder, self.args.id, self.args.offset)

    def run_remote(self, client: Client) -> AlertDetail:
        return cast(AlertDetail, client.get(f"alerts/{self.args.id}", {"offset": self.args.offset}))

    def show(self, result: AlertDetail) -> None:
        terminal.print_alert(result)


def _seen_alert(text: str) -> SeenAlert:
    number, colon, count = text.partition(":")
    try:
        return {"id": int(number), "count": int(count) if colon else None}
    except ValueError:
        raise ArgumentTypeError(f"'{text}' is not an alert like 12, or 12:3") from None


class Acknowledge(Command[AcknowledgedAlerts]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument(
            "alerts",
            metavar="ID[:COUNT]",
            nargs="+",
            type=_seen_alert,
            help="with the count that you saw, a newer occurrence is not acknowledged unseen",
        )
        parser.add_argument("--reason", required=True, help="why; it goes into the ledger")

    def run_here(self, folder: DataFolder) -> AcknowledgedAlerts:
        from sealtrace.alerts.review import acknowledge

        return acknowledge(folder, self.args.alerts, self.args.reason, time.time())

    def run_remote(self, client: Client) -> AcknowledgedAlerts:
        body = {"alerts": self.args.alerts, "reason": self.args.reason}
        return cast(AcknowledgedAlerts, client.post("alerts/acknowledge", json=body))

    def show(self, result: AcknowledgedAlerts) -> None:
        for alert in result["alerts"]:
            output.print_line(f"Acknowledged {terminal.name(alert)}.")


class WindowCommand(Command[MaintenanceWindow]):
    def show(self, result: MaintenanceWindow) -> None:
        terminal.print_windows([result])


class AddWindow(WindowCommand):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        hosts = parser.add_mutually_exclusive_group(required=True)
        hosts.add_argument(
            "hosts", metavar="HOST", nargs="*", default=[], help="names, or quoted globs: 'db-*'"
        )
        hosts.add_argument("--all", action="store_true", help="every host")
        parser.add_argument("--reason", required=True, help="why; it goes into the ledger")
        parser.add_argument(
            "--from", dest="start", metavar="TIME", help="ISO 8601; UTC if no zone (default: now)"
        )
        end = parser.add_mutually_exclusive_group(required=True)
        end.add_argument("--until", metavar="TIME", help="when it ends")
        end.add_argument(
            "--for", dest="duration", metavar="DURATION", type=seconds, help="such as 30m or 2h"
        )

    @property
    def request(self) -> WindowRequest:
        return WindowRequest(
            hosts=["*"] if self.args.all else self.args.hosts,
            reason=self.args.reason,
            starts_at=self.args.start,
            ends_at=self.args.until,
            duration_seconds=self.args.duration,
        )

    def run_here(self, folder: DataFolder) -> MaintenanceWindow:
        from sealtrace.alerts.maintenance import add_window

        return add_window(folder, self.request, time.time())

    def run_remote(self, client: Client) -> MaintenanceWindow:
        return cast(MaintenanceWindow, client.post("maintenance", json=self.request))


class EndWindow(WindowCommand):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("id", metavar="ID", type=int, help="as `maintenance list` gives it")

    def run_here(self, folder: DataFolder) -> MaintenanceWindow:
        from sealtrace.alerts.maintenance import end_window

        return end_window(folder, self.args.id, time.time())

    def run_remote(self, client: Client) -> MaintenanceWindow:
        return cast(MaintenanceWindow, client.post(f"maintenance/{self.args.id}/end"))


class ListWindows(Command[WindowList]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("--past", action="store_true", help="add those that are over")

    def run_here(self, folder: DataFolder) -> WindowList:
        from sealtrace.alerts.maintenance import list_windows

        return list_windows(folder, time.time(), self.args.past)

    def run_remote(self, client: Client) -> WindowList:
        return cast(WindowList, client.get("maintenance", {"past": self.args.past}))

    def show(self, result: WindowList) -> None:
        terminal.print_windows(result["windows"])
