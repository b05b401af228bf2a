// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Judges an act on a file by the rules on its inode and on the folders above it.
//
// On one way up, the deepest rule for an operation decides. A file can have several ways up, through bind
// mounts and hard links, and a hit on any of them counts: so no second name can hide it.
#pragma once
#include "emit.h"

// From this depth on, only a folder's rules for what is below it apply.
enum { WELL_BELOW = 2 };

INLINE u8 *filter_for(u32 slot, u64 number)
{
    struct filter *filter = element(&filters, slot);
    return filter ? &filter->may_have[number % FILTER_BYTES] : NULL;
}

// Without a branch, since the verifier would try each of them with each of the other operations'.
INLINE void apply_rule(struct workspace *space, u32 op, u32 verdict)
{
    verdict &= -(space->undecided >> op & 1);
    space->undecided &= ~(((verdict / HIT | verdict / IGNORE) & 1) << op);
    space->verdicts[op] |= verdict & -(verdict / HIT & 1);
}

GLOBAL int consult(struct workspace *space, u64 inode)
{
    if (!space || !inode)
        return 0;
    struct file_key key = {space->act.file, space->slot, space->serial};
    bool is_known = knows_id_of(&space->act, inode);
    u8 *may_have = filter_for(space->slot, is_known ? key.inode.number : READ(AS(inode, inode), i_ino));
    if (!may_have || !*may_have)
        return 0;
    if (!is_known)
        key.inode = id_of(inode);
    struct file_rules *rules = bpf_map_lookup_elem(&files, &key);
    if (!rules)
        return 0;
    // A new or a lost name changes the folder itself.
    if (space->at.depth == 1)
        apply_rule(space, OP_DIRECTORY, rules->itself[OP_DIRECTORY]);
    u32 *verdicts = space->at.depth ? rules->below : rules->itself;
#pragma unroll
    for (u32 op = 0; op < FILE_OPS; op++)
        apply_rule(space, op, verdicts[op]);
    return 0;
}

static long step_up(u32 index, struct workspace **state)
{
    struct workspace *space = *state;
    struct cursor *at = &space->at;
    u64 copy[8];
    bpf_probe_read_kernel(copy, sizeof copy, (void *)at->dentry);
    consult(space, (u64)COPIED(copy, struct dentry, d_inode));
    if (!space->undecided)
        return arrive(at);
    if (at->dentry == at->mount_root)
        return leave_mount(at) ? GO_ON : arrive(at);
    u64 parent = (u64)COPIED(copy, struct dentry, d_parent);
    if (parent == at->dentry || !parent)
        return arrive(at);
    at->dentry = parent;
    at->depth++;
    return GO_ON;
}

// One way up. It leaves in `asked` what has had no hit.
GLOBAL int walk_up(struct workspace *space, u64 mount, u64 dentry, u32 depth)
{
    struct monitor *monitor = space ? element(&monitors, space->slot) : NULL;
    if (!monitor || !space->asked)
        return 0;
    space->undecided = space->asked;
    start_at(space, mount, dentry, depth);
    REPEAT(step_up, MOST_STEPS, space);
    // Burying a file must not hide it. But nothing is inherited from a guess, or anyone could fill the table.
    u32 too_deep = space->at.has_arrived || depth ? 0 : space->undecided;
#pragma unroll
    for (u32 op = 0; op < FILE_OPS; op++) {
        space->verdicts[op] |= monitor->verdicts[op] & -(too_deep >> op & 1);
        space->asked &= ~((space->verdicts[op] / HIT & 1) << op);
    }
    return 0;
}

