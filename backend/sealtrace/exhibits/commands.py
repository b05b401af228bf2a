from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from contextlib import closing
from typing import TYPE_CHECKING, cast

from sealtrace.console import output
from sealtrace.console.command import Command
from sealtrace.console.target import data_path
from sealtrace.errors import BadInput, Unavailable
from sealtrace.evidence.wording import counted
from sealtrace.exhibits import saving
from sealtrace.exhibits.arguments import add_choice, choice_of
from sealtrace.exhibits.schemas import (
    MAX_PAGE,
    RESULT_HEADER,
    ExhibitList,
    ExhibitPreview,
    MadeExhibit,
    NewExhibit,
    PreviewRecord,
    PreviewRequest,
)
from sealtrace.folder import DataFolder
from sealtrace.search.arguments import text, whole_number
from sealtrace.text import display

if TYPE_CHECKING:
    from sealtrace.console.client import Client

_WITHHELD = {
    "request": "withheld",
    "mask": "withheld, as it may hold a secret",
    "packed": "withheld, as it is a piece of a packed file",
}


class CreateExhibit(Command[MadeExhibit]):
    def __init__(self, args: Namespace) -> None:
        super().__init__(args)
        self.path = saving.destination(args.out, None if args.server else data_path(args))
        texts = {"title": args.title, "description": args.description, "reason": args.reason}
        self.request = cast(NewExhibit, {**choice_of(args), **texts})

    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        add_choice(parser)
        add = parser.add_argument
        add("--out", metavar="FILE", required=True, help="a new file, such as exhibit.zip")
        add("--title", metavar="TEXT", type=text, default="", help="heads the report")
        add("--description", metavar="TEXT", type=text, default="", help="what it is for")
        add("--reason", metavar="TEXT", type=text, default="", help="why records are withheld")

    def run_here(self, folder: DataFolder) -> MadeExhibit:
        from sealtrace.exhibits.service import create

        made, pieces = create(folder, self.request)
        with closing(pieces):
            saving.save(pieces, self.path, made["sha256"])
        return made

    def run_remote(self, client: Client) -> MadeExhibit:
        with client.request("POST", "exhibits", None, json=self.request) as response:
            if RESULT_HEADER not in response.headers:
                raise Unavailable(
                    f"{client.url} did not answer with an exhibit; check the address."
                )
            made: MadeExhibit = json.loads(response.headers[RESULT_HEADER])
            saving.save(response.iter_bytes(), self.path, made["sha256"])
        return made

    def show(self, result: MadeExhibit) -> None:
        counts = _counts(result["records"], result["withheld"])
        output.print_line(f"Wrote {self.path}: a {result['scope']} of {counts}. It verifies.")
        output.print_line(f"  SHA-256      {result['sha256']}")
        output.print_line(f"  Fingerprint  {result['fingerprint']}")
        output.print_line("Its checker also needs the trust file of `sealtrace keys export`.")
        _warn(result["warnings"])

    def show_json(self, result: MadeExhibit) -> None:
        output.print_json(result | {"file_name": self.path.name})
        _warn(result["warnings"])


class PreviewExhibit(Command[ExhibitPreview]):
    def __init__(self, args: Namespace) -> None:
        super().__init__(args)
        self.request = cast(PreviewRequest, {**choice_of(args), "text": args.text})
        _check_limit(args.limit)

    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        add_choice(parser)
        add = parser.add_argument
        add("--text", type=text, default="", help="list only records with this, also in hex")
        add("--limit", metavar="N", type=whole_number, default=100, help="list so many (100)")
        add("--offset", metavar="N", type=whole_number, default=0, help="pass over so many first")

    def run_here(self, folder: DataFolder) -> ExhibitPreview:
        from sealtrace.exhibits.preview import preview

        return preview(folder, self.request, self.args.limit, self.args.offset)

    def run_remote(self, client: Client) -> ExhibitPreview:
        page = {"limit": self.args.limit, "offset": self.args.offset}
        return cast(ExhibitPreview, client.post("exhibits/preview", page, json=self.request))

    def show(self, result: ExhibitPreview) -> None:
        for record in result["page"]:
            output.print_line(_line(record))
        counts = _counts(result["records"], result["withheld"])
        output.warn(
            f"Listed {len(result['page']):,} of {result['total']:,}. It would be a "
            f"{result['scope']} of {counts}, with {result['supporting']:,} supporting."
        )
        _warn([*result["chosen"], *result["warnings"]])


class ListExhibits(Command[ExhibitList]):
    def __init__(self, args: Namespace) -> None:
        super().__init__(args)
        _check_limit(args.limit)

    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--case", metavar="N", type=whole_number, help="only those of this case")
        add("--limit", metavar="N", type=whole_number, default=100, help="the newest so many (100)")

    def run_here(self, folder: DataFolder) -> ExhibitList:
        from sealtrace.exhibits.history import list_exhibits

        return list_exhibits(folder, self.args.case, limit=self.args.limit)

    def run_remote(self, client: Client) -> ExhibitList:
        wanted = {"case": self.args.case, "limit": self.args.limit}
        return cast(ExhibitList, client.get("exhibits", wanted))

    def show(self, result: ExhibitList) -> None:
        if not result["exhibits"]:
            return output.warn("No exhibit has been made; see `sealtrace exhibit create`.")
        columns = ("created_at", "created_by", "records", "withheld", "title", "sha256")
        rows = ([dict(it)[column] for column in columns] for it in result["exhibits"])
        headings = ("Made", "By", "Records", "Withheld", "Title", "SHA-256")
        return output.print_table(headings, rows, right=("Records", "Withheld"))


def _check_limit(limit: int) -> None:
    if not 1 <= limit <= MAX_PAGE:
        raise BadInput(f"--limit is {limit}; give it 1 to {MAX_PAGE}.")


def _counts(records: int, withheld: int) -> str:
    return counted(records, "record") + (f" and {withheld:,} withheld" if withheld else "")


def _line(record: PreviewRecord) -> str:
    marks = [
        *([] if record["kind"] == "LINE" else [record["kind"].lower()]),
        *(["supporting"] if record["purpose"] == "supporting" else []),
        *([_WITHHELD[record["withheld"]]] if record["withheld"] else []),
    ]
    mark = f" [{', '.join(marks)}]" if marks else ""
    shown = display(record["text"] or "") + ("…" if record["cut"] else "")
    return f"{record['log'][:16]}:{record['record']}{mark}  {shown}".rstrip()


def _warn(sentences: list[str]) -> None:
    for sentence in sentences:
        output.warn(sentence)
