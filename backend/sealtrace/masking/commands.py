from __future__ import annotations

from abc import abstractmethod
from argparse import ArgumentParser
from typing import TYPE_CHECKING, cast

from sealtrace.console import output
from sealtrace.console.command import Command
from sealtrace.errors import NotFound
from sealtrace.folder import DataFolder
from sealtrace.masking.schemas import MaskedText, MaskingChange, MaskingPage, MaskPattern
from sealtrace.roles import ROLES

if TYPE_CHECKING:
    from sealtrace.console.client import Client


class ShowMasks(Command[MaskingPage]):
    def run_here(self, folder: DataFolder) -> MaskingPage:
        from sealtrace.masking.service import describe

        return describe(folder)

    def run_remote(self, client: Client) -> MaskingPage:
        return cast(MaskingPage, client.get("masking"))

    def show(self, result: MaskingPage) -> None:
        rows = [(each["name"], each["pattern"]) for each in result["patterns"]]
        output.print_table(("Name", "Pattern"), rows)
        output.print_line(f"Masked for: {', '.join(result['masked_roles']) or 'nobody'}.")


class _Change(ShowMasks):
    creates_folder = True

    @abstractmethod
    def changes(self, now: MaskingPage) -> MaskingChange: ...

    def run_here(self, folder: DataFolder) -> MaskingPage:
        from sealtrace.masking.service import change

        return change(folder, self.changes(super().run_here(folder)))

    def run_remote(self, client: Client) -> MaskingPage:
        changes = self.changes(super().run_remote(client))
        return cast(MaskingPage, client.patch("masking", json=changes))


class AddMask(_Change):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("pattern", metavar="PATTERN", help="RE2; its groups are the secret")

    def changes(self, now: MaskingPage) -> MaskingChange:
        new = MaskPattern(name=self.args.name, pattern=self.args.pattern)
        return {"patterns": [*now["patterns"], new]}


class RemoveMask(_Change):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")

    def changes(self, now: MaskingPage) -> MaskingChange:
        kept = [each for each in now["patterns"] if each["name"] != self.args.name]
        if kept == now["patterns"]:
            raise NotFound(f"There is no pattern {self.args.name!r}; see `sealtrace masks show`.")
        return {"patterns": kept}


class SetMaskedRoles(_Change):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        roles = [role for role in ROLES if role != "admin"]
        parser.add_argument("roles", nargs="+", choices=[*roles, "nobody"])

    def changes(self, now: MaskingPage) -> MaskingChange:
        return {"masked_roles": [role for role in self.args.roles if role != "nobody"]}


class TryMasks(Command[MaskedText]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("text", metavar="COMMAND_LINE")

    def run_here(self, folder: DataFolder) -> MaskedText:
        from sealtrace.masking.service import try_masks

        return try_masks(folder, {"text": self.args.text})

    def run_remote(self, client: Client) -> MaskedText:
        return cast(MaskedText, client.post("masking/try", json={"text": self.args.text}))

    def show(self, result: MaskedText) -> None:
        output.print_line(result["text"])
