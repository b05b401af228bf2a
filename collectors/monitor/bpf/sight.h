// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Who may see what. It follows the kernel's rules for ptrace and for /proc.
#pragma once
#include "lineage.h"

enum sight {
    // Another user's process, or one that has rights which the owner lacks.
    HIDDEN,
    // The owner's process, whose memory the owner may not read: its acts show, but not its secrets.
    GUARDED,
    OPEN,
};

// A user has every right over a user namespace that they made, and over those within it.
GLOBAL int is_namespace_of(u64 address, u32 user)
{
    enum { DEEPEST_NAMESPACE = 33 };
    struct user_namespace___more *space = (void *)address;
#pragma nounroll
    for (u32 step = 0; step < DEEPEST_NAMESPACE; step++) {
        int level = READ(space, level);
        if (level <= 1)
            return level == 1 && READ(space, owner.val) == user;
        space = READ(space, parent);
    }
    return false;
}

GLOBAL int is_owners_group(u32 slot, u32 group)
{
    struct monitor *monitor = element(&monitors, slot);
#pragma nounroll
    for (u32 index = 0; monitor && index < GROUPS && index < monitor->group_count; index++) {
        if (monitor->groups[index] == group)
            return true;
    }
    return false;
}

INLINE bool has_any(const struct capabilities *set)
{
    // systemd gives this one to every session.
    enum { CAP_WAKE_ALARM = 35 };
    const u32 *words = (const u32 *)set;
    return words[0] | (words[1] & ~(1u << (CAP_WAKE_ALARM - 32)));
}

INLINE bool is_dumpable(struct mm_struct *memory)
{
    enum { DUMPABLE_MASK = 3, BY_USER = 1 };
    if (FIELD_EXISTS(struct mm_struct___word, flags))
        return (AS(mm_struct___word, memory)->flags & DUMPABLE_MASK) == BY_USER;
    if (FIELD_EXISTS(struct mm_struct___bitmap, flags))
        return (*(u64 *)&AS(mm_struct___bitmap, memory)->flags & DUMPABLE_MASK) == BY_USER;
    return false;
}

INLINE bool is_memory_in_namespace_of(struct mm_struct *memory, u32 user)
{
    return FIELD_EXISTS(struct mm_struct___owned, user_ns) &&
           is_namespace_of(address_of(AS(mm_struct___owned, memory)->user_ns), user);
}

// What a monitor's owner may see of the running thread, now.
GLOBAL int sight_of(u32 slot)
{
    struct monitor *monitor = element(&monitors, slot);
    if (!monitor)
        return HIDDEN;
    u32 owner = monitor->owner;
    if (owner == 0)
        return OPEN;
    struct task_struct *task = bpf_get_current_task_btf();
    const struct cred *cred = own_cred(task), *acting = task->cred;
    // The kernel acts for someone else, as an overlay does for whoever mounted it.
    if (acting->fsuid.val != owner && !is_namespace_of(address_of(acting->user_ns), owner))
        return HIDDEN;

    bool is_contained = AS(user_namespace___more, cred->user_ns)->level > 0;
    if (is_contained) {
        if (!cred->uid.val || !cred->euid.val || !is_namespace_of(address_of(cred->user_ns), owner))
            return HIDDEN;
        if (is_memory_in_namespace_of(task->mm, owner))
            return OPEN;
    }
    u32 group = cred->gid.val;
    u32 differences = (cred->uid.val ^ owner) | (cred->euid.val ^ owner) | (cred->fsuid.val ^ owner) |
                      (cred->egid.val ^ group) | (cred->fsgid.val ^ group);
    if (differences || (group != monitor->groups[0] && !is_owners_group(slot, group)))
        return is_contained ? GUARDED : HIDDEN;
    if (!is_contained && has_any(&AS(cred___more, cred)->cap_permitted))
        return has_any(&AS(cred___more, cred)->cap_effective) ? HIDDEN : GUARDED;
    return cred->suid.val == owner && cred->sgid.val == group && is_dumpable(task->mm) ? OPEN : GUARDED;
}

// Whether the running thread may be stopped for a monitor. It is stricter than `kill`: stopping a privileged
// program at a chosen call would win any race against it. `may_be_held_by` in src/process.rs agrees.
GLOBAL int may_stop(u32 slot)
{
    struct monitor *monitor = element(&monitors, slot);
    if (!monitor)
        return false;
    u32 owner = monitor->owner;
    if (owner == 0)
        return true;
    const struct cred *cred = own_cred(bpf_get_current_task_btf());
    u32 group = cred->gid.val;
    u32 differences = (cred->uid.val ^ owner) | (cred->euid.val ^ owner) | (cred->suid.val ^ owner) |
                      (cred->fsuid.val ^ owner) | (cred->egid.val ^ group) | (cred->sgid.val ^ group) |
                      (cred->fsgid.val ^ group);
    if (differences)
        return false;
    if (AS(user_namespace___more, cred->user_ns)->level > 0)
        return is_namespace_of(address_of(cred->user_ns), owner);
    return !has_any(&AS(cred___more, cred)->cap_permitted);
}
