// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Sends a hit to the broker, within its monitor's credit, and stops the thread if it has to wait.
#pragma once
#include "fields.h"

// The broker turns the stop into a quiet hold, and ends it. The entry comes first, so that its guardian finds
// the thread whenever the broker dies.
GLOBAL int stop_thread(void)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct notice notice = {.kind = MESSAGE_STOPPED, .tid = task->pid, .pid = task->tgid};
    if (notice.pid == 1 || task->flags & (PF_KTHREAD | PF_IO_WORKER | PF_EXITING))
        return 0;
    if (bpf_map_update_elem(&stops, &notice.tid, &notice.pid, 0)) {
        count_miss();
        return 0;
    }
    if (bpf_send_signal_thread(SIGSTOP))
        bpf_map_delete_elem(&stops, &notice.tid);
    else
        bpf_ringbuf_output(&ring, &notice, sizeof notice, BPF_RB_FORCE_WAKEUP);
    return 0;
}

// Yama can keep a user from the memory of their own processes, and so from the data that passes through it.
GLOBAL int may_have_data(u32 slot)
{
    struct monitor *monitor = element(&monitors, slot);
    if (!monitor || monitor->data_of != DATA_OF_DESCENDANTS)
        return monitor && monitor->data_of == DATA_OF_ALL;
    struct thread *thread = known_thread();
    return thread && thread->lineage[bounded(slot, MONITORS - 1)] & 1;
}

INLINE void describe_process(struct workspace *space, u32 verdict)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct hit *hit = &space->hit;
    *hit = (struct hit){MESSAGE_HIT, space->slot, space->serial, task->pid, task->tgid, verdict};
    hit->flags = space->act.flags;
    hit->program = space->act.program;
    hit->details = space->act.details;
    read_ids(own_cred(task), hit->ids);
    if (verdict & WANT_TIME)
        hit->time = bpf_ktime_get_boot_ns();
    hit->command[0] = ((u64 *)task->comm)[0];
    hit->command[1] = ((u64 *)task->comm)[1];
}

GLOBAL int describe_object(struct workspace *space, u32 verdict)
{
    if (!space)
        return 0;
    struct act *act = &space->act;
    space->used = 0;
    if (verdict & WANT_INODE && act->inode) {
        space->hit.file = knows_id_of(act, act->inode) ? act->file : id_of(act->inode);
        space->hit.flags |= HAS_FILE;
    }
    if (verdict & WANT_PATH && act->place.dentry)
        add_path(space, act->place.mount, act->place.dentry, false);
    if (verdict & WANT_PATH && act->new_place.dentry)
        add_path(space, act->new_place.mount, act->new_place.dentry, true);
    // Even a length can give a password away.
    bool is_data = act->flags & HAS_SIZE && act->details.action != DID_TRUNCATE;
    if (is_data && (space->is_guarded || (act->details.action != DID_EXEC && !may_have_data(space->slot)))) {
        space->hit.details.size = 0;
        space->hit.flags = (space->hit.flags & ~HAS_SIZE) | (verdict & WANT_DATA ? WITHHELD : 0);
    } else if (verdict & WANT_DATA && act->buffers.shape) {
        add_data(space);
    }
    return 0;
}

// Takes one event's credit and sends the event, or counts it as dropped. True if the thread should wait.
GLOBAL int send_hit(struct workspace *space, u32 verdict)
{
    if (!space)
        return false;
    struct monitor *monitor = element(&monitors, space->slot);
    struct credit *credit = element(&credits, space->slot);
    struct counts *counts = element(&counters, space->slot);
    if (!monitor || !credit || !counts)
        return false;
    // From the bottom, the ring's quarters are for: any event; users' reliable events, whose threads are about
    // to stop; and the same two for root alone, whose losses lower the host's verdict.
    u64 soft_limit = monitor->owner ? RING_BYTES / 4 : RING_BYTES / 4 * 3;
    u64 unread = bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA), allowed = ONCE(credit->allowed);
    u64 number = __sync_fetch_and_add(&counts->produced, 1);
    bool is_over = number >= allowed || unread > soft_limit;
    if (!is_over || (verdict & RELIABLE && number < allowed + OVERDRAFT && unread < soft_limit + RING_BYTES / 4)) {
        describe_process(space, verdict);
        describe_object(space, verdict);
        u64 size = sizeof space->hit + bounded(space->used, MOST_TAIL);
        bool wakes = verdict & SYNCHRONOUS || !(~number & monitor->wake_mask) || unread > RING_BYTES / 8;
        if (!bpf_ringbuf_output(&ring, &space->hit, size, wakes ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP))
            return is_over;
    }
    __sync_fetch_and_add(&counts->produced, -1);
    __sync_fetch_and_add(&counts->dropped, 1);
    return true;
}

// For the monitor that the workspace is turned to.
GLOBAL int emit(struct workspace *space, u32 verdict)
{
    if (!space || !(verdict & HIT))
        return 0;
    u32 slot = space->slot;
    struct credit *credit = element(&credits, slot);
    enum sight sight = sight_of(slot);
    if (!credit || (sight == HIDDEN && !(space->act.vouched & BIT(slot & 63))))
        return 0;
    if (sight == HIDDEN)
        verdict &= ~SYNCHRONOUS;
    if (!credit->holds)
        verdict &= ~(SYNCHRONOUS | RELIABLE);
    space->is_guarded = sight != OPEN;
    bool must_wait = send_hit(space, verdict);
    if (verdict & SYNCHRONOUS) {
        // A stop now would make a call that blocks start again, and hit again, for ever.
        struct thread *thread = known_thread();
        if (thread)
            thread->awaits |= BIT(slot & 63);
    } else if (must_wait && verdict & RELIABLE && sight != HIDDEN && may_stop(slot)) {
        stop_thread();
    }
    return 0;
}
