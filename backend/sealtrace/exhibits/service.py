"""Making an exhibit. It is written, verified and in the ledger before any of it is handed over."""

import json
import tempfile
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import file_digest
from pathlib import Path
from typing import IO, Any

from sealtrace import _engine
from sealtrace.actor import current_actor
from sealtrace.attestation import exhibiting
from sealtrace.cases.texts import checked_line, checked_text
from sealtrace.checkpoints import service as checkpoints
from sealtrace.clock import iso_second
from sealtrace.errors import BadInput, StorageFailure, Unavailable
from sealtrace.evidence.freezer import frozen
from sealtrace.evidence.service import get_log
from sealtrace.evidence.wording import counted
from sealtrace.exhibits import history, packing
from sealtrace.exhibits.drafts import Draft, make_draft
from sealtrace.exhibits.ledger_part import LedgerPart
from sealtrace.exhibits.readme import readme
from sealtrace.exhibits.report import render_report
from sealtrace.exhibits.report.subject import LogClaim, Subject
from sealtrace.exhibits.schemas import (
    LONGEST_DESCRIPTION,
    LONGEST_TITLE,
    Exhibit,
    MadeExhibit,
    NewExhibit,
)
from sealtrace.folder import EXHIBIT_PREFIX, DataFolder
from sealtrace.keys.service import trust_file
from sealtrace.ledger.entries import JSON, storable
from sealtrace.ledger.key import server_key
from sealtrace.ledger.service import note
from sealtrace.masking.service import current
from sealtrace.stamps import authority

LONGEST_REASON = 500
MOST_RECORDED_LOGS = 200
#: Each can take 4 GiB of the disk that the hosts' blocks need.
AT_ONCE = 2
RETRY_SECONDS = 5


@dataclass(frozen=True)
class _Texts:
    title: str
    description: str
    reason: str


def create(folder: DataFolder, new: NewExhibit) -> tuple[MadeExhibit, Generator[bytes, None, None]]:
    """The file has no name any more, and is gone once its pieces are read or closed."""
    texts = _checked_texts(new)
    with _scratch(folder) as scratch:
        parts, path = Path(scratch, "parts"), Path(scratch, "exhibit.zip")
        parts.mkdir()
        with frozen(folder):
            draft = make_draft(folder, new)
            logs = _write_proofs(folder, draft, new.get("case"), parts)
        subject = _subject(folder, draft, texts, logs)
        with folder.progress.task("Writing the report"):
            (parts / "report.pdf").write_bytes(render_report(parts, subject))
        (parts / "README.txt").write_bytes(readme(subject))
        with folder.progress.task("Packing", None, "bytes") as task:
            unpacked = packing.pack(parts, subject, server_key(folder), path, task.advance)
        with folder.progress.task("Verifying"):
            unstamped = _unstamped_blocks(_verified(path, subject.trust))
        warnings = _dating_advice(folder, unstamped) + _size_advice(unpacked) + draft.warnings
        exhibit = _record(folder, draft, subject, new.get("case"), path)
        name = f"exhibit-{exhibit['created_at'][:10]}-{exhibit['sha256'][:8]}.zip"
        made = MadeExhibit(**exhibit, file_name=name, stamped=not unstamped, warnings=warnings)
        return made, _pieces(path.open("rb"))


def _turns(_: DataFolder) -> threading.Semaphore:
    return threading.Semaphore(AT_ONCE)


@contextmanager
def _scratch(folder: DataFolder) -> Iterator[str]:
    turns = folder.shared(_turns)
    if not turns.acquire(blocking=False):
        raise Unavailable(
            f"The server is making {AT_ONCE} other exhibits; try again when one is done.",
            retry_after=RETRY_SECONDS,
        )
    try:
        with tempfile.TemporaryDirectory(prefix=EXHIBIT_PREFIX, dir=folder.path) as scratch:
            yield scratch
    finally:
        turns.release()


def _checked_texts(new: NewExhibit) -> _Texts:
    title, reason = new.get("title", "").strip(), new.get("reason", "").strip()
    description = checked_text("description", new.get("description", ""))
    if len(description) > LONGEST_DESCRIPTION:
        raise BadInput(
            f"The description is longer than {LONGEST_DESCRIPTION:,} characters; shorten it."
        )
    return _Texts(
        title and checked_line("title", title, LONGEST_TITLE),
        description,
        reason and checked_line("reason", reason, LONGEST_REASON),
    )


