//! The calls that the probe logs. A call's index is its number, plus 1024 in the 32-bit table.

use std::sync::LazyLock;

use sealtrace_events::vocabulary::{arch_number, syscall_name};
use sealtrace_templates::calls::{is_foldable, is_wait};

use crate::plan::Role::{Create, Delete, Lookup, LookupLink, Open, Replace, Text};
use crate::plan::Use::{Other, Read, Write};
use crate::plan::{FOLDABLE, Kind, MAKES, MANY, Plan};

pub const COMPAT_CALLS: u16 = 1024;
const CALLS: u16 = 2 * COMPAT_CALLS;
/// The plans of `socketcall`'s operations start here.
const SOCKET_CALLS: u16 = CALLS - 32;
pub const X32_BIT: u32 = 0x4000_0000;
/// x32 has calls of its own from this number on.
const X32_CALLS: u16 = 512;

#[rustfmt::skip]
const SOCKET_OPERATIONS: [&str; 21] = [
    "", "socket", "bind", "connect", "listen", "accept", "", "", "socketpair", "send", "recv", "sendto",
    "recvfrom", "shutdown", "", "", "sendmsg", "recvmsg", "accept4", "recvmmsg", "sendmmsg",
];

static ARCHES: LazyLock<[u32; 2]> = LazyLock::new(|| {
    let names = if cfg!(target_arch = "aarch64") { ["aarch64", "arm"] } else { ["x86_64", "i386"] };
    names.map(|name| arch_number(name).expect("the vocabulary has it"))
});

pub static PLANS: LazyLock<Vec<Plan>> = LazyLock::new(|| (0..CALLS).map(plan_at).collect());

pub fn arch(index: u16) -> u32 {
    ARCHES[usize::from(index >= COMPAT_CALLS)]
}

pub fn number(index: u16) -> u32 {
    (index % COMPAT_CALLS).into()
}

pub fn name(index: u16) -> Option<&'static str> {
    let is_x32 = cfg!(target_arch = "x86_64") && (X32_CALLS..COMPAT_CALLS).contains(&index);
    syscall_name(arch(index), number(index) | if is_x32 { X32_BIT } else { 0 })
}

/// The native call comes first.
pub fn indexes(wanted: &str) -> impl Iterator<Item = u16> {
    (0..SOCKET_CALLS).filter(move |&index| name(index) == Some(wanted))
}

pub fn logged() -> Vec<&'static str> {
    let is_logged =
        |&index: &u16| !matches!(PLANS[usize::from(index)].kind, Kind::None | Kind::Wait | Kind::Futex);
    let mut names: Vec<_> = (0..SOCKET_CALLS).filter(is_logged).filter_map(name).collect();
    names.sort_unstable();
    names.dedup();
    names
}

fn plan_at(index: u16) -> Plan {
    if let Some(operation) = index.checked_sub(SOCKET_CALLS) {
        return socket_operation(operation.into()).1;
    }
    plan_named(name(index).unwrap_or_default(), index >= COMPAT_CALLS)
}

/// The call that `socketcall` stands for, given its first argument.
pub fn socket_operation(number: usize) -> (&'static str, Plan) {
    let name = SOCKET_OPERATIONS.get(number).copied().unwrap_or_default();
    (name, socket_plan(name).unwrap_or(Plan::of(Kind::Plain)))
}

pub fn plan_named(name: &str, is_compat: bool) -> Plan {
    match name {
        "futex" | "futex_time64" => Plan::of(Kind::Futex),
        name if is_wait(name) => Plan::of(Kind::Wait),
        "mmap" if is_compat => Plan::of(Kind::OldMap).descriptor(4, Read),
        name => [transfer_plan, socket_plan, descriptor_plan, name_plan, process_plan]
            .iter()
            .find_map(|plan| plan(name))
            .map_or_else(Plan::default, |plan| plan.with(if is_foldable(name) { FOLDABLE } else { 0 })),
    }
}

