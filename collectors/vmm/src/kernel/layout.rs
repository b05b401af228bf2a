//! Every field and variable of the kernel that the readers use.

use super::btf::Btf;
use super::kallsyms::Symbols;
use crate::memory::{Error, Result};

/// A field that has been renamed lists its names with `|`.
macro_rules! layout {
    (needed { $($structure:literal { $($name:ident: $field:literal),* $(,)? })* }
     optional { $($other:literal { $($optional:ident: $optional_field:literal),* $(,)? })* }) => {
        pub struct Layout {
            $($(pub $name: u64,)*)*
            $($(pub $optional: Option<u64>,)*)*
        }

        impl Layout {
            #[cfg(any(test, feature = "made-up"))]
            pub const FIELDS: &[(&str, &str)] =
                &[$($(($structure, $field),)*)* $($(($other, $optional_field),)*)*];

            pub fn of(types: &Btf) -> Result<Self> {
                Ok(Self {
                    $($($name: needed(types, $structure, $field)?,)*)*
                    $($($optional: offset(types, $other, $optional_field),)*)*
                })
            }
        }
    };
}

layout! {
    needed {
        "task_struct" {
            task_status: "thread_info.status", task_flags: "flags", task_stack: "stack", task_tid: "pid",
            task_pid: "tgid", task_parent: "real_parent", task_leader: "group_leader", task_list: "tasks",
            task_thread_node: "thread_node", task_numbers: "thread_pid", task_pid_links: "pid_links",
            task_memory: "mm", task_credentials: "cred", task_name: "comm", task_places: "fs",
            task_files: "files", task_namespaces: "nsproxy", task_signal: "signal", task_started: "start_time",
        }
        "signal_struct" { signal_live: "live", signal_threads: "thread_head", signal_terminal: "tty" }
        "cred" {
            uid: "uid", euid: "euid", suid: "suid", fsuid: "fsuid",
            gid: "gid", egid: "egid", sgid: "sgid", fsgid: "fsgid", user_namespace: "user_ns",
        }
        "nsproxy" {
            mount_namespace: "mnt_ns", net_namespace: "net_ns", uts_namespace: "uts_ns", ipc_namespace: "ipc_ns",
        }
        "uts_namespace" { host_name: "name.nodename", release: "name.release" }
        "pid" { pid_level: "level", pid_tasks: "tasks", pid_numbers: "numbers" }
        "pid_namespace" { pid_tree: "idr.idr_rt.xa_head" }
        "xa_node" { node_shift: "shift", node_slots: "slots" }
        "mm_struct" {
            memory_tables: "pgd", memory_program: "exe_file", memory_stack: "start_stack",
            arguments_start: "arg_start", arguments_end: "arg_end",
        }
        "vm_area_struct" { area_flags: "vm_flags|flags", area_file: "vm_file" }
        "fs_struct" { root: "root", working_directory: "pwd" }
        "files_struct" { files_table: "fdt" }
        "fdtable" { table_size: "max_fds", table_files: "fd", table_closing: "close_on_exec" }
        "file" { file_place: "f_path", file_flags: "f_flags", file_mode: "f_mode" }
        "dentry" {
            entry_parent: "d_parent", entry_inode: "d_inode", entry_length: "d_name.len",
            entry_name: "d_name.name", entry_chain: "d_hash", entry_children: "d_children|d_subdirs",
            entry_sibling: "d_sib|d_child",
        }
        "inode" {
            inode_mode: "i_mode", inode_number: "i_ino", inode_owner: "i_uid", inode_group: "i_gid",
            inode_device: "i_rdev", inode_filesystem: "i_sb", inode_link: "i_link",
        }
        "super_block" { filesystem_device: "s_dev" }
        "vfsmount" { mount_root: "mnt_root" }
        "mount" {
            mount_inner: "mnt", mount_parent: "mnt_parent", mount_point: "mnt_mountpoint",
            mount_children: "mnt_mounts", mount_sibling: "mnt_child",
        }
        "socket_alloc" { socket_inode: "vfs_inode" }
        "socket" { socket_style: "type", socket_state: "sk" }
        "sock" { state_socket: "sk_socket" }
        "sock_common" {
            family: "skc_family", local_port: "skc_num", remote_port: "skc_dport",
            local_four: "skc_rcv_saddr", remote_four: "skc_daddr",
        }
        "unix_sock" { unix_address: "addr", unix_peer: "peer" }
        "unix_address" { address_length: "len", address_name: "name" }
        "tk_fast" { clock_reading: "base" }
        "tk_read_base" {
            clock_base: "base", clock_real_base: "base_real", clock_fraction: "xtime_nsec", clock_shift: "shift",
        }
    }
    optional {
        "task_struct" {
            task_login: "loginuid", task_session: "sessionid", task_cgroups: "cgroups", task_canary: "stack_canary",
        }
        "tty_struct" { terminal_name: "name" }
        "mnt_namespace" { mount_inode: "ns.inum" }
        "pid_namespace" { pid_inode: "ns.inum" }
        "net" { net_inode: "ns.inum" }
        "user_namespace" { user_inode: "ns.inum" }
        "uts_namespace" { uts_inode: "ns.inum" }
        "ipc_namespace" { ipc_inode: "ns.inum" }
        "css_set" { unified_cgroup: "dfl_cgrp" }
        "cgroup" { cgroup_node: "kn" }
        "kernfs_node" { kernfs_id: "id", kernfs_name: "name", kernfs_parent: "__parent|parent" }
        "sock_common" { local_six: "skc_v6_rcv_saddr", remote_six: "skc_v6_daddr" }
        "mm_struct" { area_tree: "mm_mt.ma_root", first_area: "mmap" }
        "vm_area_struct" { next_area: "vm_next" }
    }
}

