//! The kernel's constants, by the names that ausearch prints. It uses the same values on every architecture.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::forms::bytes::{as_name, position_in};

/// In these lists a name's place is its number, and a dash fills a gap.
pub const CAPABILITIES: &str = "chown dac_override dac_read_search fowner fsetid kill setgid setuid setpcap \
    linux_immutable net_bind_service net_broadcast net_admin net_raw ipc_lock ipc_owner sys_module sys_rawio \
    sys_chroot sys_ptrace sys_pacct sys_admin sys_boot sys_nice sys_resource sys_time sys_tty_config mknod lease \
    audit_write audit_control setfcap mac_override mac_admin syslog wake_alarm block_suspend audit_read perfmon \
    bpf checkpoint_restore";

pub const SOCKET_CALLS: &str = "- socket bind connect listen accept getsockname getpeername socketpair send recv \
    sendto recvfrom shutdown setsockopt getsockopt sendmsg recvmsg accept4 recvmmsg sendmmsg";

/// Prefix, the first name's number, and names that count up from it.
const COUNTED: &[(&str, u64, &str)] = &[
    ("AT_", 0xffff_ff9c, "FDCWD"),
    ("", 0, "O_RDONLY"),
    ("", 0, "PROT_NONE"),
    ("", 0, "MAP_FILE"),
    ("", 0, "F_OK"),
    ("", 1, "FD_CLOEXEC"),
    ("", 1, "SOL_SOCKET"),
    ("EXIT_", 0, "SUCCESS FAILURE"),
    ("SEEK_", 0, "SET CUR END DATA HOLE"),
    ("SOCK_", 1, "STREAM DGRAM RAW RDM SEQPACKET DCCP - - - PACKET"),
    ("EPOLL_CTL_", 1, "ADD DEL MOD"),
    ("SCHED_", 0, "OTHER FIFO RR BATCH - IDLE DEADLINE"),
    ("CLOCK_", 0, "REALTIME MONOTONIC PROCESS_CPUTIME_ID THREAD_CPUTIME_ID MONOTONIC_RAW"),
    ("F_", 0, "DUPFD GETFD SETFD GETFL SETFL GETLK SETLK SETLKW SETOWN GETOWN SETSIG GETSIG GETLK64 SETLK64"),
    ("F_", 14, "SETLKW64 SETOWN_EX GETOWN_EX GETOWNER_UIDS"),
    (
        "F_",
        1024,
        "SETLEASE GETLEASE NOTIFY - - CANCELLK DUPFD_CLOEXEC SETPIPE_SZ GETPIPE_SZ ADD_SEALS GET_SEALS",
    ),
    (
        "SIG",
        0,
        "0 HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP",
    ),
    ("SIG", 20, "TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS"),
    (
        "RLIMIT_",
        0,
        "CPU FSIZE DATA STACK CORE RSS NPROC NOFILE MEMLOCK AS LOCKS SIGPENDING MSGQUEUE NICE RTPRIO",
    ),
    ("PTRACE_", 0, "TRACEME PEEKTEXT PEEKDATA PEEKUSER POKETEXT POKEDATA POKEUSER CONT KILL SINGLESTEP - -"),
    (
        "PTRACE_",
        12,
        "GETREGS SETREGS GETFPREGS SETFPREGS ATTACH DETACH GETFPXREGS SETFPXREGS - - - - SYSCALL",
    ),
    (
        "PTRACE_",
        0x4200,
        "SETOPTIONS GETEVENTMSG GETSIGINFO SETSIGINFO GETREGSET SETREGSET SEIZE INTERRUPT LISTEN",
    ),
    ("PR_", 1, "SET_PDEATHSIG GET_PDEATHSIG GET_DUMPABLE SET_DUMPABLE - - GET_KEEPCAPS SET_KEEPCAPS"),
    ("PR_", 15, "SET_NAME GET_NAME - - - - GET_SECCOMP SET_SECCOMP CAPBSET_READ CAPBSET_DROP"),
    ("PR_", 35, "SET_MM SET_CHILD_SUBREAPER GET_CHILD_SUBREAPER SET_NO_NEW_PRIVS GET_NO_NEW_PRIVS"),
    (
        "BPF_",
        0,
        "MAP_CREATE MAP_LOOKUP_ELEM MAP_UPDATE_ELEM MAP_DELETE_ELEM MAP_GET_NEXT_KEY PROG_LOAD OBJ_PIN",
    ),
    ("BPF_", 7, "OBJ_GET PROG_ATTACH PROG_DETACH"),
    ("SO_", 1, "DEBUG REUSEADDR TYPE ERROR DONTROUTE BROADCAST SNDBUF RCVBUF KEEPALIVE OOBINLINE NO_CHECK"),
    ("TC", 0x5401, "GETS SETS SETSW SETSF"),
    ("TIOC", 0x540e, "SCTTY GPGRP SPGRP - - GWINSZ SWINSZ"),
    ("", 0x5421, "FIONBIO TIOCNOTTY"),
];

