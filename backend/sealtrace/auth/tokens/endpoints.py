from fastapi import APIRouter

from sealtrace.auth.permissions import CanManageOwnAccount
from sealtrace.auth.tokens import service
from sealtrace.auth.tokens.schemas import ApiToken, ApiTokenList, ApiTokenRequest, NewApiToken
from sealtrace.routing.dependencies import Folder

router = APIRouter(tags=["people"])


@router.get("/tokens")
def list_api_tokens(folder: Folder, caller: CanManageOwnAccount) -> ApiTokenList:
    """The caller's API tokens, newest first. An admin gets everyone's."""
    return service.list_tokens(folder, caller)


@router.post("/tokens")
def create_api_token(
    folder: Folder, caller: CanManageOwnAccount, body: ApiTokenRequest
) -> NewApiToken:
    """Make an API token. Only this answer shows it."""
    return service.create_token(folder, caller, body)


@router.post("/tokens/{token_id}/revoke")
def revoke_api_token(folder: Folder, caller: CanManageOwnAccount, token_id: str) -> ApiToken:
    """Revoke one of the caller's tokens. An admin may revoke anyone's."""
    return service.revoke_token(folder, caller, token_id)
