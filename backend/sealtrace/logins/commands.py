from __future__ import annotations

from argparse import ArgumentParser
from typing import TYPE_CHECKING, cast, get_args

from sealtrace.console.command import Command
from sealtrace.console.target import path_segment
from sealtrace.folder import DataFolder
from sealtrace.logins import terminal
from sealtrace.logins.schemas import LoginChoice, LoginSessionList, Transcript
from sealtrace.text import from_argument

if TYPE_CHECKING:
    from sealtrace.console.client import Client


class ListSessions(Command[LoginSessionList]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        text = "part of a user, host, source or program"
        parser.add_argument("text", metavar="TEXT", nargs="?", type=from_argument, help=text)
        kinds = "by default people; automatic ones are cron's, at's and systemd's"
        parser.add_argument("--kind", choices=get_args(LoginChoice), default="people", help=kinds)
        parser.add_argument("--from", dest="start", metavar="TIME", help="active at or after this")
        parser.add_argument("--to", dest="end", metavar="TIME", help="begun before this")
        parser.add_argument("--offset", type=int, default=0, metavar="N", help="skip the N newest")
        parser.add_argument("--limit", type=int, default=100, metavar="N", help="by default 100")

    def run_here(self, folder: DataFolder) -> LoginSessionList:
        from sealtrace.logins.service import list_sessions

        args = self.args
        return list_sessions(
            folder, args.kind, args.text, args.start, args.end, args.offset, args.limit
        )

    def run_remote(self, client: Client) -> LoginSessionList:
        args = self.args
        wanted = {"kind": args.kind, "text": args.text, "from": args.start, "to": args.end}
        paging = {"offset": args.offset, "limit": args.limit}
        return cast(LoginSessionList, client.get("sessions", wanted | paging))

    def show(self, result: LoginSessionList) -> None:
        terminal.show_sessions(result, self.args.kind)


class ShowSession(Command[Transcript]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("id", metavar="ID", help="the session's, or that of any event in it")
        parser.add_argument("--from", dest="start", metavar="TIME", help="begin at this time")

    def run_here(self, folder: DataFolder) -> Transcript:
        from sealtrace.logins.service import show_session

        return show_session(folder, self.args.id, self.args.start)

    def run_remote(self, client: Client) -> Transcript:
        route = f"sessions/{path_segment(self.args.id)}"
        return cast(Transcript, client.get(route, {"from": self.args.start}))

    def show(self, result: Transcript) -> None:
        terminal.show_transcript(result)