// The way by which the entry was reached, the way to where its filesystem was first mounted, and, if that
// mount shows only a part of the filesystem, the way to its very root.
GLOBAL int walk_each_way(struct workspace *space, u64 mount, u64 dentry, u32 depth)
{
    if (!space)
        return 0;
    if (mount)
        walk_up(space, mount, dentry, depth);
    if (!space->asked)
        return 0;
    u64 filesystem = filesystem_of(dentry), home = home_of(filesystem);
    if (home && home != mount)
        walk_up(space, home, dentry, depth);
    if (root_of(home) != (u64)READ(AS(super_block___more, filesystem), s_root))
        walk_up(space, 0, dentry, depth);
    return 0;
}

INLINE u64 alias_offset(void)
{
    if (FIELD_EXISTS(struct dentry___united, d_u.d_alias))
        return FIELD_OFFSET(struct dentry___united, d_u.d_alias);
    return FIELD_OFFSET(struct dentry___aliased, d_alias);
}

static long walk_from_alias(u32 index, struct workspace **state)
{
    struct workspace *space = *state;
    u64 dentry = space->alias - alias_offset();
    // The list is read without its lock.
    if (!space->alias || !space->asked || inode_of(dentry) != space->act.inode)
        return STOP;
    space->alias = (u64)READ(AS(hlist_node, space->alias), next);
    if (dentry != space->act.place.dentry)
        walk_each_way(space, 0, dentry, 0);
    return GO_ON;
}

INLINE void ask(struct workspace *space, u32 ops)
{
    space->asked = space->undecided = ops;
    __builtin_memset(space->verdicts, 0, sizeof space->verdicts);
}

// The file's other names that the kernel has in its cache, or its real one, if an overlay has opened it.
INLINE void walk_from_aliases(struct workspace *space)
{
    enum { MOST_ALIASES = 16 };
    u64 inode = space->act.inode;
    if (!space->asked || !inode)
        return;
    if (READ(AS(inode___more, inode), i_nlink) > 1 || inode_of(space->act.place.dentry) != inode) {
        space->alias = (u64)READ(AS(inode___more, inode), i_dentry.first);
        REPEAT(walk_from_alias, MOST_ALIASES, space);
    }
}

// For a monitor that watches nothing below a folder.
GLOBAL int look_nearby(struct workspace *space, u64 dentry, u64 inode)
{
    if (!space)
        return 0;
    space->at.depth = 0;
    consult(space, inode);
    if (space->undecided & BIT(OP_DIRECTORY)) {
        space->at.depth = 1;
        consult(space, inode_of((u64)READ(AS(dentry, dentry), d_parent)));
    }
    return 0;
}

GLOBAL int judge_file(struct workspace *space, u32 slot)
{
    struct monitor *monitor = space ? turn_to(space, slot) : NULL;
    struct switches *switches = element(&switchboard, 0);
    if (!monitor || !switches)
        return 0;
    struct act *act = &space->act;
    u32 ops = 0;
#pragma unroll
    for (u32 op = 0; op < FILE_OPS; op++)
        ops |= (switches->wanted[op] >> (slot & 63) & 1) << op;
    ask(space, ops & act->details.ops);
    if (monitor->has_folders) {
        walk_each_way(space, act->place.mount, act->place.dentry, 0);
        walk_from_aliases(space);
        if (act->new_place.dentry)
            walk_each_way(space, act->new_place.mount, act->new_place.dentry, 0);
    } else {
        look_nearby(space, act->place.dentry, act->inode);
        if (act->new_place.dentry && !space->verdicts[OP_DIRECTORY]) {
            space->undecided = space->asked;
            look_nearby(space, act->new_place.dentry, inode_of(act->new_place.dentry));
        }
    }
    space->verdict = 0;
#pragma unroll
    for (u32 op = 0; op < FILE_OPS; op++)
        ONCE(space->verdict) = merged(ONCE(space->verdict), space->verdicts[op]);
    if (space->verdict)
        emit(space, space->verdict);
    return 0;
}
SLOT_VISITOR(judge_file)

INLINE int report_file(struct workspace *space, u64 slots)
{
    FOR_SLOTS(judge_file, space, slots);
    return release_workspace(space);
}
