"""The newest checkpoint, kept outside SQLite so that a database which was cut short shows.

It is written after the database has the checkpoint, so a crash leaves it behind, never ahead.
"""

from sealtrace.durable import write_private_file
from sealtrace.folder import DataFolder
from sealtrace.ledger import notes

ANCHOR_FILE = "checkpoint"


def read(folder: DataFolder) -> notes.Checkpoint | None:
    try:
        with (folder.path / ANCHOR_FILE).open("rb") as file:
            return notes.parse(file.read(notes.MAX_NOTE_BYTES + 1))
    except FileNotFoundError:
        return None


def write(folder: DataFolder, checkpoint: notes.Checkpoint) -> None:
    write_private_file(folder.path / ANCHOR_FILE, checkpoint.note)
