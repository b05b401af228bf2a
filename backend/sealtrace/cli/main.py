"""Parses the command line, runs the command, and turns any failure into one sentence."""

import argparse
import gc
import io
import os
import signal
import sys
from importlib import import_module
from typing import NoReturn

from sealtrace import __version__
from sealtrace.cli.registry import COMMANDS, GROUPS

#: Loading modules makes many objects and no garbage. Python's default, 700, spends a tenth of a
#: short command on looking for some.
OBJECTS_BETWEEN_COLLECTIONS = 50_000


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        _complain(f"{message}; see `{self.prog} --help`.")
        raise SystemExit(2)


def launch() -> NoReturn:
    """`main`, as a process of its own."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    code = main()
    # All is closed by now, so Python need not search the modules for cycles on its way out.
    gc.freeze()
    raise SystemExit(code)


def main() -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        args = build_parser(sys.argv[1:]).parse_args()
        code: int = args.command_class(args).execute()
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has seen enough, as in `sealtrace search | head`.
        _discard_output()
        return 128 + signal.SIGPIPE
    except KeyboardInterrupt:
        return _report_interruption()
    except Exception as error:
        return _report(error)
    return code


def build_parser(arguments: list[str]) -> Parser:
    """A parser for the command that `arguments` start with, or else one that lists them all."""
    parser = Parser(
        prog="sealtrace",
        description="Seal Linux audit logs, search them, and trace how an attack unfolded.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"sealtrace {__version__}")
    top = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    groups = {"": top}
    chosen = [name for name in COMMANDS if arguments[: name.count(" ") + 1] == name.split()]
    for name in chosen or COMMANDS:
        package, class_name, summary = COMMANDS[name]
        group, _, word = name.rpartition(" ")
        if group not in groups:
            groups[group] = top.add_parser(group, help=GROUPS[group]).add_subparsers(
                title="commands", metavar="COMMAND", required=True
            )
        description = f"{summary[0].upper()}{summary[1:]}."
        command = groups[group].add_parser(
            word, help=summary, description=description, allow_abbrev=False
        )
        if chosen:
            command_class = getattr(import_module(f"sealtrace.{package}.commands"), class_name)
            command_class.add_arguments(command)
            _add_common_arguments(command)
            command.set_defaults(command_class=command_class)
    return parser


def _add_common_arguments(parser: argparse.ArgumentParser) -> None:
    common = parser.add_argument_group("options of every command")
    place = common.add_mutually_exclusive_group()
    place.add_argument(
        "--data",
        metavar="DIR",
        help="the data folder (default: $SEALTRACE_DATA, or sealtrace in the XDG data folder)",
    )
    place.add_argument("--server", metavar="URL", help="ask this server instead")
    common.add_argument("--token", help="the token for --server (default: $SEALTRACE_TOKEN)")
    trust = common.add_mutually_exclusive_group()
    trust.add_argument(
        "--tls-pin",
        metavar="HEX",
        help="trust --server by the pin that `serve` printed (default: $SEALTRACE_TLS_PIN)",
    )
    trust.add_argument("--tls-ca", metavar="FILE", help="trust --server by this PEM authority")
    common.add_argument("--json", action="store_true", help="print the result as JSON")


def _report(error: Exception) -> int:
    from sealtrace.errors import explain

    # DuckDB wraps a Ctrl-C in an error of its own.
    if isinstance(error.__cause__ or error.__context__, KeyboardInterrupt):
        return _report_interruption()
    if os.environ.get("SEALTRACE_DEBUG"):
        raise error
    try:
        sys.stdout.flush()
    except OSError:
        _discard_output()
    if known := explain(error):
        _complain(known.message)
        return known.exit_code
    _complain(
        f"Unexpected {type(error).__name__} ({error}); this is a bug, "
        "so please report it with the trace that SEALTRACE_DEBUG=1 prints."
    )
    return 2


def _report_interruption() -> int:
    _complain("Interrupted; nothing that was already stored is harmed.")
    return 128 + signal.SIGINT


def _complain(sentence: str) -> None:
    from sealtrace.text import printable

    print(f"sealtrace: {printable(sentence)}", file=sys.stderr)


def _discard_output() -> None:
    """Keep Python from trying the failed write again, noisily, on its way out."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
