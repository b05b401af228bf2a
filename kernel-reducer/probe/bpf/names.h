// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// What the names that a call is given lead to.
#pragma once
#include "lookup.h"
#include "parts.h"

// Not zero once the loader has attached every hook that reports on names.
ARRAY(has_name_hooks, u64, 1);

INLINE struct place base_of(struct thread *thread, u32 index)
{
    struct task_struct *task = bpf_get_current_task_btf();
    s32 number = thread->plan.bases[index] ? argument(thread, thread->plan.bases[index]) : AT_FDCWD;
    return number == AT_FDCWD ? place_at(&task->fs->pwd) : place_of_file(file_at(task, number));
}

GLOBAL int look_up_operand(struct thread *thread, u32 which, u64 *id)
{
    if (!thread || !id)
        return 0;
    u32 index = bounded(which, 1);
    u8 role = thread->plan.roles[index];
    bool follows = role == ROLE_LOOKUP || role == ROLE_OPEN;
    if (index == 0 && thread->plan.subject && role != ROLE_DELETE)
        follows ^= !!(argument(thread, thread->plan.subject) & (AT_SYMLINK_NOFOLLOW | AT_SYMLINK_FOLLOW));
    struct place place = base_of(thread, index);
    if (look_up(&place, argument(thread, thread->plan.names[index]), follows))
        *id = id_for(thread, place);
    return 0;
}

INLINE bool must_exist(u8 role)
{
    return role == ROLE_LOOKUP || role == ROLE_LOOKUP_LINK || role == ROLE_DELETE;
}

// At a call's entry. Without the hooks, this is the last chance to see what it is going to remove.
INLINE void begin_names(struct thread *thread)
{
    __builtin_memset(thread->operands, 0, sizeof thread->operands);
    u64 *is_hooked = element(&has_name_hooks, 0);
    if (!is_hooked || *is_hooked || thread->call.flags & CALL_ENTRY_UNSEEN)
        return;
    for (u32 index = 0; index < 2; index++) {
        if (must_exist(thread->plan.roles[index]) || thread->plan.roles[index] == ROLE_REPLACE)
            look_up_operand(thread, index, &thread->operands[index].id);
    }
}

// A hook saw the entry for the first name of this role that none has reported on.
GLOBAL int witness_name(u64 mount, u64 dentry, u32 role)
{
    struct thread *thread = calling_thread();
    if (!thread)
        return 0;
    for (u32 index = 0; index < 2; index++) {
        struct operand *operand = &thread->operands[index];
        u8 planned = thread->plan.roles[index];
        if ((planned == ROLE_LOOKUP_LINK ? ROLE_LOOKUP : planned) != role || operand->is_certain)
            continue;
        operand->is_certain = true;
        if (role == ROLE_CREATE) {
            operand->created = (struct place){mount, dentry};
            operand->created_hash = READ((struct dentry *)dentry, d_name.hash_len);
        } else {
            operand->id = id_for(thread, (struct place){mount, dentry});
        }
        break;
    }
    return 0;
}

// Adds the name as it was given, and the folder that it starts from if nothing better is known.
INLINE void add_given_name(struct thread *thread, struct outbox *outbox, u32 index, u64 id)
{
    struct part *part = draft_part(outbox, PART_NAME, index, id, PATH_BYTES);
    char *text = (char *)(part + 1);
    long length = bpf_probe_read_user_str(text, PATH_BYTES, argument(thread, thread->plan.names[index]));
    keep_part(outbox, part, length > 0 ? length - 1 : 0);
    if (!id && length > 0 && text[0] != '/' && thread->plan.roles[index] != ROLE_TEXT)
        add_part(outbox, PART_BASE, index, id_for(thread, base_of(thread, index)));
}

GLOBAL int add_name(struct thread *thread, struct outbox *outbox, u32 which)
{
    if (!thread || !outbox)
        return 0;
    u32 index = bounded(which, 1);
    struct operand *operand = &thread->operands[index];
    u8 role = thread->plan.roles[index];
    s64 result = thread->call.result;
    if (role == ROLE_NONE || (role == ROLE_TEXT && !argument(thread, thread->plan.names[index])))
        return 0;
    if (!thread->plan.names[index])
        return result < 0 ? 0 : add_part(outbox, PART_NAME, index, thread->made.id);
    if (role == ROLE_OPEN && result >= 0) {
        operand->id = thread->made.id;
        if (operand->id && !thread->made.is_unrooted)
            return add_part(outbox, PART_NAME, index, operand->id);
    } else if (role == ROLE_REPLACE && result >= 0) {
        enum { RENAME_EXCHANGE = 2 };
        if (thread->plan.subject && argument(thread, thread->plan.subject) & RENAME_EXCHANGE)
            thread->call.flags |= CALL_EXCHANGED;
        u64 after = 0;
        if (!thread->operands[0].id || !operand->id)
            look_up_operand(thread, index, &after);
        add_part(outbox, PART_AFTER, index, after);
    } else if (role == ROLE_CREATE && operand->is_certain && result >= 0) {
        // The call has let go of the entry, which may have been reused since.
        if (READ((struct dentry *)operand->created.dentry, d_name.hash_len) == operand->created_hash)
            operand->id = id_for(thread, operand->created);
    } else if (!operand->id && role != ROLE_TEXT && (result >= 0 || result == -EACCES || result == -EPERM)) {
        look_up_operand(thread, index, &operand->id);
    }
    add_given_name(thread, outbox, index, operand->id);
    return 0;
}
