"""Small C programs that make known calls."""

import os
import subprocess
from hashlib import sha256
from pathlib import Path

HERE = Path(__file__).parent
CACHE = HERE.parents[2] / ".cache/workloads"


def workload(name: str, folder: Path = HERE) -> Path:
    """`NAME.c`, compiled statically, so that it runs in the guest and in a bare container too."""
    source = folder / f"{name}.c"
    program = CACHE / sha256(source.read_bytes()).hexdigest()[:16] / name
    if not program.exists():
        program.parent.mkdir(parents=True, exist_ok=True)
        unfinished = program.with_suffix(f".{os.getpid()}")
        options = ["-O1", "-Wall", "-Werror", "-static", "-pthread"]
        subprocess.run(["cc", *options, source, "-o", unfinished], check=True)
        unfinished.rename(program)
    return program
