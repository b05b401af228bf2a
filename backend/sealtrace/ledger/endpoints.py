from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import PlainTextResponse

from sealtrace.auth.permissions import CanReadLedger, CanVerify
from sealtrace.checkpoints import proofs
from sealtrace.checkpoints import service as checkpoints
from sealtrace.ledger import listing
from sealtrace.ledger.schemas import (
    MAX_PAGE,
    ConsistencyProof,
    InclusionProof,
    LedgerFilter,
    LedgerKey,
    LedgerPage,
    SignedCheckpoint,
)
from sealtrace.routing.dependencies import Folder

router = APIRouter(tags=["ledger"])


@router.get("/checkpoint", response_class=PlainTextResponse)
def get_checkpoint(folder: Folder, since: Annotated[int | None, Query(ge=0)] = None) -> str:
    """The newest checkpoint, as a C2SP signed note. It needs no credentials.

    With `since`, an earlier checkpoint's size, the note follows the proof that the ledger only
    grew: a line `old SIZE`, a line for each hash in base64, and an empty line.
    """
    return checkpoints.latest(folder).note if since is None else proofs.extension(folder, since)


@router.get("/ledger")
def list_ledger_entries(
    folder: Folder,
    _: CanReadLedger,
    kind: str | None = None,
    actor: str | None = None,
    log: str | None = None,
    start: Annotated[str | None, Query(alias="from")] = None,
    end: Annotated[str | None, Query(alias="to")] = None,
    heads: bool = False,
    before: Annotated[int | None, Query(ge=0, lt=1 << 62)] = None,
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 100,
) -> LedgerPage:
    """Entries, newest first. `log.head` and `checkpoint.stamp` show if `heads` or `kind` asks."""
    wanted = LedgerFilter(kind=kind, actor=actor, log=log, start=start, end=end, heads=heads)
    return listing.page(folder, wanted, before, limit)


@router.post("/ledger/checkpoints")
def publish_checkpoint(folder: Folder, _: CanVerify) -> SignedCheckpoint:
    """Record every log's head, and sign a checkpoint now. With no news, the last one stands."""
    return proofs.described(checkpoints.publish(folder))


@router.get("/ledger/key")
def get_ledger_key(folder: Folder, _: CanVerify) -> LedgerKey:
    """The public key that checks checkpoints."""
    return proofs.public_key(folder)


@router.get("/ledger/entries/{number}/proof")
def prove_ledger_entry(folder: Folder, _: CanReadLedger, number: int) -> InclusionProof:
    """An entry's bytes, with the RFC 6962 proof that a checkpoint covers them."""
    return proofs.inclusion(folder, number)


@router.get("/ledger/consistency")
def prove_ledger_consistency(
    folder: Folder, _: CanVerify, old_size: int, new_size: int | None = None
) -> ConsistencyProof:
    """The RFC 6962 proof that the ledger only grew; by default, up to the newest checkpoint."""
    return proofs.consistency(folder, old_size, new_size)
