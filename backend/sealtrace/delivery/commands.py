from __future__ import annotations

import time
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, cast

from sealtrace.console import output
from sealtrace.console.command import Command
from sealtrace.delivery.flags import add_channel_arguments, read_target
from sealtrace.delivery.schemas import (
    Channel,
    ChannelChange,
    ChannelList,
    ChannelRequest,
    ChannelTest,
    Level,
    check_name,
)
from sealtrace.folder import DataFolder

if TYPE_CHECKING:
    from sealtrace.console.client import Client


def _print_channels(channels: list[Channel]) -> None:
    rows = [
        (
            channel["name"],
            channel["kind"],
            channel["destination"],
            channel["minimum_verdict"] if channel["enabled"] else "(disabled)",
            channel["pending"],
            channel["last_sent_at"] or "never",
            channel["error"],
        )
        for channel in channels
    ]
    headings = ("Name", "Kind", "Destination", "Minimum", "Pending", "Last sent", "Problem")
    output.print_table(headings, rows, right={"Pending"})


class ListChannels(Command[ChannelList]):
    def run_here(self, folder: DataFolder) -> ChannelList:
        from sealtrace.delivery.service import list_channels

        return list_channels(folder)

    def run_remote(self, client: Client) -> ChannelList:
        return cast(ChannelList, client.get("channels"))

    def show(self, result: ChannelList) -> None:
        if result["channels"]:
            _print_channels(result["channels"])
        else:
            output.print_line("Alerts are sent nowhere; `sealtrace channels add` adds a channel.")


class AddChannel(Command[Channel]):
    creates_folder = True

    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        add_channel_arguments(parser, required=True)

    def __init__(self, args: Namespace) -> None:
        super().__init__(args)
        name, target = check_name(args.name), read_target(args)
        assert target is not None
        minimum: Level = args.minimum or "warning"
        self.request = ChannelRequest(name=name, target=target, minimum_verdict=minimum)

    def run_here(self, folder: DataFolder) -> Channel:
        from sealtrace.delivery.service import add_channel

        return add_channel(folder, self.request)

    def run_remote(self, client: Client) -> Channel:
        return cast(Channel, client.post("channels", json=self.request))

    def show(self, result: Channel) -> None:
        _print_channels([result])
        output.warn(f"To try it, run: sealtrace channels test {result['name']}")


class ChangeChannel(Command[Channel]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        add_channel_arguments(parser, required=False)
        switch = parser.add_mutually_exclusive_group()
        switch.add_argument("--enable", action="store_true")
        switch.add_argument("--disable", action="store_true", help="send it nothing for now")

    def __init__(self, args: Namespace) -> None:
        super().__init__(args)
        self.name = check_name(args.name)
        self.change = ChannelChange()
        if target := read_target(args):
            self.change["target"] = target
        if args.minimum:
            self.change["minimum_verdict"] = args.minimum
        if args.enable or args.disable:
            self.change["enabled"] = args.enable

    def run_here(self, folder: DataFolder) -> Channel:
        from sealtrace.delivery.service import change_channel

        return change_channel(folder, self.name, self.change)

    def run_remote(self, client: Client) -> Channel:
        return cast(Channel, client.patch(f"channels/{self.name}", json=self.change))

    def show(self, result: Channel) -> None:
        _print_channels([result])


class RemoveChannel(Command[Channel]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")

    def run_here(self, folder: DataFolder) -> Channel:
        from sealtrace.delivery.service import remove_channel

        return remove_channel(folder, self.args.name)

    def run_remote(self, client: Client) -> Channel:
        return cast(Channel, client.delete(f"channels/{check_name(self.args.name)}"))

    def show(self, result: Channel) -> None:
        output.print_line(f"Removed the channel {result['name']}.")


class TryChannel(Command[ChannelTest]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")

    def run_here(self, folder: DataFolder) -> ChannelTest:
        from sealtrace.delivery.service import try_channel

        return try_channel(folder, self.args.name, time.time())

    def run_remote(self, client: Client) -> ChannelTest:
        return cast(ChannelTest, client.post(f"channels/{check_name(self.args.name)}/test"))

    def show(self, result: ChannelTest) -> None:
        output.print_line(result["message"])

    def exit_code(self, result: ChannelTest) -> int:
        return 0 if result["delivered"] else 2
