from fastapi import APIRouter

from sealtrace.auth.permissions import CanVerify
from sealtrace.evidence.schemas import Verification
from sealtrace.routing.dependencies import Folder
from sealtrace.verification import service as verification

router = APIRouter(tags=["evidence"])


@router.post("/verify")
def verify_evidence(folder: Folder, _: CanVerify) -> Verification:
    """Check every stored byte of evidence. The status is 200 whatever the verdict."""
    return verification.verify(folder)