def _write_proofs(
    folder: DataFolder, draft: Draft, case: int | None, parts: Path
) -> list[LogClaim]:
    anchor, room, claims = checkpoints.publish(folder), packing.LOG_BYTES, []
    # Read again, as the anchor's heads may lie beyond the draft's.
    logs = [get_log(folder, part.log.id) for part in draft.parts]
    key = server_key(folder)
    with folder.reading() as connection, folder.progress.task("Proving", None, "blocks") as task:
        ledger, runs = LedgerPart(connection, key, anchor), []
        ledger.add_custody([log.id for log in logs], case)
        for number, (log, part) in enumerate(zip(logs, draft.parts, strict=True)):
            path = parts / f"log-{number}.bin"
            blocks = [block for block, _ in part.records.blocks()]
            runs += exhibiting.shown_runs(connection, log.id, blocks)
            heads = ledger.add_latest_times(log, blocks)
            sealed = part.records.write(path, log, heads, room, task.advance)
            ledger.add_earliest_times(log, sealed)
            room -= path.stat().st_size
            claims.append(LogClaim(log.id, path.name, part.shown, part.withheld, part.span))
        ledger.write(parts / "ledger.json")
        exhibiting.write(connection, runs, parts / "attestation.json")
    return claims


def _subject(folder: DataFolder, draft: Draft, texts: _Texts, logs: list[LogClaim]) -> Subject:
    given = f"The reason given is: {texts.reason}" if texts.reason else "No reason was given."
    reasons = [
        (draft.count("request"), f"by the maker's choice. {given}"),
        (draft.count("mask"), "because the server's patterns found a password or the like."),
        (
            draft.count("packed"),
            "because each is a piece of an imported file as it was received, such as an archive, "
            "and may hold other records. Its lines were sealed as records of their own.",
        ),
    ]
    return Subject(
        title=texts.title or draft.title,
        description=texts.description,
        created_at=iso_second(time.time()),
        created_by=storable(current_actor()),
        logs=logs,
        server_key=server_key(folder).public,
        trust=trust_file(folder),
        chosen=[*draft.choice.told, *draft.choice.caveats],
        withheld_because=[f"Withheld: {counted(it, 'record')}, {why}" for it, why in reasons if it],
        inferred=draft.choice.inferred,
    )


def _verified(path: Path, trust: bytes) -> Any:
    result = json.loads(_engine.verify_exhibit(path, trust))
    if result["verdict"] != "verified":
        finding = result["findings"][0]["message"].removesuffix(".")
        raise StorageFailure(
            f"The exhibit was not handed over, as its own check gave `{result['verdict']}` "
            f"({finding}); run `sealtrace verify`."
        )
    return result


def _unstamped_blocks(result: Any) -> int:
    latest = (block["latest"] for log in result["logs"] for block in log["times"])
    return sum(not bound or bound["by"] != "authority" for bound in latest)


def _dating_advice(folder: DataFolder, unstamped: int) -> list[str]:
    if not unstamped:
        return []
    if authority.current(folder):
        return [
            f"No time stamp covers {unstamped:,} of its blocks yet, so only this server's clock "
            "dates them. Run `sealtrace stamps now`, and make it again."
        ]
    return [
        "No time-stamp authority is set, so only this server's clock dates its records. "
        "`sealtrace stamps set` chooses one."
    ]


def _size_advice(unpacked: int) -> list[str]:
    limit = f"{packing.BROWSER_BYTES >> 20} MiB"
    advice = f"It holds more than the {limit} that a browser checks, so it needs sealtrace-verify."
    return [advice] if unpacked > packing.BROWSER_BYTES else []


def _record(
    folder: DataFolder, draft: Draft, subject: Subject, case: int | None, path: Path
) -> Exhibit:
    with path.open("rb") as file:
        digest = file_digest(file, "sha256")
    details: dict[str, JSON] = {
        "title": current(folder).text(subject.title),
        "scope": draft.choice.scope,
        "case": case,
        "records": sum(log.records for log in subject.logs),
        "withheld": sum(log.withheld for log in subject.logs),
        "size": path.stat().st_size,
        "sha256": digest.hexdigest(),
        "created_at": subject.created_at,
        "chosen": draft.choice.told[0],
        "logs": [log.id for log in subject.logs[:MOST_RECORDED_LOGS]],
    }
    return history.described(note(folder, history.KIND, **details), subject.created_by, details)


def _pieces(file: IO[bytes]) -> Generator[bytes, None, None]:
    with file:
        while piece := file.read(packing.PIECE_BYTES):
            yield piece
