from typing import Annotated, Any

from fastapi import APIRouter, Body

from sealtrace.auth.permissions import CanAdminister, CanReadFleet
from sealtrace.routing.dependencies import Folder
from sealtrace.settings import service
from sealtrace.settings.schemas import SettingsPage

router = APIRouter(tags=["settings"])


@router.get("/settings")
def get_settings(folder: Folder, _: CanReadFleet) -> SettingsPage:
    """Every setting's value, with its meaning, default and bounds."""
    return service.describe(folder)


@router.patch("/settings")
def change_settings(
    folder: Folder, _: CanAdminister, changes: Annotated[dict[str, Any], Body()]
) -> SettingsPage:
    """Change the settings that the body names: all of them or, on an error, none.

    The error's member `setting` names the one at fault.
    """
    return service.change(folder, changes)
