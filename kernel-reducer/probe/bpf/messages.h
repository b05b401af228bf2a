// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// What crosses the ring. `src/messages.rs` reads the same layouts. Times are nanoseconds since boot.
#pragma once
#include "bpf.h"

#define PATH_BYTES 4096
#define ADDRESS_BYTES 128
#define TITLE_BYTES 128

// The first byte of each message.
enum message_kind {
    MESSAGE_CALL = 1,
    MESSAGE_THREAD,
    MESSAGE_OBJECT,
    // Only in a snapshot, after the thread or the object that they are about.
    MESSAGE_PROCESS,
    MESSAGE_HELD,
    // This kind and those above it are the matcher's.
    MESSAGE_MATCHER = 16,
};

enum call_flags {
    CALL_X32 = 1,
    CALL_NO_RESULT = 2,
    // Another thread changed what a descriptor stands for during the call, and no hook saw which was used.
    CALL_CONTESTED = 4,
    CALL_SHARED_TABLE = 8,
    // It began before the probe saw it, so `entered` is the time of its exit.
    CALL_ENTRY_UNSEEN = 16,
    // An open made its file.
    CALL_CREATED = 32,
    // A rename swapped its two names.
    CALL_EXCHANGED = 64,
};

// Calls are indexed by their number, plus this for those of the 32-bit table.
#define COMPAT_CALLS 1024
#define CALLS (2 * COMPAT_CALLS)

// Parts may follow. A foldable call has none.
struct call_message {
    u8 kind;
    u8 flags;
    u16 call;
    u32 tid;
    // How many events had been lost when this one was sent, so that a gap is reported in its place.
    u32 lost;
    // The index of the wait that the thread came from, plus one.
    u16 after_wait;
    // The matcher's: where the instance that began with this call left its templates, or 0.
    u16 deviation;
    u64 entered;
    u64 exited;
    s64 result;
    u64 args[4];
    // The id of what the first argument stood for, if it is a descriptor; or 0.
    u64 object;
    // When the thread entered `after_wait`.
    u64 wait_entered;
};

enum part_kind {
    PART_DESCRIPTOR = 1, // number: the descriptor; value: the object's id
    PART_MADE,           // the same, for one that the call made
    PART_NAME,           // number: the operand; value: the id of what it led to; text: the name as given
    PART_BASE,           // number: the operand; value: the id of the folder that its name starts from
    PART_AFTER,          // number: the operand; value: the id of what its name leads to after the call
    PART_PROGRAM,        // value: the id of a file that an exec loaded
    PART_DIRECTORY,      // value: the id of the working directory
    PART_ARGUMENTS,      // number: their count; value: their length in bytes; text: as much as fits
    PART_ADDRESS,        // text: a sockaddr
    PART_PAIR,           // number and value: two descriptors
    PART_MAPPING,        // number: the descriptor; value: the flags
    PART_OPEN_HOW,       // text: a struct open_how
    PART_SOCKET_CALL,    // text: four 64-bit arguments
    PART_CHILD,          // number: its pid; value: the clone flags; text: its tid
    PART_TARGET,         // number: a pid
    PART_INCOMPLETE,     // number: an enum incomplete
};

enum incomplete { INCOMPLETE_ADDRESS, INCOMPLETE_DESCRIPTOR, INCOMPLETE_TARGETS };

// `length` bytes of text follow, and then the next part, at a multiple of eight bytes.
struct part {
    u16 kind;
    u16 length;
    s32 number;
    u64 value;
};

enum object_flags {
    OBJECT_SOCKET = 1,
    // The start of its path is missing.
    OBJECT_CUT = 2,
    // It is in no folder, and the text is the kernel's word for it.
    OBJECT_UNROOTED = 4,
    // A name that leads to nothing.
    OBJECT_ABSENT = 8,
};

// Sent before the first message that cites its id. Only the used part of the text is sent.
struct object_message {
    u8 kind;
    u8 flags;
    u16 path_length;
    u32 mode;
    u64 id;
    u64 inode;
    u64 peer;
    u32 device;
    u32 special_device;
    u32 owner;
    u32 group;
    u16 family;
    u16 style;
    u16 local_length;
    u16 remote_length;
    union {
        // Empty for a pipe. No NUL ends it.
        char path[PATH_BYTES];
        // Each a sockaddr. For inet families, only the family, the port and the address are not zero.
        struct {
            u8 local[ADDRESS_BYTES];
            u8 remote[ADDRESS_BYTES];
        };
    };
};

// Holds for the thread's messages from here on. Only the used part of the cgroup's path is sent.
struct thread_message {
    u8 kind;
    u8 title_length;
    u16 cgroup_length;
    u32 tid;
    u32 pid;
    u32 ppid;
    u32 inner_pid;
    u32 login_uid;
    u32 session;
    u32 uids[4];
    u32 gids[4];
    // Mount, pid, net, user, UTS and IPC.
    u32 namespaces[6];
    u32 unused;
    u64 cgroup_id;
    // The id of its program.
    u64 executable;
    char name[16];
    char terminal[32];
    char host_name[64];
    char title[TITLE_BYTES];
    char cgroup[PATH_BYTES];
};

struct process_message {
    u8 kind;
    u8 unused[3];
    // Its pid where the agent runs, which `/proc` goes by.
    u32 visible_pid;
    u64 started;
};

// An open descriptor, or a shared mapping if the number is -1.
struct held_message {
    u8 kind;
    u8 unused[3];
    u32 pid;
    s32 number;
    u32 flags;
};
