// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// What the loader and the programs tell each other. src/kernel/layout.rs mirrors it.
#pragma once
#include "types.h"

enum { MONITORS = 64, TERMS = 64, RULES = 128, GROUPS = 64, ROOTS = 32, PINS = 64 };
enum { MOST_FOLLOWED = 1900, OVERDRAFT = 4096, RING_BYTES = 1 << 24, FILTER_BYTES = 4096 };

// The numbers of operations, actions and fields are the client library's.
enum { OP_READ, OP_WRITE, OP_EXECUTE, OP_METADATA, OP_DIRECTORY, OP_OPEN, FILE_OPS };
enum { OP_CONNECT = 8, OP_ACCEPT, OP_BIND, OP_SEND, OP_RECEIVE };
enum { OP_FORK = 16, OP_EXEC, OP_EXIT, OP_SIGNAL, OP_IDENTITY, OPS = 24 };
enum { DID_OPEN = 1, DID_READ, DID_WRITE, DID_EXECUTE, DID_MAP, DID_TRUNCATE, DID_LIST, DID_CHMOD };
enum { DID_CHOWN = 9, DID_SET_TIMES, DID_SET_ATTRIBUTE, DID_CREATE, DID_MKDIR, DID_DELETE, DID_RMDIR };
enum { DID_RENAME = 16, DID_LINK, DID_SYMLINK };
enum { DID_CONNECT = 32, DID_ACCEPT, DID_BIND, DID_SEND, DID_RECEIVE };
enum { DID_FORK = 48, DID_EXEC, DID_EXIT, DID_SIGNAL, DID_IDENTITY };
#define BIT(number) (1ull << (number))

// A verdict is what a rule says of an act: nothing (zero), IGNORE, or HIT with its fields and its delivery.
// Its upper half is the rule's place.
enum { WANT_TIME = 1, WANT_INODE = 32, WANT_PATH = 64, WANT_DATA = 128 };
enum { SYNCHRONOUS = 1 << 8, RELIABLE = 1 << 9, HIT = 1 << 14, IGNORE = 1 << 15 };

// Two rules that hit give one event, named for the first, with all that either asks for.
INLINE u32 merged(u32 verdict, u32 other)
{
    return verdict ? verdict | (u16)other : other;
}

// A process specification is in postfix order. The eight ids are TERM_ID and the seven after it.
enum { TERM_ALL, TERM_AND, TERM_OR, TERM_NOT, TERM_PID, TERM_DESCENDANT, TERM_PROGRAM, TERM_ID = 8 };
struct term {
    u32 kind, value;
    struct inode_id program;
};

struct socket_rule {
    u64 network[2], mask[2];
    u32 first_port, last_port, ops, verdict;
};

enum { DATA_OF_ALL, DATA_OF_DESCENDANTS, DATA_OF_NONE };

// It does not change while it is in use.
struct monitor {
    // The generation that added it. Zero in a free slot.
    u32 serial;
    u32 owner;
    // A pid stands only for a process that had started by then.
    u64 created;
    u32 wake_mask, data_of, has_folders, group_count, term_count, root_count, socket_count, unused;
    u32 groups[GROUPS];
    // The pids whose descendants matter. With DATA_OF_DESCENDANTS, the first is the monitor's own.
    u32 roots[ROOTS];
    // For each process operation; and for each file operation, where a file is too deep to place.
    u32 verdicts[OPS];
    struct term terms[TERMS];
    struct socket_rule sockets[RULES];
};
ARRAY(monitors, struct monitor, MONITORS);

// Processes that had started by `since`. A zero ends the list.
struct pins {
    u64 since;
    u32 pids[PINS];
};
// For each slot, those that it leaves out; then those that all leave out.
ARRAY(exclusions, struct pins, MONITORS + 1);

struct switches {
    // Raised whenever a thread's monitors may have changed.
    u32 generation;
    u32 newest_slot;
    u64 live, with_files, with_folders, with_data;
    // The enabled monitors that have a rule for each operation.
    u64 wanted[OPS];
};
ARRAY(switchboard, struct switches, 1);

struct credit {
    u64 allowed, holds;
};
ARRAY(credits, struct credit, MONITORS);

struct counts {
    u64 produced, dropped;
    s64 followed;
    u64 has_overflowed;
};
ARRAY(counters, struct counts, MONITORS);

// Acts that could not be judged, for want of memory.
ARRAY(misses, u64, 1);

struct file_key {
    struct inode_id inode;
    u32 slot, serial;
};
struct file_rules {
    u32 itself[FILE_OPS], below[FILE_OPS];
    // No rule names it: it has been under a watched folder.
    u32 is_followed;
};
MAP(files, BPF_MAP_TYPE_HASH, struct file_key, struct file_rules, MONITORS * (RULES + MOST_FOLLOWED),
    BPF_F_NO_PREALLOC);

// By the low bits of an inode's number: whether `files` is worth a look.
struct filter {
    u8 may_have[FILTER_BYTES];
};
ARRAY(filters, struct filter, MONITORS);

// The threads that were sent a stop, and their processes. It outlives the broker, in its guardian.
MAP(stops, BPF_MAP_TYPE_HASH, u32, u32, 32768, 0);

struct {
    MAP_NUMBER(type, BPF_MAP_TYPE_RINGBUF);
    MAP_NUMBER(max_entries, RING_BYTES);
} ring SEC(".maps");

enum { MESSAGE_HIT = 1, MESSAGE_STOPPED, MESSAGE_GONE, MESSAGE_OVERFLOW };

struct notice {
    u32 kind, slot, serial, tid, pid, unused;
    struct inode_id inode;
};

enum { HAS_SIZE = 1, HAS_MODE = 2, HAS_ADDRESS = 4, HAS_FILE = 8, HAS_PATH = 16, HAS_NEW_PATH = 32 };
enum { HAS_DATA = 64, PATH_CUT = 128, NEW_PATH_CUT = 256, DATA_CUT = 512, WITHHELD = 1024 };

// What a hook knows without being asked.
struct details {
    u32 action, ops;
    u64 size;
    u64 address[2];
    u16 port, protocol;
    u32 mode, other_pid;
    // A signal that is sent, or a status as `wait` gives it.
    u32 code;
};

// The path, the new path and the data follow. A path is its names from the last up, each ended by a zero.
struct hit {
    u32 kind, slot, serial, tid, pid, verdict;
    u16 flags, lengths[3];
    u64 time;
    u32 ids[8];
    u64 command[2];
    struct inode_id program, file;
    struct details details;
};
_Static_assert(sizeof(struct hit) == 168, "layout.rs has the same size");

INLINE void count_miss(void)
{
    u64 *count = element(&misses, 0);
    if (count)
        __sync_fetch_and_add(count, 1);
}

INLINE void send_notice(struct notice *notice)
{
    if (bpf_ringbuf_output(&ring, notice, sizeof *notice, BPF_RB_FORCE_WAKEUP))
        count_miss();
}
