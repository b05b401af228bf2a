from fastapi import APIRouter

from sealtrace.auth.permissions import CanInvestigate, CanReadEvidence
from sealtrace.routing.dependencies import Folder
from sealtrace.saved_searches import service
from sealtrace.saved_searches.schemas import (
    NewSavedSearch,
    SavedSearch,
    SavedSearchChange,
    SavedSearchList,
)

router = APIRouter(tags=["saved searches"])


@router.get("/saved-searches")
def list_saved_searches(folder: Folder, _: CanReadEvidence) -> SavedSearchList:
    """The searches that anyone has saved."""
    return service.list_searches(folder)


@router.post("/saved-searches")
def save_search(folder: Folder, _: CanInvestigate, body: NewSavedSearch) -> SavedSearch:
    """Save a search under a name that no other has."""
    return service.save_search(folder, body)


@router.patch("/saved-searches/{search}")
def change_saved_search(
    folder: Folder, _: CanInvestigate, search: int, body: SavedSearchChange
) -> SavedSearch:
    """Rename it, or replace its parameters."""
    return service.change_search(folder, search, body)


@router.delete("/saved-searches/{search}")
def delete_saved_search(folder: Folder, _: CanInvestigate, search: int) -> SavedSearch:
    """Delete it for everyone."""
    return service.delete_search(folder, search)
