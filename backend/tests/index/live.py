"""A host that sends blocks, without an agent or a server."""

from sealtrace import _engine
from sealtrace.evidence.service import add_agent_log
from sealtrace.ingest.service import accept_blocks


class LiveLog:
    def __init__(self, folder, host="unknown"):
        self.folder = folder
        self.sealer = _engine.TestSealer()
        self.id = self.sealer.log_id
        with folder.transaction() as connection:
            add_agent_log(connection, self.id, host)

    def seal(self, text, settled=False):
        return self.sealer.seal(text.splitlines(keepends=True), settled)

    def send(self, text, settled=False, **options):
        accepted = accept_blocks(self.folder, self.id, self.seal(text, settled), **options)
        assert accepted.outcome == "stored", accepted.reason


def portions(text, chance, most_lines):
    """Cut at any line, so that events are split between blocks."""
    lines = text.splitlines(keepends=True)
    while lines:
        size = chance.randint(1, most_lines)
        yield b"".join(lines[:size])
        del lines[:size]
