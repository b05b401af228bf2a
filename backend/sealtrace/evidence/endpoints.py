from fastapi import APIRouter

from sealtrace.api.dependencies import Folder
from sealtrace.auth.permissions import CanVerify
from sealtrace.evidence import verification
from sealtrace.evidence.schemas import Verification

router = APIRouter(tags=["evidence"])


@router.post("/verify")
def verify_evidence(folder: Folder, _: CanVerify) -> Verification:
    """Check every stored byte of evidence. The status is 200 whatever the verdict."""
    return verification.verify(folder)
