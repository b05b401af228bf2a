"""Writes made-up logs in the words of `sealtrace-agent record`."""

from dataclasses import dataclass, field, replace

from backend.tests.audit_log import AuditLog, Process, address, path

NANOS = 1_000_000
#: The arguments that are descriptors.
_GIVEN = {"copy_file_range": (0, 2)} | dict.fromkeys(
    ("read", "write", "close", "dup2", "ftruncate", "connect", "accept", "sendto", "recvfrom"), (0,)
)


def file(name, inode):
    return f'inode={inode} dev=fe:01 mode=0100644 name="{name}"'


def pipe(inode):
    return f"inode={inode} dev=00:0e mode=010600"


def socket(inode, local=None, remote=None, peer=0, family=2, style=1):
    ends = {"local": local, "remote": remote}
    named = "".join(f" {end}={address(text)[1][6:]}" for end, text in ends.items() if text)
    return f"inode={inode} dev=00:08 mode=0140777 family={family} style={style}{named} peer={peer}"


class ProbeLog(AuditLog):
    #: Calls that the log leaves out, as if they had fallen into a gap.
    unlogged = ()

    def process(self, pid, exe="/bin/sh", ppid=0, **context):
        return Probed(self, pid, ppid, exe, True, **context)

    def emit(self, records, began_millis_ago=0):
        keyless = [(kind, body.removesuffix(" key=(null)")) for kind, body in records]
        super().emit(keyless, began_millis_ago)


@dataclass
class Probed(Process):
    #: The kernel's descriptor table.
    objects: dict = field(default_factory=dict)
    namespace: int = 1
    cgroup: str = "/"

    def context(self, tid=None, lasted=0):
        exited = (self.log.millis + 10) * NANOS
        spaces = f"mnt_ns={self.namespace} net_ns={self.namespace}"
        return [
            (
                "SEALTRACE_THREAD",
                f"tid={tid or self.pid} entered={exited - lasted * NANOS} exited={exited}",
            ),
            ("SEALTRACE_TASK", f'cgroup_id={len(self.cgroup)} cgroup="{self.cgroup}" {spaces}'),
        ]

    def call(self, name, *args, exit=0, records=(), made=None, tid=None, began_millis_ago=0):
        given = [args[position] for position in _GIVEN.get(name, ())]
        bound = [(fd, self.objects[fd]) for fd in given if fd in self.objects]
        if name == "dup2":
            made = {exit: self.objects[args[0]]}
        elif name == "openat":
            made = {exit: records[-1][1].rpartition(" nametype=")[0]}
        self.objects.update(made or {})
        if name in self.log.unlogged:
            return
        objects = [
            ("SEALTRACE_OBJECT", f"fd={fd} {it}") for fd, it in [*bound, *(made or {}).items()]
        ]
        records = [
            *self.context(tid, began_millis_ago),
            *objects,
            *(record for record in records if not record[1].endswith("=PARENT")),
        ]
        super().call(name, *args, exit=exit, records=records, began_millis_ago=began_millis_ago)

    def pipe(self, read_end, write_end):
        made = dict.fromkeys((read_end, write_end), pipe(self.log.serial))
        self.call("pipe2", records=[("FD_PAIR", f"fd0={read_end} fd1={write_end}")], made=made)

    def fork(self, pid, flags=0x11, returned=None):
        leader = self.pid if flags & 0x10000 else pid
        child = "SEALTRACE_CHILD", f"pid={leader} tid={pid} flags={flags:x}"
        self.call("clone3", exit=returned or pid, records=[child])
        return replace(self, pid=pid, ppid=self.pid, objects=dict(self.objects))

    def snapshot(self, started, mapped=()):
        held = [*self.objects.items(), *((-1, it) for it in mapped)]
        who = f'ppid={self.ppid} pid={self.pid} uid=0 comm="{self.exe[5:]}" exe="{self.exe}"'
        self.log.emit(
            [
                ("SEALTRACE_PROCESS", f"started={started * NANOS} {who}"),
                *self.context(),
                ("EXECVE", f'argc=2 a0="{self.exe}" a1="--old"'),
                ("PATH", f"item=0 {path(self.exe, 9000 + self.pid)[1]}"),
                *(("SEALTRACE_OBJECT", f"fd={fd} {it} flags=2") for fd, it in held),
            ]
        )
        return self
