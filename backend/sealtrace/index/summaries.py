"""What one log added to the index."""

import json
from itertools import groupby

from sealtrace import _engine
from sealtrace.evidence.service import get_log
from sealtrace.folder import DataFolder
from sealtrace.index.blind_spots import blind_spots
from sealtrace.index.boots import BootCounts, iso_millis, logged_calls, read_boots
from sealtrace.index.omissions import UNEXPANDED_REMEDY, unexpanded
from sealtrace.index.schemas import BlindSpot, Boot, HostSummary, LogSummary, UnparsedLine
from sealtrace.masking.documents import unparsed_line
from sealtrace.masking.service import for_viewer
from sealtrace.text import lossless

_LONGEST_SHOWN_LINE = 1000
_UNNAMED_HOST = "unknown"


def summary(folder: DataFolder, log_id: str) -> LogSummary:
    number = get_log(folder, log_id).number
    with folder.index.cursor() as cursor:
        every_boot = read_boots(cursor)
        found = [(boot, share) for boot in every_boot if (share := boot.share(number))]
        counted = cursor.execute("SELECT count(*) FROM unparsed WHERE log = ?", [number])
        ((unparsed,),) = counted.fetchall()
    hosts = []
    for name, group in groupby(found, lambda pair: pair[0].host):
        pairs = list(group)
        boots = [boot for boot, _ in pairs if boot.is_kernel]
        hosts.append(
            HostSummary(
                name=name,
                events=sum(share["events"] for _, share in pairs),
                boots=[_boot(boot) for boot in boots],
                blind_spots=[
                    *_unexpanded(boots),
                    *blind_spots(logged_calls(boots)),
                    *_unnamed(name, every_boot),
                ],
            )
        )
    shares = [share for _, share in found]
    return LogSummary(
        events=sum(share["events"] for share in shares),
        reconstructed=sum(share["reconstructed"] for share in shares),
        duplicates=sum(share["duplicates"] for share in shares),
        unparsed=unparsed,
        first=iso_millis(min(share["first"] for share in shares)) if shares else None,
        last=iso_millis(max(share["last"] for share in shares)) if shares else None,
        hosts=hosts,
    )


def unparsed_lines(folder: DataFolder, log_id: str, offset: int, limit: int) -> list[UnparsedLine]:
    """Lines of an import that hold no audit record, in the order of their files."""
    log = get_log(folder, log_id)
    with folder.index.cursor() as cursor:
        rows = cursor.execute(
            "SELECT source, line, record FROM unparsed WHERE log = ?"
            " ORDER BY record LIMIT ? OFFSET ?",
            [log.number, limit, offset],
        ).fetchall()
    if not rows:
        return []
    sources = json.loads(_engine.read_manifest(folder.evidence_path, log.id, log.head))["sources"]
    records = [record for _, _, record in rows]
    texts = _engine.record_texts(folder.evidence_path, log, records, _LONGEST_SHOWN_LINE)
    shown = [lossless(text) for text in texts]
    if mask := for_viewer(folder):
        shown = [unparsed_line(mask, text) for text in shown]
    return [
        UnparsedLine(path=sources[source]["path"], line=line, text=text)
        for (source, line, _), text in zip(rows, shown, strict=True)
    ]


def _unexpanded(boots: list[BootCounts]) -> list[BlindSpot]:
    if matches := sum(boot.counts["unexpanded"] for boot in boots):
        return [BlindSpot(message=unexpanded(matches), remedy=UNEXPANDED_REMEDY, rules=[])]
    return []


def _unnamed(host: str, every_boot: list[BootCounts]) -> list[BlindSpot]:
    """What looks like a reboot of a host without a name may be another machine."""
    boots = sum(boot.is_kernel and boot.host == host for boot in every_boot)
    if host != _UNNAMED_HOST or boots < 2:
        return []
    return [
        BlindSpot(
            message=f"The lines name no host, so {boots} boots are taken for one machine's. "
            "If they are not, traces can join unrelated files.",
            remedy="Import each machine's logs with its own --host, into a new data folder.",
            rules=[],
        )
    ]


def _boot(boot: BootCounts) -> Boot:
    counts = boot.counts
    return Boot(
        first=iso_millis(counts["first"]),
        last=iso_millis(counts["last"]),
        events=counts["events"],
        first_serial=counts["first_serial"],
        last_serial=counts["last_serial"],
        missing_serials=counts["missing_serials"],
        gaps=[{"first": first, "last": last} for first, last in counts["gaps"]],
        rollovers=counts["rollovers"],
        reused_pids=counts["reused_pids"],
    )
