// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Programs that the broker runs itself, and that are attached to nothing.
#pragma once
#include "following.h"

struct identified {
    struct inode_id inode;
    u64 dentry, is_folder;
};
ARRAY(answers, struct identified, 1);

// The inode behind one of the broker's descriptors. `fstat` could hang on a user's own filesystem, and on
// some filesystems gives other numbers than the kernel has.
SEC("raw_tp/identify")
int identify(u64 *arguments)
{
    struct identified *answer = element(&answers, 0);
    struct fdtable *table = bpf_get_current_task_btf()->files->fdt;
    u64 number = arguments[0], file = 0;
    if (!answer || number >= table->max_fds)
        return false;
    struct file **slots = READ(AS(fdtable, address_of(table)), fd);
    bpf_probe_read_kernel(&file, sizeof file, slots + number);
    u64 dentry = place_of_file(file).dentry, inode = inode_of(dentry);
    *answer = (struct identified){id_of(inode), dentry, is_folder(inode)};
    return inode != 0;
}

// For a file that had other names before its folder was watched.
SEC("raw_tp/follow_linked")
int follow_linked(u64 *arguments)
{
    return follow_move(BIT(arguments[0] & 63), DID_LINK, arguments[1], 0);
}

static long forget_if_orphaned(void *map, struct file_key *key, struct file_rules *rules, void *unused)
{
    struct monitor *monitor = element(&monitors, key->slot);
    if (monitor && monitor->serial != key->serial)
        bpf_map_delete_elem(&files, key);
    return GO_ON;
}

SEC("raw_tp/sweep")
int sweep(u64 *arguments)
{
    bpf_for_each_map_elem(&files, forget_if_orphaned, NULL, 0);
    return 0;
}

// Places the running threads for a new monitor now, while their parents and their programs are still there.
SEC("iter/task")
int place_threads(struct bpf_iter__task *context)
{
    struct task_struct *task = context->task;
    struct switches *switches = element(&switchboard, 0);
    struct thread *thread = task && switches && !(task->flags & PF_KTHREAD) ? thread_of(task) : NULL;
    if (!thread)
        return 0;
    roots_above(thread, address_of(task), switches->newest_slot);
    if (!thread->program_exec)
        note_program(thread, task);
    return 0;
}
