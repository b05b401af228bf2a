// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Hooks within the kernel's own handling of a call, which see the very files, entries and addresses that it
// uses. The probe works without any of them.
#pragma once
#include "names.h"
#include "sockets.h"

#define HOOK(function) SEC("fentry/" #function) int on_##function(u64 *context)

// Only a shared table can change under a call.
INLINE struct thread *contestable_thread(void)
{
    return shares_table(bpf_get_current_task_btf()) ? calling_thread() : NULL;
}

INLINE u64 file_of_socket(u64 socket)
{
    return address_of(((struct socket *)socket)->file);
}

HOOK(security_file_permission)
{
    struct thread *thread = contestable_thread();
    if (thread)
        witness(thread, address_of((void *)context[0]), context[1] & MAY_WRITE ?: MAY_READ);
    return 0;
}

HOOK(security_mmap_file)
{
    struct thread *thread = contestable_thread();
    if (thread)
        witness(thread, address_of((void *)context[0]), MAY_READ);
    return 0;
}

HOOK(fd_install)
{
    struct thread *thread = contestable_thread();
    if (thread && thread->plan.flags & PLAN_MAKES)
        note_made(thread, address_of((void *)context[1]));
    return 0;
}

HOOK(security_socket_recvmsg)
{
    struct thread *thread = contestable_thread();
    if (thread)
        witness(thread, file_of_socket(context[0]), MAY_READ);
    return 0;
}

HOOK(security_socket_sendmsg)
{
    struct thread *thread = calling_thread();
    if (!thread || (thread->plan.kind != PLAN_SEND_TO && thread->plan.kind != PLAN_SEND_MESSAGE))
        return 0;
    struct msghdr *message = (struct msghdr *)context[1];
    witness(thread, file_of_socket(context[0]), MAY_WRITE);
    witness_address(thread, message->msg_name, message->msg_namelen);
    return 0;
}

INLINE int witness_socket_address(u64 *context)
{
    struct thread *thread = calling_thread();
    if (thread && thread->plan.kind == PLAN_ADDRESS) {
        witness(thread, file_of_socket(context[0]), MAY_WRITE);
        witness_address(thread, (void *)context[1], context[2]);
    }
    return 0;
}

HOOK(security_socket_connect) { return witness_socket_address(context); }
HOOK(security_socket_bind) { return witness_socket_address(context); }

INLINE int witness_entry(u64 folder, u64 dentry, enum role role)
{
    witness_name(address_of(((struct path *)folder)->mnt), address_of((void *)dentry), role);
    return 0;
}

HOOK(security_path_unlink) { return witness_entry(context[0], context[1], ROLE_DELETE); }
HOOK(security_path_rmdir) { return witness_entry(context[0], context[1], ROLE_DELETE); }
HOOK(security_path_mkdir) { return witness_entry(context[0], context[1], ROLE_CREATE); }
HOOK(security_path_mknod) { return witness_entry(context[0], context[1], ROLE_CREATE); }
HOOK(security_path_symlink) { return witness_entry(context[0], context[1], ROLE_CREATE); }
HOOK(security_path_link) { return witness_entry(context[1], context[2], ROLE_CREATE); }

HOOK(security_path_rename)
{
    witness_entry(context[0], context[1], ROLE_DELETE);
    return witness_entry(context[2], context[3], ROLE_REPLACE);
}

// The first file that an exec checks is the one that it was given. Any interpreters follow.
HOOK(security_bprm_check)
{
    struct place place = place_of_file(address_of(((struct linux_binprm *)context[0])->file));
    witness_name(place.mount, place.dentry, ROLE_LOOKUP);
    return 0;
}

SEC("fexit/filename_lookup")
int on_filename_lookup(u64 *context)
{
    struct path *found = (struct path *)context[3];
    if ((int)context[5] == 0)
        witness_name(address_of(found->mnt), address_of(found->dentry), ROLE_LOOKUP);
    return 0;
}
