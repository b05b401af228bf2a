from fastapi import APIRouter

from sealtrace.api.dependencies import Folder
from sealtrace.index import service
from sealtrace.index.schemas import Reindexed

router = APIRouter(tags=["index"])


@router.post("/reindex")
def reindex(folder: Folder) -> Reindexed:
    """Rebuild the search index and graph from the evidence. Ids and answers stay the same."""
    return service.reindex(folder)