fn transfer_plan(name: &str) -> Option<Plan> {
    let (transfer, plain) = (Plan::of(Kind::Transfer), Plan::of(Kind::Plain));
    Some(match name {
        "read" | "readv" | "pread64" | "preadv" | "preadv2" => transfer.descriptor(0, Read),
        "write" | "writev" | "pwrite64" | "pwritev" | "pwritev2" => transfer.descriptor(0, Write),
        "copy_file_range" | "splice" => plain.descriptor(0, Read).descriptor(2, Write),
        "sendfile" | "sendfile64" => plain.descriptor(0, Write).descriptor(1, Read),
        "tee" => plain.descriptor(0, Other).descriptor(1, Other),
        "vmsplice" | "finit_module" | "kexec_file_load" => plain.descriptor(0, Other),
        "mmap" | "mmap2" => Plan::of(Kind::Map).descriptor(4, Read),
        "ioctl" => Plan::of(Kind::Ioctl).descriptor(0, Other),
        _ => return None,
    })
}

fn socket_plan(name: &str) -> Option<Plan> {
    let plain = Plan::of(Kind::Plain);
    Some(match name {
        "socketcall" => Plan::of(Kind::SocketCall),
        "socket" => plain.with(MAKES),
        "socketpair" => Plan::of(Kind::Pair).subject(3),
        "bind" | "connect" => Plan::of(Kind::Address).descriptor(0, Write),
        "listen" | "shutdown" => plain.descriptor(0, Other),
        "accept" | "accept4" => plain.descriptor(0, Other).with(MAKES),
        "send" => plain.descriptor(0, Write),
        "recv" => plain.descriptor(0, Read),
        "sendto" => Plan::of(Kind::SendTo).descriptor(0, Write),
        "recvfrom" => Plan::of(Kind::ReceiveFrom).descriptor(0, Read),
        "sendmsg" => Plan::of(Kind::SendMessage).descriptor(0, Write),
        "recvmsg" => Plan::of(Kind::ReceiveMessage).descriptor(0, Read),
        "sendmmsg" => socket_plan("sendmsg")?.with(MANY),
        "recvmmsg" | "recvmmsg_time64" => socket_plan("recvmsg")?.with(MANY),
        _ => return None,
    })
}

fn descriptor_plan(name: &str) -> Option<Plan> {
    let plain = Plan::of(Kind::Plain);
    let on_descriptor = plain.descriptor(0, Other);
    Some(match name {
        "close" => on_descriptor.replaces(0),
        "close_range" => Plan::of(Kind::CloseRange),
        "dup" => on_descriptor.with(MAKES),
        "dup2" | "dup3" => on_descriptor.with(MAKES).replaces(1),
        "fcntl" | "fcntl64" => Plan::of(Kind::Fcntl).descriptor(0, Other),
        "pipe" | "pipe2" => Plan::of(Kind::Pair).subject(0),
        "memfd_create" | "io_uring_setup" | "pidfd_getfd" | "fsmount" => plain.with(MAKES),
        "ftruncate" | "ftruncate64" | "fallocate" | "fchmod" | "fchown" | "fchown32" | "fsetxattr"
        | "fremovexattr" | "setns" => on_descriptor,
        "fchdir" => Plan::of(Kind::ChangeDirectory).descriptor(0, Other),
        _ => return None,
    })
}

