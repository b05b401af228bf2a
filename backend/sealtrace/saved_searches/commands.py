from __future__ import annotations

from argparse import ArgumentParser
from typing import TYPE_CHECKING, cast

from sealtrace.console import output
from sealtrace.console.command import Command
from sealtrace.console.target import open_target
from sealtrace.errors import NotFound
from sealtrace.folder import DataFolder
from sealtrace.ledger.entries import storable
from sealtrace.saved_searches.schemas import (
    NewSavedSearch,
    SavedSearch,
    SavedSearchChange,
    SavedSearchList,
)
from sealtrace.search.arguments import add_period
from sealtrace.search.commands import Search
from sealtrace.search.parameters import criteria_of
from sealtrace.search.query.parser import parse

if TYPE_CHECKING:
    from sealtrace.console.client import Client

_PATH = "saved-searches"


class ListSaved(Command[SavedSearchList]):
    def run_here(self, folder: DataFolder) -> SavedSearchList:
        return _listed(folder)

    def run_remote(self, client: Client) -> SavedSearchList:
        return _listed(client)

    def show(self, result: SavedSearchList) -> None:
        if result["searches"]:
            _print(result["searches"])
        else:
            output.warn("No search is saved; `sealtrace searches save NAME QUERY` saves one.")


class Save(Command[SavedSearch]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("words", metavar="QUERY", nargs="*")
        add_period(parser)
        parser.add_argument("--columns", metavar="FIELD,...", help="for the app's table")
        parser.add_argument("--replace", action="store_true", help="update the search of this name")

    @property
    def request(self) -> NewSavedSearch:
        args = self.args
        given = {"query": " ".join(args.words), "from": args.start, "to": args.end}
        pairs = (given | {"columns": args.columns}).items()
        return {"name": args.name, "parameters": storable({name: it for name, it in pairs if it})}

    def run_here(self, folder: DataFolder) -> SavedSearch:
        from sealtrace.saved_searches.service import save_search

        return self.replace(folder) if self.args.replace else save_search(folder, self.request)

    def run_remote(self, client: Client) -> SavedSearch:
        if self.args.replace:
            return self.replace(client)
        return cast(SavedSearch, client.post(_PATH, json=self.request))

    def replace(self, target: DataFolder | Client) -> SavedSearch:
        old, parameters = _named(target, self.args.name), self.request["parameters"]
        return _change(target, old["id"], {"revision": old["revision"], "parameters": parameters})

    def show(self, result: SavedSearch) -> None:
        _print([result])


class Rename(Command[SavedSearch]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("new", metavar="NEW")

    def rename(self, target: DataFolder | Client) -> SavedSearch:
        old = _named(target, self.args.name)
        return _change(target, old["id"], {"revision": old["revision"], "name": self.args.new})

    def run_here(self, folder: DataFolder) -> SavedSearch:
        return self.rename(folder)

    def run_remote(self, client: Client) -> SavedSearch:
        return self.rename(client)

    def show(self, result: SavedSearch) -> None:
        _print([result])


class Delete(Command[SavedSearch]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")

    def run_here(self, folder: DataFolder) -> SavedSearch:
        from sealtrace.saved_searches.service import delete_search

        return delete_search(folder, _named(folder, self.args.name)["id"])

    def run_remote(self, client: Client) -> SavedSearch:
        return cast(SavedSearch, client.delete(f"{_PATH}/{_named(client, self.args.name)['id']}"))

    def show(self, result: SavedSearch) -> None:
        output.print_line(f"Deleted the saved search {result['name']}.")


class Run(Search):
    """A query narrows the saved one, and a time replaces the saved one."""

    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME", help="as `searches list` gives it")
        Search.add_arguments(parser)

    def execute(self) -> int:
        args = self.args
        with open_target(args, create=False) as target:
            saved = criteria_of(_named(target, args.name)["parameters"])
        if narrower := " ".join(args.words):
            parse(narrower, 0)  # An error then has its place in what was typed.
        both = saved.query and narrower
        args.words = [f"({saved.query}) and ({narrower})" if both else saved.query or narrower]
        args.start, args.end = args.start or saved.start, args.end or saved.end
        return super().execute()


def _listed(target: DataFolder | Client) -> SavedSearchList:
    if isinstance(target, DataFolder):
        from sealtrace.saved_searches.service import list_searches

        return list_searches(target)
    return cast(SavedSearchList, target.get(_PATH))


def _named(target: DataFolder | Client, name: str) -> SavedSearch:
    for search in _listed(target)["searches"]:
        if search["name"].casefold() == " ".join(name.split()).casefold():
            return search
    raise NotFound(f"No saved search is named {name[:100]!r}; see `sealtrace searches list`.")


def _change(target: DataFolder | Client, search: int, change: SavedSearchChange) -> SavedSearch:
    if isinstance(target, DataFolder):
        from sealtrace.saved_searches.service import change_search

        return change_search(target, search, change)
    return cast(SavedSearch, target.patch(f"{_PATH}/{search}", json=change))


def _print(searches: list[SavedSearch]) -> None:
    rows = [
        (
            search["name"],
            *(search["parameters"].get(name) for name in ("query", "filter", "from", "to")),
            search["updated_by"],
        )
        for search in searches
    ]
    output.print_table(["Name", "Query", "Filters", "From", "To", "Saved by"], rows)
