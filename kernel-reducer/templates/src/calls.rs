//! The calls that a template may hold, under the kernel's names.

/// Each moves data through the descriptor in its first argument, and changes nothing else.
#[rustfmt::skip]
pub const FOLDABLE: [&str; 14] = [
    "read", "write", "readv", "writev", "pread64", "pwrite64", "preadv", "pwritev", "preadv2", "pwritev2",
    "sendto", "recvfrom", "sendmsg", "recvmsg",
];

/// Each ends an instance. The last six are those of 32-bit programs.
#[rustfmt::skip]
pub const WAITS: [&str; 20] = [
    "nanosleep", "clock_nanosleep", "sched_yield", "select", "pselect6", "poll", "ppoll", "epoll_wait",
    "epoll_pwait", "epoll_pwait2", "pause", "rt_sigsuspend", "rt_sigtimedwait", "futex",
    "_newselect", "clock_nanosleep_time64", "pselect6_time64", "ppoll_time64", "rt_sigtimedwait_time64",
    "futex_time64",
];

pub fn is_foldable(name: &str) -> bool {
    FOLDABLE.contains(&name)
}

/// A `futex` waits only with some operations: see [`futex_waits`].
pub fn is_wait(name: &str) -> bool {
    WAITS.contains(&name)
}

/// The name of a foldable call or a wait, in the form that a step keeps.
pub fn canonical(name: &str) -> Option<&'static str> {
    FOLDABLE.iter().chain(&WAITS).find(|known| **known == name).copied()
}

/// Whether the second argument of a `futex` is `WAIT`, `WAIT_BITSET` or `WAIT_REQUEUE_PI`.
pub fn futex_waits(operation: u64) -> bool {
    matches!(operation & 0x7f, 0 | 9 | 11)
}

/// These return only when a signal interrupts them, and so never succeed.
pub(crate) fn always_fails(wait: &str) -> bool {
    matches!(wait, "pause" | "rt_sigsuspend")
}

/// The third argument of these is no count, but flags.
pub fn has_size(call: &str) -> bool {
    !matches!(call, "sendmsg" | "recvmsg")
}
