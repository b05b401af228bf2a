// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// The probe is one object, so that its programs share their maps. docs/probe.md describes it.
//
// Linux 6.1 allows a chain of 8 functions with 512 bytes of stack, each frame rounded up to 32 bytes. Newer
// kernels are more lenient, so try any change in the guest.
#include "hooks.h"
#include "lifetimes.h"
#include "snapshot.h"

// The kernel lends its tracing helpers only to programs under a licence that is compatible with its own.
char LICENSE[] SEC("license") = "GPL";
