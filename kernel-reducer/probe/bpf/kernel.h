// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// The fields of the kernel's types that the probe reads. The loader finds their offsets in the kernel's BTF.
// A suffix after three underscores marks one of several forms that a type has had.
#pragma once
#include "bpf.h"

enum { EPERM = 1, EINTR = 4, EACCES = 13, ERESTARTSYS = 512, ERESTART_RESTARTBLOCK = 516 };
enum { S_IFMT = 0170000, S_IFSOCK = 0140000, S_IFLNK = 0120000, S_IFIFO = 0010000 };
enum { AF_UNIX = 1, AF_INET = 2, AF_INET6 = 10 };
enum { AT_FDCWD = -100, AT_SYMLINK_NOFOLLOW = 0x100, AT_SYMLINK_FOLLOW = 0x400 };
enum { MAY_WRITE = 2, MAY_READ = 4, FMODE_CREATED = 1 << 20, O_CLOEXEC = 02000000, O_RDWR = 2 };
enum { VM_SHARED = 8, VM_MAYSHARE = 0x80, PF_KTHREAD = 0x200000, SIGNAL_GROUP_EXIT = 4 };

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

typedef struct { int counter; } atomic_t;
typedef struct { u32 val; } kuid_t;
typedef struct { u32 val; } kgid_t;
struct list_head { struct list_head *next; };
struct hlist_node { struct hlist_node *next; };
struct hlist_head { struct hlist_node *first; };
struct hlist_bl_node { struct hlist_bl_node **pprev; };

struct super_block { u32 s_dev; };
struct inode {
    u16 i_mode;
    kuid_t i_uid;
    kgid_t i_gid;
    struct super_block *i_sb;
    u64 i_ino;
    u32 i_rdev;
    char *i_link;
};
struct qstr { u64 hash_len; const u8 *name; };
struct dentry {
    struct hlist_bl_node d_hash;
    struct dentry *d_parent;
    struct qstr d_name;
    struct inode *d_inode;
};
struct dentry___listed { struct list_head d_child, d_subdirs; };
struct dentry___hashed { struct hlist_node d_sib; struct hlist_head d_children; };
struct vfsmount { struct dentry *mnt_root; };
struct mount {
    struct mount *mnt_parent;
    struct dentry *mnt_mountpoint;
    struct vfsmount mnt;
    struct list_head mnt_mounts, mnt_child;
    struct mnt_namespace *mnt_ns;
};
struct path { struct vfsmount *mnt; struct dentry *dentry; };
struct file { struct path f_path; u32 f_mode, f_flags; };
struct fdtable { u32 max_fds; struct file **fd; u64 *close_on_exec; };
struct files_struct { atomic_t count; struct fdtable *fdt; };
struct fs_struct { struct path root, pwd; };
struct linux_binprm { struct file *file; int argc; const char *filename, *interp; u64 exec; };

struct sock_common {
    u64 skc_addrpair;
    u32 skc_daddr, skc_rcv_saddr, skc_portpair;
    u16 skc_dport, skc_num, skc_family;
};
struct sock { struct socket *sk_socket; };
struct socket { s16 type; struct file *file; struct sock *sk; };
struct socket_alloc { struct inode vfs_inode; };
struct sockaddr_un { u16 sun_family; };
struct unix_address { int len; struct sockaddr_un name[0]; };
struct unix_sock { struct unix_address *addr; struct sock *peer; };
struct msghdr { void *msg_name; int msg_namelen; };
struct in6_addr { union { u8 u6_addr8[16]; } in6_u; };
struct sock_common___six { struct in6_addr skc_v6_daddr, skc_v6_rcv_saddr; };

struct ns_common { u32 inum; };
struct xarray { void *xa_head; };
struct xa_node { u8 shift; void *slots[1]; };
struct idr { struct xarray idr_rt; };
struct pid_namespace { struct idr idr; struct ns_common ns; };
struct mnt_namespace { struct ns_common ns; u64 event; };
struct net { struct ns_common ns; };
struct user_namespace { struct ns_common ns; };
struct ipc_namespace { struct ns_common ns; };
struct new_utsname { char nodename[65]; };
struct uts_namespace { struct new_utsname name; struct ns_common ns; };
struct nsproxy {
    struct uts_namespace *uts_ns;
    struct ipc_namespace *ipc_ns;
    struct mnt_namespace *mnt_ns;
    struct net *net_ns;
};
struct upid { int nr; struct pid_namespace *ns; };
struct pid { u32 level; struct hlist_head tasks[1]; struct upid numbers[1]; };

struct kernfs_node { const char *name; u64 id; };
struct cgroup_subsys_state { struct cgroup *cgroup; struct cgroup_subsys_state *parent; };
struct cgroup { struct cgroup_subsys_state self; struct kernfs_node *kn; };
struct css_set { struct cgroup *dfl_cgrp; };

struct cred {
    kuid_t uid, euid, suid, fsuid;
    kgid_t gid, egid, sgid, fsgid;
    struct user_namespace *user_ns;
};
struct tty_struct { char name[64]; };
struct signal_struct { atomic_t live; int group_exit_code; u32 flags; struct tty_struct *tty; };
struct mm_struct { u64 arg_start, arg_end; struct file *exe_file; };
struct vm_area_struct { u64 vm_flags; struct file *vm_file; };
struct thread_info { u64 flags; u32 status; };
struct task_struct {
    struct thread_info thread_info;
    u32 flags;
    struct mm_struct *mm;
    int exit_code, pid, tgid;
    struct task_struct *real_parent, *group_leader;
    struct pid *thread_pid;
    struct hlist_node pid_links[1];
    u64 start_boottime, self_exec_id;
    const struct cred *cred;
    char comm[16];
    struct fs_struct *fs;
    struct files_struct *files;
    struct nsproxy *nsproxy;
    struct signal_struct *signal;
    kuid_t loginuid;
    u32 sessionid;
    struct css_set *cgroups;
};

struct bpf_iter_meta { struct seq_file *seq; };
struct bpf_iter__task { struct bpf_iter_meta *meta; struct task_struct *task; };
struct bpf_iter__task_file {
    struct bpf_iter_meta *meta;
    struct task_struct *task;
    u32 fd;
    struct file *file;
};
struct bpf_iter__task_vma {
    struct bpf_iter_meta *meta;
    struct task_struct *task;
    struct vm_area_struct *vma;
};

#ifdef TARGET_aarch64
struct pt_regs { u64 regs[31], pc, orig_x0; int syscallno; };
#else
struct pt_regs { u64 bp, bx, r10, r9, r8, cx, dx, si, di, orig_ax, ip; };
#endif

#pragma clang attribute pop

// The struct that holds a field, from the field's address.
#define CONTAINER(address, type, field) ((type *)((u64)(address) - FIELD_OFFSET(type, field)))

// A `struct path`, as numbers.
struct place {
    u64 mount;
    u64 dentry;
};

INLINE struct place place_at(const struct path *path)
{
    struct place place;
    bpf_probe_read_kernel(&place, sizeof place, path);
    return place;
}

INLINE struct place place_of_file(u64 file)
{
    return place_at(&((struct file *)file)->f_path);
}

INLINE bool is_same_place(struct place one, struct place other)
{
    return one.mount == other.mount && one.dentry == other.dentry;
}
