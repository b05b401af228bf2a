// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Forks, execs, signals and ends.
#pragma once
#include "exit.h"

// Logs the fork before the child can run, so that nothing of the child comes first.
INLINE bool send_fork(struct thread *thread, struct task_struct *parent, struct task_struct *child, u64 flags)
{
    thread->progress = ALREADY_SENT;
    matcher_other(&thread->matcher, &thread->call);
    if (!complete_call(thread, parent))
        return false;
    struct {
        struct call_message call;
        struct part child;
        u64 tid;
    } message = {thread->call, {PART_CHILD, sizeof message.tid, child->tgid, flags}, child->pid};
    message.call.exited = bpf_ktime_get_boot_ns();
    message.call.result = pid_at(address_of(child), parent->thread_pid->level);
    message.call.object = 0;
    return send_call(&message.call, sizeof message);
}

SEC("tp_btf/task_newtask")
int on_task_newtask(u64 *context)
{
    struct task_struct *task = bpf_get_current_task_btf(), *child = (struct task_struct *)context[0];
    struct thread *parent = stored_thread(task);
    if (!parent)
        return 0;
    bool is_logged = parent->progress == IN_CALL && parent->plan.kind == PLAN_FORK;
    bool is_announced = is_logged && send_fork(parent, task, child, context[1]);
    struct thread *thread = store_thread(child);
    if (!thread) {
        count_lost(!parent->is_ignored);
        return 0;
    }
    thread->is_ignored = parent->is_ignored;
    thread->is_announced = is_announced;
    // It may be killed before its first call, when its program can no longer be read.
    if (is_announced)
        announce(thread, child);
    return 0;
}

SEC("tp_btf/sched_process_exec")
int on_sched_process_exec(u64 *context)
{
    struct linux_binprm *exec = (struct linux_binprm *)context[2];
    struct thread *thread = calling_thread();
    if (!thread)
        return 0;
    thread->argument_count = exec->argc;
    // The caller's memory is gone, but the kernel has copied the name to the new stack.
    thread->args[bounded((u8)(thread->plan.names[0] - 1), 5)] = exec->exec;
    bool is_script = address_of(exec->interp) != address_of(exec->filename);
    if (!is_script)
        thread->operands[0].id = id_for(thread, place_of_file(address_of(exec->file)));
    // A tracer can stop the thread before the call returns, and rewrite its number and the new stack.
    struct task_struct *task = bpf_get_current_task_btf();
    thread->progress = ALREADY_SENT;
    end_call(thread, task, bpf_task_pt_regs(task), 0, IN_CALL, PLAN_EXEC);
    return 0;
}

SEC("tp_btf/signal_generate")
int on_signal_generate(u64 *context)
{
    struct task_struct *target = (struct task_struct *)context[2];
    struct thread *thread = calling_thread();
    // An interrupt can send other signals in the middle of the call.
    if (!thread || thread->plan.kind != PLAN_SIGNAL ||
        (u32)context[0] != (u32)argument(thread, thread->plan.subject))
        return 0;
    if (thread->target_count < MOST_TARGETS)
        thread->targets[bounded(thread->target_count, MOST_TARGETS - 1)] = target->tgid;
    thread->target_count++;
    return 0;
}

// Several threads can each find that none is left.
INLINE bool is_first_to_end(struct task_struct *task)
{
    struct thread *leader = store_thread(task->group_leader);
    return !leader || !__sync_lock_test_and_set(&leader->has_ended, 1);
}

// The index of `exit_group` in the native table.
const volatile u16 exit_call = 0;

// However a process ends, it is logged as one `exit_group` with the status and the signal.
SEC("tp_btf/sched_process_exit")
int on_sched_process_exit(u64 *context)
{
    enum { SIGNAL_MASK = 0x7f };
    struct task_struct *task = bpf_get_current_task_btf();
    struct thread *thread = task->flags & PF_KTHREAD ? NULL : watched_thread(task, 0);
    if (!thread)
        return 0;
    matcher_end(&thread->matcher);
    struct signal_struct *group = task->signal;
    if (group->live.counter || !is_first_to_end(task))
        return 0;
    bool is_defined = thread->context_epoch == current_epoch() + 1;
    if (!is_defined && !define_thread(thread, address_of(task), thread->context)) {
        count_lost(1);
        return 0;
    }
    u32 code = task->exit_code;
    BARRIER();
    if (group->flags & SIGNAL_GROUP_EXIT)
        code = group->group_exit_code;
    u64 now = bpf_ktime_get_boot_ns();
    thread->call = (struct call_message){
        .kind = MESSAGE_CALL,
        .flags = CALL_NO_RESULT,
        .call = exit_call,
        .tid = task->pid,
        .after_wait = thread->after_wait,
        .entered = now,
        .exited = now,
        .args = {code >> 8 & 0xff, code & SIGNAL_MASK},
        .wait_entered = thread->wait_entered,
    };
    send_call(&thread->call, sizeof thread->call);
    return 0;
}
