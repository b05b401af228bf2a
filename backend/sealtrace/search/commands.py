from __future__ import annotations

from argparse import ArgumentParser
from typing import TYPE_CHECKING, Any, get_args

from sealtrace.console import output
from sealtrace.console.command import BaseCommand, Command
from sealtrace.errors import BadInput
from sealtrace.folder import DataFolder
from sealtrace.search import modes
from sealtrace.search.arguments import add_period, text, whole_number
from sealtrace.search.criteria import Criteria
from sealtrace.search.schemas import (
    DEFAULT_LIMIT,
    DEFAULT_VALUES,
    MAX_VALUES,
    EventFields,
    ExportFormat,
    FieldValues,
)
from sealtrace.text import display

if TYPE_CHECKING:
    from sealtrace.console.client import Client

#: The flag that chooses each thing that `search` can do, and the flags that go with it.
_MODES: dict[str, tuple[type[Command[Any]], tuple[str, ...]]] = {
    "count": (modes.Count, ("limit",)),
    "histogram": (modes.OverTime, ("limit", "zone")),
    "facet": (modes.ByValue, ("limit",)),
    "follow": (modes.Follow, ("limit",)),
    "format": (modes.Export, ("column", "newest")),
    "check": (modes.Check, ()),
}
_LISTING = (modes.Listing, ("limit", "newest", "offset"))
_DEPENDENT_FLAGS = ("limit", "newest", "offset", "zone", "column")


class Search(BaseCommand):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        add = parser.add_argument
        add(
            "words",
            metavar="QUERY",
            nargs="*",
            help="such as 'process.name:curl and not user.id:0' (default: every event)",
        )
        add_period(parser)
        add(
            "--limit",
            metavar="N",
            type=whole_number,
            help=f"show the first N events; 0 is all (default: {DEFAULT_LIMIT})",
        )
        add("--newest", action="store_true", help="show the newest events first")
        add("--offset", metavar="N", type=whole_number, help="pass over the first N events")
        instead = parser.add_mutually_exclusive_group().add_argument
        instead("--count", action="store_true", help="only count the events")
        instead("--histogram", action="store_true", help="count the events over time")
        instead(
            "--facet",
            metavar="FIELD",
            type=text,
            action="append",
            help=f"count the events by the {DEFAULT_VALUES} commonest values of a field, "
            "or --limit of them; may be repeated",
        )
        instead("--follow", action="store_true", help="show events as they reach the server")
        instead(
            "--format",
            choices=get_args(ExportFormat),
            help="export every event to standard output: as CSV that is safe in a spreadsheet, "
            "as ECS JSON lines, or for Timesketch",
        )
        instead("--check", action="store_true", help="check the query without running it")
        add(
            "--column",
            metavar="FIELD",
            type=text,
            action="append",
            help="a column of the CSV file; may be repeated",
        )
        add("--zone", metavar="ZONE", help="begin the histogram's days at midnight in this zone")

    def execute(self) -> int:
        flag = next((flag for flag in _MODES if getattr(self.args, flag)), "")
        mode, allowed = _MODES.get(flag, _LISTING)
        for other in _DEPENDENT_FLAGS:
            if other not in allowed and getattr(self.args, other):
                beside = f"--{flag}" if flag else "a list of events"
                raise BadInput(f"--{other} does not go with {beside}; leave it out.")
        return mode(self.args).execute()


class Fields(Command[EventFields | FieldValues]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("field", metavar="FIELD", nargs="?", type=text, help="list this field's values instead")
        add("prefix", metavar="PREFIX", nargs="?", type=text, default="", help="how they begin")

    def run_here(self, folder: DataFolder) -> EventFields | FieldValues:
        from sealtrace.search import service

        if self.args.field is None:
            return service.list_fields(folder)
        field, prefix = self.args.field, self.args.prefix
        return service.complete_value(folder, Criteria(), field, prefix, MAX_VALUES)

    def run_remote(self, client: Client) -> EventFields | FieldValues:
        asked = {"field": self.args.field, "prefix": self.args.prefix, "limit": MAX_VALUES}
        result: EventFields | FieldValues = (
            client.get("fields") if self.args.field is None else client.get("fields/values", asked)
        )
        return result

    def show(self, result: Any) -> None:
        if "fields" in result:
            rows = [[it["name"], it["type"], it["description"]] for it in result["fields"]]
            return output.print_table(["Field", "Type", "Holds"], rows)
        if not result["values"]:
            return output.warn("No event has such a value; `sealtrace fields` lists the fields.")
        rows = [[f"{it['count']:,}", display(it["value"])] for it in result["values"]]
        output.print_table(["Events", "Value"], rows, right=["Events"])
        if result["more"]:
            output.warn(f"These are the {MAX_VALUES:,} commonest; give a PREFIX to see others.")
        return None
