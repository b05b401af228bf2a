from typing import Annotated

from fastapi import APIRouter, Query

from sealtrace.assurance.schemas import AttestationPolicy
from sealtrace.attestation import collateral, policy, service
from sealtrace.attestation.schemas import (
    MAX_PAGE,
    CollateralOverview,
    CollateralSourceChange,
    CollateralSummary,
    CoreRunPage,
    FleetAttestation,
    NewCollateral,
)
from sealtrace.auth.permissions import CanAdminister, CanReadFleet
from sealtrace.routing.dependencies import Folder

router = APIRouter(tags=["attestation"], prefix="/attestation")


@router.get("/hosts")
def list_attestations(folder: Folder, _: CanReadFleet) -> FleetAttestation:
    """Each host's newest run of a trusted core, and what its quote proves."""
    return service.list_hosts(folder)


@router.get("/hosts/{log}")
def list_core_runs(
    folder: Folder,
    _: CanReadFleet,
    log: str,
    before: Annotated[int | None, Query(ge=0, lt=1 << 63)] = None,
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 20,
) -> CoreRunPage:
    """One host's runs, newest first."""
    return service.list_runs(folder, log, before, limit)


@router.get("/policy")
def get_attestation_policy(folder: Folder, _: CanReadFleet) -> AttestationPolicy:
    """Which enclaves and platforms are accepted."""
    return policy.current(folder)


@router.put("/policy")
def set_attestation_policy(
    folder: Folder, _: CanAdminister, body: AttestationPolicy
) -> AttestationPolicy:
    """Replace the policy. The ledger records it, and every quote is judged again."""
    return service.change_policy(folder, body)


@router.get("/collateral")
def get_collateral(folder: Folder, _: CanAdminister) -> CollateralOverview:
    """Where collateral comes from, what is held, and what quotes wait for."""
    return collateral.overview(folder)


@router.post("/collateral")
def add_collateral(folder: Folder, _: CanAdminister, body: NewCollateral) -> CollateralSummary:
    """Add collateral from a file. Quotes that wait for it are judged again."""
    return service.add_collateral(folder, body["text"])


@router.put("/collateral/source")
def set_collateral_source(
    folder: Folder, _: CanAdminister, body: CollateralSourceChange
) -> CollateralOverview:
    """Choose where collateral is fetched. It is asked within seconds of a quote that needs it."""
    return collateral.set_source(folder, body)


@router.delete("/collateral/source")
def remove_collateral_source(folder: Folder, _: CanAdminister) -> CollateralOverview:
    """Stop fetching. What is held stays."""
    return collateral.set_source(folder, None)
