from fastapi import APIRouter

from sealtrace.auth.permissions import CanAdminister
from sealtrace.index import service
from sealtrace.index.schemas import Reindexed, Store
from sealtrace.routing.dependencies import Folder

router = APIRouter(tags=["index"])


@router.post("/reindex")
def reindex(
    folder: Folder, _: CanAdminister, skip_damaged: bool = False, to: Store | None = None
) -> Reindexed:
    """Rebuild the search index and graph from the evidence. Ids and answers stay the same.

    `to` moves them: Elasticsearch is the cluster that the server's environment names.
    """
    return service.reindex(folder, skip_damaged=skip_damaged, to=to)
