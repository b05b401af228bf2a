"""What someone who does not trust the server needs, to check the ledger."""

from sealtrace.checkpoints import service as checkpoints
from sealtrace.errors import BadInput, NotFound
from sealtrace.folder import DataFolder
from sealtrace.ledger import listing, merkle, notes, repository
from sealtrace.ledger.key import server_key
from sealtrace.ledger.schemas import ConsistencyProof, InclusionProof, LedgerKey, SignedCheckpoint


def described(checkpoint: notes.Checkpoint) -> SignedCheckpoint:
    return SignedCheckpoint(
        note=checkpoint.note,
        origin=checkpoint.origin,
        epoch=checkpoint.epoch,
        size=checkpoint.size,
        root=notes.base64(checkpoint.root),
    )


def public_key(folder: DataFolder) -> LedgerKey:
    # Once a checkpoint names the key, a lost key is never quietly replaced.
    epoch, key = checkpoints.latest(folder).epoch, server_key(folder)
    return LedgerKey(
        algorithm="ed25519",
        public=key.public.hex(),
        epoch=epoch,
        verifier_key=notes.verifier_key(key, epoch),
    )


def inclusion(folder: DataFolder, number: int) -> InclusionProof:
    """Against the newest checkpoint, which is signed now if none covers the entry yet."""
    with folder.reading() as connection:
        size = repository.size(connection)
        found = 0 <= number < size and repository.rows(
            connection, repository.entries.c.number == number, limit=1
        )
    if not found:
        raise NotFound(f"The ledger has no entry {number}; see `sealtrace ledger list`.")
    checkpoint = checkpoints.latest(folder)
    if checkpoint.size <= number:
        checkpoint = checkpoints.publish(folder)
    with folder.reading() as connection:
        proof = merkle.inclusion_proof(repository.subtrees(connection), number, checkpoint.size)
    return InclusionProof(
        entry=listing.shown(found[0]),
        bytes=notes.base64(found[0].entry),
        proof=list(map(notes.base64, proof)),
        checkpoint=described(checkpoint),
    )


def extension(folder: DataFolder, old_size: int) -> str:
    """The proof that leads to the newest checkpoint, then its note: c2sp.org/tlog-witness."""
    newest = checkpoints.latest(folder)
    if old_size > newest.size:
        raise BadInput(
            f"The newest checkpoint has the size {newest.size}, which is less than {old_size}; "
            "if this server signed yours, keep both, as its ledger was cut short or restored."
        )
    proof = checkpoints.consistency(folder, old_size, newest.size)
    return "\n".join([f"old {old_size}", *map(notes.base64, proof), "", newest.note])


def consistency(folder: DataFolder, old_size: int, new_size: int | None) -> ConsistencyProof:
    """By default, up to the newest checkpoint."""
    new_size = checkpoints.latest(folder).size if new_size is None else new_size
    proof = checkpoints.consistency(folder, old_size, new_size)
    return ConsistencyProof(
        old_size=old_size, new_size=new_size, proof=list(map(notes.base64, proof))
    )
