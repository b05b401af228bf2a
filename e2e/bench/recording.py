"""A varied audit log: real work, recorded once under auditd in the guest and kept in `.cache/`."""

import gzip
import sys
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from backend.tests.support import ROOT
from e2e.guest import Guest

WORK = Path(__file__).with_name("work")
RULES = ROOT / "backend/sealtrace/index/provenance.rules"
CACHE = ROOT / ".cache/recordings"
PACKAGES = ("git", "libc6-dev", "make", "nginx-light", "python3", "rsync", "sqlite3", "tcc")


def recorded_work() -> Path:
    """Takes a few minutes the first time."""
    scripts = sorted(WORK.iterdir())
    key = sha256(b"\0".join(path.read_bytes() for path in [RULES, *scripts])).hexdigest()[:16]
    log = CACHE / f"{key}.log"
    if not log.exists():
        print("Recording work in the guest", file=sys.stderr)
        CACHE.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=CACHE) as scratch:
            draft = Path(scratch) / "audit.log"
            draft.write_bytes(_record(Path(scratch), scripts))
            draft.rename(log)
    return log


def _record(scratch: Path, scripts: list[Path]) -> bytes:
    with Guest(scratch, packages=PACKAGES) as guest:
        for script in scripts:
            guest.put(script, f"/opt/work/{script.name}", mode=0o755)
        guest.put(RULES, "/opt/work/rules")
        guest.run("/opt/work/start")
        guest.run("/opt/work/admin >/tmp/admin.out 2>&1 &\necho $! >/run/admin.pid")
        guest.run_as("alice", "/opt/work/developer")
        guest.wait_for("! kill -0 $(cat /run/admin.pid)")
        guest.run("test -e /run/admin.done || { cat /tmp/admin.out; false; }")
        log = gzip.decompress(guest.run("/opt/work/finish").stdout)
        guest.run("auditctl -s | grep -x 'lost 0'")
        return log
