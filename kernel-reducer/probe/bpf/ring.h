// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// The way out of the kernel, and the count of what did not fit.
#pragma once
#include "messages.h"

// The loader sets its size.
struct {
    MAP_NUMBER(type, BPF_MAP_TYPE_RINGBUF);
    MAP_NUMBER(max_entries, 4096);
} ring SEC(".maps");

ARRAY(lost_events, u64, 1);

// The loader forgets old definitions, and raises this first. Each is then sent again before its next use.
ARRAY(epoch, u64, 1);

INLINE u64 current_epoch(void)
{
    u64 *value = element(&epoch, 0);
    return value ? *value : 0;
}

INLINE void count_lost(u64 events)
{
    u64 *lost = element(&lost_events, 0);
    if (lost)
        __sync_fetch_and_add(lost, events);
}

// False if the ring is full. It wakes the reader only now and then, when the ring is filling.
INLINE bool send(const void *message, u64 size, bool may_wake)
{
    u64 flags = BPF_RB_NO_WAKEUP;
    if (may_wake &&
        bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) > bpf_ringbuf_query(&ring, BPF_RB_RING_SIZE) / 8)
        flags = BPF_RB_FORCE_WAKEUP;
    return bpf_ringbuf_output(&ring, message, size, flags) == 0;
}

// Sends a call, with the parts that follow it within `size`, or counts it as lost.
INLINE bool send_call(struct call_message *call, u64 size)
{
    u64 *lost = element(&lost_events, 0);
    if (!lost)
        return false;
    call->lost = *lost;
    // The middle bits of the time are as good as random, and cost nothing.
    if (send(call, size, (call->exited >> 7 & 63) == 0))
        return true;
    __sync_fetch_and_add(lost, 1);
    return false;
}
