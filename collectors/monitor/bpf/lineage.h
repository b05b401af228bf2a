// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// What is remembered of each thread, and whom it descends from.
#pragma once
#include "tables.h"

enum { NO_BUFFERS, FLAT, USER_VECTOR, COMPAT_VECTOR, KERNEL_VECTOR };

// Where a call's data is in the process's memory.
struct buffers {
    u64 base;
    // Bytes if it is FLAT, else segments.
    u64 count;
    u64 shape;
};

struct thread {
    // The monitors whose process specifications it met, at this generation and with these credentials.
    u64 matched, cred;
    u32 generation;
    u32 has_ended;
    // The synchronous monitors that it stops for when its call ends.
    u64 awaits;
    // Kept from the exec on, since a process in a user namespace can change what the kernel calls its program.
    struct inode_id program;
    u64 program_exec;

    // What one hook of a call leaves for a later one.
    u64 mount, transferred_file, deferred, saw_old_ids;
    struct buffers buffers;
    u32 is_creating, changes_ids;

    // For each slot: the monitor's serial, then a bit for each of its roots that this thread descends from.
    // A fork hands it down, so it stays when the parents are gone.
    u64 lineage[MONITORS];
};
MAP(threads, BPF_MAP_TYPE_TASK_STORAGE, int, struct thread, 0, BPF_F_NO_PREALLOC);

INLINE struct thread *known_thread(void)
{
    return bpf_task_storage_get(&threads, bpf_get_current_task_btf(), NULL, 0);
}

INLINE struct thread *thread_of(struct task_struct *task)
{
    struct thread *thread = bpf_task_storage_get(&threads, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
    if (!thread)
        count_miss();
    return thread;
}

// False for a later process that was given the same pid.
INLINE bool had_started(u64 task, u64 time)
{
    struct task_struct *leader = READ(AS(task_struct, task), group_leader);
    return READ(leader, start_boottime) <= time;
}

// The bit of the root that this task's process is, if any.
GLOBAL int as_root(u64 task, u32 slot)
{
    struct monitor *monitor = element(&monitors, slot);
    if (!monitor)
        return 0;
    u32 pid = READ(AS(task_struct, task), tgid);
#pragma nounroll
    for (u32 index = 0; index < ROOTS && index < monitor->root_count; index++) {
        if (monitor->roots[index] == pid)
            return had_started(task, monitor->created) ? 1u << index : 0;
    }
    return 0;
}

struct climb {
    u64 task;
    u32 slot, roots;
};

static long climb_once(u32 index, struct climb **state)
{
    struct climb *climb = *state;
    u64 parent = (u64)READ(AS(task_struct, climb->task), real_parent);
    if (!parent || parent == climb->task)
        return STOP;
    climb->task = parent;
    climb->roots |= as_root(parent, climb->slot);
    return GO_ON;
}

GLOBAL int climb_parents(struct climb *climb)
{
    enum { MOST_ANCESTORS = 1 << 15 };
    if (climb)
        REPEAT(climb_once, MOST_ANCESTORS, climb);
    return 0;
}

// The roots that a thread descends from. One that is older than the monitor is placed by its parents.
GLOBAL int roots_above(struct thread *thread, u64 task, u32 slot)
{
    struct monitor *monitor = element(&monitors, slot);
    if (!thread || !monitor || !monitor->root_count)
        return 0;
    u64 *place = &thread->lineage[bounded(slot, MONITORS - 1)];
    u64 known = ONCE(*place), serial = monitor->serial;
    if (known >> 32 == serial)
        return known;
    struct climb climb = {task, slot, 0};
    climb_parents(&climb);
    // A fork that hands down a lineage at this moment knows better.
    __sync_val_compare_and_swap(place, known, serial << 32 | climb.roots);
    return ONCE(*place);
}

INLINE void note_program(struct thread *thread, struct task_struct *task)
{
    u64 exec = task->self_exec_id + 1;
    if (thread->program_exec == exec)
        return;
    u64 inode = address_of(AS(file___more, task->mm->exe_file)->f_inode);
    if (inode) {
        thread->program = id_of(inode);
        thread->program_exec = exec;
    }
}
