// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Pids as a namespace sees them.
#pragma once
#include "kernel.h"

INLINE u32 pid_level(struct task_struct *task)
{
    struct pid *pid = READ(task, thread_pid);
    return READ(pid, level);
}

INLINE struct upid *number_at(struct task_struct *task, u32 level)
{
    enum { UPID_BYTES = 16 };
    return (void *)READ(task, thread_pid) + FIELD_OFFSET(struct pid, numbers) + level * UPID_BYTES;
}

// The thread's id in its namespace of this depth, or 0 if it is not that deep.
GLOBAL int pid_at(u64 task, u32 level)
{
    return level <= pid_level((void *)task) ? READ(number_at((void *)task, level), nr) : 0;
}

INLINE struct pid_namespace *pid_namespace_of(struct task_struct *task)
{
    return READ(number_at(task, pid_level(task)), ns);
}

// The host's pid of the process whose thread the caller knows by this number, or 0.
GLOBAL int host_pid(u32 number)
{
    enum { NODE_TAG = 2, TAG_MASK = 3, NODE_SLOTS = 64, DEEPEST_NODE = 4 };
    struct task_struct *caller = (void *)address_of(bpf_get_current_task_btf());
    struct pid_namespace *space = pid_namespace_of(caller);
    u64 entry = (u64)READ(space, idr.idr_rt.xa_head);
    for (int depth = 0; depth < DEEPEST_NODE && (entry & TAG_MASK) == NODE_TAG; depth++) {
        struct xa_node *node = (void *)(entry - NODE_TAG);
        u64 slot = (number >> (READ(node, shift) & 31)) % NODE_SLOTS;
        u64 *slots = (void *)node + FIELD_OFFSET(struct xa_node, slots);
        bpf_probe_read_kernel(&entry, sizeof entry, slots + slot);
    }
    struct hlist_head *tasks = (void *)entry + FIELD_OFFSET(struct pid, tasks);
    struct task_struct *task = CONTAINER(READ(tasks, first), struct task_struct, pid_links);
    return pid_at((u64)task, pid_level(caller)) == number ? READ(task, tgid) : 0;
}
