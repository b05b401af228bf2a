"""Made-up ENRICHED logs of the two shapes that are hardest on the graph's state.

Both are a stream of short-lived processes, of ten events each, whose arguments all differ.
"""

from collections.abc import Iterator
from itertools import count

from e2e.bench.workload import Stretch

_EVENTS_PER_PROCESS = 10
_PROCESSES_PER_STRETCH = 2000
_NUMBERS = {"read": 0, "write": 1, "close": 3, "clone": 56, "execve": 59, "unlink": 87}
_NUMBERS |= {"exit_group": 231, "openat": 257}
_IDS = ("auid", "uid", "gid", "euid", "suid", "fsuid", "egid", "sgid", "fsgid")

#: Each record's type and body, with `%(name)b` for what differs from process to process.
Records = list[tuple[str, str]]


def _call(name: str, arguments: str, result: str | None, *details: tuple[str, str]) -> Records:
    is_parent = name == "clone"
    program, pids = ("xargs", "1 pid=99") if is_parent else ("job", "99 pid=%(pid)b")
    body = " ".join(
        [
            f"arch=c000003e syscall={_NUMBERS[name]}",
            *([f"success=yes exit={result}"] if result else []),
            *(f"a{at}={value}" for at, value in enumerate(arguments.split())),
            f"items={sum(kind == 'PATH' for kind, _ in details)} ppid={pids}",
            *(f"{key}=1000" for key in _IDS),
            f'tty=(none) ses=2 comm="{program}" exe="/usr/bin/{program}" subj=unconfined',
            f'key="all"\x1dARCH=x86_64 SYSCALL={name}',
            *(f'{key.upper()}="alice"' for key in _IDS),
        ]
    )
    title = '"xargs"' if is_parent else "%(title)b"
    return [("SYSCALL", body), *details, ("PROCTITLE", f"proctitle={title}")]


def _path(item: int, name: str, inode: str, role: str) -> tuple[str, str]:
    mode = "040755" if role == "PARENT" else "0100755"
    return "PATH", (
        f'item={item} name="{name}" inode={inode} dev=103:00 mode={mode} ouid=0 ogid=0 rdev=00:00 '
        f"obj=unlabeled nametype={role} cap_fp=0 cap_fi=0 cap_fe=0 cap_fver=0 cap_frootid=0"
        '\x1dOUID="root" OGID="root"'
    )


_CWD = ("CWD", 'cwd="/srv/jobs"')
_FOLDER = _path(0, "/srv/jobs/", "20", "PARENT")
_START = [
    _call("clone", "1200011 0 0 7f41d2b8ba10", "%(pid)b"),
    _call(
        *("execve", "55d0c3a41f00 55d0c3a411c0 55d0c3a41f60 8", "0"),
        ("EXECVE", 'argc=2 a0="job" a1="%(job)b"'),
        _CWD,
        _path(0, "/usr/bin/job", "10", "NORMAL"),
        _path(1, "/lib64/ld-linux-x86-64.so.2", "11", "NORMAL"),
    ),
]
_CLOSE = _call("close", "3 %(buffer)b 0 0", "0")
_EXIT = _call("exit_group", "0 e7 3c 0", None)


def with_own_files(at_least: int) -> Iterator[Stretch]:
    """Each process writes a file, and deletes it."""
    made, gone = (_path(1, "%(job)b.tmp", "%(job)b", role) for role in ("CREATE", "DELETE"))
    work = [
        _call("openat", "ffffff9c %(buffer)b 241 1b6", "3", _CWD, _FOLDER, made),
        *[_call("write", "3 %(buffer)b 1000 0", "4096")] * 4,
        _CLOSE,
        _call("unlink", "%(buffer)b 0 0 0", "0", _CWD, _FOLDER, gone),
    ]
    return _processes([*_START, *work, _EXIT], at_least)


def with_one_file(at_least: int) -> Iterator[Stretch]:
    """All processes read the same file."""
    shared = _path(0, "/etc/job.conf", "12", "NORMAL")
    work = [
        _call("openat", "ffffff9c %(buffer)b 0 0", "3", _CWD, shared),
        *[_call("read", "3 %(buffer)b 1000 0", "4096")] * 5,
        _CLOSE,
    ]
    return _processes([*_START, *work, _EXIT], at_least)


def _processes(events: list[Records], at_least: int) -> Iterator[Stretch]:
    assert len(events) == _EVENTS_PER_PROCESS
    # A process's serials differ only in their last digit.
    template = "".join(
        f"node=web01 type={kind} msg=audit(%(stamp)b{digit}): {body}\n"
        for digit, records in enumerate(events)
        for kind, body in records
    ).encode()

    def process(number: int) -> bytes:
        job = b"%d" % (100 + number)
        return template % {
            b"stamp": b"%d.%03d:%b" % (1_750_000_000 + number // 250, number % 250 * 4, job),
            b"pid": job,
            b"job": job,
            b"title": (b"job\0" + job).hex().upper().encode(),
            b"buffer": b"7ff%08x0" % (number * 2_654_435_761 % 2**32),
        }

    for end in count(_PROCESSES_PER_STRETCH, _PROCESSES_PER_STRETCH):
        text = b"".join(map(process, range(end - _PROCESSES_PER_STRETCH, end)))
        yield text, end * _EVENTS_PER_PROCESS
        if end * _EVENTS_PER_PROCESS >= at_least:
            return
