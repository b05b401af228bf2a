"""The roles, and what each may do."""

from dataclasses import dataclass
from typing import Literal

Role = Literal["admin", "analyst", "auditor"]
Permission = Literal[
    "read-evidence", "read-fleet", "verify", "import", "investigate", "read-ledger", "administer"
]

_EVERYONE: tuple[Permission, ...] = ("read-evidence", "read-fleet", "verify")
PERMISSIONS: dict[Role, tuple[Permission, ...]] = {
    "admin": (*_EVERYONE, "import", "investigate", "read-ledger", "administer"),
    "analyst": (*_EVERYONE, "import", "investigate"),
    "auditor": (*_EVERYONE, "read-ledger"),
}
ROLES = tuple(PERMISSIONS)


def covers(role: Role, other: Role) -> bool:
    """Whether `role` may do all that `other` may. Analyst and auditor do not cover each other."""
    return set(PERMISSIONS[role]) >= set(PERMISSIONS[other])


@dataclass(frozen=True)
class Caller:
    """Whose request this is. Without a `user_id`, it is the data folder's owner."""

    name: str
    role: Role
    user_id: int | None = None
    via: Literal["folder", "session", "token"] = "folder"
    token_id: str | None = None

    @property
    def is_owner(self) -> bool:
        return self.user_id is None

    @property
    def actor(self) -> str:
        """The caller as the ledger names them."""
        person = "owner" if self.is_owner else f"user:{self.name}"
        return f"{person} (token {self.token_id})" if self.token_id else person


OWNER = Caller("owner", "admin")
