"""Checks of the data folder and the disk under it."""

import os
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from sealtrace.backup.service import FINISHED_KIND
from sealtrace.checkpoints import audit
from sealtrace.clock import iso_second
from sealtrace.database.health import database_fault
from sealtrace.doctor.outcomes import DAY, Outcome, failed, listed, ok, warning
from sealtrace.evidence.service import list_logs
from sealtrace.evidence.wording import counted
from sealtrace.folder import CLI_TOKEN_FILE, DATABASE_FILE, FORMAT_VERSION, DataFolder
from sealtrace.index.service import lag
from sealtrace.ledger import heads, repository
from sealtrace.ledger.key import KEY_FILE
from sealtrace.ledger.service import newest_of
from sealtrace.network import tls
from sealtrace.settings.service import current

LOW_DISK_DAYS = 14
SLOW_SYNC_SECONDS = 0.5
BACKUP_DAYS = 7
# Above these, reading everything is no longer quick, and is left to `verify`.
WHOLE_DATABASE_BYTES = 256 << 20
WHOLE_LEDGER_ENTRIES = 50_000
# A fleet's index is always a few seconds behind.
LAG_BLOCKS_A_HOST = 30

_RESTORE = "Keep a copy of the data folder, and restore the newest backup with `sealtrace restore`."


def permissions(folder: DataFolder, _now: float) -> Outcome:
    secrets = [folder.path / name for name in (KEY_FILE, tls.KEY_FILE, CLI_TOKEN_FILE)]
    exposed = [p for p in (folder.path, *secrets) if p.exists() and p.stat().st_mode & 0o077]
    if exposed:
        names = " ".join(map(str, exposed))
        return warning(f"Others have permissions on {names}.", "Run `chmod go=` on each.")
    owner = folder.path.stat().st_uid
    with suppress(FileNotFoundError):
        paths = (*folder.path.iterdir(), *folder.evidence_path.iterdir())
        if foreign := [path.name for path in paths if _is_foreign(path, owner)]:
            return warning(
                f"Another user owns {listed(foreign)}, as after a command run as root.",
                f"Run `chown -R {owner}` on the data folder, and run commands as that user.",
            )
    return ok(f"{folder.path} has format {FORMAT_VERSION}, and only its owner can open it.")


def _is_foreign(path: Path, owner: int) -> bool:
    return path.name != "lost+found" and path.lstat().st_uid != owner


def disk(folder: DataFolder, now: float) -> Outcome:
    free = shutil.disk_usage(folder.evidence_path).free
    reserve = current(folder)["min_free_mib"] << 20
    remedy = "Free some space or grow the disk, or set `retention_days`."
    if free < reserve:
        message = f"{_size(free)} is free, which is under the reserve, so uploads are refused."
        return failed(message, remedy)
    daily = _bytes_a_day(folder, now)
    if not daily:
        return ok(f"{_size(free)} is free.")
    days = int((free - reserve) / daily)
    message = f"{_size(free)} is free: {counted(days, 'day')} at {_size(daily)} a day."
    return warning(message, remedy) if days < LOW_DISK_DAYS else ok(message)


def _bytes_a_day(folder: DataFolder, now: float) -> float:
    """The hosts' evidence of the last day, and the index and database in proportion to it."""
    logs, daily = list_logs(folder), 0.0
    with folder.reading() as connection:
        for log in logs:
            earlier = heads.first_since(connection, log.id, int((now - DAY) * 1e6))
            # A shorter time is mostly the backlog of a host that has just enrolled.
            if earlier and (elapsed := now - earlier.time / 1e6) >= 600:
                daily += (log.stored_bytes - earlier.details["bytes"]) * DAY / elapsed
    if daily <= 0:
        return 0
    derived = 0
    for path in (folder.path / DATABASE_FILE, *folder.index_path.glob("*")):
        with suppress(FileNotFoundError):
            derived += path.stat().st_size
    return daily * (1 + derived / sum(log.stored_bytes for log in logs))


def syncing(folder: DataFolder, _now: float) -> Outcome:
    with tempfile.TemporaryFile(dir=folder.path, buffering=0) as file:
        file.write(bytes(4096))
        started = time.monotonic()
        os.fsync(file.fileno())
        seconds = time.monotonic() - started
    message = f"Syncing a write took {seconds * 1000:,.1f} ms."
    if seconds > SLOW_SYNC_SECONDS:
        return warning(message, "Each upload waits for this; move the folder to a faster disk.")
    return ok(message)


def database(folder: DataFolder, _now: float) -> Outcome:
    list_logs(folder)
    path = folder.path / DATABASE_FILE
    size = sum(part.stat().st_size for part in folder.path.glob(f"{DATABASE_FILE}*"))
    if size > WHOLE_DATABASE_BYTES:
        return ok(f"{DATABASE_FILE} ({_size(size)}) opens. It is too large to read whole here.")
    if fault := database_fault(path):
        return failed(f"{DATABASE_FILE} is damaged ({fault}).", _RESTORE)
    return ok(f"{DATABASE_FILE} ({_size(size)}) passes SQLite's integrity check.")


def ledger(folder: DataFolder, _now: float) -> Outcome:
    with folder.reading() as connection:
        size = repository.size(connection)
        signed = next(iter(repository.newest_checkpoints(connection, 1)), None)
    for finding in (audit.check if size <= WHOLE_LEDGER_ENTRIES else audit.check_ends)(folder):
        return failed(finding["message"], finding["remedy"], tampering=True)
    if signed is None:
        return ok("No checkpoint has been signed yet.")
    return ok(f"The key and the ledger match the newest checkpoint, of size {signed.size:,}.")


def index(folder: DataFolder, _now: float) -> Outcome:
    logs = list_logs(folder)
    if not logs:
        return ok("There is nothing to index yet.")
    if not (behind := lag(folder)["blocks"]):
        return ok("The index holds every block.")
    message = f"The index is {counted(behind, 'block')} behind."
    if behind <= LAG_BLOCKS_A_HOST * max(1, sum(log.origin == "agent" for log in logs)):
        return ok(message)
    return warning(message, "A server or a search catches up. If not, run `sealtrace reindex`.")


def scrub(folder: DataFolder, now: float) -> Outcome:
    remedy = "Run `sealtrace scrub`."
    return _recent(folder, now, "scrub", "scrub", 2 * 3600 * current(folder)["scrub_hours"], remedy)


def backup(folder: DataFolder, now: float) -> Outcome:
    remedy = "Run `sealtrace backup --out DIR` on a timer, and keep the backups elsewhere."
    return _recent(folder, now, FINISHED_KIND, "backup", BACKUP_DAYS * DAY, remedy)


def _recent(
    folder: DataFolder, now: float, kind: str, noun: str, seconds: int, remedy: str
) -> Outcome:
    with folder.reading() as connection:
        entry = newest_of(connection, kind)
    if entry:
        message = f"The last {noun} ended at {iso_second(entry.time / 1e6)}."
        return warning(message, remedy) if now - entry.time / 1e6 > seconds else ok(message)
    if list_logs(folder):
        return warning(f"There has been no {noun} yet.", remedy)
    return ok(f"There is no evidence yet, so no {noun} is due.")


def _size(size: float) -> str:
    return f"{size / (1 << 30):,.1f} GiB" if size >= 1 << 30 else f"{size / (1 << 20):,.1f} MiB"
