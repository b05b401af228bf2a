from __future__ import annotations

from argparse import ArgumentParser
from typing import TYPE_CHECKING, Any, cast, get_args

from sealtrace.console import output
from sealtrace.console.command import Command
from sealtrace.folder import DataFolder
from sealtrace.monitors import terminal
from sealtrace.monitors.schemas import (
    DEFAULT_MONITORS,
    MonitorAlertList,
    MonitorFilter,
    MonitorList,
    MuteList,
    NewMute,
)
from sealtrace.text import from_argument

if TYPE_CHECKING:
    from sealtrace.console.client import Client


class ListMonitors(Command[MonitorList]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        add = parser.add_argument
        states = "`current` ones have not ended, and `losing` ones have lost events"
        add("--state", choices=get_args(MonitorFilter), default="current", help=states)
        add("--host", metavar="NAME", type=from_argument, help="only those on this host")
        add("--owner", metavar="USER", type=from_argument, help="only this uid's or name's")
        add("--text", type=from_argument, help="only those with this in a host, name or rule")
        add("--offset", metavar="N", type=int, default=0, help="skip so many")
        add("--limit", metavar="N", type=int, default=DEFAULT_MONITORS, help="list so many at most")

    @property
    def wanted(self) -> dict[str, Any]:
        names = ("state", "host", "owner", "text", "offset", "limit")
        return {name: getattr(self.args, name) for name in names}

    def run_here(self, folder: DataFolder) -> MonitorList:
        from sealtrace.monitors.service import Wanted, list_monitors

        return list_monitors(folder, Wanted(**self.wanted))

    def run_remote(self, client: Client) -> MonitorList:
        return cast(MonitorList, client.get("monitors", self.wanted))

    def show(self, result: MonitorList) -> None:
        terminal.show_monitors(result)


class ListMonitorAlerts(Command[MonitorAlertList]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("--acknowledged", action="store_true", help="add those dealt with")

    def run_here(self, folder: DataFolder) -> MonitorAlertList:
        from sealtrace.monitors import alerts, service

        service.catch_up(folder)
        return alerts.list_alerts(folder, self.args.acknowledged)

    def run_remote(self, client: Client) -> MonitorAlertList:
        wanted = {"acknowledged": self.args.acknowledged}
        return cast(MonitorAlertList, client.get("monitors/alerts", wanted))

    def show(self, result: MonitorAlertList) -> None:
        terminal.show_alerts(result)


class AcknowledgeHits(Command[MonitorAlertList]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("alerts", metavar="ALERT", type=int, nargs="+", help="its number")
        parser.add_argument("--reason", required=True, help="why; it goes into the ledger")

    def run_here(self, folder: DataFolder) -> MonitorAlertList:
        from sealtrace.monitors.alerts import acknowledge

        return acknowledge(folder, self.args.alerts, self.args.reason)

    def run_remote(self, client: Client) -> MonitorAlertList:
        body = {"alerts": self.args.alerts, "reason": self.args.reason}
        return cast(MonitorAlertList, client.post("monitors/alerts/acknowledge", json=body))

    def show(self, result: MonitorAlertList) -> None:
        output.print_line(f"Acknowledged. Still open: {result['open']:,}.")


class ListMutes(Command[MuteList]):
    def run_here(self, folder: DataFolder) -> MuteList:
        from sealtrace.monitors.mutes import list_mutes

        return list_mutes(folder)

    def run_remote(self, client: Client) -> MuteList:
        return cast(MuteList, client.get("monitors/mutes"))

    def show(self, result: MuteList) -> None:
        terminal.show_mutes(result)


class AddMute(ListMutes):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--host", metavar="NAME", type=from_argument, help="by default, every host")
        add("--owner", metavar="UID", type=int, help="by default, every user but root")
        add("--reason", required=True, help="why; it goes into the ledger")

    @property
    def request(self) -> NewMute:
        return NewMute(host=self.args.host, owner=self.args.owner, reason=self.args.reason)

    def run_here(self, folder: DataFolder) -> MuteList:
        from sealtrace.monitors.mutes import add

        return add(folder, self.request)

    def run_remote(self, client: Client) -> MuteList:
        return cast(MuteList, client.post("monitors/mutes", json=self.request))


class RemoveMute(ListMutes):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("id", metavar="ID", type=int, help="as `monitors mutes` gives it")

    def run_here(self, folder: DataFolder) -> MuteList:
        from sealtrace.monitors.mutes import remove

        return remove(folder, self.args.id)

    def run_remote(self, client: Client) -> MuteList:
        return cast(MuteList, client.delete(f"monitors/mutes/{self.args.id}"))
