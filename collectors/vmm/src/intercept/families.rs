//! The calls that can spread data or change the managed set, and where in the kernel each can be met.

/// Where a call's result shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Until {
    /// The function returns it, in 32 or in 64 bits.
    Int,
    Long,
    /// On the way back to user mode.
    End,
}

/// What a function's arguments tell, by their positions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Witness {
    None,
    /// A `struct file` for each of the call's descriptors.
    Files(&'static [usize]),
    /// A folder's `struct path`, and then a `dentry`, for each of the call's names.
    Names(usize),
    /// A `struct path` for the call's only name.
    Path,
}

#[derive(Clone, Copy, Debug)]
pub enum Way {
    /// The handlers themselves. They return to where every call does, so each call stops meanwhile.
    Handlers,
    /// A function whose result is the call's. It returns to a place of its own, where a call that sleeps for
    /// hours can be awaited without stopping any other.
    Body(&'static str, Until),
    /// Functions in other source files, so never inlined. The call passes one only if it is of interest.
    Checks(&'static [&'static str]),
}

#[derive(Debug)]
pub struct Family {
    /// The calls' names, and the other names that their handlers have.
    pub names: &'static [&'static str],
    pub way: Way,
    pub witness: Witness,
}

const fn family(names: &'static [&'static str], way: Way, witness: Witness) -> Family {
    Family { names, way, witness }
}

const fn body(names: &'static [&'static str], function: &'static str, until: Until) -> Family {
    family(names, Way::Body(function, until), Witness::None)
}

const fn transfer(names: &'static [&'static str], function: &'static str, files: &'static [usize]) -> Family {
    family(names, Way::Body(function, Until::Long), Witness::Files(files))
}

pub static FAMILIES: [Family; 24] = [
    transfer(&["read", "pread64", "ia32_pread64"], "vfs_read", &[0]),
    transfer(&["write", "pwrite64", "ia32_pwrite64"], "vfs_write", &[0]),
    transfer(&["readv", "preadv", "preadv64"], "vfs_readv", &[0]),
    transfer(&["writev", "pwritev", "pwritev64"], "vfs_writev", &[0]),
    transfer(&["copy_file_range"], "vfs_copy_file_range", &[0, 2]),
    transfer(&["splice"], "do_splice", &[0, 2]),
    transfer(&["tee"], "do_tee", &[0, 1]),
    body(&["sendfile", "sendfile64"], "do_sendfile", Until::Long),
    body(&["sendto"], "__sys_sendto", Until::Int),
    body(&["recvfrom"], "__sys_recvfrom", Until::Int),
    body(&["sendmsg"], "___sys_sendmsg", Until::Int),
    body(&["recvmsg"], "___sys_recvmsg", Until::Int),
    body(&["sendmmsg"], "__sys_sendmmsg", Until::Int),
    body(&["recvmmsg", "recvmmsg_time32", "recvmmsg_time64"], "__sys_recvmmsg", Until::Int),
    body(&["connect"], "__sys_connect", Until::Int),
    body(&["accept", "accept4"], "__sys_accept4", Until::Int),
    body(&["execve", "execveat"], "bprm_execve", Until::Int),
    family(
        &["open", "openat", "openat2", "creat", "open_by_handle_at", "mknod", "mknodat"],
        Way::Checks(&["security_inode_create", "do_truncate", "d_tmpfile"]),
        Witness::None,
    ),
    family(&["unlink", "unlinkat"], Way::Checks(&["security_path_unlink"]), Witness::Names(1)),
    family(&["rename", "renameat", "renameat2"], Way::Checks(&["security_path_rename"]), Witness::Names(2)),
    family(
        &["truncate", "truncate64", "ia32_truncate64"],
        Way::Checks(&["security_path_truncate"]),
        Witness::Path,
    ),
    family(&["ioctl"], Way::Checks(&["vfs_clone_file_range"]), Witness::Files(&[2, 0])),
    // Each of these has two ways to its body, and a compiler may inline just one.
    family(&["preadv2", "preadv64v2", "pwritev2", "pwritev64v2"], Way::Handlers, Witness::None),
    family(OTHERS, Way::Handlers, Witness::None),
];

#[rustfmt::skip]
const OTHERS: &[&str] = &[
    "mmap", "mmap2", "mmap_pgoff", "ia32_mmap", "vmsplice", "memfd_create", "link", "linkat",
    "ftruncate", "ftruncate64", "ia32_ftruncate64",
    "socketcall", "socketpair", "bind", "ptrace", "process_vm_readv", "process_vm_writev", "io_uring_setup",
];

/// The 64-bit entry, the 32-bit one, and x32 before and since Linux 5.15.
pub const HANDLER_PREFIXES: [&str; 5] =
    ["__x64_sys_", "__ia32_sys_", "__ia32_compat_sys_", "__x32_compat_sys_", "__x64_compat_sys_"];

#[cfg(test)]
mod tests {
    use sealtrace_events::vocabulary::{arch_number, syscall_name};
    use sealtrace_probe::shared::{Kind, X32_BIT, plan_named};

    use super::*;

    #[test]
    fn each_call_that_the_probe_knows_to_move_data_has_a_family() {
        let mut moving = 0;
        for (arch, first) in [("x86_64", 0), ("x86_64", X32_BIT), ("i386", 0)] {
            let names = (first..first + 1024).filter_map(|number| syscall_name(arch_number(arch)?, number));
            for name in names {
                let plan = plan_named(name, arch == "i386");
                let reads =
                    [Kind::Transfer, Kind::ReceiveFrom, Kind::ReceiveMessage, Kind::Map, Kind::OldMap];
                if plan.writes()
                    || reads.contains(&plan.kind)
                    || matches!(plan.kind, Kind::Reach | Kind::Exec)
                {
                    assert!(FAMILIES.iter().any(|family| family.names.contains(&name)), "{name} of {arch}");
                    moving += 1;
                }
            }
        }
        assert!(moving > 75);
    }
}
