//! Why the probe cannot start or go on.

use std::error::Error as Cause;
use std::path::PathBuf;

const FALLBACK: &str = "or use the auditd source instead";

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("This agent was built without its eBPF probe: install clang and build it again, {FALLBACK}.")]
    NotBuilt,
    #[error("The eBPF probe does not support the {0} architecture: use the auditd source instead.")]
    Architecture(&'static str),
    #[error("The eBPF probe needs Linux 6.1 or later, and this is {0}: upgrade the kernel, {FALLBACK}.")]
    OldKernel(String),
    #[error(
        "The eBPF probe needs the kernel's BTF, and /sys/kernel/btf/vmlinux cannot be read ({0}): \
         boot a kernel built with CONFIG_DEBUG_INFO_BTF, {FALLBACK}."
    )]
    NoBtf(String),
    #[error("The eBPF probe needs CAP_BPF and CAP_PERFMON: start the agent as root, {FALLBACK}.")]
    Privileges,
    #[error("The kernel refused the eBPF probe's {what} ({why}): use the auditd source instead.")]
    Refused { what: String, why: String },
    #[error("There is no process {0} to watch: give the pid of a running process.")]
    NoProcess(u32),
    #[error("{} is not a cgroup of the unified hierarchy: give a folder under /sys/fs/cgroup.", .0.display())]
    NoCgroup(PathBuf),
    #[error("The eBPF probe sent a message that this agent cannot read: restart the agent, {FALLBACK}.")]
    Malformed,
}

impl Error {
    /// For `map_err`. A verifier's log runs to megabytes, and only its end says what was wrong.
    pub(crate) fn refused<E: Cause>(what: &str) -> impl FnOnce(E) -> Self {
        move |error| {
            let causes = std::iter::successors(Some(&error as &dyn Cause), |&cause| cause.source());
            let text = causes.map(ToString::to_string).collect::<Vec<_>>().join(": ");
            let lines: Vec<_> = text.lines().filter(|line| !line.is_empty()).collect();
            Self::Refused { what: what.into(), why: lines[lines.len().saturating_sub(6)..].join("; ") }
        }
    }
}
