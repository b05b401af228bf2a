// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// The kernel's half of user-level monitors. One object, so that its programs share their maps.
//
// A hook asks which monitors want its operation of this thread (threads.h), describes the act, and has each
// of them judge it (files.h, networks.h). A hit goes to the ring if its owner may see it (sight.h, emit.h).
//
// Linux 6.1 allows a chain of 8 functions with 512 bytes of stack. It verifies a loop's callback only once,
// with what it then knows of the stack, so each loop keeps its state behind a pointer.
#include "file_hooks.h"
#include "name_hooks.h"
#include "process_hooks.h"
#include "requests.h"
#include "socket_hooks.h"

// The kernel lends its tracing helpers only to programs under a licence that is compatible with its own.
char LICENSE[] SEC("license") = "GPL";
