"""What a route asks of its caller. Each route names one in its signature: `_: CanReadFleet`."""

from collections.abc import Awaitable, Callable
from typing import Annotated

from fastapi import Depends, Request

from sealtrace.errors import Forbidden, Unauthorized
from sealtrace.roles import PERMISSIONS, Caller, Permission


async def _caller(request: Request) -> Caller:
    caller: Caller | None = getattr(request.state, "caller", None)
    if caller is None:
        raise Unauthorized("This route needs a person's token or session; sign in first.")
    return caller


def _requiring(permission: Permission) -> Callable[[Request], Awaitable[Caller]]:
    able = " or ".join(role for role, granted in PERMISSIONS.items() if permission in granted)

    async def check(request: Request) -> Caller:
        caller = await _caller(request)
        if permission not in PERMISSIONS[caller.role]:
            raise Forbidden(
                f"This needs the role {able}, and yours is {caller.role}; ask an admin."
            )
        return caller

    return check


async def _folder_holder(request: Request) -> Caller:
    caller = await _caller(request)
    if caller.via != "folder":
        raise Forbidden("Only the data folder's cli-token may do this; run it on the server.")
    return caller


async def _person_or_admin(request: Request) -> Caller:
    """Otherwise a stolen token could make itself a successor."""
    caller = await _caller(request)
    if caller.via == "token" and caller.role != "admin":
        raise Forbidden("Only an admin's API token may do this; use your account page.")
    return caller


HoldsFolder = Annotated[Caller, Depends(_folder_holder)]
CanManageOwnAccount = Annotated[Caller, Depends(_person_or_admin)]
CanReadEvidence = Annotated[Caller, Depends(_requiring("read-evidence"))]
CanReadFleet = Annotated[Caller, Depends(_requiring("read-fleet"))]
CanVerify = Annotated[Caller, Depends(_requiring("verify"))]
CanImport = Annotated[Caller, Depends(_requiring("import"))]
CanInvestigate = Annotated[Caller, Depends(_requiring("investigate"))]
CanReadLedger = Annotated[Caller, Depends(_requiring("read-ledger"))]
CanAdminister = Annotated[Caller, Depends(_requiring("administer"))]
