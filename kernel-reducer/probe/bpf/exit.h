// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// What happens when a call returns.
#pragma once
#include "entry.h"
#include "sockets.h"

static long note_mapped_file(struct task_struct *task, struct vm_area_struct *area, u64 *file)
{
    *file = address_of(area->vm_file);
    return 0;
}

// The arguments are read from the new program's stack, where the kernel put them and nothing has run yet.
GLOBAL int add_program(struct thread *thread, struct outbox *outbox, u64 first_instruction)
{
    if (!thread || !outbox)
        return 0;
    struct task_struct *task = bpf_get_current_task_btf();
    u64 program = address_of(task->mm->exe_file), loader = 0;
    u64 id = id_for(thread, place_of_file(program));
    if (id != thread->operands[0].id)
        add_part(outbox, PART_PROGRAM, 0, id);
    bpf_find_vma(task, first_instruction, note_mapped_file, &loader, 0);
    if (loader && loader != program) {
        u64 loader_id = id_for(thread, place_of_file(loader));
        if (loader_id != id)
            add_part(outbox, PART_PROGRAM, 0, loader_id);
    }
    add_part(outbox, PART_DIRECTORY, 0, id_for(thread, place_at(&task->fs->pwd)));

    u64 start = task->mm->arg_start, whole = task->mm->arg_end - start;
    u64 length = bounded(whole, ARGUMENT_BYTES);
    struct part *part = draft_part(outbox, PART_ARGUMENTS, thread->argument_count, whole, ARGUMENT_BYTES);
    keep_part(outbox, part, bpf_probe_read_user(part + 1, length, start) ? 0 : length);
    return 0;
}

GLOBAL int add_targets(struct thread *thread, struct outbox *outbox)
{
    if (!thread || !outbox)
        return 0;
#pragma nounroll
    for (u32 index = 0; index < MOST_TARGETS && index < thread->target_count; index++)
        add_part(outbox, PART_TARGET, thread->targets[bounded(index, MOST_TARGETS - 1)], 0);
    if (thread->target_count > MOST_TARGETS)
        add_incomplete(outbox, INCOMPLETE_TARGETS);
    return 0;
}

INLINE void add_binding(struct thread *thread, struct outbox *outbox, struct binding *binding)
{
    if (!binding->is_used)
        return;
    if (binding->number == UNREADABLE)
        add_incomplete(outbox, INCOMPLETE_DESCRIPTOR);
    bool is_in_head = binding == &thread->bindings[0] && thread->call.object;
    if (binding->object.id && !is_in_head)
        add_part(outbox, PART_DESCRIPTOR, binding->number, binding->object.id);
    if (thread->call.flags & CALL_CONTESTED && !binding->is_certain) {
        u64 file = file_at(bpf_get_current_task_btf(), binding->number);
        u64 id = file ? id_for(thread, place_of_file(file)) : 0;
        if (id && id != binding->object.id)
            add_part(outbox, PART_DESCRIPTOR, binding->number, id);
    }
}

GLOBAL int add_descriptors(struct thread *thread, struct outbox *outbox)
{
    if (!thread || !outbox)
        return 0;
    add_binding(thread, outbox, &thread->bindings[0]);
    add_binding(thread, outbox, &thread->bindings[1]);
    if (!(thread->plan.flags & PLAN_MAKES) || thread->call.result < 0)
        return 0;
    if (!thread->made.id) {
        u64 file = file_at(bpf_get_current_task_btf(), thread->call.result);
        if (!file)
            return add_part(outbox, PART_INCOMPLETE, INCOMPLETE_DESCRIPTOR, 0);
        note_made(thread, file);
    }
    return add_part(outbox, PART_MADE, thread->call.result, thread->made.id);
}

INLINE void add_pair(struct thread *thread, struct outbox *outbox)
{
    s32 numbers[2];
    if (bpf_probe_read_user(numbers, sizeof numbers, argument(thread, thread->plan.subject))) {
        add_incomplete(outbox, INCOMPLETE_DESCRIPTOR);
        return;
    }
    add_part(outbox, PART_PAIR, numbers[0], numbers[1]);
    add_made(thread, outbox, numbers[0]);
    add_made(thread, outbox, numbers[1]);
}

// Adds what is particular to the call's kind. False if that keeps it from being folded.
GLOBAL int add_particulars(struct thread *thread, struct outbox *outbox)
{
    enum { OPEN_HOW_BYTES = 24, SOCKET_CALL_BYTES = 32 };
    if (!thread || !outbox)
        return false;
    struct task_struct *task = bpf_get_current_task_btf();
    u64 *args = thread->args;
    bool succeeded = thread->call.result >= 0;
    struct part *part;
    if (plans[bounded(thread->call.call, CALLS - 1)].kind == PLAN_SOCKET_CALL) {
        part = draft_part(outbox, PART_SOCKET_CALL, 0, 0, SOCKET_CALL_BYTES);
        __builtin_memcpy(part + 1, args, SOCKET_CALL_BYTES);
        keep_part(outbox, part, SOCKET_CALL_BYTES);
    }
    switch (thread->plan.kind) {
    case PLAN_SEND_TO:
        add_address(thread, outbox, args[4], args[5]);
        break;
    case PLAN_RECEIVE_FROM:
        if (succeeded && args[4])
            add_address(thread, outbox, args[4], user_word(args[5], 4));
        break;
    case PLAN_SEND_MESSAGE:
    case PLAN_RECEIVE_MESSAGE:
        return !add_message(thread, outbox);
    case PLAN_ADDRESS:
        add_address(thread, outbox, args[1], args[2]);
        break;
    case PLAN_OPEN_HOW:
        part = draft_part(outbox, PART_OPEN_HOW, 0, 0, OPEN_HOW_BYTES);
        if (!bpf_probe_read_user(part + 1, OPEN_HOW_BYTES, args[2]))
            keep_part(outbox, part, OPEN_HOW_BYTES);
        break;
    case PLAN_PAIR:
        if (succeeded)
            add_pair(thread, outbox);
        break;
    case PLAN_MAP:
        add_part(outbox, PART_MAPPING, args[4], args[3]);
        break;
    case PLAN_SIGNAL:
    case PLAN_REACH:
        add_targets(thread, outbox);
        break;
    case PLAN_CHANGE_DIRECTORY:
        if (succeeded) {
            thread->operands[0].id = id_for(thread, place_at(&task->fs->pwd));
            add_part(outbox, PART_DIRECTORY, 0, thread->operands[0].id);
        }
        break;
    case PLAN_CHANGE_ROOT:
        // Seen from within, it is only "/".
        if (succeeded && !thread->operands[0].id)
            thread->operands[0].id = id_for(thread, place_at(&task->fs->root));
        break;
    }
    return true;
}

