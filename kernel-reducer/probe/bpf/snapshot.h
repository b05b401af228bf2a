// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Iterators that the loader reads at the start. They mark the scope's threads and describe its processes.
// Each message is written after its length, and an object's before the message that it belongs to.
#pragma once
#include "context.h"

enum lineage { LINEAGE_OTHER, LINEAGE_ROOT, LINEAGE_LOADER };

// Which of the tree's root and the loader, which is the current task, is the nearer ancestor.
GLOBAL int lineage(u64 address)
{
    enum { MOST_GENERATIONS = 256 };
    struct task_struct *loader = bpf_get_current_task_btf(), *task = (void *)address;
#pragma nounroll
    for (int generation = 0; generation < MOST_GENERATIONS; generation++) {
        int pid = READ(task, tgid);
        if (!pid)
            break;
        if (pid == loader->tgid)
            return LINEAGE_LOADER;
        if (settings.scope == SCOPE_TREE &&
            pid_at((u64)READ(task, group_leader), loader->thread_pid->level) == settings.root)
            return LINEAGE_ROOT;
        task = READ(task, real_parent);
    }
    return LINEAGE_OTHER;
}

SEC("iter/task")
int mark_threads(struct bpf_iter__task *context)
{
    struct task_struct *task = context->task;
    if (!task || task->flags & PF_KTHREAD)
        return 0;
    int ancestor = lineage(address_of(task));
    if (ancestor == LINEAGE_OTHER && !joins_scope(task))
        return 0;
    struct thread *thread = store_thread(task);
    if (thread && ancestor == LINEAGE_LOADER)
        thread->is_ignored = true;
    return 0;
}

// NULL unless this thread stands for a process that needs a snapshot.
INLINE struct workspace *workspace_for(struct task_struct *task)
{
    if (!task || !task->mm || (task->pid != task->tgid && task->group_leader->mm))
        return NULL;
    struct thread *thread = stored_thread(task);
    if (!thread || thread->is_ignored || thread->is_announced)
        return NULL;
    struct workspace *space = take_workspace();
    if (space)
        space->root = place_at(&task->fs->root);
    return space;
}

INLINE void write_message(struct bpf_iter_meta *output, const void *message, u64 size)
{
    u32 length = size;
    bpf_seq_write(output->seq, &length, sizeof length);
    bpf_seq_write(output->seq, message, size);
}

INLINE void write_object(struct bpf_iter_meta *output, struct workspace *space, struct place place)
{
    space->at = place;
    write_message(output, &space->object, bounded(describe_object(space, 0), sizeof space->object));
}

// The program, the working directory, the thread, and then the process.
SEC("iter/task")
int list_processes(struct bpf_iter__task *context)
{
    struct task_struct *task = context->task;
    struct workspace *space = workspace_for(task);
    if (!space)
        return 0;
    write_object(context->meta, space, place_of_file(address_of(task->mm->exe_file)));
    write_object(context->meta, space, place_at(&task->fs->pwd));
    u64 size = bounded(describe_thread(space, address_of(task)), sizeof space->thread);
    write_message(context->meta, &space->thread, size);
    release_workspace(space);
    struct process_message process = {
        .kind = MESSAGE_PROCESS,
        .visible_pid = pid_at(address_of(task), bpf_get_current_task_btf()->thread_pid->level),
        .started = task->group_leader->start_boottime,
    };
    write_message(context->meta, &process, sizeof process);
    return 0;
}

INLINE int write_held(struct bpf_iter_meta *output, struct task_struct *task, u64 file, s32 number, u32 flags)
{
    struct workspace *space = workspace_for(task);
    if (!space)
        return 0;
    write_object(output, space, place_of_file(file));
    release_workspace(space);
    struct held_message held = {.kind = MESSAGE_HELD, .pid = task->tgid, .number = number, .flags = flags};
    write_message(output, &held, sizeof held);
    return 0;
}

SEC("iter/task_file")
int list_descriptors(struct bpf_iter__task_file *context)
{
    struct task_struct *task = context->task;
    struct file *file = context->file;
    if (!task || !file)
        return 0;
    u32 number = context->fd;
    u64 closing = 0, *words = (u64 *)address_of(task->files->fdt->close_on_exec);
    bpf_probe_read_kernel(&closing, sizeof closing, words + number / 64);
    u32 flags = (file->f_flags & ~O_CLOEXEC) | (closing >> number % 64 & 1 ? O_CLOEXEC : 0);
    return write_held(context->meta, task, address_of(file), number, flags);
}

SEC("iter/task_vma")
int list_mappings(struct bpf_iter__task_vma *context)
{
    struct task_struct *task = context->task;
    struct vm_area_struct *area = context->vma;
    if (!task || !area || !area->vm_file || !(area->vm_flags & VM_MAYSHARE))
        return 0;
    // The kernel keeps VM_SHARED only where the file was opened for writing.
    u32 flags = area->vm_flags & VM_SHARED ? O_RDWR : 0;
    return write_held(context->meta, task, address_of(area->vm_file), -1, flags);
}
