"""What is kept of each release, in a folder named for its version. It never changes afterwards.

`stored.tar.xz` holds what a user might have: a data folder and its backup, an agent's state, a
template file, an exhibit and a trust file. The keys in it protect nothing else.
"""

import json
import lzma
import tarfile
from pathlib import Path
from typing import Any

from backend.tests.support import Cli

HERE = Path(__file__).parent
RELEASES = sorted(path.parent for path in HERE.glob("*/stored.tar.xz"))
PASSWORD = "a phrase from an old release"

#: Commands that show what people have stored, and the member of the answer that holds it.
QUESTIONS = {
    "imports list": "imports",
    "users list": "users",
    "searches list": "searches",
    "cases show 1": None,
    "classified list": "classifications",
    "exceptions list": "exceptions",
    "holds list": "holds",
    "channels list": "channels",
    "reduction sets": "sets",
    "stamps list": "stamps",
    "settings show": "settings",
    "search --count": "count",
}


def ask(cli: Cli) -> dict[str, Any]:
    answers = {question: cli.json(*question.split()) for question in QUESTIONS}
    return {it: answers[it][member] if member else answers[it] for it, member in QUESTIONS.items()}


def read(path: Path) -> Any:
    return json.loads(lzma.decompress(path.read_bytes()))


def write(path: Path, value: Any) -> None:
    path.write_bytes(lzma.compress(json.dumps(value, indent=1, sort_keys=True).encode()))


def unpack(release: Path, folder: Path) -> None:
    with tarfile.open(release / "stored.tar.xz") as archive:
        archive.extractall(folder, filter="tar")
