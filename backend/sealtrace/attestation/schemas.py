"""Hashes and measurements are 64 hex digits."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from sealtrace.assurance.schemas import Authority, Enclave, Platform, PlatformFamily, Start, State
from sealtrace.evidence.models import Assurance

MAX_PAGE = 200
MAX_COLLATERAL_BYTES = 768 << 10
#: Those that a policy can accept beside `UpToDate`.
TCB_STATUSES = (
    *("SWHardeningNeeded", "ConfigurationNeeded", "ConfigurationAndSWHardeningNeeded"),
    *("OutOfDate", "OutOfDateConfigurationNeeded"),
)


class QuoteCheck(TypedDict):
    """The quote in `block`, as it was judged at `judged_at`.

    `collateral` is the hash of what it was judged with. What the check did not reach is null.
    """

    block: int
    judged_at: str
    enclave: Enclave | None
    root: Literal["intel", "test"] | None
    fmspc: str | None
    authority: Authority | None
    tcb_status: str | None
    advisories: list[str]
    valid_until: str | None
    collateral: str | None


class CoreRun(TypedDict):
    """The blocks from one start of a trusted core, or, if `run` is null, a stretch without one.

    `last_block` is null for the log's newest. `platform` and `start` are the core's own word.
    `reason` names why the assurance is not `sgx`, and `explanation` says it in a sentence or two.
    `warning` says that newer collateral would no longer pass a quote that was accepted.
    """

    run: str | None
    first_block: int
    last_block: int | None
    seen_at: str
    platform: Platform | None
    start: Start | None
    state: State
    assurance: Assurance
    reason: str | None
    explanation: str
    warning: str | None
    quote: QuoteCheck | None


class HostAttestation(TypedDict):
    """`latest` is null if no trusted core has sealed any of the host's blocks."""

    host: str
    log: str
    assurance: Assurance
    latest: CoreRun | None


class FleetAttestation(TypedDict):
    hosts: list[HostAttestation]


class CoreRunPage(TypedDict):
    """Newest first. While `next` is not null, repeat the request with `before` set to it.

    Blocks before the oldest run are `software`.
    """

    host: str
    log: str
    runs: list[CoreRun]
    next: int | None


class CollateralSourceChange(TypedDict):
    """`url` is a PCCS, or Intel's service, which needs `root_crl_url` too.

    `tls_root` is a certificate in PEM, for a PCCS that the system does not trust.
    """

    url: str
    root_crl_url: NotRequired[str]
    tls_root: NotRequired[str]


class CollateralSource(TypedDict):
    """The addresses lack any password and query. `failure` says why the last try gave nothing."""

    url: str
    root_crl_url: str | None
    has_tls_root: bool
    tried_at: str | None
    failure: str | None


class NewCollateral(TypedDict):
    """`text` is the content of a file from `sealtrace attestation fetch`."""

    text: str


class CollateralSummary(PlatformFamily):
    """Its signatures are checked with each quote that it is used for."""

    sha256: str
    valid_from: str
    valid_until: str
    is_current: bool
    added_at: str


class CollateralOverview(TypedDict):
    """`held` has the newest for each family of platforms. Quotes wait for those in `wanted`."""

    source: CollateralSource | None
    held: list[CollateralSummary]
    wanted: list[PlatformFamily]
