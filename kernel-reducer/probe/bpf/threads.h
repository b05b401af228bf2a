// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// What the probe keeps for each thread, and which threads it watches.
#pragma once
#include "objects.h"

#define MOST_TARGETS 32

// A descriptor that a call was given.
struct binding {
    struct identified object;
    u64 file;
    // What `changes_to` said before the table was read.
    u64 changes;
    s32 number;
    bool is_used;
    // A hook has seen which file the kernel used.
    bool is_certain;
};

// A name that a call was given.
struct operand {
    u64 id;
    // The entry that a hook saw before it was filled, with the hash of its name.
    struct place created;
    u64 created_hash;
    bool is_certain;
};

enum progress { BETWEEN_CALLS, IN_CALL, ALREADY_SENT };

struct thread {
    bool is_ignored;
    // Its fork was logged, so it needs no snapshot.
    bool is_announced;
    u8 progress;
    // A definition that this call needs did not fit in the ring.
    bool lacks_definition;
    u16 after_wait;
    u16 address_length;
    u64 wait_entered;
    // The fingerprint of the context that was last sent, and the epoch of that time plus one.
    u64 context;
    u64 context_epoch;
    // Set in the group's leader by the thread that logs the process's end.
    u64 has_ended;

    struct plan plan;
    struct call_message call;
    u64 args[6];
    u64 call_epoch;
    struct binding bindings[2];
    // One more than the slot of `table_changes` that this call holds.
    u32 changing;
    u32 argument_count;
    struct operand operands[2];
    struct identified made;
    u32 target_count;
    u32 targets[MOST_TARGETS];
    u8 address[ADDRESS_BYTES];

    struct matcher_thread matcher;
};

MAP(threads, BPF_MAP_TYPE_TASK_STORAGE, int, struct thread, 0, BPF_F_NO_PREALLOC);

INLINE struct thread *stored_thread(struct task_struct *task)
{
    return bpf_task_storage_get(&threads, task, NULL, 0);
}

INLINE struct thread *store_thread(struct task_struct *task)
{
    return bpf_task_storage_get(&threads, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
}

// A tree's threads are not found this way: they are marked at the start and at each fork.
INLINE bool joins_scope(struct task_struct *task)
{
    enum { DEEPEST_CGROUP = 32 };
    if (settings.scope != SCOPE_CGROUP)
        return settings.scope == SCOPE_HOST;
    struct cgroup_subsys_state *level = &task->cgroups->dfl_cgrp->self;
#pragma nounroll
    for (int depth = 0; depth < DEEPEST_CGROUP && level; depth++, level = level->parent) {
        if (level->cgroup->kn->id == settings.root)
            return true;
    }
    return false;
}

// NULL for a thread that is not watched. If there is no memory to watch it with, its events count as lost.
INLINE struct thread *watched_thread(struct task_struct *task, u64 events)
{
    struct thread *thread = stored_thread(task);
    if (thread)
        return thread->is_ignored ? NULL : thread;
    if (!joins_scope(task))
        return NULL;
    thread = store_thread(task);
    if (!thread)
        count_lost(events);
    return thread && !thread->is_ignored ? thread : NULL;
}

// The current thread, if it is within a call that will be logged.
INLINE struct thread *calling_thread(void)
{
    struct thread *thread = stored_thread(bpf_get_current_task_btf());
    return thread && thread->progress == IN_CALL ? thread : NULL;
}

// The argument at a position of the plan.
INLINE u64 argument(struct thread *thread, u8 position)
{
    return thread->args[bounded((u8)(position - 1), 5)];
}

INLINE void identify_for(struct thread *thread, struct place place, struct identified *object)
{
    if (!identify(place.mount, place.dentry, object))
        thread->lacks_definition = true;
}

INLINE u64 id_for(struct thread *thread, struct place place)
{
    struct identified object = {};
    identify_for(thread, place, &object);
    return object.id;
}
