// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// The pool of holds. A hold keeps one thread's unfinished instance, and before it its run of matches.
//
// Each is announced in the ring, where the reader keeps its place, and is free again only when its release is
// in the ring too. What does not fit there waits for the sweep, so nothing that was held is ever lost.
//
// Neither the thread nor the sweep can wait for the other. Each takes a hold by swapping the turn that it last
// saw. The sweep never gives one back, so a thread that finds the turn changed simply goes on without.
#pragma once
#include "matcher_tables.h"
#include "ring.h"

#define HOLDS 128
#define MOST_HELD 511

// `src/reduction/messages.rs` reads these. A flushed call has the hold's slot in place of the count of losses.
enum { MESSAGE_HOLD = MESSAGE_MATCHER, MESSAGE_FLUSHED, MESSAGE_REPORT, MESSAGE_RELEASE };

// Stands where the first held call would.
struct hold_message {
    u8 kind;
    u8 slot;
    u16 call;
    u32 tid;
    u32 generation;
    u32 unused;
    u64 matched;
    u64 entered;
    u64 exited;
};

// Tells of the matches since the last message. Only as many objects as the program has bindings are sent.
struct report_message {
    u8 kind;
    u8 slot;
    u16 member;
    u32 unused;
    // Over all of the slot's holds, so that a report which the thread has overtaken says nothing new.
    u64 matched;
    u64 ended;
    // The times of the first call of the instance that follows them.
    u64 entered;
    u64 exited;
    u64 objects[MOST_BINDINGS];
};

// What it takes to judge an instance.
struct instance {
    u64 began;
    u32 alive;
    u32 last_matched;
    u32 generation;
    u16 first_member;
    u16 depth;
};

// The low bits of a turn. The others count, so no turn comes twice.
enum hold_state { HOLD_FREE, HOLD_IDLE, HOLD_BUSY, HOLD_DUE, HOLD_STATE = 3 };

struct hold {
    u64 turn;
    u64 opened;
    struct instance instance;
    u32 run;
    u16 flushed;
    u16 bindings;
    u64 objects[MOST_BINDINGS];
    struct report_message report;
    struct call_message calls[MOST_HELD];
};

ARRAY(holds, struct hold, HOLDS);
ARRAY(swept_report, struct report_message, 1);

INLINE bool take_hold(struct hold *hold, u64 turn)
{
    return __sync_val_compare_and_swap(&hold->turn, turn, (turn & ~HOLD_STATE) | HOLD_BUSY) == turn;
}

INLINE u64 leave_hold(struct hold *hold, enum hold_state state)
{
    u64 turn = (hold->turn | HOLD_STATE) + 1 + state;
    __sync_lock_test_and_set(&hold->turn, turn);
    return turn;
}

// Returns its slot, or -1 if the pool is exhausted.
GLOBAL int take_free_hold(u32 first)
{
#pragma nounroll
    for (u32 tried = 0; tried < HOLDS; tried++) {
        u32 slot = (first + tried) % HOLDS;
        struct hold *hold = element(&holds, slot);
        if (!hold)
            break;
        u64 turn = ONCE(hold->turn);
        if ((turn & HOLD_STATE) == HOLD_FREE && take_hold(hold, turn))
            return slot;
    }
    return -1;
}

// As in `send_call`.
INLINE bool is_time_to_wake(u64 time)
{
    return (time >> 7 & 63) == 0;
}

INLINE bool send_report(struct report_message *report, u8 kind, u64 bindings)
{
    report->kind = kind;
    u64 size = offsetof(struct report_message, objects) + bounded(bindings, MOST_BINDINGS) * sizeof(u64);
    return send(report, size, is_time_to_wake(report->ended));
}

INLINE void copy_objects(u64 *to, u64 *from, u32 bindings)
{
#pragma nounroll
    for (u64 binding = 0; binding < MOST_BINDINGS && binding < bindings; binding++)
        ONCE(to[binding]) = from[binding];
}

INLINE u32 member_of(struct instance *instance, u32 templates)
{
    u32 below = (templates & -templates) - 1;
    // The compiler would count trailing zeros with a table that it cannot place.
    OPAQUE(below);
    return instance->first_member + __builtin_popcount(below);
}

