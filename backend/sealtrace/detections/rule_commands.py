from __future__ import annotations

from argparse import ArgumentParser
from pathlib import Path
from typing import TYPE_CHECKING, cast

from sealtrace.console import output
from sealtrace.console.command import Command
from sealtrace.console.target import path_segment
from sealtrace.detections import terminal
from sealtrace.detections.schemas import (
    DetectResult,
    Installed,
    RuleAction,
    RuleChange,
    RuleDetail,
    RuleList,
    RulesChanged,
)
from sealtrace.evidence.wording import counted
from sealtrace.folder import DataFolder

if TYPE_CHECKING:
    from sealtrace.console.client import Client

_SOURCE = "a Sigma file, or a folder of them such as a SigmaHQ checkout"


def _read(path: str) -> dict[str, str]:
    from sealtrace.sigma.loading import read_folder

    return read_folder(Path(path))


class Detect(Command[DetectResult]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("--rules", metavar="DIR", help=f"{_SOURCE}; by default, the enabled")

    def execute(self) -> int:
        self.files = None if self.args.rules is None else _read(self.args.rules)
        return super().execute()

    def run_here(self, folder: DataFolder) -> DetectResult:
        from sealtrace.detections.trial import detect

        return detect(folder, self.files)

    def run_remote(self, client: Client) -> DetectResult:
        return cast(DetectResult, client.post("detect", json={"files": self.files}))

    def show(self, result: DetectResult) -> None:
        terminal.show_detected(result)

    def show_json(self, result: DetectResult) -> None:
        terminal.warn_of(result["warnings"])
        super().show_json(result)


class ListRules(Command[RuleList]):
    def run_here(self, folder: DataFolder) -> RuleList:
        from sealtrace.detections.rules import list_rules

        return list_rules(folder)

    def run_remote(self, client: Client) -> RuleList:
        return cast(RuleList, client.get("rules"))

    def show(self, result: RuleList) -> None:
        terminal.show_rules(result)


class ShowRule(Command[RuleDetail]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("rule", metavar="ID", help="as `rules list` gives it")

    def run_here(self, folder: DataFolder) -> RuleDetail:
        from sealtrace.detections.rules import show_rule

        return show_rule(folder, self.args.rule)

    def run_remote(self, client: Client) -> RuleDetail:
        return cast(RuleDetail, client.get(f"rules/{path_segment(self.args.rule)}"))

    def show(self, result: RuleDetail) -> None:
        terminal.warn_of([*result["caveats"], *filter(None, [result["failure"]])])
        for line in result["text"].splitlines():
            output.print_line(line)


class InstallRules(Command[Installed]):
    creates_folder = True

    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("path", metavar="PATH", help=_SOURCE)

    def execute(self) -> int:
        self.files = _read(self.args.path)
        return super().execute()

    def run_here(self, folder: DataFolder) -> Installed:
        from sealtrace.detections.rules import install

        return install(folder, self.files)

    def run_remote(self, client: Client) -> Installed:
        return cast(Installed, client.post("rules", json={"files": self.files}))

    def show(self, result: Installed) -> None:
        terminal.show_installed(result)


class _ChangeRules(Command[RulesChanged]):
    action: RuleAction

    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("rules", metavar="ID", nargs="+", help="as `rules list` gives it")

    @property
    def request(self) -> RuleChange:
        return RuleChange(rules=self.args.rules, action=self.action)

    def run_here(self, folder: DataFolder) -> RulesChanged:
        from sealtrace.detections.rules import change

        return change(folder, self.request)

    def run_remote(self, client: Client) -> RulesChanged:
        return cast(RulesChanged, client.patch("rules", json=self.request))

    def show(self, result: RulesChanged) -> None:
        output.print_line(f"{self.action.capitalize()}d {counted(result['rules'], 'rule')}.")


class EnableRules(_ChangeRules):
    action = "enable"


class DisableRules(_ChangeRules):
    action = "disable"


class RemoveRules(_ChangeRules):
    action = "remove"
