//! Which hook serves what. Only those that some monitor needs are attached.

use sealtrace_monitor_client::Ops;

/// What one monitor, or all of them, ask of the kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    pub ops: Ops,
    /// The operations whose data is wanted.
    pub data: Ops,
    pub has_folders: bool,
    pub is_synchronous: bool,
}

impl Needs {
    pub fn and(self, other: Self) -> Self {
        Self {
            ops: self.ops | other.ops,
            data: self.data | other.data,
            has_folders: self.has_folders || other.has_folders,
            is_synchronous: self.is_synchronous || other.is_synchronous,
        }
    }
}

/// It slows every call on the host, so it is never left attached for a later monitor.
pub const END_OF_CALL: &str = "on_sys_exit";

/// Functions that some kernels lack. No act goes unseen without them, but for the data of a vectored call.
const OPTIONAL: [&str; 9] = [
    "vfs_readv",
    "vfs_writev",
    "before_security_inode_set_acl",
    "before_security_inode_remove_acl",
    "after_vfs_fileattr_set",
    "after_mptcp_stream_accept",
    "after_inet_sendpage",
    "inet6_sendmsg",
    "inet6_recvmsg",
];

pub fn is_optional(program: &str) -> bool {
    OPTIONAL.iter().any(|name| program.ends_with(name))
}

/// The programs, in the order of attachment: one that clears a thread's note goes before one that makes it.
pub fn programs_for(needs: Needs) -> impl Iterator<Item = &'static str> {
    let any = |ops| needs.ops.intersects(ops);
    let data = |ops| needs.data.intersects(ops);
    let groups: [(bool, &[&str]); _] = [
        (!needs.ops.is_empty(), &["before_commit_creds", "on_sched_process_exec", "on_task_newtask"]),
        (needs.is_synchronous, &[END_OF_CALL]),
        (any(Ops::EXIT), &["on_sched_process_exit"]),
        (any(Ops::SIGNAL), &["before_security_task_kill"]),
        (any(Ops::IDENTITY), &["after_commit_creds"]),
        (any(Ops::FILE), &["before_security_inode_free", "before_security_sb_delete"]),
        (any(Ops::OPEN | Ops::READ | Ops::WRITE | Ops::DIRECTORY), &["before_security_file_open"]),
        (any(Ops::READ | Ops::WRITE), &["before_security_file_permission"]),
        (any(Ops::READ | Ops::WRITE | Ops::EXECUTE), &["before_security_mmap_file"]),
        (any(Ops::EXECUTE), &["before_security_bprm_check", "before_security_file_mprotect"]),
        (data(Ops::READ), &["after_vfs_read", "after_vfs_readv", "before_vfs_read", "before_vfs_readv"]),
        (data(Ops::WRITE), &["after_vfs_write", "after_vfs_writev", "before_vfs_write", "before_vfs_writev"]),
        (any(Ops::WRITE | Ops::METADATA | Ops::DIRECTORY), MOUNTS),
        (any(Ops::WRITE | Ops::METADATA), &["before_security_inode_setattr"]),
        (any(Ops::METADATA), ATTRIBUTES),
        (any(Ops::DIRECTORY), NAMES),
        (
            any(Ops::DIRECTORY) || needs.has_folders,
            &["before_security_inode_link", "before_security_inode_rename"],
        ),
        (any(Ops::CONNECT), &["before_security_socket_connect", "before_security_socket_sendmsg"]),
        (any(Ops::BIND), &["before_security_socket_bind"]),
        (any(Ops::ACCEPT), &["after_inet_accept", "after_mptcp_stream_accept"]),
        (any(Ops::SEND), &["after_inet_sendmsg", "after_inet6_sendmsg", "after_inet_sendpage"]),
        (any(Ops::RECEIVE), &["after_inet_recvmsg", "after_inet6_recvmsg", "after_tcp_splice_read"]),
        (data(Ops::SEND), &["before_inet_sendmsg", "before_inet6_sendmsg"]),
        (data(Ops::RECEIVE), &["before_inet_recvmsg", "before_inet6_recvmsg"]),
    ];
    groups.into_iter().filter(|(is_needed, _)| *is_needed).flat_map(|(_, programs)| programs).copied()
}

const MOUNTS: &[&str] = &[
    "before_mnt_drop_write",
    "before_mnt_drop_write_file",
    "after_mnt_want_write",
    "after_mnt_want_write_file",
];

const ATTRIBUTES: &[&str] = &[
    "before_security_inode_setxattr",
    "before_security_inode_removexattr",
    "before_security_inode_set_acl",
    "before_security_inode_remove_acl",
    "after_vfs_fileattr_set",
];

const NAMES: &[&str] = &[
    "before_vfs_create",
    "before_security_inode_create",
    "before_security_inode_mknod",
    "before_security_inode_mkdir",
    "before_security_inode_symlink",
    "before_security_inode_unlink",
    "before_security_inode_rmdir",
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_monitor_of_opens_costs_reads_and_other_calls_nothing() {
        let programs: Vec<_> = programs_for(Needs { ops: Ops::OPEN, ..Needs::default() }).collect();
        assert!(programs.contains(&"before_security_file_open"));
        assert!(!programs.contains(&"before_security_file_permission") && !programs.contains(&END_OF_CALL));
        assert_eq!(programs_for(Needs::default()).count(), 0);
    }
}
