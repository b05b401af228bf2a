"""Who may call the routes under `agent/`, which the general guard leaves to us.

Those routes declare no body parameter: FastAPI would read it before it asks for credentials.
"""

from typing import Annotated

from fastapi import Depends, Request

from sealtrace.api.dependencies import Folder
from sealtrace.fleet import enrolment, uploads
from sealtrace.fleet.repository import Agent, Token


def _bearer(request: Request) -> str:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


def _token(folder: Folder, request: Request) -> Token:
    return enrolment.identify_token(folder, _bearer(request))


def _agent(folder: Folder, request: Request) -> Agent:
    return uploads.identify_agent(folder, _bearer(request))


TokenHolder = Annotated[Token, Depends(_token)]
EnrolledAgent = Annotated[Agent, Depends(_agent)]
