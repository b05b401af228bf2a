// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Folds a thread's calls into templates. These are the points at which the capture consults it.
#pragma once
#include "ring.h"

// Lives in each watched thread's storage, and starts as zeros.
struct matcher_thread {
    u64 unused;
};

// The number under which the templates know this object's name, or 0. Asked once for each object and epoch.
INLINE u16 matcher_name(struct object_message *object)
{
    return 0;
}

// The thread's context is new or has changed. `program` is the `matcher_name` of its executable.
INLINE void matcher_context(struct matcher_thread *matcher, u16 program, const char comm[16])
{
}

// A foldable call has returned. True if it is held; if not, the caller sends it.
INLINE bool matcher_offer(struct matcher_thread *matcher, struct call_message *call, u16 name, u64 identity)
{
    return false;
}

// Comes before any other event of the thread, and before a change of its context is sent.
INLINE void matcher_interrupt(struct matcher_thread *matcher)
{
}

// The thread enters the wait with this index.
INLINE void matcher_wait(struct matcher_thread *matcher, u16 call)
{
}

// The thread ends.
INLINE void matcher_end(struct matcher_thread *matcher)
{
}
