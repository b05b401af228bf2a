"""The trust file, and the fingerprints of what is in it."""

import json
import re
import time
from collections.abc import Iterator
from hashlib import sha256
from itertools import islice

from sqlalchemy import Connection

from sealtrace.attestation import policy
from sealtrace.checkpoints import proofs
from sealtrace.checkpoints import service as checkpoints
from sealtrace.clock import iso_second, iso_time
from sealtrace.evidence.repository import list_all
from sealtrace.fingerprints import fingerprint
from sealtrace.folder import DataFolder
from sealtrace.keys.schemas import (
    HostKey,
    PublicKeys,
    TimestampRoot,
    TrustedLog,
    TrustExport,
    TrustFile,
)
from sealtrace.ledger import notes
from sealtrace.ledger.key import server_key
from sealtrace.ledger.repository import of_kind
from sealtrace.ledger.service import entries_of, note
from sealtrace.stamps import certificates
from sealtrace.stamps import repository as stamps

EXPORT_KIND = "keys.export"
SHOWN_EXPORTS = 3


def trust_file(folder: DataFolder) -> bytes:
    """Signs a checkpoint first, so do not call it in a transaction."""
    checkpoint = checkpoints.publish(folder)
    with folder.reading() as connection:
        trust = TrustFile(
            format="sealtrace-trust",
            version=1,
            created_at=iso_second(time.time()),
            server_keys=[server_key(folder).public.hex()],
            logs=_host_logs(connection),
            timestamp_roots=list(map(notes.base64, _roots(connection))),
            checkpoint=checkpoint.note,
            attestation=policy.read(connection),
        )
    return f"{json.dumps(trust, indent=2)}\n".encode()


def export(folder: DataFolder) -> bytes:
    """`trust_file`, for handing out: the ledger records which one."""
    content = trust_file(folder)
    note(folder, EXPORT_KIND, sha256=sha256(content).hexdigest())
    return content


def describe(folder: DataFolder) -> PublicKeys:
    public = proofs.public_key(folder)["public"]
    with folder.reading() as connection:
        return PublicKeys(
            server_key=public,
            server_fingerprint=fingerprint(sha256(bytes.fromhex(public)).digest()),
            logs=[
                HostKey(**log, fingerprint=fingerprint(bytes.fromhex(log["id"])))
                for log in _host_logs(connection)
            ],
            timestamp_roots=[
                TimestampRoot(**certificates.summary(der), in_use=in_use)
                for der, in_use in _roots(connection).items()
            ],
            exports=list(islice(_exports(connection), SHOWN_EXPORTS)),
        )


def _host_logs(connection: Connection) -> list[TrustedLog]:
    revoked: dict[str, int] = {}
    for details in entries_of(connection, "host.revoke"):
        match details:
            case {"log": str(log), "from_block": int(first)}:
                revoked[log] = min(first, revoked.get(log, first))
    return [
        TrustedLog(id=log.id, host=log.host, revoked_from=revoked.get(log.id))
        for log in list_all(connection)
        if log.origin == "agent"
    ]


def _roots(connection: Connection) -> dict[bytes, bool]:
    """Each with whether it is in use. One that was replaced before any stamp is forgotten."""
    chosen = stamps.read_authority(connection)
    in_use = certificates.from_pem(chosen.roots) if chosen else []
    return {der: der in in_use for der in (*in_use, *stamps.used_roots(connection))}


def _exports(connection: Connection) -> Iterator[TrustExport]:
    for _, entry in of_kind(connection, EXPORT_KIND, newest=True):
        if re.fullmatch("[0-9a-f]{64}", digest := str(entry.details.get("sha256"))):
            yield TrustExport(
                exported_at=iso_time(entry.time),
                sha256=digest,
                fingerprint=fingerprint(bytes.fromhex(digest)),
            )
