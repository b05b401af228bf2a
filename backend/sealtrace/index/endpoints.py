from fastapi import APIRouter

from sealtrace.api.dependencies import Folder
from sealtrace.auth.permissions import CanAdminister
from sealtrace.index import service
from sealtrace.index.schemas import Reindexed

router = APIRouter(tags=["index"])


@router.post("/reindex")
def reindex(folder: Folder, _: CanAdminister, skip_damaged: bool = False) -> Reindexed:
    """Rebuild the search index and graph from the evidence. Ids and answers stay the same."""
    return service.reindex(folder, skip_damaged=skip_damaged)
