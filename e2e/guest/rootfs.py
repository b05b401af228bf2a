"""Turns the packages in the current folder into `image/kernel` and `image/disk`.

No maintainer script runs: here it would act on this machine, and in the guest it would take
minutes. `_configure` does the little that the guest needs of them.
"""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

FILES = Path(__file__).with_name("files")
ROOT = Path("root")
UNITS = ROOT / "etc/systemd/system"
DISK_SIZE = "2G"

# Each takes seconds under emulation, or waits for udev, which the guest lacks.
MASKED_UNITS = """
    dev-hugepages.mount dev-mqueue.mount getty.target kmod-static-nodes.service ldconfig.service
    modprobe@.service proc-sys-fs-binfmt_misc.automount sys-kernel-debug.mount
    sys-kernel-tracing.mount systemd-journal-catalog-update.service systemd-logind.service
    systemd-modules-load.service systemd-random-seed.service systemd-remount-fs.service
    systemd-sysusers.service systemd-tmpfiles-setup-dev.service systemd-update-done.service
    systemd-update-utmp.service systemd-update-utmp-runlevel.service systemd-user-sessions.service
    timers.target
""".split()  # noqa: SIM905


def main(mke2fs: str) -> None:
    for name in ("bin", "sbin", "lib", "lib64"):
        (ROOT / "usr" / name).mkdir(parents=True)
        (ROOT / name).symlink_to(f"usr/{name}")
    (ROOT / "var/lib/dpkg/info").mkdir(parents=True)
    with ThreadPoolExecutor(2) as pool:
        largest_first = sorted(Path().glob("*.deb"), key=lambda path: -path.stat().st_size)
        _write("var/lib/dpkg/status", "\n".join(pool.map(_unpack, largest_first)))
    _configure()
    Path("image").mkdir()
    next(ROOT.glob("boot/vmlinuz-*")).rename("image/kernel")
    subprocess.run([mke2fs, "-q", "-t", "ext4", "-d", ROOT, "image/disk", DISK_SIZE], check=True)


def _unpack(package: Path) -> str:
    """Returns the package's entry in dpkg's database."""
    archive = subprocess.check_output(["dpkg-deb", "--fsys-tarfile", package])
    unread = [f"--exclude=./usr/share/{name}/*" for name in ("doc", "info", "locale", "man")]
    extract = ["tar", "-xpvC", str(ROOT), "--keep-directory-symlink", *unread]
    paths = subprocess.check_output(extract, input=archive).decode().splitlines()
    control = subprocess.check_output(["dpkg-deb", "--field", package], text=True)
    name, _, architecture = package.stem.split("_")
    if "\nMulti-Arch: same\n" in control:
        name += f":{architecture}"
    owned = "".join(f"{path[1:].rstrip('/') or '/.'}\n" for path in paths)
    _write(f"var/lib/dpkg/info/{name}.list", owned)
    return f"{control}Status: install ok installed\n"


def _configure() -> None:
    _write("var/lib/dpkg/info/format", "1\n")
    accounts = ROOT / "usr/share/base-passwd"
    passwd, group = ((accounts / f"{name}.master").read_text() for name in ("passwd", "group"))
    _write("etc/passwd", f"{passwd}alice:*:1000:1000::/tmp:/bin/bash\n")
    _write("etc/group", f"{group}alice:*:1000:\n")
    _write("etc/sudoers.d/alice", "alice ALL=(ALL) NOPASSWD: ALL\n", 0o440)
    for kind in ("auth", "account", "password", "session", "session-noninteractive"):
        _write(f"etc/pam.d/common-{kind}", f"{kind.partition('-')[0]} required pam_permit.so\n")
    shutil.copy(ROOT / "usr/share/libc-bin/nsswitch.conf", ROOT / "etc")
    _write("etc/hostname", "web01\n")
    _write("etc/hosts", "127.0.0.1 localhost web01\n10.0.2.100 host.test\n")
    _write("etc/machine-id", f"{1:032}\n")
    shutil.rmtree(ROOT / "usr/lib/systemd/system-generators")
    (ROOT / "usr/bin/awk").symlink_to("mawk")
    for name in ("run", "lock"):
        shutil.rmtree(ROOT / "var" / name, ignore_errors=True)
    (ROOT / "var/run").symlink_to("/run")

    _write("usr/local/sbin/guest-commands", (FILES / "guest-commands").read_text(), 0o755)
    _write("usr/local/sbin/guest-devices", (FILES / "guest-devices").read_text(), 0o755)
    for unit in FILES.glob("*.service"):
        shutil.copy(unit, UNITS)
    (UNITS / "multi-user.target.wants").mkdir(exist_ok=True)
    for enabled in ("/lib/systemd/system/auditd.service", "../guest-commands.service"):
        (UNITS / "multi-user.target.wants" / Path(enabled).name).symlink_to(enabled)
    for masked in MASKED_UNITS:
        (UNITS / masked).symlink_to("/dev/null")


def _write(name: str, text: str, mode: int = 0o644) -> None:
    path = ROOT / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)


if __name__ == "__main__":
    main(sys.argv[1])
