import json
from typing import Any

from sealtrace.folder import DataFolder
from sealtrace.search.schemas import MAX_PAGE_SIZE
from sealtrace.search.service import Criteria, find_events


def events(folder: DataFolder) -> list[Any]:
    """Every event, less what says where and in which form it was sealed."""
    page = find_events(folder, Criteria(), MAX_PAGE_SIZE)
    assert page.next is None
    documents = [json.loads(document) for document in page.documents]
    for document in documents:
        del document["event"]["id"], document["sealtrace"]["log"]
        document["event"]["original"] = len(document["event"]["original"])
    return documents
