"""Builds the application."""

from typing import Any

from fastapi import FastAPI

from sealtrace import __version__
from sealtrace.agents.shortcut import UploadShortcut
from sealtrace.api import openapi
from sealtrace.api.headers import SecurityHeaders
from sealtrace.api.limits import BodyLimits
from sealtrace.api.problems import Problems, replace_framework_errors
from sealtrace.api.proxy import Forwarded
from sealtrace.api.routers import routers
from sealtrace.auth.guard import API_PREFIX, Guard
from sealtrace.auth.service import cli_token
from sealtrace.folder import DataFolder
from sealtrace.web.files import WebApp


class Api(FastAPI):
    """The routes alone, which is enough for the OpenAPI document."""

    def __init__(self) -> None:
        super().__init__(
            title="Sealtrace",
            version=__version__,
            openapi_url=f"{API_PREFIX}/openapi.json",
            docs_url=None,
            redoc_url=None,
            redirect_slashes=False,
            generate_unique_id_function=lambda route: route.name,
        )
        for router in routers():
            self.include_router(router, prefix=API_PREFIX)

    def openapi(self) -> dict[str, Any]:
        return openapi.complete(super().openapi())


def create_app(
    folder: DataFolder, *, uses_own_tls: bool = False, behind_proxy: bool = False
) -> FastAPI:
    app = Api()
    app.state.folder = folder
    app.state.uses_own_tls = uses_own_tls
    app.router.default = WebApp()
    replace_framework_errors(app)
    # The last one added is the outermost.
    app.add_middleware(UploadShortcut, folder=folder)
    app.add_middleware(BodyLimits)
    app.add_middleware(Guard, folder=folder, token=cli_token(folder))
    app.add_middleware(Problems)
    app.add_middleware(SecurityHeaders, uses_own_tls=uses_own_tls)
    if behind_proxy:
        app.add_middleware(Forwarded)
    return app
