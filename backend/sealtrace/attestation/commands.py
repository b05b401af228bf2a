from __future__ import annotations

import re
import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from sealtrace.assurance.schemas import AttestationPolicy, EnclaveSigner, PlatformFamily
from sealtrace.attestation import terminal
from sealtrace.attestation.schemas import (
    MAX_COLLATERAL_BYTES,
    MAX_PAGE,
    TCB_STATUSES,
    CollateralOverview,
    CollateralSourceChange,
    CollateralSummary,
    CoreRunPage,
    FleetAttestation,
)
from sealtrace.console import output
from sealtrace.console.arguments import whole_number
from sealtrace.console.command import BaseCommand, Command
from sealtrace.errors import BadInput, NotFound
from sealtrace.fleet.naming import log_of
from sealtrace.folder import DataFolder

if TYPE_CHECKING:
    from sealtrace.console.client import Client

_POLICY, _COLLATERAL = "attestation/policy", "attestation/collateral"


class ListAttestations(Command[FleetAttestation]):
    def run_here(self, folder: DataFolder) -> FleetAttestation:
        from sealtrace.attestation.service import list_hosts

        return list_hosts(folder)

    def run_remote(self, client: Client) -> FleetAttestation:
        return cast(FleetAttestation, client.get("attestation/hosts"))

    def show(self, result: FleetAttestation) -> None:
        terminal.show_hosts(result["hosts"])


class ListRuns(Command[CoreRunPage]):
    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("host", metavar="HOST", help="its name, or the start of its log's id")
        parser.add_argument(
            "--before", metavar="BLOCK", type=whole_number, help="only runs that began earlier"
        )

    def run_here(self, folder: DataFolder) -> CoreRunPage:
        from sealtrace.attestation.service import list_runs
        from sealtrace.fleet.hosts import list_hosts

        log = log_of(list_hosts(folder)["hosts"], self.args.host)
        return list_runs(folder, log, self.args.before, MAX_PAGE)

    def run_remote(self, client: Client) -> CoreRunPage:
        log = log_of(client.get("hosts")["hosts"], self.args.host)
        page = {"before": self.args.before, "limit": MAX_PAGE}
        return cast(CoreRunPage, client.get(f"attestation/hosts/{log}", page))

    def show(self, result: CoreRunPage) -> None:
        terminal.show_runs(result)


class ShowPolicy(Command[AttestationPolicy]):
    def run_here(self, folder: DataFolder) -> AttestationPolicy:
        from sealtrace.attestation.policy import current

        return current(folder)

    def run_remote(self, client: Client) -> AttestationPolicy:
        return cast(AttestationPolicy, client.get(_POLICY))

    def show(self, result: AttestationPolicy) -> None:
        terminal.show_policy(result)


class Accept(ShowPolicy):
    creates_folder = True

    def __init__(self, args: Namespace) -> None:
        super().__init__(args)
        self.named: dict[str, list[object]] = {name: getattr(args, name) for name in _LISTS}
        if not any(self.named.values()):
            raise BadInput("Nothing is named; give --measurement, or see --help for the rest.")

    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        for name, (flag, metavar, read, meaning) in _LISTS.items():
            options: dict[str, Any] = {
                "metavar": metavar,
                "type": read,
                "help": f"{meaning}; may be repeated",
            }
            parser.add_argument(flag, dest=name, action="append", default=[], **options)

    def run_here(self, folder: DataFolder) -> AttestationPolicy:
        from sealtrace.attestation.service import change_policy

        return change_policy(folder, self._changed(super().run_here(folder)))

    def run_remote(self, client: Client) -> AttestationPolicy:
        wanted = self._changed(super().run_remote(client))
        return cast(AttestationPolicy, client.put(_POLICY, json=wanted))

    def _changed(self, policy: AttestationPolicy) -> AttestationPolicy:
        lists = cast(dict[str, list[object]], policy)
        changed = {name: self.change(lists[name], named) for name, named in self.named.items()}
        return cast(AttestationPolicy, changed)

    def change(self, listed: list[object], named: list[object]) -> list[object]:
        return listed + named


class Withdraw(Accept):
    creates_folder = False

    def change(self, listed: list[object], named: list[object]) -> list[object]:
        if absent := [item for item in named if item not in listed]:
            raise NotFound(
                f"The policy lacks {absent[0]}; `sealtrace attestation policy` shows it."
            )
        return [item for item in listed if item not in named]

    def show(self, result: AttestationPolicy) -> None:
        super().show(result)
        output.warn("Runs that relied on this, past ones too, are now `software`.")


class ShowCollateral(Command[CollateralOverview]):
    def run_here(self, folder: DataFolder) -> CollateralOverview:
        from sealtrace.attestation.collateral import overview

        return overview(folder)

    def run_remote(self, client: Client) -> CollateralOverview:
        return cast(CollateralOverview, client.get(_COLLATERAL))

    def show(self, result: CollateralOverview) -> None:
        terminal.show_collateral(result)


