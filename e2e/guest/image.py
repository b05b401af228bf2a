"""The guest's kernel and disk, made from Debian's packages once and kept in `.cache/guest/`.

Only the standard library is used, so that the image can be built before anything is set up.
"""

import fcntl
import getpass
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
CACHE = HERE.parents[1] / ".cache/guest"

# apt takes the essential packages for granted, so those that the guest uses are named too.
PACKAGES = """
    auditd base-files base-passwd bash coreutils curl dash diffutils dpkg findutils grep gzip
    hostname init-system-helpers iproute2 kmod libc-bin libpam-runtime mawk mount perl-base procps
    sed sudo systemd systemd-sysv tar util-linux
""".split()  # noqa: SIM905


class GuestError(Exception):
    pass


class Image(NamedTuple):
    kernel: Path
    disk: Path


def need(program: str, package: str) -> str:
    if path := shutil.which(program, path=f"{os.environ['PATH']}:/usr/sbin:/sbin"):
        return path
    raise GuestError(f"{program} is missing: the guest needs Debian's package {package}.")


def cached_image(more_packages: Sequence[str] = ()) -> Image:
    """Delete the cache to get Debian's newer versions: the key holds only the packages' names."""
    packages = sorted({*PACKAGES, *more_packages})
    home = CACHE / _key(packages)
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not home.exists():
            with tempfile.TemporaryDirectory(dir=CACHE) as work:
                _build(packages, Path(work)).rename(home)
    return Image(home / "kernel", home / "disk")


def _key(packages: list[str]) -> str:
    digest = sha256(" ".join(packages).encode())
    for path in [HERE / "rootfs.py", *sorted((HERE / "files").iterdir())]:
        digest.update(sha256(path.name.encode() + b"\0" + path.read_bytes()).digest())
    return digest.hexdigest()[:16]


def _build(packages: list[str], work: Path) -> Path:
    mke2fs = need("mke2fs", "e2fsprogs")
    # The files must seem to be root's when mke2fs copies them.
    as_root = [] if os.geteuid() == 0 else [need("fakeroot", "fakeroot")]
    try:
        _download(packages, work)
    except GuestError:
        # The machine's package lists are missing or stale, and only root may write them.
        (work / "lists/partial").mkdir(parents=True)
        own_lists = f"-oDir::State::Lists={work / 'lists'}"
        _apt(work, "apt-get", own_lists, "update")
        _download(packages, work, own_lists)
    _run(work, *as_root, sys.executable, "-I", str(HERE / "rootfs.py"), mke2fs)
    return work / "image"


def _download(packages: list[str], work: Path, *options: str) -> None:
    """Without the kernel's dependencies: they only make an initrd, and the guest needs none."""
    (work / "nothing-installed").touch()
    plan = _apt(work, "apt-get", *options, "-s", "--no-install-recommends", "install", *packages)
    names = [line.split()[1] for line in plan.splitlines() if line.startswith("Inst ")]
    depends = _apt(work, "apt-cache", *options, "depends", "linux-image-cloud-amd64").split()
    kernel = depends[depends.index("Depends:") + 1]
    _apt(work, "apt-get", *options, "download", kernel, *names)


def _apt(work: Path, program: str, *words: str) -> str:
    return _run(
        work,
        need(program, "apt"),
        f"-oDir::State::status={work / 'nothing-installed'}",
        f"-oDir::Cache={work}",
        "-oDir::Cache::pkgcache=packages.bin",
        f"-oAPT::Sandbox::User={getpass.getuser()}",
        "-oAcquire::Retries=3",
        "-oDebug::NoLocking=1",
        *words,
    )


def _run(work: Path, *command: str) -> str:
    environment = os.environ | {"LC_ALL": "C"}
    done = subprocess.run(command, cwd=work, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise GuestError(f"The guest's image cannot be built; {command[0]} says:\n{done.stderr}")
    return done.stdout
