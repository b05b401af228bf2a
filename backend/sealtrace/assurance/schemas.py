"""What a run's statement and quote say, and the policy that they are judged by."""

from typing import Literal

from typing_extensions import TypedDict

Platform = Literal["process", "sgx-simulation", "sgx"]
Start = Literal["initialised", "resumed", "state-missing", "state-damaged", "state-stale"]
#: `pending` waits for a quote, collateral or the policy. A run that claims no SGX is `unattested`.
State = Literal["attested", "pending", "refused", "unattested"]
Authority = Literal["processor", "platform"]


class Enclave(TypedDict):
    mrenclave: str
    mrsigner: str
    product: int
    svn: int


class PlatformFamily(TypedDict):
    fmspc: str
    authority: Authority


class EnclaveSigner(TypedDict):
    mrsigner: str
    product: int
    min_svn: int


class AttestationPolicy(TypedDict):
    """Without `measurements` and `signers` it accepts nothing.

    `UpToDate` always passes, beside `tcb_statuses`. Each advisory that applies to a platform must
    be in `advisories`. Under `test_roots`, which are certificates' hashes, a quote gives
    `sgx-simulated` at best.
    """

    measurements: list[str]
    signers: list[EnclaveSigner]
    tcb_statuses: list[str]
    advisories: list[str]
    test_roots: list[str]
