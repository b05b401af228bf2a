"""Import reports for a person."""

from collections.abc import Sequence
from typing import TypeVar

from sealtrace.console.output import print_line, print_table
from sealtrace.evidence.wording import counted
from sealtrace.imports.schemas import SHORT_ID_DIGITS, ImportReport, ImportSummary
from sealtrace.index.schemas import Boot, HostSummary, UnparsedLine
from sealtrace.text import display

_SHORT_LIST = 10
_SHORT_LINE = 160

Item = TypeVar("Item")


def print_report(report: ImportReport, *, whole: bool) -> None:
    """Unless `whole`, long lists are shortened."""
    short_id = report["id"][:SHORT_ID_DIGITS]

    def section(title: str, items: Sequence[Item]) -> Sequence[Item]:
        if whole or len(items) <= _SHORT_LIST:
            _heading(title)
            return items
        _heading(
            f"{title} ({_SHORT_LIST} of {len(items):,}; all: sealtrace imports show {short_id})"
        )
        return items[:_SHORT_LIST]

    counts = (
        f"{counted(report['events'], 'new event')}, {counted(report['duplicates'], 'duplicate')}, "
        f"{counted(report['unparsed'], 'unparsed line')}"
    )
    print_line(f"Import {short_id}: {'sealed' if 'pending' in report else counts}")
    if reconstructed := report["reconstructed"]:
        print_line(f"Of these events, {reconstructed:,} are reconstructed from templates.")
    if report["first"] and report["last"]:
        print_line(f"From {_time(report['first'])} to {_time(report['last'])} UTC")
    for file in section("Files", report["files"]):
        print_line(f"  {display(file['path'])} ({counted(file['size'], 'byte')})")
        print_line(f"    id {file['id']}, SHA-256 {file['sha256']}")
    if report["skipped"]:
        for skipped in section("Skipped", report["skipped"]):
            print_line(f"  {display(skipped['path'])} {display(skipped['reason'])}")
    if report["assumptions"]:
        for sentence in section("Damage and assumptions", report["assumptions"]):
            print_line(f"  {display(sentence)}")
    for host in report["hosts"] if whole else report["hosts"][:_SHORT_LIST]:
        _print_host(host)
    if not whole and len(report["hosts"]) > _SHORT_LIST:
        _heading(f"All {len(report['hosts']):,} hosts: sealtrace imports show {short_id}")
    if lines := report["unparsed_lines"] if whole else report["unparsed_lines"][:_SHORT_LIST]:
        _heading(f"Unparsed lines (sealed; all: sealtrace imports unparsed {short_id})")
        for line in lines:
            print_line(f"  {describe_line(line, _SHORT_LINE)}")


def describe_line(line: UnparsedLine, limit: int | None = None) -> str:
    text = display(line["text"][:limit]) + ("..." if limit and len(line["text"]) > limit else "")
    return f"{display(line['path'])}:{line['line']}: {text}"


def _print_host(host: HostSummary) -> None:
    _heading(
        f"Host {display(host['name'])}: {counted(host['events'], 'event')} "
        f"in {counted(len(host['boots']), 'boot')}"
    )
    for boot in host["boots"]:
        _print_boot(boot)
    if host["events"] > sum(boot["events"] for boot in host["boots"]):
        print_line("  The rest are auditd's own notices, which the kernel does not number.")
    for blind_spot in host["blind_spots"]:
        print_line(f"  {blind_spot['message']}")
        print_line(f"    {blind_spot['remedy']}")
        for rule in blind_spot["rules"]:
            print_line(f"      {rule}")


def _print_boot(boot: Boot) -> None:
    facts = [
        counted(boot["events"], "event"),
        f"serials {boot['first_serial']}-{boot['last_serial']}",
    ]
    if boot["rollovers"]:
        facts.append(counted(boot["rollovers"], "serial rollover"))
    if boot["reused_pids"]:
        facts.append(counted(boot["reused_pids"], "reused pid"))
    print_line(f"  {_time(boot['first'])} to {_time(boot['last'])}: {', '.join(facts)}")
    if missing := boot["missing_serials"]:
        gaps = boot["gaps"][:_SHORT_LIST]
        named = [f"{gap['first']}-{gap['last']}".removesuffix(f"-{gap['first']}") for gap in gaps]
        if sum(gap["last"] - gap["first"] + 1 for gap in gaps) < missing:
            named.append("...")
        print_line(f"    {counted(missing, 'missing serial')} (possible loss): {', '.join(named)}")


def print_imports(imports: list[ImportSummary]) -> None:
    if not imports:
        print_line("Nothing has been imported; run `sealtrace import PATH`.")
        return
    counts = ["Events", "Duplicates", "Unparsed"]
    print_table(["Id", "Imported (UTC)", *counts, "Files"], map(_row, imports), right=counts)


def _row(summary: ImportSummary) -> list[str]:
    first, *others = summary["files"]
    return [
        summary["id"][:SHORT_ID_DIGITS],
        _time(summary["imported_at"]),
        f"{summary['events']:,}",
        f"{summary['duplicates']:,}",
        f"{summary['unparsed']:,}",
        display(first["path"]) + (f" and {len(others):,} more" if others else ""),
    ]


def _heading(text: str) -> None:
    print_line()
    print_line(text)


def _time(iso: str) -> str:
    return iso.removesuffix("Z").partition(".")[0].replace("T", " ")
