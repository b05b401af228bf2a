// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// The object behind a descriptor, as the call used it.
//
// The probe reads the table when a call begins, and the kernel reads it a moment later. In between, a thread
// that shares the table can swap the descriptor, and swap it back before the call ends. So each call that
// closes or replaces a descriptor of a shared table is counted. If the count moves during a call, the file
// is taken from the kernel's permission check (hooks.h), and failing that the call is marked as contested.
#pragma once
#include "threads.h"

// Indexed by a hash of the table and the descriptor. The low bits count the changes that are under way.
#define CHANGE_SLOTS 0x10000
#define UNDER_WAY 0xffffull
#define WHOLE_TABLE -1
ARRAY(table_changes, u64, CHANGE_SLOTS);

INLINE bool shares_table(struct task_struct *task)
{
    return task->files->count.counter > 1;
}

INLINE u64 file_at(struct task_struct *task, u32 number)
{
    struct fdtable *table = task->files->fdt;
    u64 file = 0;
    if (number < table->max_fds)
        bpf_probe_read_kernel(&file, sizeof file, (void *)address_of(table->fd) + number * 8ull);
    return file;
}

INLINE u32 change_slot(struct task_struct *task, s32 number)
{
    return (mix(settings.secret, address_of(task->files)) + number) % CHANGE_SLOTS;
}

INLINE u64 changes_to(struct task_struct *task, s32 number)
{
    u64 *own = element(&table_changes, change_slot(task, number));
    u64 *all = element(&table_changes, change_slot(task, WHOLE_TABLE));
    return own && all ? ONCE(*own) + ONCE(*all) : 0;
}

INLINE void begin_change(struct thread *thread, struct task_struct *task, s32 number)
{
    u32 slot = change_slot(task, number);
    u64 *changes = element(&table_changes, slot);
    if (changes) {
        __sync_fetch_and_add(changes, UNDER_WAY + 2);
        thread->changing = slot + 1;
    }
}

INLINE void end_change(struct thread *thread)
{
    if (!thread->changing)
        return;
    u64 *changes = element(&table_changes, thread->changing - 1);
    if (changes)
        __sync_fetch_and_add(changes, -1);
    thread->changing = 0;
}

INLINE void bind_file(struct thread *thread, struct binding *binding, u64 file)
{
    binding->file = file;
    binding->object.id = 0;
    if (file)
        identify_for(thread, place_of_file(file), &binding->object);
}

INLINE void bind(struct thread *thread, struct task_struct *task, struct binding *binding, u8 position)
{
    binding->is_used = position;
    if (!position)
        return;
    binding->number = argument(thread, position);
    binding->is_certain = !(thread->call.flags & CALL_SHARED_TABLE);
    if (!binding->is_certain)
        binding->changes = changes_to(task, binding->number);
    bind_file(thread, binding, file_at(task, binding->number));
}

INLINE bool is_contested(struct task_struct *task, struct binding *binding)
{
    return file_at(task, binding->number) != binding->file || binding->changes & UNDER_WAY ||
           changes_to(task, binding->number) != binding->changes;
}

// The kernel is about to use this file. Only its first use counts: a stacked filesystem goes on to others.
GLOBAL int witness(struct thread *thread, u64 file, u32 use)
{
    if (!thread || !file)
        return 0;
    struct binding *binding = &thread->bindings[0];
    if (thread->plan.uses[0] != use) {
        if (thread->plan.uses[1] != use)
            return 0;
        binding = &thread->bindings[1];
    }
    if (!binding->is_used || binding->is_certain)
        return 0;
    if (file != binding->file || is_contested(bpf_get_current_task_btf(), binding))
        bind_file(thread, binding, file);
    binding->is_certain = true;
    return 0;
}

// At a call's end.
INLINE void confirm(struct thread *thread, struct task_struct *task, struct binding *binding)
{
    if (!binding->is_used)
        return;
    if (!binding->is_certain && is_contested(task, binding))
        thread->call.flags |= CALL_CONTESTED;
    // A long call can outlast its object's definition, and `bind` and `connect` change it.
    bool is_stale = thread->call_epoch != current_epoch() || thread->plan.kind == PLAN_ADDRESS;
    if (is_stale && file_at(task, binding->number) == binding->file)
        bind_file(thread, binding, binding->file);
}

// The file behind the descriptor that the call returns.
INLINE void note_made(struct thread *thread, u64 file)
{
    identify_for(thread, place_of_file(file), &thread->made);
    if (thread->plan.roles[0] == ROLE_OPEN && READ((struct file *)file, f_mode) & FMODE_CREATED)
        thread->call.flags |= CALL_CREATED;
}
