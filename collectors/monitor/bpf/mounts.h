// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// The way up from a file, through folders and mounts.
#pragma once
#include "acts.h"

enum { MOST_STEPS = 2200 };

INLINE u64 root_of(u64 mount)
{
    return mount ? (u64)READ(AS(vfsmount, mount), mnt_root) : 0;
}

INLINE void start_at(struct workspace *space, u64 mount, u64 dentry, u32 depth)
{
    u64 known_root = mount == space->act.place.mount ? space->act.mount_root : 0;
    space->at = (struct cursor){mount, known_root ?: root_of(mount), dentry, depth, false};
}

// From a mount's root to the entry that it covers. False at the top.
INLINE bool leave_mount(struct cursor *at)
{
    struct mount *mount = CONTAINER(at->mount, struct mount, mnt), *parent = READ(mount, mnt_parent);
    if (!parent || parent == mount)
        return false;
    at->dentry = (u64)READ(mount, mnt_mountpoint);
    at->mount = (u64)parent + FIELD_OFFSET(struct mount, mnt);
    at->mount_root = root_of(at->mount);
    return true;
}

INLINE long arrive(struct cursor *at)
{
    at->has_arrived = true;
    return STOP;
}

INLINE u64 filesystem_of(u64 dentry)
{
    return (u64)READ(AS(dentry___more, dentry), d_sb);
}

// A filesystem's oldest mount, which no later bind mount or namespace can disguise. Zero if it has none.
INLINE u64 home_of(u64 filesystem)
{
    enum { MOST_MOUNTS = 64 };
    u64 mount = 0;
    if (FIELD_EXISTS(struct mount___listed, mnt_instance)) {
        u64 head = filesystem + FIELD_OFFSET(struct super_block___listed, s_mounts);
        u64 first = (u64)READ(AS(list_head, head), next);
        if (first && first != head)
            mount = (u64)CONTAINER(first, struct mount___listed, mnt_instance);
    } else if (FIELD_EXISTS(struct mount___chained, mnt_next_for_sb)) {
        u64 next = (u64)READ(AS(super_block___chained, filesystem), s_mounts);
#pragma nounroll
        for (u32 step = 0; next && step < MOST_MOUNTS; step++) {
            mount = next;
            next = (u64)READ(AS(mount___chained, mount), mnt_next_for_sb);
        }
    }
    return mount ? mount + FIELD_OFFSET(struct mount, mnt) : 0;
}
