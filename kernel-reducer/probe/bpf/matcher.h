// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Folds a thread's calls into templates. It decides just as `Matcher` in the templates crate does.
// The capture consults it through the functions whose names begin with `matcher_`.
#pragma once
#include "matcher_holds.h"

#define MOST_INSTANCES (1 << 24)

// Astray, a thread has no hold. Rested, it may have one for its run. Within an instance, it has one.
enum phase { ASTRAY, RESTED, WITHIN };

// Lives in each watched thread's storage, and starts as zeros.
struct matcher_thread {
    u8 phase;
    bool merges;
    bool is_compat;
    u8 slot;
    // The program's templates for a thread of this name.
    u32 own;
    // The turn in which it left its hold, or 0.
    u64 turn;
    struct instance instance;
    struct program program;
    u64 interval;
    u32 binding;
    // A bit for each of the identities that is known.
    u64 bound;
    u64 identities[MOST_BINDINGS];
};

// NULL if the thread has no hold, or the sweep has taken it.
INLINE struct hold *retake_hold(struct matcher_thread *matcher)
{
    u64 turn = matcher->turn;
    matcher->turn = 0;
    struct hold *hold = turn ? element(&holds, matcher->slot) : NULL;
    return hold && take_hold(hold, turn) ? hold : NULL;
}

// NULL if the pool or the ring is full.
INLINE struct hold *open_hold(struct matcher_thread *matcher, struct call_message *call)
{
    int slot = take_free_hold(matcher->slot);
    struct hold *hold = element(&holds, slot);
    if (!hold)
        return NULL;
    // The place of the first call is still free, and the stack is small.
    struct hold_message *message = (struct hold_message *)hold->calls;
    *message = (struct hold_message){
        MESSAGE_HOLD, slot, call->call, call->tid, matcher->instance.generation, 0,
        hold->report.matched, call->entered, call->exited,
    };
    if (!send(message, sizeof *message, false)) {
        leave_hold(hold, HOLD_FREE);
        return NULL;
    }
    matcher->slot = hold->report.slot = slot;
    hold->opened = call->exited;
    hold->bindings = matcher->program.bindings;
    hold->run = hold->flushed = 0;
    return hold;
}

INLINE void go_astray(struct matcher_thread *matcher, u16 deviation)
{
    matcher->phase = ASTRAY;
    if (retake_hold(matcher))
        release_hold(matcher->slot, deviation);
}

// Returns the deviation if it is for the current call, because none was held.
GLOBAL int depart(struct matcher_thread *matcher, u32 nearest, u32 reason)
{
    if (!matcher)
        return 0;
    u16 deviation = deviation_of(&matcher->instance, nearest, reason);
    go_astray(matcher, deviation);
    return matcher->instance.depth ? 0 : deviation;
}

INLINE u32 within(struct matcher_thread *matcher, u32 among, enum limit limit, u64 nanos)
{
    if (nanos <= matcher->program.shortest[limit])
        return among;
    return members_within(matcher->program.first_member, among, limit, nanos);
}

INLINE u32 timely(struct matcher_thread *matcher, u32 among, u64 now)
{
    return within(matcher, among, DURATION, now - matcher->instance.began);
}

// No template is left. Those that are `allowing` would have taken the event in time.
INLINE u16 refuse(struct matcher_thread *matcher, u32 allowing, enum reason reason, u64 now)
{
    u32 alive = matcher->instance.alive;
    if (matcher->phase == WITHIN && !timely(matcher, alive, now))
        allowing = alive;
    return depart(matcher, allowing ?: alive, allowing ? REASON_SLOW : reason);
}

INLINE void enter_instance(struct matcher_thread *matcher, struct call_message *call)
{
    struct instance *instance = &matcher->instance;
    if (matcher->phase != RESTED)
        return;
    matcher->interval = instance->began ? call->entered - instance->began : 0;
    instance->began = call->entered;
    instance->alive = matcher->own;
    instance->depth = 0;
}

INLINE u32 first_choice(struct matcher_thread *matcher)
{
    return matcher->program.first_choice + matcher->instance.depth;
}

// False if the descriptor stood for another object.
INLINE bool bind_identity(struct matcher_thread *matcher, u64 identity)
{
    u64 binding = bounded(matcher->binding, MOST_BINDINGS - 1);
    bool is_same = !(matcher->bound >> binding & 1) || matcher->identities[binding] == identity;
    matcher->bound |= 1ull << binding;
    matcher->identities[binding] = identity;
    return is_same;
}

// False if the call must be logged in full after all.
GLOBAL int hold_call(struct matcher_thread *matcher, struct call_message *call)
{
    if (!matcher || !call)
        return false;
    struct hold *hold = retake_hold(matcher);
    if (matcher->phase == RESTED) {
        hold = hold ?: open_hold(matcher, call);
        if (hold)
            hold->report.entered = call->entered, hold->report.exited = call->exited;
    }
    matcher->phase = hold ? WITHIN : ASTRAY;
    if (!hold)
        return false;
    hold->calls[bounded(matcher->instance.depth++, MOST_HELD - 1)] = *call;
    hold->objects[bounded(matcher->binding, MOST_BINDINGS - 1)] = call->object;
    hold->instance = matcher->instance;
    matcher->turn = leave_hold(hold, HOLD_IDLE);
    return true;
}

// Flushes without a deviation, and forgets the thread's past.
GLOBAL int start_afresh(struct matcher_thread *matcher)
{
    if (matcher) {
        go_astray(matcher, 0);
        matcher->instance.began = matcher->bound = matcher->instance.last_matched = 0;
    }
    return 0;
}