fn offset(types: &Btf, structure: &str, names: &str) -> Option<u64> {
    names.split('|').find_map(|field| types.offset(structure, field))
}

fn needed(types: &Btf, structure: &str, names: &str) -> Result<u64> {
    offset(types, structure, names)
        .ok_or_else(|| Error::lacking(&format!("has no field {names} in struct {structure}"), SUPPORTED))
}

const SUPPORTED: &str = "from 5.10 to 7.3, with Unix sockets built in";

pub struct Anchors {
    pub idle_task: u64,
    /// From the base of a CPU's own variables.
    pub current_task: u64,
    /// From the bottom of a task's stack to the end of its saved registers.
    pub stack_top: u64,
    pub clock: u64,
    pub first_uts_namespace: u64,
    /// The variables that hold the dentry cache's table and its shift.
    pub dentry_table: Option<(u64, u64)>,
}

impl Anchors {
    pub fn of(symbols: &Symbols, types: &Btf) -> Result<Self> {
        // From 6.2 to 6.14 it is in a structure.
        let hot = symbols.address("pcpu_hot").zip(types.offset("pcpu_hot", "current_task"));
        let stack_end = symbols.needed("__end_init_stack").or_else(|_| symbols.needed("__end_init_task"))?;
        // A kernel that is built for FRED keeps two words free, whether or not the CPU has it.
        let padding = if symbols.address("asm_fred_entrypoint_user").is_some() { 16 } else { 0 };
        Ok(Self {
            idle_task: symbols.needed("init_task")?,
            current_task: match hot {
                Some((start, offset)) => start.wrapping_add(offset),
                None => symbols.needed("current_task")?,
            },
            stack_top: stack_end.wrapping_sub(symbols.needed("init_stack")?).wrapping_sub(padding),
            clock: symbols.needed("tk_fast_mono")?,
            first_uts_namespace: symbols.needed("init_uts_ns")?,
            dentry_table: symbols.address("dentry_hashtable").zip(symbols.address("d_hash_shift")),
        })
    }
}
