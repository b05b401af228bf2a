"""The role of whoever will read an answer. It follows a request into the threads that serve it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

from sealtrace.roles import Role

#: Jobs and local commands have the data folder itself, so nothing is hidden from them.
_role: ContextVar[Role] = ContextVar("role", default="admin")


def viewing_role() -> Role:
    return _role.get()


@contextmanager
def viewing_as(role: Role) -> Iterator[None]:
    token = _role.set(role)
    try:
        yield
    finally:
        _role.reset(token)


def unmasked() -> AbstractContextManager[None]:
    """For work that a request sets off, but whose outcome is everyone's."""
    return viewing_as("admin")