// Fills in what is known only when the call is sent. False if it must count as lost.
INLINE bool complete_call(struct thread *thread, struct task_struct *task)
{
    bool is_known = announce(thread, task) && !thread->lacks_definition;
    thread->call.tid = task->pid;
    thread->call.after_wait = thread->after_wait;
    thread->call.wait_entered = thread->wait_entered;
    thread->after_wait = 0;
    if (!is_known) {
        matcher_interrupt(&thread->matcher);
        count_lost(1);
    }
    return is_known;
}

// NULL if the call has no parts. It may clear the plan's flag that lets the call be folded.
INLINE struct outbox *gather_parts(struct thread *thread, struct pt_regs *regs, u8 kind)
{
    if (thread->plan.kind == PLAN_TRANSFER && !(thread->call.flags & CALL_CONTESTED))
        return NULL;
    struct outbox *outbox = element(&outboxes, 0);
    if (!outbox)
        return NULL;
    outbox->used = 0;
    add_descriptors(thread, outbox);
    bool is_plain = kind == PLAN_EXEC || add_particulars(thread, outbox);
    if (!is_plain && thread->plan.kind == PLAN_RECEIVE_MESSAGE)
        add_received(thread, outbox);
    if (!is_plain || thread->call.flags & CALL_CONTESTED)
        thread->plan.flags &= ~PLAN_FOLDABLE;
    if (thread->plan.roles[0]) {
        add_name(thread, outbox, 0);
        add_name(thread, outbox, 1);
    }
    if (thread->plan.kind == PLAN_EXEC && thread->call.result == 0)
        add_program(thread, outbox, INSTRUCTION_POINTER(regs));
    return outbox->used ? outbox : NULL;
}

GLOBAL int begin_unseen_call(struct thread *thread, struct request *request)
{
    if (thread && request) {
        request->flags |= CALL_ENTRY_UNSEEN;
        begin_call(thread, bpf_get_current_task_btf(), request);
    }
    return 0;
}

INLINE void end_call(struct thread *thread, struct task_struct *task, struct pt_regs *regs, s64 result, u8 progress,
                     u8 kind)
{
    struct call_message *call = &thread->call;
    struct identified *first = &thread->bindings[0].object;
    call->exited = progress == IN_CALL ? bpf_ktime_get_boot_ns() : call->entered;
    call->result = result <= -ERESTARTSYS && result >= -ERESTART_RESTARTBLOCK ? -EINTR : result;
    end_change(thread);
    confirm(thread, task, &thread->bindings[0]);
    confirm(thread, task, &thread->bindings[1]);
    call->object = thread->plan.descriptors[0] == 1 && kind != PLAN_SOCKET_CALL ? first->id : 0;
    struct outbox *outbox = gather_parts(thread, regs, kind);
    bool is_foldable = !outbox && thread->plan.flags & PLAN_FOLDABLE && call->object && progress == IN_CALL;
    if (!is_foldable)
        matcher_other(&thread->matcher, call);
    if (!complete_call(thread, task))
        return;

    if (is_foldable) {
        if (!matcher_offer(&thread->matcher, call, first->name, first->identity))
            send_call(call, sizeof *call);
        return;
    }
    if (outbox) {
        outbox->call = *call;
        send_call(&outbox->call, sizeof *call + bounded(outbox->used, OUTBOX_BYTES));
    } else {
        send_call(call, sizeof *call);
    }
}

SEC("tp_btf/sys_exit")
int on_sys_exit(u64 *context)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct pt_regs *regs = (struct pt_regs *)context[0];
    s64 result = context[1];
    struct request request;
    if (!read_request(&request, task, regs, SYSCALL_NUMBER(regs)) || request.kind == PLAN_WAIT)
        return 0;
    // The child returns from its parent's fork.
    if (request.kind == PLAN_FORK && result == 0)
        return 0;
    struct thread *thread = watched_thread(task, 1);
    if (!thread)
        return 0;
    u8 progress = thread->progress;
    if (progress == BETWEEN_CALLS)
        begin_unseen_call(thread, &request);
    thread->progress = BETWEEN_CALLS;
    if (progress == ALREADY_SENT)
        return 0;
    end_call(thread, task, regs, result, progress, request.kind);
    return 0;
}
