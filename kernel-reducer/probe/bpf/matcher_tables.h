// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// The loaded templates, and the questions that they answer. `src/reduction/tables.rs` writes these layouts.
#pragma once
#include "workspace.h"

#define MOST_TEMPLATES 256
#define MOST_MEMBERS 32
#define MOST_CHOICES 16384
#define MOST_BINDINGS 64
#define KEY_BYTES 256

// The loader sets the generation to zero before it changes any table. So whatever was read from them holds if
// the generation is still the same afterwards.
struct loaded_set {
    u32 generation;
    u32 merges;
    // The programs have the first of the set's name numbers. No recent set has used the same numbers.
    u32 first_name;
    u32 programs;
};

// Its templates are consecutive members. In a mask, the lowest bit is the first of them.
struct program {
    u64 shortest[2];
    // The first choice of depth 0, which those of the other depths follow.
    u16 first_choice;
    u16 first_member;
    u16 members;
    u16 bindings;
};

enum limit { DURATION, INTERVAL };

struct member {
    u64 limits[2];
    // Zeros for any thread.
    u64 thread[2];
};

#define ANY_SIZE ~0ull
#define ANY_POSITIVE (-0x7fffffff - 1)
#define ANY_WAIT -1
#define NO_DESCRIPTOR -1

// A step, once for all of a program's templates that have it at one depth.
struct choice {
    u32 templates;
    s32 descriptor;
    u64 size;
    s32 result;
    // Its index among the native calls, and among the 32-bit ones.
    u16 calls[2];
    u16 lowest_name;
    u16 highest_name;
    // Another choice of the same depth, or 0.
    u16 next;
    // The descriptor's place among those of the program.
    u16 binding;
};

// A path. Or a NUL and a `name_kind`, and for a peer its port and its address as IPv6. Zeros fill it.
struct name_key {
    u8 bytes[KEY_BYTES];
};
enum name_kind { NAME_PIPE = 1, NAME_SOCKET, NAME_PEER };

ARRAY(loaded_set, struct loaded_set, 1);
ARRAY(set_programs, struct program, MOST_TEMPLATES);
ARRAY(set_members, struct member, MOST_TEMPLATES);
ARRAY(set_choices, struct choice, MOST_CHOICES);
MAP(set_names, BPF_MAP_TYPE_HASH, struct name_key, u16, MOST_CHOICES + 1, BPF_F_NO_PREALLOC);

INLINE u32 current_generation(void)
{
    struct loaded_set *set = element(&loaded_set, 0);
    return set ? ONCE(set->generation) : 0;
}

// The key's first `length` bytes are in place.
INLINE u16 number_of_name(char *key, u64 length)
{
    // A read that fails fills its destination with zeros.
    bpf_probe_read_kernel(key + bounded(length, KEY_BYTES), KEY_BYTES, NULL);
    u16 *number = bpf_map_lookup_elem(&set_names, key);
    return number ? *number : 0;
}

INLINE u16 number_of_kind(char *key, enum name_kind kind, u64 length)
{
    key[0] = 0;
    key[1] = kind;
    return number_of_name(key, length);
}

INLINE u16 number_of_peer(struct object_message *object)
{
    enum { PEER_BYTES = 20, MAPPED_IPV4 = 0xffff0000 };
    u32 *key = (u32 *)object->local, *remote = (u32 *)object->remote;
    bool is_six = object->family == AF_INET6;
    if (!object->remote_length || (!is_six && object->family != AF_INET))
        return 0;
    key[0] = remote[0];
    key[1] = is_six ? remote[2] : 0;
    key[2] = is_six ? remote[3] : 0;
    key[3] = is_six ? remote[4] : MAPPED_IPV4;
    key[4] = is_six ? remote[5] : remote[1];
    return number_of_kind(object->path, NAME_PEER, PEER_BYTES);
}

// The number under which the templates know this object's name, or 0. Asked once for each object and epoch,
// after its definition was sent: the key is built in the place of its text. Linux 6.1 would take no key
// from the argument of a global function.
INLINE u16 matcher_name(struct object_message *object)
{
    if (!current_generation() || object->flags & OBJECT_CUT)
        return 0;
    if (object->flags & OBJECT_SOCKET)
        return number_of_peer(object) ?: number_of_kind(object->path, NAME_SOCKET, 2);
    char *path = object->path;
    u64 length = object->path_length;
    // As for the reader, a name outside any folder never passes for an absolute one.
    if (object->flags & OBJECT_UNROOTED && length && *path == '/')
        path++, length--;
    if (length)
        return length < KEY_BYTES ? number_of_name(path, length) : 0;
    return (object->mode & S_IFMT) == S_IFIFO ? number_of_kind(path, NAME_PIPE, 2) : 0;
}

// Those among the templates that are for a thread of this name.
GLOBAL int members_named(u32 first_member, u32 among, u64 start, u64 end)
{
#pragma nounroll
    for (u32 bit = 0; bit < MOST_MEMBERS; bit++) {
        struct member *member = element(&set_members, first_member + bit);
        if (member && member->thread[0] && (member->thread[0] != start || member->thread[1] != end))
            among &= ~(1u << bit);
    }
    return among;
}

// Those among the templates whose limit allows so long a time.
GLOBAL int members_within(u32 first_member, u32 among, u32 limit, u64 nanos)
{
#pragma nounroll
    for (u32 bit = 0; bit < MOST_MEMBERS && among >> bit; bit++) {
        struct member *member = element(&set_members, first_member + bit);
        if (member && nanos > member->limits[bounded(limit, INTERVAL)])
            among &= ~(1u << bit);
    }
    return among;
}

INLINE bool allows(struct choice *choice, struct call_message *call, u16 name)
{
    return choice->descriptor == (s32)call->args[0] &&
           (choice->calls[0] == call->call || choice->calls[1] == call->call) && name >= choice->lowest_name &&
           name <= choice->highest_name && (choice->size == ANY_SIZE || choice->size == call->args[2]) &&
           (choice->result == ANY_POSITIVE ? call->result > 0 : choice->result == call->result);
}

// Those among the templates that allow the call at the depth of this choice. Sets its descriptor's `binding`.
GLOBAL int members_allowing(u32 index, u32 among, struct call_message *call, u32 name, u32 *binding)
{
    u32 allowing = 0;
    if (!call || !binding || call->flags & CALL_X32)
        return 0;
#pragma nounroll
    for (u32 round = 0; round < MOST_MEMBERS; round++) {
        struct choice *choice = element(&set_choices, index);
        if (!choice)
            break;
        if (choice->templates & among && allows(choice, call, name)) {
            allowing |= choice->templates;
            *binding = choice->binding;
        }
        if (!(index = choice->next))
            break;
    }
    return allowing & among;
}

// Those among the templates that end in this wait at the depth of this choice.
GLOBAL int members_ending(u32 index, u32 among, int wait)
{
    u32 ending = 0;
#pragma nounroll
    for (u32 round = 0; round < MOST_MEMBERS; round++) {
        struct choice *choice = element(&set_choices, index);
        if (!choice)
            break;
        bool is_named = wait == ANY_WAIT || choice->calls[0] == wait || choice->calls[1] == wait;
        if (choice->descriptor == NO_DESCRIPTOR && is_named)
            ending |= choice->templates;
        if (!(index = choice->next))
            break;
    }
    return ending & among;
}
