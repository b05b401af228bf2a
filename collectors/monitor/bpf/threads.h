// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Which monitors watch the running thread. It is worked out once, and again only when something changes.
#pragma once
#include "sight.h"

GLOBAL int is_excluded(u32 list)
{
    struct pins *pins = element(&exclusions, list);
    struct task_struct *task = bpf_get_current_task_btf();
    u32 pid = task->tgid;
#pragma nounroll
    for (u32 index = 0; pins && index < PINS && pins->pids[index]; index++) {
        if (pins->pids[index] == pid)
            return had_started(address_of(task), pins->since);
    }
    return false;
}

INLINE void read_ids(const struct cred *cred, u32 ids[8])
{
    ids[0] = cred->uid.val, ids[1] = cred->euid.val, ids[2] = cred->suid.val, ids[3] = cred->fsuid.val;
    ids[4] = cred->gid.val, ids[5] = cred->egid.val, ids[6] = cred->sgid.val, ids[7] = cred->fsgid.val;
}

struct evaluation {
    // A stack of truths, with its top in the lowest bit.
    u64 truths;
    struct inode_id program;
    u32 slot, roots;
    // Zero for a process that is younger than the monitor.
    u32 pid;
    u32 ids[8];
};

static long evaluate_term(u32 index, struct evaluation **state)
{
    struct evaluation *facts = *state;
    struct monitor *monitor = element(&monitors, facts->slot);
    if (!monitor)
        return STOP;
    struct term *term = &monitor->terms[bounded(index, TERMS - 1)];
    u64 truths = facts->truths, value = term->value, operands = BIT(value & 63) - 1;
    u32 kind = term->kind;
    bool truth = true;
    if (kind == TERM_AND || kind == TERM_OR) {
        truth = kind == TERM_AND ? (truths & operands) == operands : (truths & operands) != 0;
        truths >>= value & 63;
    } else if (kind == TERM_NOT) {
        truth = !(truths & 1);
        truths >>= 1;
    } else if (kind == TERM_PID) {
        truth = value && facts->pid == value;
    } else if (kind == TERM_DESCENDANT) {
        truth = facts->roots >> (value & 31) & 1;
    } else if (kind == TERM_PROGRAM) {
        truth = facts->program.number == term->program.number &&
                facts->program.device == term->program.device &&
                facts->program.generation == term->program.generation;
    } else if (kind >= TERM_ID) {
        truth = facts->ids[bounded(kind - TERM_ID, 7)] == value;
    }
    facts->truths = truths << 1 | truth;
    return GO_ON;
}

GLOBAL int evaluate(struct evaluation *facts, u32 terms)
{
    if (!facts)
        return false;
    REPEAT(evaluate_term, terms, facts);
    return facts->truths & 1;
}

GLOBAL int match_monitor(struct thread *thread, u32 slot)
{
    struct monitor *monitor = element(&monitors, slot);
    if (!thread || !monitor || is_excluded(slot))
        return 0;
    struct task_struct *task = bpf_get_current_task_btf();
    const struct cred *cred = own_cred(task);
    // Only a shortcut, for other users' processes: `sight_of` decides, at each event.
    u32 owner = monitor->owner;
    if (owner && cred->uid.val != owner && !AS(user_namespace___more, cred->user_ns)->level)
        return 0;
    struct evaluation facts = {.program = thread->program, .slot = slot};
    facts.roots = roots_above(thread, address_of(task), slot);
    facts.pid = had_started(address_of(task), monitor->created) ? task->tgid : 0;
    read_ids(cred, facts.ids);
    if (evaluate(&facts, monitor->term_count))
        thread->matched |= BIT(slot & 63);
    return 0;
}
SLOT_VISITOR(match_monitor)

GLOBAL int rematch(struct thread *thread)
{
    struct switches *switches = element(&switchboard, 0);
    if (!thread || !switches)
        return 0;
    struct task_struct *task = bpf_get_current_task_btf();
    // The loader raises the generation last, so a change that is missed here is noticed next time.
    thread->generation = ONCE(switches->generation);
    thread->cred = address_of(own_cred(task));
    thread->matched = 0;
    if (task->flags & PF_KTHREAD)
        return 0;
    note_program(thread, task);
    if (!is_excluded(MONITORS))
        FOR_SLOTS(match_monitor, thread, ONCE(switches->live));
    return 0;
}

INLINE struct thread *current_thread(struct switches *switches)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct thread *thread = thread_of(task);
    if (thread && (thread->generation != switches->generation || thread->cred != address_of(own_cred(task))))
        rematch(thread);
    return thread;
}

// The running thread, and the monitors that want some operation of it.
struct audience {
    struct thread *thread;
    u64 slots;
};

// All that an unwatched process runs of a hook. `ops` is a constant.
INLINE bool find_audience(struct audience *audience, u32 ops)
{
    struct switches *switches = element(&switchboard, 0);
    if (!switches)
        return false;
    u64 wanted = 0;
#pragma unroll
    for (u32 op = 0; op < OPS; op++)
        wanted |= ops & BIT(op) ? switches->wanted[op] : 0;
    if (!wanted || !(audience->thread = current_thread(switches)))
        return false;
    audience->slots = wanted & audience->thread->matched;
    return audience->slots;
}
