// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// A thread's context: who it is, what it runs and where. It is sent again whenever it changes.
#pragma once
#include "pids.h"
#include "threads.h"

static long climb_cgroup(u32 round, struct workspace **context)
{
    struct workspace *space = *context;
    struct cgroup *cgroup = (void *)space->cursor;
    struct cgroup_subsys_state *parent = READ(cgroup, self.parent);
    if (!parent)
        return STOP;
    struct kernfs_node *node = READ(cgroup, kn);
    long length = bpf_probe_read_kernel_str(space->wanted, NAME_BYTES, READ(node, name));
    space->cursor = (u64)READ(parent, cgroup);
    return length > 0 && prepend(space, space->wanted, length - 1) && prepend_slash(space) ? GO_ON : STOP;
}

INLINE void describe_cgroup(struct workspace *space, struct css_set *cgroups)
{
    struct cgroup *cgroup = READ(cgroups, dfl_cgrp);
    struct kernfs_node *node = READ(cgroup, kn);
    space->thread.cgroup_id = READ(node, id);
    space->cursor = (u64)cgroup;
    space->start = PATH_BYTES;
    REPEAT(climb_cgroup, PATH_BYTES, space);
    if (space->start == PATH_BYTES)
        prepend_slash(space);
    u64 length = text_length(space);
    space->thread.cgroup_length = length;
    bpf_probe_read_kernel(space->thread.cgroup, length, text_of(space));
}

#define NAMESPACE(pointer)                      \
    ({                                          \
        typeof(pointer) namespace_ = pointer;   \
        READ(namespace_, ns.inum);              \
    })

// Fills in all but the title and the program, and returns the size of the message.
GLOBAL int describe_thread(struct workspace *space, u64 address)
{
    if (!space)
        return 0;
    struct task_struct *task = (void *)address, *parent = READ(task, real_parent);
    struct thread_message *thread = &space->thread;
    thread->kind = MESSAGE_THREAD;
    thread->title_length = 0;
    thread->executable = 0;
    thread->tid = READ(task, pid);
    thread->pid = READ(task, tgid);
    thread->ppid = READ(parent, tgid);
    thread->inner_pid = pid_at((u64)READ(task, group_leader), pid_level(task));
    thread->login_uid = thread->session = -1;
    if (FIELD_EXISTS(struct task_struct, sessionid)) {
        thread->login_uid = READ(task, loginuid.val);
        thread->session = READ(task, sessionid);
    }
    const struct cred *cred = READ(task, cred);
    struct cred *ids = (void *)cred;
    thread->uids[0] = READ(ids, uid.val), thread->uids[1] = READ(ids, euid.val);
    thread->uids[2] = READ(ids, suid.val), thread->uids[3] = READ(ids, fsuid.val);
    thread->gids[0] = READ(ids, gid.val), thread->gids[1] = READ(ids, egid.val);
    thread->gids[2] = READ(ids, sgid.val), thread->gids[3] = READ(ids, fsgid.val);

    struct nsproxy *spaces = READ(task, nsproxy);
    thread->namespaces[0] = NAMESPACE(READ(spaces, mnt_ns));
    thread->namespaces[1] = NAMESPACE(pid_namespace_of(task));
    thread->namespaces[2] = NAMESPACE(READ(spaces, net_ns));
    thread->namespaces[3] = NAMESPACE(READ(ids, user_ns));
    thread->namespaces[4] = NAMESPACE(READ(spaces, uts_ns));
    thread->namespaces[5] = NAMESPACE(READ(spaces, ipc_ns));

    struct signal_struct *signal = READ(task, signal);
    bpf_probe_read_kernel(thread->name, sizeof thread->name, &task->comm);
    bpf_probe_read_kernel(thread->terminal, sizeof thread->terminal, &READ(signal, tty)->name);
    bpf_probe_read_kernel(thread->host_name, sizeof thread->host_name, &READ(spaces, uts_ns)->name.nodename);
    describe_cgroup(space, READ(task, cgroups));
    return offsetof(struct thread_message, cgroup) + thread->cgroup_length;
}

// The task is the current one, or its new child, whose memory is the same.
GLOBAL int define_thread(struct thread *thread, u64 task, u64 context)
{
    if (!thread)
        return false;
    if (context != thread->context)
        matcher_interrupt(&thread->matcher);
    u64 epoch = current_epoch();
    struct mm_struct *memory = READ((struct task_struct *)task, mm);
    struct place place = place_of_file((u64)READ(memory, exe_file));
    struct identified program = {};
    if (!identify(place.mount, place.dentry, &program))
        return false;
    struct workspace *space = take_workspace();
    if (!space)
        return false;
    u64 size = bounded(describe_thread(space, task), sizeof space->thread);
    u64 title = READ(memory, arg_start), length = bounded(READ(memory, arg_end) - title, TITLE_BYTES);
    if (!bpf_probe_read_user(space->thread.title, length, title))
        space->thread.title_length = length;
    space->thread.executable = program.id;
    bool is_sent = send(&space->thread, size, true);
    if (is_sent) {
        thread->context = context;
        thread->context_epoch = epoch + 1;
        matcher_context(&thread->matcher, program.name, &space->thread);
    }
    release_workspace(space);
    return is_sent;
}

// The kernel replaces credentials and sets of namespaces and never changes them, so their addresses will do.
INLINE u64 fingerprint_context(struct task_struct *task)
{
    u64 *name = (u64 *)&task->comm, *host_name = (u64 *)&task->nsproxy->uts_ns->name.nodename;
    u64 context = mix(settings.secret, (u64)task->pid << 32 | (u32)task->real_parent->tgid);
    context = mix(mix(context, name[0]), name[1]);
    context = mix(mix(context, host_name[0]), host_name[1]);
    context = mix(mix(context, task->self_exec_id), address_of(task->mm->exe_file));
    context = mix(mix(context, address_of(task->cred)), address_of(task->nsproxy));
    context = mix(mix(context, address_of(task->cgroups)), address_of(task->signal->tty));
    // But an address can come back with other contents.
    context = mix(context, (u64)task->cred->uid.val << 32 | task->cred->euid.val);
    if (FIELD_EXISTS(struct task_struct, sessionid))
        context = mix(context, (u64)task->loginuid.val << 32 | task->sessionid);
    return context;
}

// False if the reader cannot be told the thread's context.
INLINE bool announce(struct thread *thread, struct task_struct *task)
{
    u64 context = fingerprint_context(task);
    if (context == thread->context && thread->context_epoch == current_epoch() + 1)
        return true;
    return define_thread(thread, address_of(task), context);
}
