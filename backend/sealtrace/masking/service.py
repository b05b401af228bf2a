"""The patterns and roles in force. A change counts at once, for old events too."""

import re
import threading
from functools import cached_property

from sealtrace.errors import BadInput, Forbidden
from sealtrace.folder import DataFolder
from sealtrace.ledger.service import record
from sealtrace.masking import repository
from sealtrace.masking.defaults import DEFAULTS
from sealtrace.masking.mask import Mask
from sealtrace.masking.schemas import (
    MaskedText,
    Masking,
    MaskingChange,
    MaskingPage,
    MaskPattern,
    MaskTrial,
)
from sealtrace.masking.viewer import viewing_role
from sealtrace.roles import Role

MAX_PATTERNS = 100
MAX_PATTERN_LENGTH = 1000


class _Policy:
    def __init__(self, masking: Masking) -> None:
        self.masking = masking

    @cached_property
    def mask(self) -> Mask:
        return Mask(self.masking["patterns"])


class _Kept:
    def __init__(self, folder: DataFolder) -> None:
        self.lock = threading.Lock()
        with folder.reading() as connection:
            self.policy = _Policy(repository.stored(connection) or DEFAULTS)


def current(folder: DataFolder) -> Mask:
    """For text that anyone may come to read."""
    return folder.shared(_Kept).policy.mask


def for_viewer(folder: DataFolder) -> Mask | None:
    """None if whoever is asking may see everything."""
    return for_role(folder, viewing_role())


def for_role(folder: DataFolder, role: Role) -> Mask | None:
    if role == "admin":
        return None
    policy = folder.shared(_Kept).policy
    is_masked = role in policy.masking["masked_roles"] and policy.masking["patterns"]
    return policy.mask if is_masked else None


def refuse_unmaskable(folder: DataFolder, what: str) -> None:
    if for_viewer(folder):
        raise Forbidden(
            f"{what} cannot be masked, and the role {viewing_role()} may not see secrets; "
            "ask an admin."
        )


def describe(folder: DataFolder) -> MaskingPage:
    return {**folder.shared(_Kept).policy.masking, "default_patterns": DEFAULTS["patterns"]}


def change(folder: DataFolder, changes: MaskingChange) -> MaskingPage:
    if "admin" in changes.get("masked_roles", ()):
        raise BadInput("Admins can change the masks, so none can apply to them; leave admin out.")
    _checked(changes.get("patterns", []))
    kept = folder.shared(_Kept)
    with kept.lock:
        old = kept.policy.masking
        new = Masking(
            masked_roles=sorted(set(changes.get("masked_roles", old["masked_roles"]))),
            patterns=changes.get("patterns", old["patterns"]),
        )
        if new != old:
            with folder.transaction() as connection:
                repository.store(connection, new)
                # Names only: a pattern may spell a secret out, and auditors read the ledger.
                record(
                    connection,
                    "masking.change",
                    masked_roles=[*new["masked_roles"]],
                    added=[it["name"] for it in new["patterns"] if it not in old["patterns"]],
                    removed=[it["name"] for it in old["patterns"] if it not in new["patterns"]],
                )
            kept.policy = _Policy(new)
    return describe(folder)


def try_masks(folder: DataFolder, trial: MaskTrial) -> MaskedText:
    mask = _checked(trial["patterns"]) if "patterns" in trial else current(folder)
    return {"text": mask.text(trial["text"].encode(errors="replace").decode())}


def _checked(patterns: list[MaskPattern]) -> Mask:
    if len(patterns) > MAX_PATTERNS:
        raise BadInput(f"There can be at most {MAX_PATTERNS} patterns; join some with `|`.")
    names = [each["name"] for each in patterns]
    for name, each in zip(names, patterns, strict=True):
        if not re.fullmatch(r"[\w.-]{1,64}", name):
            raise BadInput("A pattern's name is 1 to 64 letters, digits, `_`, `.` or `-`.")
        if names.count(name) > 1:
            raise BadInput(f"Two patterns are named {name}; rename or remove one.")
        if not 0 < len(each["pattern"]) <= MAX_PATTERN_LENGTH:
            raise BadInput(f"The pattern {name} must have 1 to {MAX_PATTERN_LENGTH:,} characters.")
    return Mask(patterns)
