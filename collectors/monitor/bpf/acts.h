// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Room for one act while it is judged and reported.
#pragma once
#include "threads.h"

enum { MOST_PATH = 4096, MOST_NAME = 256, MOST_DATA = 4096 };
enum { MOST_TAIL = 2 * (MOST_PATH + MOST_NAME) + MOST_DATA };

struct act {
    struct details details;
    // The file, and the name that a rename or a link gives it. A mount is zero if it is not known.
    struct place place, new_place;
    u64 inode;
    // A hook that is given an open file has these without a helper's help. Otherwise they are zero.
    u64 mount_root;
    struct inode_id file;
    struct buffers buffers;
    struct inode_id program;
    // The monitors that may be told although they have just lost sight of the process.
    u64 vouched;
    u32 generation;
    u16 flags, matched_port;
};

// A position on the way up from a file.
struct cursor {
    u64 mount, mount_root, dentry;
    u32 depth, has_arrived;
};

struct workspace {
    u32 is_taken;
    // The monitor that is judging.
    u32 slot, serial;
    // The operations that are asked about, and those that no rule has decided on this way up.
    u32 asked, undecided;
    u32 verdicts[FILE_OPS], old_verdicts[FILE_OPS];
    u32 verdict;
    struct cursor at;
    u64 alias;
    struct act act;

    u32 used, path_start, is_guarded, data_left;
    struct hit hit;
    // With room to spare, so that the verifier needs no sum to see that a copy fits.
    u8 tail[MOST_TAIL + MOST_DATA];
};

// A program can be preempted by another on the same CPU.
enum { WORKSPACES = 4 };
MAP(workspaces, BPF_MAP_TYPE_PERCPU_ARRAY, u32, struct workspace, WORKSPACES, 0);

INLINE struct workspace *take_workspace(void)
{
#pragma nounroll
    for (u32 index = 0; index < WORKSPACES; index++) {
        struct workspace *space = element(&workspaces, index);
        if (space && !__sync_lock_test_and_set(&space->is_taken, 1)) {
            __builtin_memset(&space->act, 0, sizeof space->act);
            return space;
        }
    }
    count_miss();
    return NULL;
}

INLINE int release_workspace(struct workspace *space)
{
    BARRIER();
    space->is_taken = 0;
    return 0;
}

INLINE struct workspace *begin_act(struct thread *thread, u32 action, u32 ops)
{
    struct workspace *space = take_workspace();
    if (space) {
        space->act.details.action = action;
        space->act.details.ops = ops;
        space->act.program = thread->program;
        space->act.generation = thread->generation;
    }
    return space;
}

INLINE void set_file(struct workspace *space, struct file *file)
{
    struct inode *inode = AS(file___more, file)->f_inode;
    struct act *act = &space->act;
    act->place = (struct place){address_of(file->f_path.mnt), address_of(file->f_path.dentry)};
    act->mount_root = address_of(file->f_path.mnt->mnt_root);
    act->inode = address_of(inode);
    act->file = (struct inode_id){inode->i_ino, inode->i_sb->s_dev, AS(inode___more, inode)->i_generation};
}

INLINE bool knows_id_of(struct act *act, u64 inode)
{
    return inode == act->inode && act->file.number;
}

INLINE void set_size(struct workspace *space, u64 size)
{
    space->act.details.size = size;
    space->act.flags |= HAS_SIZE;
}

// Turns to a slot's monitor. NULL if it is not the one that the thread was matched against.
INLINE struct monitor *turn_to(struct workspace *space, u32 slot)
{
    struct monitor *monitor = element(&monitors, slot);
    if (!monitor)
        return NULL;
    space->slot = slot;
    space->serial = ONCE(monitor->serial);
    return space->serial && space->serial <= space->act.generation ? monitor : NULL;
}
