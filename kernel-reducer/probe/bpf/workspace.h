// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Room for what is too big for the stack.
#pragma once
#include "kernel.h"
#include "messages.h"

#define NAME_BYTES 256

// The state of loops lives here too, because the verifier does not follow it from one round to the next.
struct workspace {
    u32 is_taken;
    // The text runs from here to PATH_BYTES, and grows towards the front.
    u32 start;
    struct place root;
    struct place at;
    bool is_done;
    bool follows;
    u32 length;
    u64 cursor;
    u64 end;
    u64 found;
    u64 wanted[NAME_BYTES / 8];
    u64 candidate[NAME_BYTES / 8];
    // The second half is for the verifier, which cannot tell that an offset and a size are related.
    char text[2 * PATH_BYTES];
    struct object_message object;
    struct thread_message thread;
};

// A program can be preempted by another on its CPU, so each CPU has several.
#define WORKSPACES 4
MAP(workspaces, BPF_MAP_TYPE_PERCPU_ARRAY, u32, struct workspace, WORKSPACES, 0);

LOCAL struct workspace *take_workspace(void)
{
    for (u32 index = 0; index < WORKSPACES; index++) {
        struct workspace *space = element(&workspaces, index);
        if (space && !__sync_lock_test_and_set(&space->is_taken, 1))
            return space;
    }
    return NULL;
}

INLINE void release_workspace(struct workspace *space)
{
    BARRIER();
    space->is_taken = 0;
}

INLINE u64 bounded(u64 value, u64 limit)
{
    OPAQUE(value);
    if (value > limit)
        value = limit;
    OPAQUE(value);
    return value;
}

INLINE char *text_of(struct workspace *space)
{
    return space->text + bounded(space->start, PATH_BYTES);
}

INLINE u64 text_length(struct workspace *space)
{
    return bounded(PATH_BYTES - space->start, PATH_BYTES);
}

// Puts bytes before the text. False if they do not fit.
INLINE bool prepend(struct workspace *space, const void *bytes, u32 length)
{
    if (length > space->start)
        return false;
    space->start -= length;
    bpf_probe_read_kernel(text_of(space), bounded(length, PATH_BYTES), bytes);
    return true;
}

INLINE bool prepend_slash(struct workspace *space)
{
    if (!space->start)
        return false;
    space->start--;
    *text_of(space) = '/';
    return true;
}

// Runs a step until it returns STOP.
enum { GO_ON, STOP };
#define REPEAT(step, most, space)                  \
    ({                                             \
        struct workspace *context_ = space;        \
        bpf_loop(most, step, &context_, 0);        \
    })
