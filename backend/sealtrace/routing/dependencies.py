"""What routes ask for in their signatures."""

from typing import Annotated

from fastapi import Depends, Request

from sealtrace.folder import DataFolder
from sealtrace.network.address import public_url


async def _folder(request: Request) -> DataFolder:
    folder: DataFolder = request.app.state.folder
    return folder


Folder = Annotated[DataFolder, Depends(_folder)]


def _public_url(folder: Folder, request: Request) -> str:
    return public_url(folder, str(request.base_url))


# Where other people reach this server.
PublicUrl = Annotated[str, Depends(_public_url)]
