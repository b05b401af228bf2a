"""What the server offers each agent. It is in memory, so that a poll costs no query."""

import threading
from dataclasses import dataclass
from functools import lru_cache

from sealtrace.fleet import messages
from sealtrace.fleet.live import LiveHost
from sealtrace.fleet.schemas import OfferedTemplates
from sealtrace.folder import DataFolder
from sealtrace.reduction import repository

#: A rollout asks for one text many times.
_KEPT_TEXTS = 4


@dataclass(frozen=True)
class Offer:
    log: str
    id: str
    set_id: int | None
    merge: bool
    at: float
    by: str


class Offers:
    """Get it with `folder.shared(Offers)`."""

    def __init__(self, folder: DataFolder) -> None:
        self._folder = folder
        #: Held from storing offers until they are in `by_log`, so that the two agree.
        self.changing = threading.Lock()
        self._text = lru_cache(_KEPT_TEXTS)(self._read_text)
        with folder.reading() as connection:
            rows = connection.execute(repository.offers.select())
            self.by_log = {row.log: Offer(*row) for row in rows}

    def untaken(self, host: LiveHost) -> Offer | None:
        """None also for an agent that does not ask for templates."""
        offer, said = self.by_log.get(host.log.id), host.seen.report and host.seen.report.templates
        return offer if offer and said and said.get("offer") != offer.id else None

    def signed(self, offer: Offer, now: float) -> OfferedTemplates:
        text = "" if offer.set_id is None else self._text(offer.set_id)
        name = bytes.fromhex(offer.id)
        message = messages.offer(self._folder, offer.log, now, name, offer.merge, text)
        return {"message": message.hex(), "text": text}

    def _read_text(self, set_id: int) -> str:
        with self._folder.reading() as connection:
            return repository.set_text(connection, set_id)
