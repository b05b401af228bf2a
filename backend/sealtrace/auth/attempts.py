"""The limit on sign-in attempts: a burst, then a steady trickle. Nothing locks for good."""

import ipaddress
import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sealtrace.errors import TooManyRequests, Unauthorized
from sealtrace.folder import DataFolder

MAX_COUNTERS = 10_000


@dataclass(frozen=True)
class Allowance:
    """`burst` at once, and one more every `seconds`."""

    key: str
    burst: int
    seconds: int


def of_account(name: str) -> Allowance:
    return Allowance(f"account {name[:100]}", 5, 60)


def of_known_caller(key: str) -> Allowance:
    """For someone who has proved themselves before. Strangers cannot use this one up."""
    return Allowance(f"known {key}", 5, 60)


def of_address(address: str) -> Allowance:
    return Allowance(f"address {network_of(address)}", 20, 30)


def network_of(address: str) -> str:
    """One IPv6 customer has a whole /64."""
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), 64), strict=False))


class Attempts:
    def __init__(self, _: DataFolder) -> None:
        self.clock = time.monotonic
        self._lock = threading.Lock()
        self._whole_again_at: dict[str, float] = {}

    def take(self, *allowances: Allowance) -> int:
        """Take one from each and return 0, or take none and return the seconds to wait."""
        with self._lock:
            now = self.clock()
            owed = {
                each: max(self._whole_again_at.get(each.key, now) - now, 0) for each in allowances
            }
            wait = max(debt - (each.burst - 1) * each.seconds for each, debt in owed.items())
            if wait > 0:
                return math.ceil(wait)
            for each, debt in owed.items():
                self._whole_again_at[each.key] = now + debt + each.seconds
            if len(self._whole_again_at) > MAX_COUNTERS:
                self._forget_the_mildest()
            return 0

    @contextmanager
    def attempt(self, *allowances: Allowance) -> Iterator[None]:
        """Counts if the block raises `Unauthorized`. Taken first, so parallel guesses count too."""
        if wait := self.take(*allowances):
            raise TooManyRequests(
                f"Too many failed sign-ins; try again in {wait} s.", retry_after=wait
            )
        failed = False
        try:
            yield
        except Unauthorized:
            failed = True
            raise
        finally:
            if not failed:
                self._give_back(allowances)

    def _give_back(self, allowances: tuple[Allowance, ...]) -> None:
        with self._lock:
            for each in allowances:
                if each.key in self._whole_again_at:
                    self._whole_again_at[each.key] -= each.seconds

    def _forget_the_mildest(self) -> None:
        """Not the oldest: a flood of made-up names must not free the account under attack."""
        by_debt = sorted(self._whole_again_at.items(), key=lambda counter: counter[1])
        self._whole_again_at = dict(by_debt[MAX_COUNTERS // 4 :])
