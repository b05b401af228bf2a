"""A `fingerprint` is ten groups of five digits, for reading aloud."""

from typing_extensions import TypedDict

from sealtrace.assurance.schemas import AttestationPolicy
from sealtrace.stamps.schemas import CertificateSummary


class TrustedLog(TypedDict):
    """`id` is the hash of the log's first key. Blocks from `revoked_from` on are not relied on."""

    id: str
    host: str | None
    revoked_from: int | None


class TrustFile(TypedDict):
    """What a checker of exhibits trusts. Keys are in hex, and certificates are DER in base64."""

    format: str
    version: int
    created_at: str
    server_keys: list[str]
    logs: list[TrustedLog]
    timestamp_roots: list[str]
    checkpoint: str | None
    attestation: AttestationPolicy


class HostKey(TrustedLog):
    fingerprint: str


class TimestampRoot(CertificateSummary):
    """`in_use` is false for that of an earlier authority, which old stamps rest on."""

    in_use: bool


class TrustExport(TypedDict):
    """A trust file that was handed out. Each has its own time, and so its own fingerprint."""

    exported_at: str | None
    sha256: str
    fingerprint: str


class PublicKeys(TypedDict):
    """What a trust file would hold now. `exports` are the newest few that were made."""

    server_key: str
    server_fingerprint: str
    logs: list[HostKey]
    timestamp_roots: list[TimestampRoot]
    exports: list[TrustExport]
