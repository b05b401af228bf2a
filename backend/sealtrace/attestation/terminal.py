"""Attestation, printed for a person."""

from sealtrace.assurance.schemas import AttestationPolicy
from sealtrace.attestation.schemas import (
    CollateralOverview,
    CollateralSummary,
    CoreRun,
    CoreRunPage,
    HostAttestation,
)
from sealtrace.console import output
from sealtrace.text import display


def show_hosts(hosts: list[HostAttestation]) -> None:
    if not hosts:
        output.print_line("No host is enrolled; `sealtrace hosts token` makes a token for one.")
        return
    headings = ["Host", "Log", "Assurance", "Claims", "State", "Reason", "Enclave", "TCB status"]
    rows = [[display(it["host"]), it["log"][:16], it["assurance"], *_cells(it)] for it in hosts]
    output.print_table(headings, rows)
    if any(it["latest"] and it["latest"]["state"] in ("pending", "refused") for it in hosts):
        output.warn("`sealtrace attestation runs HOST` says what to do.")


def _cells(host: HostAttestation) -> list[str | None]:
    if not ((run := host["latest"]) and run["run"]):
        return ["no core"]
    quote = run["quote"]
    enclave = quote["enclave"]["mrenclave"][:16] if quote and quote["enclave"] else None
    return [
        run["platform"],
        run["state"],
        run["reason"],
        enclave,
        quote["tcb_status"] if quote else None,
    ]


def show_runs(page: CoreRunPage) -> None:
    if not page["runs"]:
        output.print_line(f"No trusted core has sealed any block of {display(page['host'])}.")
    for run in page["runs"]:
        end = "on" if run["last_block"] is None else f"to {run['last_block']}"
        output.print_line(f"Blocks {run['first_block']} {end}: {run['assurance']} ({run['state']})")
        _show_fields(_fields(run), indent="  ")
        output.print_line()
    if page["next"] is not None:
        output.warn(f"There are earlier runs; see them with --before {page['next']}.")


def _fields(run: CoreRun) -> dict[str, str | None]:
    fields = {"Why": run["explanation"], "Warning": run["warning"], "First seen": run["seen_at"]}
    if run["platform"]:
        fields["Run"] = f"{run['run']}; claims {run['platform']}, {run['start']}"
    if quote := run["quote"]:
        fields["Quote"] = f"in block {quote['block']}, judged at {quote['judged_at']}"
        if enclave := quote["enclave"]:
            fields["Measurement"] = enclave["mrenclave"]
            fields["Signer"] = f"{enclave['mrsigner']}:{enclave['product']}:{enclave['svn']}"
            fields["Platform"] = (
                f"FMSPC {quote['fmspc']}, {quote['authority']} CA, {quote['root']} root"
            )
        fields["TCB status"] = quote["tcb_status"]
        fields["Advisories"] = ", ".join(quote["advisories"])
    return fields


def show_policy(policy: AttestationPolicy) -> None:
    signers = [f"{it['mrsigner']}:{it['product']}:{it['min_svn']}" for it in policy["signers"]]
    lists = {
        "Measurement": policy["measurements"],
        "Signer": signers,
        "TCB status": ["UpToDate", *policy["tcb_statuses"]],
        "Advisory": policy["advisories"],
        "Test root": policy["test_roots"],
    }
    for label, items in lists.items():
        for item in items:
            _show_fields({label: item})
    if not (policy["measurements"] or signers):
        output.warn("No enclave is named, so no quote passes; see `sealtrace attestation accept`.")


def show_collateral(overview: CollateralOverview) -> None:
    if source := overview["source"]:
        fields = {"Source": source["url"], "Root CRL": source["root_crl_url"]}
        _show_fields(fields | {"Last try": source["tried_at"], "Failure": source["failure"]})
    else:
        _show_fields({"Source": "none, so nothing is fetched"})
    for piece in overview["held"]:
        show_piece(piece)
    for family in overview["wanted"]:
        _show_fields({"Wanted": f"--fmspc {family['fmspc']} --authority {family['authority']}"})


def show_piece(piece: CollateralSummary) -> None:
    period = f"{piece['valid_from']} to {piece['valid_until']}"
    lapsed = "" if piece["is_current"] else " (not current)"
    _show_fields({"Collateral": f"{piece['fmspc']}, {piece['authority']} CA, {period}{lapsed}"})


def _show_fields(fields: dict[str, str | None], indent: str = "") -> None:
    for label, value in fields.items():
        if value:
            output.print_line(f"{indent}{label:<12} {value}")
