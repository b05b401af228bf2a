"""Stamps and their authority, for a person at a terminal."""

from sealtrace.console import output
from sealtrace.stamps.schemas import Stamp, StampAuthority, StampPage

_NO_AUTHORITY = "No time-stamp authority is set; `sealtrace stamps set` chooses one."


def show_authority(authority: StampAuthority | None) -> None:
    if authority is None:
        output.print_line(_NO_AUTHORITY)
        return
    lines = [
        ("URL", authority["url"]),
        ("Interval", f"{authority['interval_seconds'] / 60:g} min"),
        *(("Root", f"{it['name']} (SHA-256 {it['sha256']})") for it in authority["roots"]),
        *(("Further", it["name"]) for it in authority["certificates"]),
    ]
    if tried_at := authority["tried_at"]:
        lines.append(("Last try", f"{tried_at}: {authority['failure'] or 'stamped.'}"))
    for label, value in lines:
        output.print_line(f"{label:<10}{value}")


def show_stamps(stamps: list[Stamp]) -> None:
    output.print_table(
        ["Entry", "Entries covered", "Time", "Authority", "Check"],
        (
            [it["entry"], it["size"], _time(it), it["authority"], it["problem"] or "valid"]
            for it in stamps
        ),
        right=["Entry", "Entries covered"],
    )


def show_page(page: StampPage) -> None:
    if page["stamps"]:
        show_stamps(page["stamps"])
    if page["next"] is not None:
        output.warn(f"These are the newest {len(page['stamps']):,}; --limit 0 shows all.")
    if page["waiting"] or not page["stamps"]:
        output.warn(f"Ledger entries under no stamp yet: {page['waiting']:,}.")
    if page["interval_seconds"] is None:
        output.warn(_NO_AUTHORITY)
    elif page["failing"]:
        output.warn("The authority's last try failed; `sealtrace stamps show` says why.")


def _time(stamp: Stamp) -> str | None:
    accuracy = stamp["accuracy_seconds"]
    return f"{stamp['time']} ± {accuracy:g} s" if accuracy else stamp["time"]
