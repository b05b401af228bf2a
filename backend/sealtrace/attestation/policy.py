"""The policy. Its newest ledger entry is its only copy, so no change can go unrecorded."""

import re
from collections.abc import Iterable
from typing import cast

from sqlalchemy import Connection

from sealtrace.assurance.schemas import AttestationPolicy, EnclaveSigner
from sealtrace.attestation.schemas import TCB_STATUSES
from sealtrace.errors import BadInput
from sealtrace.folder import DataFolder
from sealtrace.ledger import service as ledger
from sealtrace.ledger.entries import JSON

KIND = "attestation.policy"
#: The exhibit format's limit.
MOST_ITEMS = 1024


def empty() -> AttestationPolicy:
    return {
        "measurements": [],
        "signers": [],
        "tcb_statuses": [],
        "advisories": [],
        "test_roots": [],
    }


def current(folder: DataFolder) -> AttestationPolicy:
    with folder.reading() as connection:
        return read(connection)


def read(connection: Connection) -> AttestationPolicy:
    entry = ledger.newest_of(connection, KIND)
    try:
        return checked(cast(AttestationPolicy, entry.details)) if entry else empty()
    except (BadInput, KeyError, TypeError, AttributeError):
        # `verify` reports the damaged entry. Until it is mended, nothing is accepted.
        return empty()


def write(connection: Connection, policy: AttestationPolicy) -> None:
    ledger.record(connection, KIND, **cast(dict[str, JSON], policy))


def checked(wanted: AttestationPolicy) -> AttestationPolicy:
    """In lower case, and without repeats."""
    signers = {tuple(it.values()): it for it in map(_signer, wanted["signers"])}
    policy = AttestationPolicy(
        measurements=_once(_hash(it, "measurement") for it in wanted["measurements"]),
        signers=list(signers.values()),
        tcb_statuses=_once(_status(it) for it in wanted["tcb_statuses"] if it != "UpToDate"),
        advisories=_once(map(_advisory, wanted["advisories"])),
        test_roots=_once(_hash(it, "root's hash") for it in wanted["test_roots"]),
    )
    if any(len(items) > MOST_ITEMS for items in cast(dict[str, list[object]], policy).values()):
        raise BadInput(
            f"A policy has at most {MOST_ITEMS:,} items of a kind; name a signer instead."
        )
    return policy


def _once(items: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(items))


def _hash(text: str, what: str) -> str:
    if not re.fullmatch("[0-9a-fA-F]{64}", text.strip()):
        raise BadInput(f"The {what} {text[:80]!r} is not 64 hex digits; copy it again.")
    return text.strip().lower()


def _signer(signer: EnclaveSigner) -> EnclaveSigner:
    product, min_svn = signer["product"], signer["min_svn"]
    if not (0 <= product < 1 << 16 and 0 <= min_svn < 1 << 16):
        raise BadInput("A signer's product or lowest SVN is out of range; give 0 to 65535.")
    return {"mrsigner": _hash(signer["mrsigner"], "signer"), "product": product, "min_svn": min_svn}


def _status(status: str) -> str:
    if status not in TCB_STATUSES:
        raise BadInput(
            f"{status[:80]!r} is no TCB status that can be accepted; "
            f"choose from {', '.join(TCB_STATUSES)}."
        )
    return status


def _advisory(name: str) -> str:
    if not re.fullmatch("[A-Za-z0-9-]{1,64}", name):
        raise BadInput(f"{name[:80]!r} is not an advisory; write it like INTEL-SA-00615.")
    return name.upper()
