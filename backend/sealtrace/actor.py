"""Who is acting, for the ledger. It follows a request into the threads that serve it."""

import os
import pwd
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_actor: ContextVar[str] = ContextVar("actor")


def current_actor() -> str:
    """Outside a server, that is the Unix account that runs the command."""
    return _actor.get(None) or f"local:{_account()}"


@contextmanager
def acting_as(name: str) -> Iterator[None]:
    token = _actor.set(name)
    try:
        yield
    finally:
        _actor.reset(token)


def _account() -> str:
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return str(os.getuid())
