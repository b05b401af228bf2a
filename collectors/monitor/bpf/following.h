// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// A file that has been under a watched folder stays watched, wherever it is moved or linked to, and by whom.
// Rules end with their file.
#pragma once
#include "files.h"

// Leaves in `verdicts` what the folders above an entry say of it.
INLINE void inherit(struct workspace *space, u64 dentry)
{
    ask(space, BIT(FILE_OPS) - 1);
    if (dentry)
        walk_each_way(space, 0, (u64)READ(AS(dentry, dentry), d_parent), WELL_BELOW);
}

INLINE void add_followed(struct file_key *key)
{
    struct counts *counts = element(&counters, key->slot);
    u8 *may_have = filter_for(key->slot, key->inode.number);
    if (!counts || !may_have)
        return;
    *may_have = true;
    struct file_rules none = {.is_followed = true};
    if (counts->followed < MOST_FOLLOWED && !bpf_map_update_elem(&files, key, &none, BPF_NOEXIST))
        __sync_fetch_and_add(&counts->followed, 1);
}

GLOBAL int report_overflow(u32 slot, u32 serial)
{
    struct counts *counts = element(&counters, slot);
    struct notice notice = {MESSAGE_OVERFLOW, slot, serial};
    if (counts && !__sync_lock_test_and_set(&counts->has_overflowed, 1))
        send_notice(&notice);
    return 0;
}

// Gives the act's inode the verdicts of the workspace, where it has none of its own.
GLOBAL int keep_verdicts(struct workspace *space)
{
    if (!space)
        return 0;
    struct file_key key = {id_of(space->act.inode), space->slot, space->serial};
    add_followed(&key);
    struct file_rules *rules = bpf_map_lookup_elem(&files, &key);
    if (!rules)
        return report_overflow(space->slot, space->serial);
#pragma unroll
    for (u32 op = 0; op < FILE_OPS; op++) {
        if (!rules->itself[op])
            rules->itself[op] = space->verdicts[op];
        if (!rules->below[op])
            rules->below[op] = space->verdicts[op];
    }
    return 0;
}

// What the new place does not say of a file that leaves the old one; and what only the new place says of a
// file that keeps another name.
GLOBAL int verdict_to_keep(u32 old, u32 new, u32 keeps_a_name)
{
    return !new ? old : !old && keeps_a_name ? new : 0;
}

GLOBAL int follow(struct workspace *space, u32 slot)
{
    if (!space || !turn_to(space, slot))
        return 0;
    struct act *act = &space->act;
    inherit(space, act->place.dentry);
    __builtin_memcpy(space->old_verdicts, space->verdicts, sizeof space->verdicts);
    inherit(space, act->new_place.dentry);
    u32 keeps_a_name = act->details.action == DID_LINK ||
                       (!is_folder(act->inode) && READ(AS(inode___more, act->inode), i_nlink) > 1);
    u32 any = 0;
#pragma unroll
    for (u32 op = 0; op < FILE_OPS; op++) {
        space->verdicts[op] = verdict_to_keep(space->old_verdicts[op], space->verdicts[op], keeps_a_name);
        any |= space->verdicts[op];
    }
    if (any)
        keep_verdicts(space);
    return 0;
}
SLOT_VISITOR(follow)

GLOBAL int follow_move(u64 slots, u32 action, u64 from, u64 to)
{
    struct workspace *space = slots ? take_workspace() : NULL;
    if (!space)
        return 0;
    space->act.details.action = action;
    space->act.generation = -1;
    space->act.place.dentry = from;
    space->act.new_place.dentry = to;
    space->act.inode = inode_of(from);
    FOR_SLOTS(follow, space, slots);
    return release_workspace(space);
}

INLINE int drop_rules(struct file_key *key)
{
    struct file_rules *rules = bpf_map_lookup_elem(&files, key);
    if (!rules)
        return 0;
    struct notice notice = {MESSAGE_GONE, key->slot, key->serial, .inode = key->inode};
    bool is_followed = rules->is_followed;
    struct monitor *monitor = element(&monitors, key->slot);
    struct counts *counts = element(&counters, key->slot);
    if (bpf_map_delete_elem(&files, key) || !monitor || !counts || monitor->serial != notice.serial)
        return 0;
    if (is_followed)
        __sync_fetch_and_add(&counts->followed, -1);
    else
        send_notice(&notice);
    return 0;
}

GLOBAL int forget_inode(struct inode_id *inode, u32 slot)
{
    struct monitor *monitor = element(&monitors, slot);
    u8 *may_have = inode ? filter_for(slot, inode->number) : NULL;
    if (!monitor || !may_have || !*may_have)
        return 0;
    struct file_key key = {*inode, slot, monitor->serial};
    return drop_rules(&key);
}
SLOT_VISITOR(forget_inode)

// A deleted file is still watched for as long as anything has it open.
BEFORE(security_inode_free)
{
    struct switches *switches = element(&switchboard, 0);
    if (!switches || !switches->with_files || AS(inode___more, context[0])->i_nlink)
        return 0;
    struct inode_id inode = id_of(address_of((void *)context[0]));
    FOR_SLOTS(forget_inode, &inode, switches->with_files);
    return 0;
}

static long forget_on_device(void *map, struct file_key *key, struct file_rules *rules, u32 *device)
{
    struct file_key copy = *key;
    if (copy.inode.device == *device)
        drop_rules(&copy);
    return GO_ON;
}

// The next filesystem may be given the same device number.
BEFORE(security_sb_delete)
{
    struct switches *switches = element(&switchboard, 0);
    u32 device = AS(super_block, context[0])->s_dev;
    if (switches && switches->with_files)
        bpf_for_each_map_elem(&files, forget_on_device, &device, 0);
    return 0;
}
