"""What an exhibit would disclose."""

import re
from collections.abc import Iterator
from itertools import islice

from sealtrace.assurance import levels
from sealtrace.errors import BadInput
from sealtrace.evidence.freezer import frozen
from sealtrace.exhibits import history
from sealtrace.exhibits.drafts import Draft, Part, make_draft
from sealtrace.exhibits.schemas import (
    LONGEST_SOUGHT,
    ExhibitPreview,
    PreviewLog,
    PreviewRecord,
    PreviewRequest,
)
from sealtrace.folder import DataFolder
from sealtrace.search.notes import note_once
from sealtrace.stamps import authority

LONGEST_TEXT = 8192

_HEX = re.compile(r"(?<==)(?:[0-9A-F]{2}){4,}")
_ARGUMENT = re.compile(r'\ba[0-9]+=(?:"([^"]*)"|((?:[0-9A-F]{2})+)\b)')


def preview(
    folder: DataFolder, wanted: PreviewRequest, limit: int, offset: int = 0
) -> ExhibitPreview:
    if len(text := wanted.get("text", "")) > LONGEST_SOUGHT:
        raise BadInput(f"The text to find is too long; give at most {LONGEST_SOUGHT:,} characters.")
    with frozen(folder):
        draft = make_draft(folder, wanted)
        unrecorded = note_once(folder, history.PREVIEW_KIND, {"chosen": draft.choice.told[0]})
        page, total = _found(draft, limit, offset, text) if text else _page(draft, limit, offset)
    return ExhibitPreview(
        scope=draft.choice.scope,
        title=draft.title,
        chosen=draft.choice.told,
        events=draft.choice.events,
        records=draft.count(None),
        supporting=sum(part.records.supporting for part in draft.parts),
        withheld=sum(part.withheld for part in draft.parts),
        logs=[_described(folder, part) for part in draft.parts],
        page=list(map(_cut, page)),
        total=total,
        has_authority=authority.current(folder) is not None,
        warnings=draft.warnings + unrecorded,
    )


def _page(draft: Draft, limit: int, offset: int) -> tuple[list[PreviewRecord], int]:
    page, total = list[PreviewRecord](), 0
    for part in draft.parts:
        for block, count in part.records.blocks():
            if total + count > offset and len(page) < limit:
                start = max(offset - total, 0)
                page += islice(_records(part, block), start, start + limit - len(page))
            total += count
    return page, total


def _found(draft: Draft, limit: int, offset: int, text: str) -> tuple[list[PreviewRecord], int]:
    page, total, wanted = list[PreviewRecord](), 0, text.casefold()
    for part in draft.parts:
        for block, _ in part.records.blocks():
            for record in _records(part, block):
                if _has(record["text"] or "", wanted):
                    page += [record] if offset <= total < offset + limit else []
                    total += 1
    return page, total


def _has(text: str, wanted: str) -> bool:
    """The kernel writes a command line in hex, or word by word, where the eye would miss it."""
    decoded = [bytes.fromhex(run).replace(b"\0", b" ") for run in _HEX.findall(text)]
    if "type=EXECVE" in text:
        words = (quoted.encode() or bytes.fromhex(run) for quoted, run in _ARGUMENT.findall(text))
        decoded.append(b" ".join(words))
    return wanted in text.casefold() or any(
        wanted in it.decode(errors="replace").casefold() for it in decoded
    )


def _records(part: Part, block: int) -> Iterator[PreviewRecord]:
    for index, kind, is_asked, withheld, text, _ in part.records.read(block):
        yield PreviewRecord(
            log=part.log.id,
            record=index,
            kind=kind,
            purpose="asked" if is_asked else "supporting",
            withheld=withheld,
            text=None if withheld in ("mask", "packed") else text,
            cut=False,
        )


def _cut(record: PreviewRecord) -> PreviewRecord:
    if len(text := record["text"] or "") > LONGEST_TEXT:
        record["text"], record["cut"] = text[:LONGEST_TEXT], True
    return record


def _described(folder: DataFolder, part: Part) -> PreviewLog:
    return PreviewLog(
        id=part.log.id,
        host=part.log.host,
        assurance=levels.lowest(folder, part.log, (block for block, _ in part.records.blocks())),
        records=part.shown,
        withheld=part.withheld,
        first=part.span[0] if part.span else None,
        last=part.span[1] if part.span else None,
    )
