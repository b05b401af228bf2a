from typing import NotRequired

from typing_extensions import TypedDict

from sealtrace.roles import Role


class MaskPattern(TypedDict):
    """An RE2 expression. What its groups match is masked, or without groups, all of its match."""

    name: str
    pattern: str


class Masking(TypedDict):
    """Admins see secrets in any case, since they can change this."""

    masked_roles: list[Role]
    patterns: list[MaskPattern]


class MaskingPage(Masking):
    default_patterns: list[MaskPattern]


class MaskingChange(TypedDict):
    masked_roles: NotRequired[list[Role]]
    patterns: NotRequired[list[MaskPattern]]


class MaskTrial(TypedDict):
    """Without `patterns`, those in force are tried."""

    text: str
    patterns: NotRequired[list[MaskPattern]]


class MaskedText(TypedDict):
    text: str
