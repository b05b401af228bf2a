"""What routes ask for in their signatures."""

from typing import Annotated

from fastapi import Depends, Request

from sealtrace.folder import DataFolder


async def _folder(request: Request) -> DataFolder:
    folder: DataFolder = request.app.state.folder
    return folder


Folder = Annotated[DataFolder, Depends(_folder)]
