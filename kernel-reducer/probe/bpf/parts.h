// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Puts together a call and the parts that follow it. Only the program at the calls' exit does so.
#pragma once
#include "threads.h"

#define ARGUMENT_BYTES 24576
#define OUTBOX_BYTES 32000

struct outbox {
    u64 used;
    struct call_message call;
    u8 parts[OUTBOX_BYTES];
};

MAP(outboxes, BPF_MAP_TYPE_PERCPU_ARRAY, u32, struct outbox, 1, 0);

// A part with room for this much text, which does not count until `keep_part`. The outbox has room for all
// that any call can have.
INLINE struct part *draft_part(struct outbox *outbox, u16 kind, s32 number, u64 value, u64 room)
{
    struct part *part = (void *)outbox->parts + bounded(outbox->used, OUTBOX_BYTES - sizeof *part - room);
    *part = (struct part){.kind = kind, .number = number, .value = value};
    return part;
}

INLINE void keep_part(struct outbox *outbox, struct part *part, u64 length)
{
    part->length = length;
    outbox->used += sizeof *part + (length + 7) / 8 * 8;
}

GLOBAL int add_part(struct outbox *outbox, u32 kind, s32 number, u64 value)
{
    if (outbox)
        keep_part(outbox, draft_part(outbox, kind, number, value, 0), 0);
    return 0;
}

INLINE void add_incomplete(struct outbox *outbox, enum incomplete what)
{
    add_part(outbox, PART_INCOMPLETE, what, 0);
}

// A pointer or a size in the caller's memory, which is narrow in a 32-bit call.
INLINE u64 word_bytes(struct thread *thread)
{
    return thread->call.call >= COMPAT_CALLS || thread->call.flags & CALL_X32 ? 4 : 8;
}

INLINE u64 user_word(u64 address, u64 bytes)
{
    u64 word = 0;
    bpf_probe_read_user(&word, bounded(bytes, sizeof word), address);
    return word;
}
