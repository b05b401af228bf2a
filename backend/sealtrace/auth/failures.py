"""Failed sign-ins in the ledger. Past a trickle they are summed up, so nobody can fill it."""

import threading
from collections import Counter

from sealtrace.auth.attempts import Allowance, Attempts
from sealtrace.auth.schemas import Method
from sealtrace.folder import DataFolder
from sealtrace.ledger import service as ledger

SINGLE_ENTRIES = Allowance("ledger", 20, 300)
MAX_NAMED = 10


class _Tally:
    def __init__(self, folder: DataFolder) -> None:
        self.lock = threading.Lock()
        self.entries = Attempts(folder)
        self.count = 0
        self.users: Counter[str] = Counter()
        self.addresses: Counter[str] = Counter()


def note(folder: DataFolder, method: Method, address: str, user: str | None, reason: str) -> None:
    """`user` is only ever an existing account: an unknown name may be a mistyped password."""
    tally = folder.shared(_Tally)
    if not tally.entries.take(SINGLE_ENTRIES):
        ledger.note(
            folder, "sign-in.fail", method=method, address=address, user=user, reason=reason
        )
        return
    with tally.lock:
        tally.count += 1
        for counter, key in ((tally.users, user), (tally.addresses, address)):
            if key and (key in counter or len(counter) < MAX_NAMED):
                counter[key] += 1


def sum_up(folder: DataFolder) -> None:
    """A job: one entry for the failures that got none of their own."""
    tally = folder.shared(_Tally)
    with tally.lock:
        count, users, addresses = tally.count, tally.users, tally.addresses
        tally.count, tally.users, tally.addresses = 0, Counter(), Counter()
    if count:
        ledger.note(
            folder, "sign-in.flood", failures=count, users={**users}, addresses={**addresses}
        )
