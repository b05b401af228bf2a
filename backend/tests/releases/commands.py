"""The programs' commands, flags and settings, and what a script would trip over in later ones."""

import argparse
import re
import subprocess
from collections.abc import Iterator
from typing import Any

from backend.tests.support import ROOT, SEALTRACE
from sealtrace.cli.main import build_parser
from sealtrace.cli.registry import COMMANDS

#: For each command, each flag (or `#1`, the first argument) with `values`, `required`, `choices`.
Surface = dict[str, dict[str, Any]]

_OPTION = re.compile(r" {2,6}(?:(-\w), )?(--[\w-]+)( \[?<\S+)?| {2}([<\[][\w-]+[>\]](?:\.\.\.)?)")


def current() -> Surface:
    surface = {f"sealtrace {name}": _python_command(name.split()) for name in COMMANDS}
    for program in ("sealtrace-agent", "sealtrace-verify"):
        surface |= dict(_rust_commands([program]))
    example = (ROOT / "collectors/agent/agent.toml").read_text()
    keys = re.findall(r"^#(\w+) = ", example, re.MULTILINE)
    return surface | {"agent.toml": {key: _argument("one", False, None) for key in keys}}


def breaks(old: Surface, new: Surface) -> list[str]:
    found = []
    for command, arguments in old.items():
        if command not in new:
            found.append(f"{command} is gone")
            continue
        for name, after in new[command].items():
            if after["required"] and not arguments.get(name, {}).get("required"):
                found.append(f"{command} now needs {name}")
        for name, before in arguments.items():
            if fault := _narrowing(before, new[command].get(name)):
                found.append(f"{command} {name} {fault}")
    return found


def _narrowing(before: Any, after: Any) -> str | None:
    if after is None:
        return "is gone"
    if after["values"] != before["values"] and (before["values"], after["values"]) != (
        "one",
        "many",
    ):
        return "takes another number of values"
    if after["choices"] and not (before["choices"] and {*before["choices"]} <= {*after["choices"]}):
        return "takes fewer values"
    return None


def _argument(values: str, required: bool, choices: Any) -> dict[str, Any]:
    return {"values": values, "required": required, "choices": sorted(map(str, choices or []))}


def _python_command(words: list[str]) -> dict[str, Any]:
    parser: Any = build_parser(words)
    for word in words:
        parser = parser._subparsers._group_actions[0].choices[word]
    arguments: dict[str, Any] = {}
    for action in parser._actions:
        is_repeated = action.nargs in ("*", "+") or isinstance(action, argparse._AppendAction)
        values = "none" if action.nargs == 0 else "many" if is_repeated else "one"
        required = action.required and action.nargs not in ("*", "?")
        for name in action.option_strings or [_next_position(arguments)]:
            arguments[name] = _argument(values, required, action.choices)
    return arguments


def _rust_commands(words: list[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    """From the short help, where each argument's text is one paragraph."""
    command = [SEALTRACE.with_name(words[0]), *words[1:], "-h"]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    usage = text.partition("Usage: ")[2].partition("\n")[0].split()
    arguments: dict[str, Any] = {}
    for paragraph in re.split(r"\n(?! {8})", text):
        if not (match := _OPTION.match(paragraph)):
            continue
        short, flag, value, positional = match.groups()
        listed = re.search(r"\[possible values: (.*?)\]", paragraph)
        choices = listed and listed[1].split(", ")
        shape = positional or value or ""
        values = "many" if shape.endswith("...") else "one" if shape else "none"
        required = positional.startswith("<") if positional else flag in usage
        for name in [_next_position(arguments)] if positional else filter(None, (short, flag)):
            arguments[name] = _argument(values, required, choices)
    yield " ".join(words), arguments
    listing = text.partition("Commands:\n")[2].partition("\n\n")[0]
    for word in re.findall(r"^ {2}(\S+)", listing, re.MULTILINE):
        if word != "help":
            yield from _rust_commands([*words, word])


def _next_position(arguments: dict[str, Any]) -> str:
    return f"#{1 + sum(name.startswith('#') for name in arguments)}"