fn name_plan(name: &str) -> Option<Plan> {
    let plain = Plan::of(Kind::Plain);
    Some(match name {
        "open" | "creat" => plain.name(0, Open).with(MAKES),
        "openat" | "open_tree" => plain.name_at(1, Open).with(MAKES),
        "openat2" => Plan::of(Kind::OpenHow).name_at(1, Open).with(MAKES),
        "open_by_handle_at" => plain.opens().with(MAKES),
        "mkdir" | "mknod" => plain.name(0, Create),
        "mkdirat" | "mknodat" => plain.name_at(1, Create),
        "symlink" => plain.name(0, Text).name(1, Create),
        "symlinkat" => plain.name(0, Text).name_at(2, Create),
        "link" => plain.name(0, LookupLink).name(1, Create),
        "linkat" => plain.name_at(1, LookupLink).name_at(3, Create).subject(4),
        "rename" => plain.name(0, Delete).name(1, Replace),
        "renameat" => plain.name_at(1, Delete).name_at(3, Replace),
        "renameat2" => plain.name_at(1, Delete).name_at(3, Replace).subject(4),
        "unlink" | "rmdir" => plain.name(0, Delete),
        "unlinkat" => plain.name_at(1, Delete),
        "truncate" | "truncate64" | "chmod" | "chown" | "chown32" | "setxattr" | "removexattr" | "utime"
        | "utimes" | "umount" | "umount2" | "swapon" | "swapoff" => plain.name(0, Lookup),
        "lchown" | "lchown32" | "lsetxattr" | "lremovexattr" => plain.name(0, LookupLink),
        "fchmodat" | "futimesat" => plain.name_at(1, Lookup),
        "setxattrat" | "removexattrat" | "mount_setattr" => plain.name_at(1, Lookup).subject(2),
        "fchmodat2" | "utimensat" | "utimensat_time64" => plain.name_at(1, Lookup).subject(3),
        "fchownat" => plain.name_at(1, Lookup).subject(4),
        "chdir" => Plan::of(Kind::ChangeDirectory).name(0, Lookup),
        "chroot" => Plan::of(Kind::ChangeRoot).name(0, Lookup),
        "pivot_root" => plain.name(0, Lookup).name(1, Lookup),
        "mount" => plain.name(1, Lookup).name(0, Text),
        "move_mount" => plain.name_at(3, Lookup),
        "delete_module" => plain.name(0, Text),
        _ => return None,
    })
}

fn process_plan(name: &str) -> Option<Plan> {
    Some(match name {
        "execve" => Plan::of(Kind::Exec).name(0, Lookup),
        "execveat" => Plan::of(Kind::Exec).name_at(1, Lookup).subject(4),
        "fork" | "vfork" | "clone" | "clone3" => Plan::of(Kind::Fork),
        "exit_group" => Plan::of(Kind::Exit),
        "kill" | "tkill" | "rt_sigqueueinfo" | "pidfd_send_signal" => Plan::of(Kind::Signal).subject(1),
        "tgkill" | "rt_tgsigqueueinfo" => Plan::of(Kind::Signal).subject(2),
        "bpf" => Plan::of(Kind::Bpf),
        "ptrace" => Plan::of(Kind::Reach).subject(1),
        "process_vm_readv" | "process_vm_writev" => Plan::of(Kind::Reach).subject(0),
        "setuid" | "setgid" | "setreuid" | "setregid" | "setresuid" | "setresgid" | "setfsuid"
        | "setfsgid" | "setgroups" | "setuid32" | "setgid32" | "setreuid32" | "setregid32"
        | "setresuid32" | "setresgid32" | "setfsuid32" | "setfsgid32" | "setgroups32" | "capset"
        | "setsid" | "unshare" | "sethostname" | "setdomainname" | "settimeofday" | "clock_settime"
        | "clock_settime64" | "init_module" | "kexec_load" | "reboot" => Plan::of(Kind::Plain),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_call_of_the_audit_rules_is_logged() {
        let rules = include_str!("../../../backend/sealtrace/index/provenance.rules");
        let lists = rules.lines().filter_map(|rule| rule.split_once(" -S ")?.1.split(' ').next());
        let names: Vec<_> = lists.flat_map(|list| list.split(',')).filter(|&name| name != "all").collect();
        assert!(names.len() > 100);
        for name in names {
            let name = if matches!(name, "pread" | "pwrite") { format!("{name}64") } else { name.into() };
            assert!(indexes(&name).all(|index| PLANS[usize::from(index)].kind != Kind::None), "{name}");
            assert!(cfg!(not(target_arch = "x86_64")) || logged().contains(&&*name), "{name}");
        }
    }
}
