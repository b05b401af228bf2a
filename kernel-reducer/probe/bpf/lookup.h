// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Looks a name up in the kernel's cache of directory entries, for a call that no hook has reported on.
#pragma once
#include "descriptors.h"

#define MOST_STEPS 512
#define MOST_ENTRIES 0x10000

INLINE bool has_hashed_children(void)
{
    return FIELD_EXISTS(struct dentry___hashed, d_children);
}

INLINE bool is_wanted_name(struct workspace *space, struct dentry *entry)
{
    if (READ(entry, d_name.hash_len) >> 32 != space->length || !READ(entry, d_hash.pprev))
        return false;
    bpf_probe_read_kernel(space->candidate, bounded(space->length, NAME_BYTES), READ(entry, d_name.name));
    u64 difference = 0;
#pragma nounroll
    for (int word = 0; word < NAME_BYTES / 8; word++)
        difference |= space->candidate[word] ^ space->wanted[word];
    return !difference;
}

// Both kinds of list have the pointer to the next node first.
INLINE u64 next_node(struct workspace *space)
{
    bpf_probe_read_kernel(&space->cursor, sizeof space->cursor, (void *)space->cursor);
    return space->cursor == space->end ? 0 : space->cursor;
}

static long try_entry(u32 round, struct workspace **context)
{
    struct workspace *space = *context;
    u64 node = next_node(space);
    if (!node)
        return STOP;
    struct dentry *entry = has_hashed_children() ? (void *)CONTAINER(node, struct dentry___hashed, d_sib)
                                                 : (void *)CONTAINER(node, struct dentry___listed, d_child);
    if (!is_wanted_name(space, entry))
        return GO_ON;
    space->found = (u64)entry;
    return STOP;
}

static long try_mount(u32 round, struct workspace **context)
{
    struct workspace *space = *context;
    u64 node = next_node(space);
    if (!node)
        return STOP;
    struct mount *mount = CONTAINER(node, struct mount, mnt_child);
    if ((u64)READ(mount, mnt_mountpoint) == space->at.dentry) {
        space->at = (struct place){(u64)&mount->mnt, (u64)READ(mount, mnt.mnt_root)};
        // Another may be mounted on top of it.
        space->cursor = space->end = (u64)&mount->mnt_mounts;
    }
    return GO_ON;
}

static long go_up(u32 round, struct workspace **context)
{
    struct workspace *space = *context;
    if (is_same_place(space->at, space->root))
        return STOP;
    if (is_mount_root(space->at))
        return leave_mount(&space->at) ? GO_ON : STOP;
    space->at.dentry = (u64)READ((struct dentry *)space->at.dentry, d_parent);
    return STOP;
}

// Moves a byte of the text's first component to `wanted`.
static long take_byte(u32 round, struct workspace **context)
{
    struct workspace *space = *context;
    char byte = *text_of(space);
    if (space->start >= PATH_BYTES || (byte == '/' && space->length))
        return STOP;
    space->start++;
    if (byte != '/')
        ((char *)space->wanted)[bounded(space->length++, NAME_BYTES - 1)] = byte;
    return GO_ON;
}

// Puts a string before the rest of the name: the name itself at first, and then each link's text.
INLINE bool continue_with(struct workspace *space, long length_with_nul)
{
    if (length_with_nul <= 0 || !prepend(space, space->object.path, length_with_nul - 1))
        return false;
    if (space->object.path[0] == '/')
        space->at = space->root;
    return true;
}

static long follow_component(u32 round, struct workspace **context)
{
    enum { DOT = '.', DOT_DOT = '.' << 8 | '.' };
    struct workspace *space = *context;
    __builtin_memset(space->wanted, 0, NAME_BYTES);
    __builtin_memset(space->candidate, 0, NAME_BYTES);
    space->length = 0;
    REPEAT(take_byte, PATH_BYTES, space);
    space->is_done = !space->length;
    if (space->is_done)
        return STOP;
    if (space->wanted[0] == DOT_DOT)
        REPEAT(go_up, MOST_STEPS, space);
    if (space->wanted[0] == DOT || space->wanted[0] == DOT_DOT)
        return GO_ON;

    space->found = 0;
    space->cursor = space->end =
        space->at.dentry + (has_hashed_children() ? FIELD_OFFSET(struct dentry___hashed, d_children)
                                                  : FIELD_OFFSET(struct dentry___listed, d_subdirs));
    REPEAT(try_entry, MOST_ENTRIES, space);
    if (!space->found)
        return STOP;
    struct inode *inode = READ((struct dentry *)space->found, d_inode);
    if ((READ(inode, i_mode) & S_IFMT) == S_IFLNK && (space->follows || space->start < PATH_BYTES)) {
        long length = bpf_probe_read_kernel_str(space->object.path, PATH_BYTES, READ(inode, i_link));
        return continue_with(space, length) ? GO_ON : STOP;
    }
    space->at.dentry = space->found;
    space->cursor = space->end = (u64)&mount_of(space->at)->mnt_mounts;
    REPEAT(try_mount, MOST_ENTRIES, space);
    return GO_ON;
}

// Moves `place` from where the name starts to where it leads. No name at all leads to where it starts.
GLOBAL int look_up(struct place *place, u64 name, bool follows)
{
    if (!place || !name)
        return !name;
    struct workspace *space = take_workspace();
    if (!space)
        return false;
    space->root = place_at(&bpf_get_current_task_btf()->fs->root);
    space->at = *place;
    space->follows = follows;
    space->start = PATH_BYTES;
    space->is_done = false;
    if (continue_with(space, bpf_probe_read_user_str(space->object.path, PATH_BYTES, name)))
        REPEAT(follow_component, MOST_STEPS, space);
    *place = space->at;
    bool is_found = space->is_done;
    release_workspace(space);
    return is_found;
}
