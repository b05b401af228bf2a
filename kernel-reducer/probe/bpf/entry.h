// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// What happens when a call begins.
#pragma once
#include "context.h"
#include "names.h"
#include "registers.h"

enum { F_DUPFD = 0, F_SETFD = 2, F_DUPFD_CLOEXEC = 1030 };
enum { TIOCSTI = 0x5412, FIONCLEX = 0x5450, FIOCLEX = 0x5451 };
enum { FICLONE = 0x40049409, FICLONERANGE = 0x4020940d };
enum { MAP_ANONYMOUS = 0x20, BPF_PROG_LOAD = 5 };

// A call as the registers give it.
struct request {
    u64 args[6];
    u16 call;
    u8 kind;
    u8 flags;
};

INLINE bool is_futex_wait(u32 operation)
{
    enum { WAIT = 0, WAIT_BITSET = 9, WAIT_REQUEUE_PI = 11, COMMAND_MASK = 0x7f };
    operation &= COMMAND_MASK;
    return operation == WAIT || operation == WAIT_BITSET || operation == WAIT_REQUEUE_PI;
}

// False for a call that is of no interest. This is all that such a call costs.
INLINE bool read_request(struct request *request, struct task_struct *task, struct pt_regs *regs, u32 number)
{
    bool compat = is_compat(task);
    u64 index = number & ~X32_BIT;
    if (index >= SOCKET_CALLS - COMPAT_CALLS)
        return false;
    index = bounded(index + (compat ? COMPAT_CALLS : 0), CALLS - 1);
    request->kind = plans[index].kind;
    if (request->kind == PLAN_NONE || request->kind == PLAN_EXIT)
        return false;
    request->call = index;
    request->flags = number & X32_BIT ? CALL_X32 : 0;
    read_arguments(regs, compat, request->args);
    u32 command = request->args[1];
    switch (request->kind) {
    case PLAN_FUTEX:
        request->kind = PLAN_WAIT;
        return is_futex_wait(command);
    case PLAN_MAP:
        return !(request->args[3] & MAP_ANONYMOUS);
    case PLAN_BPF:
        return (u32)request->args[0] == BPF_PROG_LOAD;
    case PLAN_FCNTL:
        return command == F_DUPFD || command == F_SETFD || command == F_DUPFD_CLOEXEC;
    case PLAN_IOCTL:
        return command == FICLONE || command == FICLONERANGE || command == FIOCLEX || command == FIONCLEX ||
               command == TIOCSTI;
    default:
        return true;
    }
}

INLINE void adopt_plan(struct thread *thread, u64 index)
{
    const volatile u64 *plan = (const volatile u64 *)&plans[bounded(index, CALLS - 1)];
    ((u64 *)&thread->plan)[0] = plan[0];
    ((u64 *)&thread->plan)[1] = plan[1];
}

// Stands for an argument in memory that is not paged in. It is no descriptor's number.
#define UNREADABLE (-0x7fffffff - 1)

INLINE u32 packed_argument(u64 address)
{
    u32 word;
    return bpf_probe_read_user(&word, sizeof word, address) ? UNREADABLE : word;
}

// Two old 32-bit calls keep their arguments in memory.
INLINE void read_packed_arguments(struct thread *thread, u64 address)
{
#pragma nounroll
    for (int index = 0; index < 6; index++)
        thread->args[index] = packed_argument(address + index * 4);
}

// Settles what depends on the arguments, and clears what only the rarer calls use.
GLOBAL int refine_plan(struct thread *thread)
{
    if (!thread)
        return 0;
    struct plan *plan = &thread->plan;
    u32 command = thread->args[1];
    thread->made.id = 0;
    thread->address_length = thread->target_count = 0;
    if (plan->kind == PLAN_SOCKET_CALL) {
        adopt_plan(thread, SOCKET_CALLS + bounded(thread->args[0], CALLS - SOCKET_CALLS - 1));
        read_packed_arguments(thread, thread->args[1]);
    } else if (plan->kind == PLAN_OLD_MAP) {
        read_packed_arguments(thread, thread->args[0]);
        plan->kind = PLAN_MAP;
        if (thread->args[3] & MAP_ANONYMOUS)
            plan->kind = PLAN_PLAIN, plan->descriptors[0] = 0;
    } else if (plan->kind == PLAN_FCNTL && command != F_SETFD) {
        plan->flags |= PLAN_MAKES;
    } else if (plan->kind == PLAN_IOCTL && (command == FICLONE || command == FICLONERANGE)) {
        if (command == FICLONERANGE)
            thread->args[2] = packed_argument(thread->args[2]);
        plan->descriptors[1] = 3;
    } else if (plan->kind == PLAN_REACH) {
        thread->targets[0] = host_pid(argument(thread, plan->subject));
        thread->target_count = thread->targets[0] != 0;
    }
    if (plan->roles[0])
        begin_names(thread);
    return 0;
}

INLINE void begin_call(struct thread *thread, struct task_struct *task, struct request *request)
{
    struct call_message *call = &thread->call;
    struct plan *plan = &thread->plan;
    call->kind = MESSAGE_CALL;
    call->call = request->call;
    call->flags = request->flags | (shares_table(task) ? CALL_SHARED_TABLE : 0);
    call->entered = bpf_ktime_get_boot_ns();
    __builtin_memcpy(call->args, request->args, sizeof call->args);
    __builtin_memcpy(thread->args, request->args, sizeof thread->args);
    thread->progress = IN_CALL;
    thread->lacks_definition = false;
    thread->call_epoch = current_epoch();
    adopt_plan(thread, request->call);
    if (plan->kind != PLAN_TRANSFER)
        refine_plan(thread);
    bind(thread, task, &thread->bindings[0], plan->descriptors[0]);
    bind(thread, task, &thread->bindings[1], plan->descriptors[1]);
    if (!(call->flags & CALL_SHARED_TABLE))
        return;
    if (plan->kind == PLAN_CLOSE_RANGE) {
        begin_change(thread, task, WHOLE_TABLE);
    } else if (plan->replaces) {
        s32 number = argument(thread, plan->replaces);
        begin_change(thread, task, number);
        // A call does not contest its own descriptor.
        thread->bindings[0].is_certain |= number == thread->bindings[0].number;
    }
}

SEC("tp_btf/sys_enter")
int on_sys_enter(u64 *context)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct request request;
    if (!read_request(&request, task, (struct pt_regs *)context[0], context[1]))
        return 0;
    struct thread *thread = watched_thread(task, 0);
    if (!thread)
        return 0;
    if (thread->progress == IN_CALL) {
        // The last exit was missed: the kernel skips a program that it finds preempted on the same CPU.
        end_change(thread);
        matcher_interrupt(&thread->matcher);
        count_lost(1);
    }
    thread->progress = BETWEEN_CALLS;
    if (request.kind != PLAN_WAIT) {
        begin_call(thread, task, &request);
        return 0;
    }
    announce(thread, task);
    // Of several in a row, the first is the one that ended an instance.
    if (!thread->after_wait) {
        thread->after_wait = request.call + 1;
        thread->wait_entered = bpf_ktime_get_boot_ns();
    }
    matcher_wait(&thread->matcher, request.call, thread->wait_entered);
    return 0;
}
