// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// The fields that take work: paths and data.
#pragma once
#include "mounts.h"

INLINE u8 *free_tail(struct workspace *space)
{
    return space->tail + bounded(space->used, MOST_TAIL);
}

// Whether the monitor's owner could have learnt the names in a folder by listing it.
INLINE bool may_list(struct workspace *space, u64 dentry)
{
    struct monitor *monitor = element(&monitors, space->slot);
    struct inode *folder = (void *)inode_of(dentry);
    return monitor && (READ(folder, i_mode) & S_IROTH || READ(folder, i_uid.val) == monitor->owner);
}

static long add_name(u32 index, struct workspace **state)
{
    struct workspace *space = *state;
    struct cursor *at = &space->at;
    if (at->dentry == at->mount_root)
        return leave_mount(at) ? GO_ON : arrive(at);
    u64 copy[8];
    bpf_probe_read_kernel(copy, sizeof copy, (void *)at->dentry);
    u64 parent = (u64)COPIED(copy, struct dentry, d_parent);
    // A file in no folder, such as a memfd, has a name all the same.
    if (parent == at->dentry && index > 0)
        return STOP;
    if (space->is_guarded && !may_list(space, parent)) {
        space->hit.flags |= WITHHELD;
        space->used = space->path_start;
        return STOP;
    }
    // Up to the name's own end: its length may be that of another name, during a rename.
    const u8 *name = COPIED(copy, struct dentry, d_name.name);
    long length = bpf_probe_read_kernel_str(free_tail(space), MOST_NAME, name);
    if (length <= 0 || space->used + length - space->path_start > MOST_PATH)
        return STOP;
    space->used += length;
    if (parent == at->dentry)
        return arrive(at);
    at->dentry = parent;
    return GO_ON;
}

GLOBAL int add_path(struct workspace *space, u64 mount, u64 dentry, u32 is_new)
{
    if (!space)
        return 0;
    space->path_start = space->used;
    start_at(space, mount ?: home_of(filesystem_of(dentry)), dentry, 0);
    REPEAT(add_name, MOST_STEPS, space);
    u32 length = space->used - space->path_start, shift = is_new & 1;
    space->hit.lengths[bounded(shift, 1)] = length;
    if (space->at.has_arrived)
        space->hit.flags |= HAS_PATH << shift;
    else if (length)
        space->hit.flags |= (HAS_PATH | PATH_CUT) << shift;
    return 0;
}

static long add_segment(u32 index, struct workspace **state)
{
    struct workspace *space = *state;
    struct buffers *buffers = &space->act.buffers;
    u64 segment[2] = {buffers->base, buffers->count};
    if (buffers->shape == USER_VECTOR) {
        bpf_probe_read_user(segment, sizeof segment, buffers->base + index * 16ull);
    } else if (buffers->shape == KERNEL_VECTOR) {
        bpf_probe_read_kernel(segment, sizeof segment, (void *)buffers->base + index * 16ull);
    } else if (buffers->shape == COMPAT_VECTOR) {
        bpf_probe_read_user(segment, sizeof *segment, buffers->base + index * 8ull);
        segment[1] = segment[0] >> 32;
        segment[0] = (u32)segment[0];
    }
    u64 length = bounded(segment[1] < space->data_left ? segment[1] : space->data_left, MOST_DATA);
    if (bpf_probe_read_user(free_tail(space), length, segment[0]))
        return STOP;
    space->used += length;
    space->data_left -= length;
    return space->data_left ? GO_ON : STOP;
}

GLOBAL int add_data(struct workspace *space)
{
    enum { MOST_SEGMENTS = 1024 };
    if (!space)
        return 0;
    struct buffers *buffers = &space->act.buffers;
    u32 start = space->used;
    space->data_left = bounded(space->act.details.size, MOST_DATA);
    REPEAT(add_segment, buffers->shape == FLAT ? 1 : bounded(buffers->count, MOST_SEGMENTS), space);
    u32 length = space->used - start;
    space->hit.lengths[2] = length;
    space->hit.flags |= length < space->act.details.size ? HAS_DATA | DATA_CUT : HAS_DATA;
    return 0;
}
