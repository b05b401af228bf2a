from __future__ import annotations

import json
import sys
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, cast

from sealtrace.console import output
from sealtrace.console.arguments import whole_number
from sealtrace.console.command import Command
from sealtrace.folder import DataFolder
from sealtrace.ledger.schemas import (
    MAX_PAGE,
    ConsistencyProof,
    InclusionProof,
    LedgerEntry,
    LedgerFilter,
    LedgerKey,
    LedgerPage,
    SignedCheckpoint,
)

if TYPE_CHECKING:
    from sealtrace.console.client import Client


class ListEntries(Command[Iterator[LedgerEntry]]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--kind", help="such as host.revoke, or host for all that start with it")
        add("--actor", help="such as user:ada, owner or server")
        add("--log", metavar="ID", help="a log's id, or its start")
        add("--from", dest="start", metavar="TIME", help="such as 2025-03-01 or now-2h")
        add("--to", dest="end", metavar="TIME", help="the last time to include")
        add("--heads", action="store_true", help="include the logs' heads and the time stamps")
        add("--limit", metavar="N", type=whole_number, default=100, help="0 is all (default: 100)")

    def run_here(self, folder: DataFolder) -> Iterator[LedgerEntry]:
        from sealtrace.ledger.listing import page

        wanted = cast(LedgerFilter, self._given(*LedgerFilter.__annotations__))
        return self._entries(lambda before, limit: page(folder, wanted, before, limit))

    def run_remote(self, client: Client) -> Iterator[LedgerEntry]:
        wanted = self._given("kind", "actor", "log", "heads")
        wanted |= {"from": self.args.start, "to": self.args.end}
        return self._entries(
            lambda before, limit: client.get("ledger", {**wanted, "before": before, "limit": limit})
        )

    def _given(self, *names: str) -> dict[str, str | bool | None]:
        return {name: getattr(self.args, name) for name in names}

    def _entries(self, page: Callable[[int | None, int], LedgerPage]) -> Iterator[LedgerEntry]:
        before, left = None, self.args.limit or sys.maxsize
        while left:
            found = page(before, min(left, MAX_PAGE))
            yield from found["entries"]
            before, left = found["next"], left - len(found["entries"])
            if before is None:
                return
        output.warn(f"These are the newest {self.args.limit:,}; --limit 0 shows all.")

    def show(self, result: Iterator[LedgerEntry]) -> None:
        empty = True
        for entry in result:
            empty = False
            output.print_line(_line(entry))
        if empty:
            output.warn("No ledger entry matches.")

    def show_json(self, result: Iterator[LedgerEntry]) -> None:
        for entry in result:
            output.print_json(entry)


class Publish(Command[SignedCheckpoint]):
    def run_here(self, folder: DataFolder) -> SignedCheckpoint:
        from sealtrace.checkpoints import proofs
        from sealtrace.checkpoints import service as checkpoints

        return proofs.described(checkpoints.publish(folder))

    def run_remote(self, client: Client) -> SignedCheckpoint:
        return cast(SignedCheckpoint, client.post("ledger/checkpoints"))

    def show(self, result: SignedCheckpoint) -> None:
        for line in result["note"].splitlines():
            output.print_line(line)


class ShowKey(Command[LedgerKey]):
    def run_here(self, folder: DataFolder) -> LedgerKey:
        from sealtrace.checkpoints.proofs import public_key

        return public_key(folder)

    def run_remote(self, client: Client) -> LedgerKey:
        return cast(LedgerKey, client.get("ledger/key"))

    def show(self, result: LedgerKey) -> None:
        output.print_line(result["verifier_key"])


class Prove(Command[InclusionProof | ConsistencyProof]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        add = parser.add_mutually_exclusive_group(required=True).add_argument
        add("--entry", metavar="NUMBER", type=whole_number, help="that this entry is in the ledger")
        add("--since", metavar="SIZE", type=whole_number, help="that it only grew from this size")

    def run_here(self, folder: DataFolder) -> InclusionProof | ConsistencyProof:
        from sealtrace.checkpoints import proofs

        if self.args.entry is None:
            return proofs.consistency(folder, self.args.since, None)
        return proofs.inclusion(folder, self.args.entry)

    def run_remote(self, client: Client) -> InclusionProof | ConsistencyProof:
        if self.args.entry is None:
            sizes = {"old_size": self.args.since}
            return cast(ConsistencyProof, client.get("ledger/consistency", sizes))
        return cast(InclusionProof, client.get(f"ledger/entries/{self.args.entry}/proof"))

    def show(self, result: InclusionProof | ConsistencyProof) -> None:
        print(json.dumps(result, indent=2))


def _line(entry: LedgerEntry) -> str:
    # Values are JSON, so that no text can pass for another field or another line.
    details = " ".join(
        f"{name}={json.dumps(value, ensure_ascii=False)}"
        for name, value in entry["details"].items()
    )
    actor = json.dumps(entry["actor"], ensure_ascii=False)
    actor = actor if " " in actor else actor[1:-1]
    return f"{entry['number']:>6}  {entry['time']}  {entry['kind']:<17}  {actor:<14}  {details}"
