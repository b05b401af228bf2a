from __future__ import annotations

import re
from argparse import ArgumentParser
from typing import TYPE_CHECKING, cast

from sealtrace.console import output
from sealtrace.console.command import Command
from sealtrace.folder import DataFolder
from sealtrace.settings.definitions import DEFINITIONS, checked, find
from sealtrace.settings.schemas import Definition, SettingsPage, Value

if TYPE_CHECKING:
    from sealtrace.console.client import Client


class ShowSettings(Command[SettingsPage]):
    def run_here(self, folder: DataFolder) -> SettingsPage:
        from sealtrace.settings.service import describe

        return describe(folder)

    def run_remote(self, client: Client) -> SettingsPage:
        return cast(SettingsPage, client.get("settings"))

    def show(self, result: SettingsPage) -> None:
        rows = [
            (row["name"], _value(result, row), _text(row["default"]), row["description"])
            for row in result["definitions"]
        ]
        output.print_table(("Setting", "Value", "Default", "Meaning"), rows)


class SetSetting(Command[SettingsPage]):
    creates_folder = True

    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME", help=", ".join(DEFINITIONS))
        parser.add_argument("value", metavar="VALUE", help="a value, `null` or `default`")

    def execute(self) -> int:
        name, typed = self.args.name, self.args.value
        words = {"null": None, "default": find(name)["default"]}
        value = int(typed) if re.fullmatch("-?[0-9]{1,18}", typed) else words.get(typed, typed)
        self.changes = {name: checked(name, value)}
        return super().execute()

    def run_here(self, folder: DataFolder) -> SettingsPage:
        from sealtrace.settings.service import change

        return change(folder, self.changes)

    def run_remote(self, client: Client) -> SettingsPage:
        return cast(SettingsPage, client.patch("settings", json=self.changes))

    def show(self, result: SettingsPage) -> None:
        definition = find(self.args.name)
        output.print_line(f"{definition['name']} is now {_value(result, definition)}.")
        output.print_line(definition["description"])


def _value(page: SettingsPage, definition: Definition) -> str:
    value = cast(dict[str, Value], page["settings"])[definition["name"]]
    return f"null ({definition['unset']})" if value is None else str(value)


def _text(value: Value) -> str:
    return "null" if value is None else str(value)
