//! What a tracer is given, and what it tells. Times are nanoseconds since 1970, by the hypervisor's clock.

use std::ffi::OsString;
use std::fmt;
use std::time::Duration;

use sealtrace_events::probe::SystemCall;

use crate::intercept::Method;
use crate::qemu::Target;

#[derive(Clone, Debug)]
pub struct Options {
    pub target: Target,
    pub method: Method,
    /// The arguments with which this same program calls `guard`.
    pub guardian: Vec<OsString>,
    /// If `next` is not called again within this time, the guardian frees the guest.
    pub hold_limit: Duration,
}

#[derive(Clone, Debug)]
pub enum Event {
    /// A call that writes through a descriptor, at its entry: a reader may return before it does.
    Began(SystemCall),
    Call(SystemCall),
    Notice(Notice),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Notice {
    /// The breakpoints are in. `boot` is the same throughout one boot of the guest.
    Watching {
        at: i64,
        release: String,
        boot: u64,
        cpus: usize,
    },
    /// Calls may be missed from then until the next `Watching`. The tracer attaches again by itself.
    Unwatched {
        since: i64,
        cause: Cause,
    },
    /// By the guest's admin or by QEMU. The breakpoints stay, so nothing is missed.
    Paused {
        at: i64,
    },
    Resumed {
        at: i64,
    },
    /// One call is lost, since the guest's memory made no sense.
    Unreadable {
        at: i64,
        reason: String,
    },
    GuardianReplaced,
    /// QEMU is gone. Nothing follows.
    Ended {
        at: i64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Reboot,
    Shutdown,
    Hung,
    Disturbed,
    Migration,
}

impl fmt::Display for Cause {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Reboot => "the guest rebooted",
            Self::Shutdown => "the guest shut down",
            Self::Hung => "the tracer did not answer, so its guardian freed the guest",
            Self::Disturbed => "the guest was resumed or changed behind the tracer's back",
            Self::Migration => "the guest was being migrated or saved",
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counters {
    /// At breakpoints.
    pub stops: u64,
    /// The further stops that it took to get past them.
    pub steps: u64,
    pub calls: u64,
    /// The paths of files that were built.
    pub paths: u64,
    /// How long the tracer has kept the guest waiting.
    pub held: Duration,
    /// At one time.
    pub most_breakpoints: usize,
}
