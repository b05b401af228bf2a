"""What can be wrong with the ledger, in the words of `verify` and the alerts."""

from sealtrace.evidence.schemas import Finding, Verdict
from sealtrace.ledger import key
from sealtrace.ledger.anchor import ANCHOR_FILE
from sealtrace.ledger.notes import Checkpoint

_HOSTS_HOLD = (
    "Each log's blocks are signed by their own keys and are judged on their own. "
    "The checkpoints that hosts have sealed show what the ledger held."
)
_INVESTIGATE = (
    "Keep a copy of the data folder as it is, and find out who could write to it. "
    "Then restore the newest sound backup with `sealtrace restore`."
)


def altered(first: int, count: int) -> Finding:
    more = f", and so {'is' if count == 2 else 'are'} {count - 1:,} more" if count > 1 else ""
    message = f"Ledger entry {first:,} is missing or does not match its stored hashes{more}."
    return _finding("tampered", "ledger-altered", message, _INVESTIGATE)


def rolled_back(checkpoint: Checkpoint, size: int) -> Finding:
    fault = f"the ledger's size is {size:,}" if size < checkpoint.size else "its entries differ now"
    return _finding(
        "tampered",
        "ledger-rolled-back",
        f"The server signed a checkpoint of size {checkpoint.size:,}, but {fault}: "
        "sealtrace.db was cut short, rewritten or replaced by an older copy.",
        "If you put back an older copy, stop the server and declare that with "
        f"`sealtrace restore --declare --reason TEXT`. If not: {_INVESTIGATE}",
    )


def bad_checkpoint() -> Finding:
    message = "A stored checkpoint is damaged, or was not signed by this server's key."
    return _finding("tampered", "checkpoint-forged", message, _INVESTIGATE)


def stamp_altered(entry: int, problem: str, count: int) -> Finding:
    more = f" In all, {count:,} stamps are at fault." if count > 1 else ""
    message = f"The time stamp of ledger entry {entry:,} proves nothing now: {problem}.{more}"
    return _finding("tampered", "stamp-altered", message, _INVESTIGATE)


def anchor_lost() -> Finding:
    return _finding(
        "suspicious",
        "checkpoint-missing",
        f"The data folder's file `{ANCHOR_FILE}` is missing or is not a checkpoint of this server, "
        "so a ledger that was cut short would not show here.",
        "Find out who changed it. The next checkpoint writes it again.",
    )


def key_unusable(error: key.KeyUnusable) -> Finding:
    remedy = f"Find out who changed it, and {key.REMEDY}. Until then hosts keep their blocks."
    return _finding("tampered", "server-key", f"{error.cause}.", remedy)


def _finding(verdict: Verdict, kind: str, message: str, remedy: str) -> Finding:
    return Finding(
        verdict=verdict,
        kind=kind,
        message=message,
        host=None,
        log=None,
        blocks=None,
        segment=None,
        offset=None,
        after=None,
        before=None,
        still_provable=_HOSTS_HOLD,
        remedy=remedy,
    )
