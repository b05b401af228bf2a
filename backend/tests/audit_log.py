"""Writes made-up audit logs, in the words that a 64-bit x86 kernel would use."""

import io
import ipaddress
from dataclasses import dataclass, field

from sealtrace.imports import service as imports
from sealtrace.imports.offers import File

# fmt: off
CALLS = {
    "read": 0, "write": 1, "close": 3, "mmap": 9, "ioctl": 16, "dup2": 33, "sendfile": 40,
    "socket": 41, "connect": 42, "accept": 43, "sendto": 44, "recvfrom": 45, "bind": 49,
    "socketpair": 53, "clone": 56, "vfork": 58, "execve": 59, "fcntl": 72, "ftruncate": 77,
    "rename": 82, "link": 86, "unlink": 87, "chmod": 90, "ptrace": 101, "exit_group": 231,
    "openat": 257, "unlinkat": 263, "splice": 275, "pipe2": 293, "memfd_create": 319,
    "copy_file_range": 326, "clone3": 435, "close_range": 436,
}
# fmt: on
AT_FDCWD = 0xFFFFFF9C
O_RDONLY, O_WRONLY, O_RDWR, O_CREAT, O_TRUNC, O_CLOEXEC = 0, 1, 2, 0o100, 0o1000, 0o2000000
DIRECTORY, FIFO, DEVICE = 0o040755, 0o010644, 0o020666
START_MILLIS = 1_750_000_000_000


def path(name, inode, nametype="NORMAL", mode=0o100644, rdev="00:00"):
    return (
        "PATH",
        f'name="{name}" inode={inode} dev=fe:01 mode=0{mode:o} ouid=0 ogid=0 rdev={rdev} '
        f"nametype={nametype}",
    )


def address(text):
    """A SOCKADDR record for `ip:port` or a Unix path."""
    if ":" not in text:
        return "SOCKADDR", f"saddr=0100{text.encode().hex().upper()}00"
    ip, port = text.split(":")
    return "SOCKADDR", f"saddr=0200{int(port):04X}{int(ipaddress.ip_address(ip)):08X}{0:016X}"


@dataclass
class AuditLog:
    node: str | None = None
    serial: int = 0
    millis: int = START_MILLIS
    #: The text of each event.
    events: list[str] = field(default_factory=list)

    def process(self, pid, exe="/bin/sh", ppid=0, logs_reads=True):
        """A process that is running already."""
        process = Process(self, pid, ppid, exe, logs_reads)
        process.load_libraries()
        return process

    def emit(self, records, began_millis_ago=0):
        self.serial = (self.serial + 1) % 2**32
        self.millis += 10
        seconds, millis = divmod(self.millis - began_millis_ago, 1000)
        prefix = f"node={self.node} " if self.node else ""
        stamp = f"msg=audit({seconds}.{millis:03}:{self.serial}):"
        self.events.append(
            "".join(f"{prefix}type={kind} {stamp} {body}\n" for kind, body in records)
        )

    def reboot(self):
        self.serial, self.millis = 0, self.millis + 60_000

    def __bytes__(self):
        return "".join(self.events).encode()


@dataclass
class Process:
    log: AuditLog
    pid: int
    ppid: int
    exe: str
    logs_reads: bool

    def call(self, name, *args, exit=0, records=(), began_millis_ago=0):
        outcome = (
            "" if name == "exit_group" else f"success={'no' if exit < 0 else 'yes'} exit={exit} "
        )
        registers = " ".join(f"a{n}={value:x}" for n, value in enumerate((*args, 0, 0, 0, 0)[:4]))
        paths = [body for kind, body in records if kind == "PATH"]
        syscall = (
            f"arch=c000003e syscall={CALLS[name]} {outcome}{registers} items={len(paths)} "
            f"ppid={self.ppid} pid={self.pid} auid=1000 uid=1000 gid=1000 tty=(none) ses=1 "
            f'comm="{self.exe.rpartition("/")[2]}" exe="{self.exe}" key=(null)'
        )
        self.log.emit(
            [
                ("SYSCALL", syscall),
                *(record for record in records if record[0] != "PATH"),
                *([("CWD", 'cwd="/work"')] if paths else []),
                *(("PATH", f"item={n} {body}") for n, body in enumerate(paths)),
                ("PROCTITLE", f'proctitle="{self.exe}"'),
            ],
            began_millis_ago,
        )

    def load_libraries(self):
        """Every dynamic program reads at once, which shows that the rules log its reads."""
        if self.logs_reads:
            self.call("read", 999, exit=0)

    def child(self, pid):
        """A child whose fork is not logged, or not yet."""
        return Process(self.log, pid, self.pid, self.exe, self.logs_reads)

    def fork(self, pid, flags=0x11):
        self.call("clone", flags, exit=pid)
        return self.child(pid)

    def exec(self, exe, inode, load=True):
        self.exe = exe
        self.call("execve", records=[("EXECVE", f'argc=1 a0="{exe}"'), path(exe, inode)])
        if load:
            self.load_libraries()
        return self

    def open(self, fd, name, inode, flags=O_RDONLY, dirfd=AT_FDCWD, **details):
        self.call("openat", dirfd, 0, flags, exit=fd, records=[path(name, inode, **details)])

    def create(self, fd, name, inode, flags=O_WRONLY):
        records = [path("/work", 2, "PARENT", DIRECTORY), path(name, inode, "CREATE")]
        self.call("openat", AT_FDCWD, 0, flags | O_CREAT | O_TRUNC, exit=fd, records=records)

    def read(self, fd, **details):
        self.call("read", fd, exit=10, **details)

    def write(self, fd, **details):
        self.call("write", fd, exit=10, **details)

    def read_file(self, name, inode):
        self.open(90, name, inode)
        self.read(90)

    def write_file(self, name, inode):
        self.create(91, name, inode)
        self.write(91)

    def pipe(self, read_end, write_end, flags=0):
        self.call("pipe2", 0, flags, records=[("FD_PAIR", f"fd0={read_end} fd1={write_end}")])

    def unlink(self, name, inode):
        self.call(
            "unlink", records=[path("/work", 2, "PARENT", DIRECTORY), path(name, inode, "DELETE")]
        )

    def rename(self, old, new, inode, replaced=None, **details):
        records = [
            path(old, inode, "DELETE", **details),
            *([path(new, replaced, "DELETE")] if replaced else []),
            path(new, inode, "CREATE", **details),
        ]
        self.call("rename", records=records)

    def link(self, old, new, inode):
        self.call("link", records=[path(old, inode), path(new, inode, "CREATE")])

    def exit(self):
        self.call("exit_group")


def import_texts(folder, *texts, host=None):
    """One import of these files, in this process."""
    offers = [File(f"audit.log.{n}", io.BytesIO(bytes(text)).read) for n, text in enumerate(texts)]
    options = {"host": host, "timezone": None, "date_order": None}
    return imports.import_files(folder, offers, options, None)
