"""Who may call the routes under `agent/`, which the general guard leaves to us.

Those routes declare no body parameter: FastAPI would read it before it asks for credentials.
"""

from typing import Annotated

from fastapi import Depends, Request

from sealtrace.agents import uploads
from sealtrace.auth.guard import bearer
from sealtrace.fleet import tokens
from sealtrace.fleet.live import LiveHost
from sealtrace.fleet.repository import Token
from sealtrace.routing.dependencies import Folder


def _token(folder: Folder, request: Request) -> Token:
    return tokens.identify_token(folder, bearer(request) or "")


def _usable_token(folder: Folder, request: Request) -> Token:
    token = _token(folder, request)
    tokens.check_usable(token)
    return token


async def _agent(folder: Folder, request: Request) -> LiveHost:
    return uploads.identify_agent(folder, bearer(request) or "")


#: A token that is not revoked, though it may be used up or expired.
TokenHolder = Annotated[Token, Depends(_token)]
UsableToken = Annotated[Token, Depends(_usable_token)]
EnrolledAgent = Annotated[LiveHost, Depends(_agent)]
