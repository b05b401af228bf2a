// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// The addresses and the descriptors that socket calls carry.
#pragma once
#include "descriptors.h"
#include "parts.h"

// Keeps the kernel's copy of an address, which the caller cannot change any more.
INLINE void witness_address(struct thread *thread, const void *address, int length)
{
    if (!address || length <= 0 || thread->address_length)
        return;
    u64 kept = bounded(length, ADDRESS_BYTES);
    if (!bpf_probe_read_kernel(thread->address, kept, address))
        thread->address_length = kept;
}

GLOBAL int add_address(struct thread *thread, struct outbox *outbox, u64 address, s32 given_length)
{
    if (!thread || !outbox || (!thread->address_length && (!address || given_length <= 0)))
        return 0;
    struct part *part = draft_part(outbox, PART_ADDRESS, 0, 0, ADDRESS_BYTES);
    u8 *text = (u8 *)(part + 1);
    u64 length = bounded(thread->address_length ?: given_length, ADDRESS_BYTES);
    if (thread->address_length ? bpf_probe_read_kernel(text, length, thread->address)
                               : bpf_probe_read_user(text, length, address))
        return add_part(outbox, PART_INCOMPLETE, INCOMPLETE_ADDRESS, 0);
    keep_part(outbox, part, length);
    if (length > 2 && *(u16 *)text == AF_UNIX && text[2] && text[2] != '/')
        add_part(outbox, PART_DIRECTORY, 0, id_for(thread, place_at(&bpf_get_current_task_btf()->fs->pwd)));
    return 0;
}

INLINE int add_made(struct thread *thread, struct outbox *outbox, s32 number)
{
    u64 file = file_at(bpf_get_current_task_btf(), number);
    if (!file)
        return add_part(outbox, PART_INCOMPLETE, INCOMPLETE_DESCRIPTOR, 0);
    return add_part(outbox, PART_MADE, number, id_for(thread, place_of_file(file)));
}

struct rights {
    struct thread *thread;
    struct outbox *outbox;
    u64 numbers;
};

static long add_right(u32 index, struct rights *rights)
{
    add_made(rights->thread, rights->outbox, user_word(rights->numbers + index * 4ull, 4));
    return GO_ON;
}

// The fields of a `struct msghdr`, each in a word.
enum { NAME, NAME_LENGTH, CONTROL = 4, CONTROL_LENGTH };

INLINE u64 header_field(struct thread *thread, u64 field)
{
    u64 word = word_bytes(thread);
    return user_word(thread->args[1] + field * word, field == NAME_LENGTH ? 4 : word);
}

// The descriptors that came with a message.
GLOBAL int add_received(struct thread *thread, struct outbox *outbox)
{
    enum { MOST_CONTROL_MESSAGES = 8, MOST_RIGHTS = 253 };
    const u64 socket_rights = 1ull << 32 | 1;
    if (!thread || !outbox)
        return 0;
    u64 word = word_bytes(thread), header = word + 8;
    u64 control = header_field(thread, CONTROL), end = control + header_field(thread, CONTROL_LENGTH);
#pragma nounroll
    for (int index = 0; index < MOST_CONTROL_MESSAGES && control + header <= end; index++) {
        u64 size = user_word(control, word);
        if (size < header)
            break;
        if (user_word(control + word, 8) == socket_rights) {
            struct rights rights = {thread, outbox, control + header};
            bpf_loop(bounded((size - header) / 4, MOST_RIGHTS), add_right, &rights, 0);
            break;
        }
        control += (size + word - 1) & -word;
    }
    return 0;
}

// For `sendmsg` and its like. True if the message has control data.
INLINE bool add_message(struct thread *thread, struct outbox *outbox)
{
    if (thread->plan.kind == PLAN_RECEIVE_MESSAGE && thread->call.result < 0)
        return false;
    u64 before = outbox->used, name = header_field(thread, NAME);
    add_address(thread, outbox, name, name ? header_field(thread, NAME_LENGTH) : 0);
    if (outbox->used != before && thread->plan.flags & PLAN_MANY && thread->call.result > 1)
        add_incomplete(outbox, INCOMPLETE_ADDRESS);
    return header_field(thread, CONTROL_LENGTH) != 0;
}