class SetSource(ShowCollateral):
    creates_folder = True

    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        choice = parser.add_mutually_exclusive_group(required=True)
        choice.add_argument("url", metavar="URL", nargs="?", help="a PCCS, or Intel's service")
        choice.add_argument("--remove", action="store_true", help="fetch nothing any more")
        _add_source_options(parser)

    def run_here(self, folder: DataFolder) -> CollateralOverview:
        from sealtrace.attestation.collateral import set_source

        return set_source(folder, None if self.args.remove else _source(self.args))

    def run_remote(self, client: Client) -> CollateralOverview:
        if self.args.remove:
            return cast(CollateralOverview, client.delete(f"{_COLLATERAL}/source"))
        answer = client.put(f"{_COLLATERAL}/source", json=_source(self.args))
        return cast(CollateralOverview, answer)


class AddCollateral(Command[CollateralSummary]):
    creates_folder = True

    def __init__(self, args: Namespace) -> None:
        super().__init__(args)
        self.text = _read(args.file)

    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", help="from `sealtrace attestation fetch`")

    def run_here(self, folder: DataFolder) -> CollateralSummary:
        from sealtrace.attestation.service import add_collateral

        return add_collateral(folder, self.text)

    def run_remote(self, client: Client) -> CollateralSummary:
        return cast(CollateralSummary, client.post(_COLLATERAL, json={"text": self.text}))

    def show(self, result: CollateralSummary) -> None:
        terminal.show_piece(result)


class FetchCollateral(BaseCommand):
    """For a machine with a network. It needs no data folder and no server."""

    @staticmethod
    def add_arguments(parser: ArgumentParser) -> None:
        add, wanted = parser.add_argument, "as `sealtrace attestation collateral` shows it"
        add("url", metavar="URL", help="a PCCS, or Intel's service")
        add("--fmspc", metavar="HEX", required=True, type=_fmspc, help=wanted)
        add("--authority", required=True, choices=("platform", "processor"), help=wanted)
        add("--out", metavar="FILE", required=True, help="the file to write")
        _add_source_options(parser)

    def execute(self) -> int:
        from sealtrace.attestation import collateral, pccs

        family = PlatformFamily(fmspc=self.args.fmspc, authority=self.args.authority)
        text = pccs.fetch(collateral.checked_source(_source(self.args)), family, lambda: False)
        _, summary = collateral.described(text, time.time())
        Path(self.args.out).write_text(f"{text}\n")
        (output.print_json if self.args.json else terminal.show_piece)(summary)
        return 0


def _add_source_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--root-crl-url", metavar="URL", help="where the root's CRL is; Intel's service needs this"
    )
    parser.add_argument("--tls-root", metavar="FILE", help="trust the service by this PEM file")


def _source(args: Namespace) -> CollateralSourceChange:
    tls_root = _read(args.tls_root) if args.tls_root else ""
    return {"url": args.url, "root_crl_url": args.root_crl_url or "", "tls_root": tls_root}


def _read(path: str) -> str:
    """A byte more than is taken, so that the limit gets named."""
    with Path(path).open("rb") as file:
        return file.read(MAX_COLLATERAL_BYTES + 1).decode(errors="replace")


def _fmspc(text: str) -> str:
    if not re.fullmatch("[0-9a-fA-F]{12}", text):
        raise ArgumentTypeError("an FMSPC is 12 hex digits")
    return text.lower()


def _signer(text: str) -> EnclaveSigner:
    if not (found := re.fullmatch("([0-9a-f]{64}):([0-9]{1,5}):([0-9]{1,5})", text.lower())):
        raise ArgumentTypeError("write it as 64 hex digits, a product and an SVN, with colons")
    return {"mrsigner": found[1], "product": int(found[2]), "min_svn": int(found[3])}


#: For each list of the policy: its flag, the flag's value, how that is read, and what it means.
_LISTS: dict[str, tuple[str, str, Callable[[str], object], str]] = {
    "measurements": (
        "--measurement",
        "HEX",
        str.lower,
        "the MRENCLAVE that `make enclave` printed",
    ),
    "signers": ("--signer", "HEX:PRODUCT:SVN", _signer, "an MRSIGNER's enclaves, from this SVN on"),
    "tcb_statuses": ("--tcb-status", "STATUS", str, f"one of {', '.join(TCB_STATUSES)}"),
    "advisories": ("--advisory", "ID", str.upper, "one that you have read, like INTEL-SA-00615"),
    "test_roots": ("--test-root", "HEX", str.lower, "a root's SHA-256; it gives `sgx-simulated`"),
}
