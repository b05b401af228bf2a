"""Stamping checkpoints. No lock that anything else needs is held while an authority is asked."""

import os
import threading
import time
from hashlib import sha256

from sealtrace.checkpoints import service as checkpoints
from sealtrace.clock import iso_time
from sealtrace.errors import Unavailable
from sealtrace.folder import DataFolder
from sealtrace.ledger.service import record
from sealtrace.stamps import audit, authority, repository
from sealtrace.stamps.asking import ask
from sealtrace.stamps.certificates import MAX_NAME
from sealtrace.stamps.repository import Authority, Kept
from sealtrace.stamps.schemas import AuthorityChange, AuthorityTest, Stamp
from sealtrace.stamps.transport import TIMEOUT_SECONDS, Interrupted, NoStamp
from sealtrace.text import printable


class NotStamped(Unavailable):
    def __init__(self, failure: str) -> None:
        super().__init__(f"{failure.removesuffix('.')}; check its settings, or try again later.")


class _Turns:
    def __init__(self, _: DataFolder) -> None:
        self.lock = threading.Lock()


def stamp_now(folder: DataFolder) -> Stamp:
    """Signs a checkpoint over all that there is, and has it stamped."""
    lock = folder.shared(_Turns).lock
    if not lock.acquire(timeout=TIMEOUT_SECONDS + 1):
        raise NotStamped("The time-stamp authority is busy with earlier requests")
    try:
        if not (chosen := authority.current(folder)):
            raise authority.NoAuthority
        entry = _stamp(folder, chosen)
    finally:
        lock.release()
        authority.show_health(folder)
    # Hosts seal the next checkpoint, and this stamp within it gives their earliest times.
    checkpoints.publish(folder)
    with folder.reading() as connection:
        return audit.examine(connection, entry).stamp


def try_authority(folder: DataFolder, changes: AuthorityChange) -> AuthorityTest:
    """Has random bytes stamped, under the settings as `changes` would leave them. Keeps nothing."""
    stored = authority.current(folder)
    if not (stored or changes):
        raise authority.NoAuthority
    chosen = authority.amended(stored, changes)
    try:
        _, stamp = ask(chosen, os.urandom(32), folder.progress)
    except NoStamp as error:
        return AuthorityTest(passed=False, message=_sentence(error))
    name = printable((stamp.authority or "The authority")[:MAX_NAME])
    message = f"{name} stamped a test at {iso_time(stamp.time_micros)}, and the stamp is valid."
    return AuthorityTest(passed=True, message=message)


def _stamp(folder: DataFolder, chosen: Authority) -> int:
    checkpoint = checkpoints.publish(folder)
    try:
        token, stamp = ask(chosen, checkpoint.note.encode(), folder.progress)
    except NoStamp as error:
        if not isinstance(error, Interrupted):
            with folder.transaction() as connection:
                authority.note_try(connection, chosen, time.time(), _sentence(error))
        raise NotStamped(_sentence(error)) from None
    with folder.transaction() as connection:
        entry = record(
            connection,
            repository.KIND,
            size=checkpoint.size,
            stamped_at=iso_time(stamp.time_micros),
            authority=stamp.authority and stamp.authority[:MAX_NAME],
            token_sha256=sha256(token).hexdigest(),
            root_sha256=sha256(stamp.chain[-1]).hexdigest(),
        )
        repository.add(connection, entry, Kept(checkpoint.size, token, stamp.chain))
        authority.note_try(connection, chosen, time.time(), None)
    return entry


def _sentence(error: NoStamp) -> str:
    return printable(f"The time-stamp authority {error}.")