/// Prefix, the first name's bit, and names for the bits from there up.
const BITS: &[(&str, u64, &str)] = &[
    ("O_", 0, "WRONLY RDWR - - - - CREAT EXCL NOCTTY TRUNC APPEND NONBLOCK DSYNC ASYNC DIRECT LARGEFILE"),
    ("O_", 16, "DIRECTORY NOFOLLOW NOATIME CLOEXEC - PATH"),
    ("__O_", 20, "SYNC - TMPFILE"),
    ("", 0, "X_OK W_OK R_OK"),
    ("PROT_", 0, "READ WRITE EXEC SEM"),
    ("PROT_", 24, "GROWSDOWN GROWSUP"),
    ("MAP_", 0, "SHARED PRIVATE - - FIXED ANONYMOUS 32BIT - GROWSDOWN - - DENYWRITE EXECUTABLE LOCKED"),
    ("MAP_", 14, "NORESERVE POPULATE NONBLOCK STACK HUGETLB SYNC FIXED_NOREPLACE - - - - - UNINITIALIZED"),
    ("CLONE_", 8, "VM FS FILES SIGHAND PIDFD PTRACE VFORK PARENT THREAD NEWNS SYSVSEM SETTLS PARENT_SETTID"),
    (
        "CLONE_",
        21,
        "CHILD_CLEARTID DETACHED UNTRACED CHILD_SETTID STOPPED NEWUTS NEWIPC NEWUSER NEWPID NEWNET",
    ),
    ("CLONE_", 31, "IO CLEAR_SIGHAND INTO_CGROUP"),
    ("MSG_", 0, "OOB PEEK DONTROUTE CTRUNC PROXY TRUNC DONTWAIT EOR WAITALL FIN SYN CONFIRM RST ERRQUEUE"),
    ("MSG_", 14, "NOSIGNAL MORE WAITFORONE SENDPAGE_NOTLAST BATCH"),
    ("MSG_", 29, "FASTOPEN CMSG_CLOEXEC CMSG_COMPAT"),
    ("MS_", 0, "RDONLY NOSUID NODEV NOEXEC SYNCHRONOUS REMOUNT MANDLOCK DIRSYNC - - NOATIME NODIRATIME BIND"),
    ("MS_", 13, "MOVE REC SILENT POSIXACL UNBINDABLE PRIVATE SLAVE SHARED RELATIME KERNMOUNT I_VERSION"),
    ("MS_", 24, "STRICTATIME LAZYTIME"),
    ("", 0, "MNT_FORCE MNT_DETACH MNT_EXPIRE UMOUNT_NOFOLLOW"),
    ("RESOLVE_", 0, "NO_XDEV NO_MAGICLINKS NO_SYMLINKS BENEATH IN_ROOT CACHED"),
];

static VALUES: LazyLock<HashMap<String, u64>> = LazyLock::new(|| {
    let numbered = |&(prefix, first, names): &'static (&str, u64, &str)| {
        let named = names.split(' ').zip(first..).filter(|(name, _)| *name != "-");
        named.map(move |(name, number)| (format!("{prefix}{name}"), number))
    };
    let bits = BITS.iter().flat_map(numbered).map(|(name, bit)| (name, 1 << bit));
    COUNTED.iter().flat_map(numbered).chain(bits).collect()
});

/// The value of `NAME` or `NAME|NAME`; `None` if any name is unknown.
pub fn flags(names: &[u8]) -> Option<u64> {
    as_name(names).split('|').try_fold(0, |flags, name| Some(flags | VALUES.get(name)?))
}

/// By the names in `/etc/protocols`.
pub fn protocol(name: &[u8]) -> Option<u64> {
    const FIRST: &str =
        "ip icmp igmp ggp ipencap st tcp cbt egp igp bbn-rcc nvp pup argus emcon xnet chaos udp";
    match name {
        b"hopopt" => Some(0),
        b"ipv6" => Some(41),
        b"ipv6-icmp" => Some(58),
        b"sctp" => Some(132),
        _ => position_in(FIRST, name).map(|number| number as u64),
    }
}

pub fn seccomp_action(name: &[u8]) -> Option<u64> {
    // `kill` and `kill-thread` are left out: ausearch prints them for killing the process too.
    match name {
        b"trap" => Some(0x0003_0000),
        b"errno" => Some(0x0005_0000),
        b"trace" => Some(0x7ff0_0000),
        b"log" => Some(0x7ffc_0000),
        b"allow" => Some(0x7fff_0000),
        b"kill-process" => Some(0x8000_0000),
        _ => None,
    }
}