GLOBAL int judge_call(struct matcher_thread *matcher, struct call_message *call, u32 name, u64 identity)
{
    if (!matcher || !call)
        return false;
    // A match has one architecture, so a change of it is one of context.
    bool is_compat = call->call >= COMPAT_CALLS;
    if (is_compat != matcher->is_compat && matcher->bound) {
        start_afresh(matcher);
        return false;
    }
    matcher->is_compat = is_compat;
    enter_instance(matcher, call);
    u32 allowing = members_allowing(first_choice(matcher), matcher->instance.alive, call, name, &matcher->binding);
    u32 kept = timely(matcher, allowing, call->exited);
    if (!kept) {
        call->deviation = refuse(matcher, allowing, REASON_CALL, call->exited);
        return false;
    }
    if (!bind_identity(matcher, identity)) {
        call->deviation = depart(matcher, kept, REASON_OBJECT);
        return false;
    }
    matcher->instance.alive = kept;
    return hold_call(matcher, call);
}

// Replaces the held calls by a match of this one template.
GLOBAL int count_match(struct matcher_thread *matcher, u32 template, u64 now)
{
    struct hold *hold = matcher ? retake_hold(matcher) : NULL;
    if (!hold)
        return 0;
    struct report_message *report = &hold->report;
    bool ends_run = hold->run && (template != matcher->instance.last_matched || hold->run == MOST_INSTANCES);
    if (matcher->instance.generation != current_generation() ||
        (ends_run && !send_report(report, MESSAGE_REPORT, hold->bindings)))
        return release_hold(matcher->slot, 0);
    hold->run = ends_run ? 1 : hold->run + 1;
    hold->instance.depth = 0;
    matcher->instance.last_matched = template;
    report->member = member_of(&matcher->instance, template);
    report->matched++;
    report->ended = now;
    copy_objects(report->objects, hold->objects, hold->bindings);
    if (!matcher->merges)
        return release_hold(matcher->slot, 0);
    matcher->turn = leave_hold(hold, HOLD_IDLE);
    return 0;
}

GLOBAL int judge_wait(struct matcher_thread *matcher, u32 wait, u64 now)
{
    if (!matcher)
        return 0;
    u32 complete = members_ending(first_choice(matcher), matcher->instance.alive, wait);
    u32 kept = timely(matcher, complete, now);
    if (!kept) {
        bool is_early = !members_ending(first_choice(matcher), matcher->instance.alive, ANY_WAIT);
        return refuse(matcher, complete, is_early ? REASON_UNFINISHED : REASON_CALL, now);
    }
    u32 punctual = within(matcher, kept, INTERVAL, matcher->interval);
    return punctual ? count_match(matcher, punctual & -punctual, now) : depart(matcher, kept, REASON_LATE);
}

// Something that no template has, or the thread's end.
GLOBAL int judge_other(struct matcher_thread *matcher, u32 reason)
{
    return matcher ? refuse(matcher, 0, reason, bpf_ktime_get_boot_ns()) : 0;
}

// The thread's context may be new. `name` is the `matcher_name` of its executable.
GLOBAL int matcher_context(struct matcher_thread *matcher, u32 name, struct thread_message *thread)
{
    struct loaded_set *set = element(&loaded_set, 0);
    if (!matcher || !thread || !set)
        return 0;
    u32 generation = ONCE(set->generation), index = name - set->first_name, own = 0;
    struct program *program = generation && index < set->programs ? element(&set_programs, index) : NULL;
    if (program) {
        u64 *comm = (u64 *)thread->name;
        own = members_named(program->first_member, (1ull << program->members) - 1, comm[0], comm[1]);
        if (generation == matcher->instance.generation && own == matcher->own &&
            program->first_member == matcher->program.first_member)
            return 0;
    }
    start_afresh(matcher);
    matcher->own = own;
    if (program) {
        matcher->program = *program;
        matcher->merges = set->merges;
        matcher->slot = thread->tid % HOLDS;
        matcher->instance.generation = generation;
        matcher->instance.first_member = program->first_member;
    }
    return 0;
}

// A foldable call has returned. True if it is held; if not, the caller sends it.
INLINE bool matcher_offer(struct matcher_thread *matcher, struct call_message *call, u16 name, u64 identity)
{
    call->deviation = 0;
    return matcher->phase != ASTRAY && judge_call(matcher, call, name, identity);
}

// Any other call is about to be sent. This comes before the change of context that it may have made.
INLINE void matcher_other(struct matcher_thread *matcher, struct call_message *call)
{
    enter_instance(matcher, call);
    call->deviation = matcher->phase == ASTRAY ? 0 : judge_other(matcher, REASON_CALL);
}

// The thread's context has changed, or one of its events was lost.
INLINE void matcher_interrupt(struct matcher_thread *matcher)
{
    if (matcher->own)
        start_afresh(matcher);
}

// The thread enters the wait with this index.
INLINE void matcher_wait(struct matcher_thread *matcher, u16 call, u64 now)
{
    if (matcher->phase == WITHIN)
        judge_wait(matcher, call, now);
    if (matcher->own)
        matcher->phase = RESTED;
}

INLINE void matcher_end(struct matcher_thread *matcher)
{
    if (matcher->phase == WITHIN)
        judge_other(matcher, REASON_UNFINISHED);
    matcher_interrupt(matcher);
}
