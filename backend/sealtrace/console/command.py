"""What a command consists of."""

from __future__ import annotations

from abc import ABC, abstractmethod
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Generic, TypeVar

from sealtrace.console import output
from sealtrace.console.target import open_target
from sealtrace.folder import DataFolder

if TYPE_CHECKING:
    from sealtrace.console.client import Client

Result = TypeVar("Result")


class BaseCommand(ABC):
    def __init__(self, args: Namespace) -> None:
        self.args = args

    @staticmethod  # noqa: B027 (optional)
    def add_arguments(parser: ArgumentParser) -> None:
        """Add the command's own arguments, beside --data, --server, --token and --json."""

    @abstractmethod
    def execute(self) -> int:
        """Do the work, and return the exit code."""


class Command(BaseCommand, Generic[Result]):
    """Gets one result, in this process or from a server, and shows it.

    The result may be a lazy iterator: the folder or client stays open while it is shown.
    """

    #: Whether a missing data folder is made. For a question, it is more likely a typing error.
    creates_folder = False

    @abstractmethod
    def run_here(self, folder: DataFolder) -> Result:
        """Import the service and call it."""

    @abstractmethod
    def run_remote(self, client: Client) -> Result:
        """Call the route that calls the same service."""

    @abstractmethod
    def show(self, result: Result) -> None:
        """Print for a person, with `sealtrace.console.output`."""

    def show_json(self, result: Result) -> None:
        output.print_json(result)

    def exit_code(self, result: Result) -> int:
        return 0

    def execute(self) -> int:
        with open_target(self.args, self.creates_folder) as target:
            if isinstance(target, DataFolder):
                with output.progress_bars(target.progress.snapshot):
                    result = self.run_here(target)
            else:
                with output.progress_bars(target.tasks):
                    result = self.run_remote(target)
            if self.args.json:
                self.show_json(result)
            else:
                self.show(result)
            return self.exit_code(result)
