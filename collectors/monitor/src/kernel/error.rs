//! Why the kernel's half cannot start, or cannot take a monitor.

use std::error::Error as Cause;

use super::layout::{MONITORS, ROOTS};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("this agent was built without eBPF, which monitors need; install clang and build it again")]
    NotBuilt,
    #[error(
        "monitors need the kernel's BTF ({0}); boot Linux 6.1 or later, built with CONFIG_DEBUG_INFO_BTF"
    )]
    NoBtf(String),
    #[error("monitors need CAP_BPF and CAP_PERFMON; start the broker as root")]
    Privileges,
    #[error("the kernel refused the monitors' {what} ({why}); they need Linux 6.1 or later, with ftrace")]
    Refused { what: String, why: String },
    #[error("this host has {MONITORS} monitors, which is all that it can have; end one first")]
    Full,
    #[error("the monitor follows the descendants of over {} processes; name a common ancestor", ROOTS - 1)]
    TooManyRoots,
    #[error("the monitor has too many {0}; give fewer")]
    TooMany(&'static str),
    #[error("rule {0} watches what is below a file that is no folder; watch the file itself")]
    NoFolder(usize),
    #[error("a path came without its open file; send one descriptor for each path")]
    NoFile,
    #[error("the monitor uses something that this broker does not know; upgrade the agent")]
    Unknown,
    #[error("the monitor has ended; create it again")]
    Ended,
    #[error("the kernel sent a message that this broker cannot read; restart the agent")]
    Malformed,
}

impl Error {
    /// For `map_err`. A verifier's log runs to megabytes, and only its end says what was wrong.
    pub(super) fn refused<E: Cause>(what: &str) -> impl FnOnce(E) -> Self {
        move |error| {
            let causes = std::iter::successors(Some(&error as &dyn Cause), |&cause| cause.source());
            let text = causes.map(ToString::to_string).collect::<Vec<_>>().join(": ");
            let lines: Vec<_> = text.lines().filter(|line| !line.is_empty()).collect();
            Self::Refused { what: what.into(), why: lines[lines.len().saturating_sub(6)..].join("; ") }
        }
    }
}
