// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Forks, execs, ends, signals and changes of identity; and the stop at the end of a call.
#pragma once
#include "emit.h"

GLOBAL int judge_process(struct workspace *space, u32 slot)
{
    struct monitor *monitor = space ? turn_to(space, slot) : NULL;
    if (!monitor)
        return 0;
    return emit(space, monitor->verdicts[bounded(lowest_bit(space->act.details.ops), OPS - 1)]);
}
SLOT_VISITOR(judge_process)

INLINE int report_process(struct workspace *space, u64 slots)
{
    FOR_SLOTS(judge_process, space, slots);
    return release_workspace(space);
}

// NULL while there is no monitor.
INLINE struct thread *tracked_thread(u64 *live)
{
    struct switches *switches = element(&switchboard, 0);
    if (!switches || !(*live = switches->live))
        return NULL;
    return current_thread(switches);
}

struct birth {
    struct thread *parent, *child;
    u64 is_process;
};

INLINE void hand_down(struct birth *birth, u32 slot)
{
    struct monitor *monitor = element(&monitors, slot);
    if (!monitor || !monitor->root_count)
        return;
    u64 task = address_of(bpf_get_current_task_btf()), serial = monitor->serial;
    u32 roots = roots_above(birth->parent, task, slot) | (birth->is_process ? as_root(task, slot) : 0);
    birth->child->lineage[bounded(slot, MONITORS - 1)] = serial << 32 | roots;
}
SLOT_VISITOR(hand_down)

// The child cannot run yet.
TRACEPOINT(task_newtask)
{
    struct task_struct *child = (void *)context[0];
    // A stop of the last thread that had this id must not be undone on this one.
    u32 tid = child->pid;
    bpf_map_delete_elem(&stops, &tid);
    u64 live;
    struct birth birth = {tracked_thread(&live), NULL, !(context[1] & CLONE_THREAD)};
    if (!birth.parent || !(birth.child = thread_of(child)))
        return 0;
    birth.child->program = birth.parent->program;
    birth.child->program_exec = birth.parent->program_exec;
    FOR_SLOTS(hand_down, &birth, live);

    struct audience audience;
    if (context[1] & CLONE_THREAD || !find_audience(&audience, BIT(OP_FORK)))
        return 0;
    struct workspace *space = begin_act(audience.thread, DID_FORK, BIT(OP_FORK));
    if (!space)
        return 0;
    space->act.details.other_pid = child->tgid;
    return report_process(space, audience.slots);
}

TRACEPOINT(sched_process_exec)
{
    u64 live;
    struct audience audience;
    // This notes the new program, before it can pass for another.
    if (!tracked_thread(&live) || !find_audience(&audience, BIT(OP_EXEC)))
        return 0;
    struct workspace *space = begin_act(audience.thread, DID_EXEC, BIT(OP_EXEC));
    if (!space)
        return 0;
    struct mm_struct *memory = bpf_get_current_task_btf()->mm;
    u64 size = memory->arg_end - memory->arg_start;
    set_file(space, AS(linux_binprm, context[2])->file);
    set_size(space, size);
    space->act.buffers = (struct buffers){memory->arg_start, size, FLAT};
    return report_process(space, audience.slots);
}

TRACEPOINT(sched_process_exit)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct signal_struct *group = task->signal;
    struct audience audience;
    if (group->live.counter || !find_audience(&audience, BIT(OP_EXIT)))
        return 0;
    // Several threads can each find that none is left.
    struct thread *leader = thread_of(task->group_leader);
    if (leader && __sync_lock_test_and_set(&leader->has_ended, 1))
        return 0;
    struct workspace *space = begin_act(audience.thread, DID_EXIT, BIT(OP_EXIT));
    if (!space)
        return 0;
    space->act.details.code = task->exit_code;
    BARRIER();
    if (group->flags & SIGNAL_GROUP_EXIT)
        space->act.details.code = group->group_exit_code;
    return report_process(space, audience.slots);
}

// Once for each target that the sender may signal. Credentials are given only when a device sends it.
BEFORE(security_task_kill)
{
    struct audience audience;
    if (!(int)context[2] || address_of((void *)context[3]) || !find_audience(&audience, BIT(OP_SIGNAL)))
        return 0;
    struct workspace *space = begin_act(audience.thread, DID_SIGNAL, BIT(OP_SIGNAL));
    if (!space)
        return 0;
    space->act.details.other_pid = AS(task_struct, context[0])->tgid;
    space->act.details.code = context[2];
    return report_process(space, audience.slots);
}

GLOBAL int note_if_in_sight(struct thread *thread, u32 slot)
{
    if (thread && sight_of(slot) != HIDDEN)
        thread->saw_old_ids |= BIT(slot & 63);
    return 0;
}
SLOT_VISITOR(note_if_in_sight)

INLINE bool has_other_ids(const struct cred *new)
{
    u32 before[8], after[8], differences = 0;
    read_ids(own_cred(bpf_get_current_task_btf()), before);
    read_ids(new, after);
#pragma unroll
    for (u32 index = 0; index < 8; index++)
        differences |= before[index] ^ after[index];
    return differences;
}

// Each exec passes here too.
BEFORE(commit_creds)
{
    struct audience audience;
    bool is_watched = find_audience(&audience, BIT(OP_IDENTITY));
    struct thread *thread = known_thread();
    if (!thread)
        return 0;
    thread->changes_ids = has_other_ids((void *)context[0]);
    thread->saw_old_ids = 0;
    if (is_watched && thread->changes_ids)
        FOR_SLOTS(note_if_in_sight, thread, audience.slots);
    // Later credentials may be given the address of these.
    thread->cred = 0;
    return 0;
}

// A monitor is told of the change that takes a process out of its sight, as /proc would tell its owner.
AFTER(commit_creds)
{
    struct thread *thread = known_thread();
    if (!thread || !thread->changes_ids)
        return 0;
    thread->changes_ids = false;
    u32 generation = thread->generation;
    struct audience audience;
    u64 slots = thread->saw_old_ids | (find_audience(&audience, BIT(OP_IDENTITY)) ? audience.slots : 0);
    struct workspace *space = slots ? begin_act(thread, DID_IDENTITY, BIT(OP_IDENTITY)) : NULL;
    if (!space)
        return 0;
    space->act.vouched = thread->saw_old_ids;
    // No monitor that has taken a slot since may inherit its word.
    space->act.generation = generation;
    return report_process(space, slots);
}

GLOBAL int stop_if_awaited(struct thread *thread, u32 slot)
{
    struct monitor *monitor = element(&monitors, slot);
    struct credit *credit = element(&credits, slot);
    if (!thread || !thread->awaits || !monitor || !credit || !credit->holds)
        return 0;
    if (monitor->serial && monitor->serial <= thread->generation && may_stop(slot)) {
        thread->awaits = 0;
        stop_thread();
    }
    return 0;
}
SLOT_VISITOR(stop_if_awaited)

// Attached only while there is a synchronous rule, since it slows every call on the host a little.
TRACEPOINT(sys_exit)
{
    struct thread *thread = known_thread();
    if (thread && thread->awaits) {
        FOR_SLOTS(stop_if_awaited, thread, thread->awaits);
        thread->awaits = 0;
    }
    return 0;
}