// In the order of `Reason::ALL`.
enum reason { REASON_CALL = 1, REASON_UNFINISHED, REASON_SLOW, REASON_LATE, REASON_OBJECT };

// For the instance's first call: the nearest member (8 bits), the reason (3) and the generation's low bits.
// The step is the number of calls that were held.
INLINE u16 deviation_of(struct instance *instance, u32 nearest, enum reason reason)
{
    if (!instance->last_matched || instance->generation != current_generation())
        return 0;
    return member_of(instance, nearest & instance->last_matched ?: nearest) | reason << 8 | instance->generation << 11;
}

static long flush_call(u32 round, struct hold **context)
{
    struct hold *hold = *context;
    if (hold->flushed >= hold->instance.depth)
        return STOP;
    struct call_message *call = &hold->calls[bounded(hold->flushed, MOST_HELD - 1)];
    call->kind = MESSAGE_FLUSHED;
    call->lost = hold->report.slot;
    if (!send(call, sizeof *call, is_time_to_wake(call->exited)))
        return STOP;
    hold->flushed++;
    return GO_ON;
}

// Flushes and frees a hold that was taken. False if the ring is full, and the sweep must finish that.
GLOBAL int release_hold(u32 slot, u32 deviation)
{
    struct hold *hold = element(&holds, slot);
    if (!hold)
        return false;
    if (deviation)
        hold->calls[0].deviation = deviation;
    if (hold->instance.depth) {
        struct hold *context = hold;
        bpf_loop(MOST_HELD, flush_call, &context, 0);
    }
    bool is_sent = hold->flushed >= hold->instance.depth && send_report(&hold->report, MESSAGE_RELEASE, hold->bindings);
    leave_hold(hold, is_sent ? HOLD_FREE : HOLD_DUE);
    return is_sent;
}

// Ends the run before an instance that goes on. That takes only a copy, which is good if the turn has not moved.
GLOBAL int report_run(u32 slot, u64 turn)
{
    struct hold *hold = element(&holds, slot);
    struct report_message *copy = element(&swept_report, 0);
    if (!hold || !copy)
        return false;
    u32 bindings = hold->bindings;
    __builtin_memcpy(copy, &hold->report, offsetof(struct report_message, objects));
    copy_objects(copy->objects, hold->report.objects, bindings);
    return __sync_val_compare_and_swap(&hold->turn, turn, turn) == turn && send_report(copy, MESSAGE_REPORT, bindings);
}

// False if it must be tried again.
GLOBAL int sweep_hold(u32 slot, u64 now, u64 ends_runs, u64 forced_until)
{
    struct hold *hold = element(&holds, slot);
    if (!hold)
        return true;
    // Atomic, so that nothing is read before it.
    u64 turn = __sync_val_compare_and_swap(&hold->turn, 0, 0);
    switch (turn & HOLD_STATE) {
    case HOLD_FREE:
        return true;
    case HOLD_BUSY:
        return false;
    case HOLD_DUE:
        return take_hold(hold, turn) && release_hold(slot, 0);
    }
    struct instance *instance = &hold->instance;
    u64 began = ONCE(instance->began);
    bool is_within = instance->depth;
    if (is_within && now > began && !members_within(instance->first_member, instance->alive, DURATION, now - began))
        return take_hold(hold, turn) && release_hold(slot, deviation_of(instance, instance->alive, REASON_SLOW));
    if (instance->generation != current_generation() || hold->opened <= forced_until || (ends_runs && !is_within))
        return take_hold(hold, turn) && release_hold(slot, 0);
    return !ends_runs || !hold->run || report_run(slot, turn);
}

// It is attached to nothing: the reader runs it, which takes no privileges. Returns whether all was done.
SEC("raw_tp")
int sweep_holds(u64 *arguments)
{
    u64 now = bpf_ktime_get_boot_ns();
    int is_done = true;
#pragma nounroll
    for (u32 slot = 0; slot < HOLDS; slot++)
        is_done &= sweep_hold(slot, now, arguments[0], arguments[1]);
    return is_done & 1;
}
