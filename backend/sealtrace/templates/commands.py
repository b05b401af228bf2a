from __future__ import annotations

import os
from abc import abstractmethod
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from typing import TYPE_CHECKING, cast, get_args

from sealtrace.console import output
from sealtrace.console.command import BaseCommand, Command, Result
from sealtrace.errors import BadInput
from sealtrace.folder import DataFolder
from sealtrace.imports.paths import Selection
from sealtrace.progress import Progress
from sealtrace.templates import files, terminal
from sealtrace.templates.schemas import (
    DEFAULT_OPTIONS,
    History,
    Learning,
    LearnOptions,
    TemplateFile,
    Timing,
    Trial,
)
from sealtrace.text import lossless

if TYPE_CHECKING:
    from sealtrace.console.client import Client


class _OnLogs(Command[Result]):
    """Works on a host's history as any command does, or on files, which need no data folder."""

    def __init__(self, args: Namespace) -> None:
        super().__init__(args)
        if bool(args.logs) == (args.host is not None):
            raise BadInput("Give either log files, or --host for a host's history.")
        if args.logs and (args.start, args.end) != (None, None):
            raise BadInput("--from and --to are for a host's history; add --host, without files.")
        self.selection = Selection(args.logs)
        self.history = History(host=args.host, start=args.start, end=args.end)
        self.request = {"host": args.host, "from": args.start, "to": args.end}

    @staticmethod
    def add_source_arguments(parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("logs", metavar="LOG", nargs="*", help="as for `import`; always read on this machine")
        add("--host", metavar="NAME", type=_logged, help="take this host's history instead")
        add("--from", dest="start", metavar="TIME", help="its earliest time, such as now-2h")
        add("--to", dest="end", metavar="TIME", help="its latest time")

    @abstractmethod
    def run_on_files(self, progress: Progress) -> Result:
        """Import the service and call it."""

    def execute(self) -> int:
        if not self.args.logs:
            return super().execute()
        progress = Progress()
        with output.progress_bars(progress.snapshot):
            result = self.run_on_files(progress)
        (self.show_json if self.args.json else self.show)(result)
        return self.exit_code(result)


class Learn(_OnLogs[Learning]):
    def __init__(self, args: Namespace) -> None:
        super().__init__(args)
        self.options = cast(LearnOptions, {name: getattr(args, name) for name in DEFAULT_OPTIONS})

    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        _OnLogs.add_source_arguments(parser)
        add = parser.add_argument
        add("--out", metavar="FILE", required=True, help="the template file to write")
        add(
            "--program",
            dest="programs",
            metavar="PATH",
            type=_logged,
            action="append",
            help="learn only this program, by its path or its file's name; may be repeated",
        )
        add("--timing", choices=get_args(Timing), help="how time limits are set (%(default)s)")
        for flag, name, kind, meaning in (
            ("--deviations", "K", float, "with that timing: the mean plus K standard deviations"),
            ("--headroom", "PERCENT", int, "what is added to each time limit"),
            ("--memory", "BYTES", int, "what the templates may take in the kernel"),
            ("--min-instances", "N", int, "how often a sequence must occur"),
        ):
            add(flag, metavar=name, type=kind, help=f"{meaning} (%(default)s)")
        parser.set_defaults(**DEFAULT_OPTIONS)

    def run_on_files(self, progress: Progress) -> Learning:
        from sealtrace.templates import service, sources

        options = service.complete(self.options)
        with sources.of_files(self.selection, progress) as source:
            return self._saved(service.learn_from(source, options, progress))

    def run_here(self, folder: DataFolder) -> Learning:
        from sealtrace.templates import service

        return self._saved(service.learn(folder, self.history, self.options))

    def run_remote(self, client: Client) -> Learning:
        request = {**self.request, "options": self.options}
        return self._saved(client.post("templates/learn", json=request))

    def execute(self) -> int:
        files.check_output(self.args.out, self.args.logs)
        return super().execute()

    def _saved(self, learning: Learning) -> Learning:
        if learning["templates"]:
            with files.replacing(self.args.out) as partial:
                partial.write_bytes(learning["text"].encode())
        return learning

    def show(self, result: Learning) -> None:
        terminal.print_learning(result, self.args.out)
        _warn(result["warnings"])

    def show_json(self, result: Learning) -> None:
        output.print_json({name: value for name, value in result.items() if name != "text"})
        _warn(result["warnings"])

    def exit_code(self, result: Learning) -> int:
        return 0 if result["templates"] else 2


class Try(_OnLogs[Trial]):
    def __init__(self, args: Namespace) -> None:
        super().__init__(args)
        self.content, self.file = _checked(args.templates)
        if args.reduced is not None:
            if not args.logs:
                raise BadInput("--reduced is for log files; leave it out with --host.")
            files.check_output(args.reduced, [*args.logs, args.templates])

    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        _OnLogs.add_source_arguments(parser)
        add = parser.add_argument
        add("--templates", metavar="FILE", required=True, help="the template file")
        add("--merge", action="store_true", help="make one record of consecutive matches")
        add("--reduced", metavar="FILE", help="write the reduced log, which `import` reads")

    def run_on_files(self, progress: Progress) -> Trial:
        from sealtrace.templates import service, sources

        with (
            sources.of_files(self.selection, progress) as source,
            files.replacing(self.args.reduced) if self.args.reduced else nullcontext() as partial,
        ):
            return service.try_on(source, self.content, self.args.merge, partial, progress)

    def run_here(self, folder: DataFolder) -> Trial:
        from sealtrace.templates import service

        return service.try_templates(folder, self.history, self.content.decode(), self.args.merge)

    def run_remote(self, client: Client) -> Trial:
        request = {**self.request, "text": self.content.decode(), "merge": self.args.merge}
        return cast(Trial, client.post("templates/try", json=request))

    def show(self, result: Trial) -> None:
        terminal.print_trial(result, self.file)
        _warn(result["warnings"])

    def show_json(self, result: Trial) -> None:
        super().show_json(result)
        _warn(result["warnings"])


class Show(BaseCommand):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", help="the template file")

    def execute(self) -> int:
        _, file = _checked(self.args.file)
        (output.print_json if self.args.json else terminal.print_templates)(file)
        return 0


def _checked(path: str) -> tuple[bytes, TemplateFile]:
    from sealtrace.templates import service

    content = files.read_templates(path)
    return content, service.check(content, f"The template file {_logged(path)}")


def _warn(warnings: list[str]) -> None:
    for warning in warnings:
        output.warn(warning)


def _logged(argument: str) -> str:
    return lossless(os.fsencode(argument))
