// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// What monitors need of the kernel and of eBPF, beyond what the probe's headers declare.
#pragma once
#include "kernel.h"

enum { EAGAIN = 11, S_IFDIR = 0040000, S_IROTH = 4, SIGSTOP = 19, CLONE_THREAD = 0x10000 };
enum { FMODE_READ = 1, FMODE_WRITE = 2, PF_EXITING = 4, PF_IO_WORKER = 0x10 };
enum { BPF_NOEXIST = 1 };
enum iter_type { ITER_IOVEC, ITER_UBUF };

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct inode___more { u32 i_nlink, i_generation; struct hlist_head i_dentry; };
struct dentry___more { struct super_block *d_sb; };
struct dentry___united { union { struct hlist_node d_alias; } d_u; };
struct dentry___aliased { struct hlist_node d_alias; };
struct file___more { struct inode *f_inode; };
struct iattr { u32 ia_valid; u16 ia_mode; s64 ia_size; struct file *ia_file; };
struct vfsmount___more { struct super_block *mnt_sb; };
struct super_block___more { struct dentry *s_root; };
struct super_block___listed { struct list_head s_mounts; };
struct super_block___chained { struct mount *s_mounts; };
struct mount___listed { struct list_head mnt_instance; };
struct mount___chained { struct mount *mnt_next_for_sb; };

struct capabilities { u32 words[2]; };
struct cred___more { struct capabilities cap_permitted, cap_effective; };
struct user_namespace___more { struct user_namespace___more *parent; int level; kuid_t owner; };
struct task_struct___more { const struct cred *real_cred; };
struct mm_struct___owned { struct user_namespace *user_ns; };
struct mm_struct___word { u64 flags; };
struct mm_struct___bitmap { struct { u64 bits[1]; } flags; };

struct sock___more { u16 sk_protocol; };
struct iov_iter { u8 iter_type; u64 iov_offset, count; void *ubuf; u64 nr_segs; };
struct msghdr___more { struct iov_iter msg_iter; u32 msg_flags; };

#pragma clang attribute pop

#define AS(type, pointer) ((struct type *)(pointer))
#define ENUM_VALUE(type, name) __builtin_preserve_enum_value(*(typeof(enum type) *)name, 1)

HELPER(117, long, bpf_send_signal_thread, u32 signal);
HELPER(164, long, bpf_for_each_map_elem, void *map, void *callback, void *context, u64 flags);
HELPER(184, long, bpf_get_func_ret, void *context, u64 *value);

#define BEFORE(function) SEC("fentry/" #function) int before_##function(u64 *context)
#define AFTER(function) SEC("fexit/" #function) int after_##function(u64 *context)
#define TRACEPOINT(name) SEC("tp_btf/" #name) int on_##name(u64 *context)

INLINE u64 bounded(u64 value, u64 limit)
{
    OPAQUE(value);
    if (value > limit)
        value = limit;
    OPAQUE(value);
    return value;
}

// Runs `step(index, &state)` until it returns STOP.
enum { GO_ON, STOP };
#define REPEAT(step, most, state)          \
    ({                                     \
        void *state_ = state;              \
        bpf_loop(most, step, &state_, 0);  \
    })

INLINE u32 lowest_bit(u64 bits)
{
    u64 below = (bits - 1) & ~bits;
    below -= below >> 1 & 0x5555555555555555;
    below = (below & 0x3333333333333333) + (below >> 2 & 0x3333333333333333);
    return ((below + (below >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56;
}

// A set of monitors is a word, with a bit for each slot. FOR_SLOTS calls `visit(subject, slot)` for each.
struct slots {
    void *subject;
    u64 left;
};
#define SLOT_VISITOR(visit)                                    \
    static long visit##_next(u32 index, struct slots *slots)   \
    {                                                          \
        u64 left = slots->left;                                \
        slots->left = left & (left - 1);                       \
        visit(slots->subject, lowest_bit(left));               \
        return left & (left - 1) ? GO_ON : STOP;               \
    }
#define FOR_SLOTS(visit, subject, set)                  \
    ({                                                  \
        struct slots slots_ = {subject, set};           \
        if (slots_.left)                                \
            bpf_loop(64, visit##_next, &slots_, 0);     \
    })

// The generation tells a file from a later one that is given the same number.
struct inode_id {
    u64 number;
    u32 device, generation;
};

INLINE struct inode_id id_of(u64 inode)
{
    struct super_block *filesystem = READ(AS(inode, inode), i_sb);
    return (struct inode_id){
        READ(AS(inode, inode), i_ino),
        READ(filesystem, s_dev),
        READ(AS(inode___more, inode), i_generation),
    };
}

INLINE u64 inode_of(u64 dentry)
{
    return (u64)READ(AS(dentry, dentry), d_inode);
}

INLINE bool is_folder(u64 inode)
{
    return (READ(AS(inode, inode), i_mode) & S_IFMT) == S_IFDIR;
}

INLINE const struct cred *own_cred(struct task_struct *task)
{
    return AS(task_struct___more, task)->real_cred;
}
