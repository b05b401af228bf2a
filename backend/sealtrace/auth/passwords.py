"""Argon2id, in bounded memory."""

import threading
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError
from argon2.profiles import RFC_9106_LOW_MEMORY

from sealtrace.errors import BadInput, Unavailable

MIN_LENGTH = 12
MAX_LENGTH = 256
MIN_DISTINCT = 5
# Each hash takes 64 MiB, and each waiting caller takes one of the server's threads.
AT_ONCE = 2
MAX_STRANGERS = 10

hasher = PasswordHasher.from_parameters(RFC_9106_LOW_MEMORY)
_running = threading.BoundedSemaphore(AT_ONCE)
_strangers = threading.BoundedSemaphore(MAX_STRANGERS)


def hash_new(password: str, name: str) -> str:
    """Check the rules, then hash."""
    password = _normal(password)
    if not MIN_LENGTH <= len(password) <= MAX_LENGTH:
        raise BadInput(
            f"A password has {MIN_LENGTH} to {MAX_LENGTH} characters; a few words make a good one."
        )
    if len(set(password)) < MIN_DISTINCT or password.lower() == name:
        raise BadInput("This password is too easy to guess; a few words make a good one.")
    with _running:
        return hasher.hash(password)


def matches(password: str, stored: str | None) -> bool:
    """Without a `stored` hash the work is the same, so the time does not tell which names exist."""
    password = _normal(password)
    with _running:
        if stored is None:
            hasher.hash(password)
            return False
        try:
            return hasher.verify(stored, password)
        except (VerificationError, InvalidHashError):
            return False


@contextmanager
def place_in_queue() -> Iterator[None]:
    """Held by a stranger while their password is checked."""
    if not _strangers.acquire(blocking=False):
        raise Unavailable("Many people are signing in; try again in a moment.", retry_after=2)
    try:
        yield
    finally:
        _strangers.release()


def _normal(password: str) -> str:
    """Keyboards differ in how they spell an accented letter."""
    return unicodedata.normalize("NFKC", password)
