// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// What the loader tells the probe: whom to watch, and what to capture of each call (see `src/calls.rs`).
#pragma once
#include "messages.h"

enum scope { SCOPE_HOST, SCOPE_CGROUP, SCOPE_TREE };

struct settings {
    u64 scope;
    // The cgroup's id, or the pid of the tree's root as the loader sees it.
    u64 root;
    u64 secret;
};

enum plan_kind {
    PLAN_NONE,
    PLAN_WAIT,
    PLAN_FUTEX,
    PLAN_TRANSFER,
    PLAN_SEND_TO,
    PLAN_RECEIVE_FROM,
    PLAN_SEND_MESSAGE,
    PLAN_RECEIVE_MESSAGE,
    PLAN_PLAIN,
    PLAN_OPEN_HOW,
    PLAN_PAIR,
    PLAN_ADDRESS,
    PLAN_MAP,
    PLAN_OLD_MAP,
    PLAN_IOCTL,
    PLAN_FCNTL,
    PLAN_CLOSE_RANGE,
    PLAN_FORK,
    PLAN_EXEC,
    PLAN_SIGNAL,
    PLAN_REACH,
    PLAN_CHANGE_DIRECTORY,
    PLAN_CHANGE_ROOT,
    PLAN_SOCKET_CALL,
    PLAN_EXIT,
    PLAN_BPF,
};

enum plan_flags {
    PLAN_FOLDABLE = 1,
    // Its result is a new descriptor.
    PLAN_MAKES = 2,
    // It takes an array of message headers, and returns how many it used.
    PLAN_MANY = 4,
};

enum role {
    ROLE_NONE,
    ROLE_LOOKUP,
    // A lookup that does not follow a final symbolic link.
    ROLE_LOOKUP_LINK,
    ROLE_DELETE,
    ROLE_CREATE,
    // A rename's new name.
    ROLE_REPLACE,
    // What it leads to is the descriptor that the call makes.
    ROLE_OPEN,
    // A string that is not looked up.
    ROLE_TEXT,
};

// Arguments are given by their position from 1, and 0 is none.
struct plan {
    u8 kind;
    u8 flags;
    u8 descriptors[2];
    // MAY_READ or MAY_WRITE, by which the kernel's permission check tells the two apart.
    u8 uses[2];
    u8 names[2];
    // The descriptors that the names start from.
    u8 bases[2];
    u8 roles[2];
    // The descriptor that it closes or replaces.
    u8 replaces;
    // By kind: the pair, the signal or the pid. Otherwise the flags for its names.
    u8 subject;
    u8 unused[2];
} __attribute__((aligned(8)));

// The plans of `socketcall`'s operations start here, above every call's number.
#define SOCKET_CALLS (CALLS - 32)

const volatile struct settings settings = {};
const volatile struct plan plans[CALLS] = {};
