from typing import Literal, NotRequired

from typing_extensions import TypedDict

from sealtrace.evidence.models import Assurance

DEFAULT_TOKEN_USES = 1
DEFAULT_TOKEN_SECONDS = 24 * 3600


class TokenRequest(TypedDict):
    """By default, a token enrols one agent within a day."""

    uses: NotRequired[int]
    expires_in_seconds: NotRequired[int]


class EnrolmentToken(TypedDict):
    """The token is shown this once: the server keeps only its hash."""

    token: str
    uses: int
    expires_at: str


class EnrolmentRequest(TypedDict):
    """`key_record` (hex) commits to the agent's first keys, and its hash is the log's id.

    `credential_sha256` (hex) is the hash of the bearer token that the agent will upload with.
    """

    name: str
    key_record: str
    credential_sha256: str


class Enrolment(TypedDict):
    """`earlier_enrolments` counts the agents that took this name before."""

    name: str
    log: str
    earlier_enrolments: int


class Acknowledgement(TypedDict):
    """Every block numbered below `blocks` is verified and on disk. Send that one next."""

    log: str
    blocks: int


class HostProblem(TypedDict):
    code: Literal["conflict", "missing-blocks"]
    block: int
    message: str


class Host(TypedDict):
    """One enrolment. A host that enrolled twice is listed twice."""

    name: str
    log: str
    assurance: Assurance
    enrolled_at: str
    last_contact: str | None
    blocks: int
    records: int
    stored_bytes: int
    problems: list[HostProblem]


class HostList(TypedDict):
    hosts: list[Host]
