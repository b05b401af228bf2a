"""The doctor's check. It goes by the last try, and does not contact the authority."""

from sealtrace.doctor.outcomes import Outcome, ok, warning
from sealtrace.folder import SERVER_FILE, DataFolder
from sealtrace.ledger import heads
from sealtrace.ledger import repository as ledger
from sealtrace.stamps import authority, repository


def stamping(folder: DataFolder, _now: float) -> Outcome:
    with folder.reading() as connection:
        chosen, covered = repository.read_authority(connection), repository.stamped_size(connection)
        newest_head, _ = next(ledger.of_kind(connection, heads.KIND, newest=True), (-1, None))
    if not chosen:
        return ok("No time-stamp authority is set, so only this server's clock dates the evidence.")
    if chosen.failure:
        return warning(chosen.failure, authority.REMEDY)
    if newest_head >= covered and not (folder.path / SERVER_FILE).exists():
        return warning(
            "The newest evidence is under no time stamp, and no server is running to get one.",
            "Run `sealtrace stamps now`.",
        )
    url = authority.shown_url(chosen.url)
    return ok(f"{url} stamps checkpoints. Ledger entries under a stamp: {covered:,}.")
