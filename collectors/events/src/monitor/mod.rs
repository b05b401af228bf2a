//! What user-level monitors seal: their model, their JSON, and the audit lines that they are read as.
//!
//! `docs/monitor-format.md` specifies both kinds of record.

mod lines;
mod model;
#[cfg(test)]
mod tests;
mod words;

pub use lines::lines;
pub use model::{Hit, Report, Rule, Sealed, Specification, State, Tag};

pub const VERSION: u32 = 1;
pub const LONGEST_RECORD: usize = 256 << 10;

pub mod kind {
    pub const REPORT: u16 = 20;
    pub const HIT: u16 = 21;
}

/// The type that leads a report's lines. All the others begin with it.
pub const REPORT: &str = "SEALTRACE_MONITOR";
pub const HIT: &str = "SEALTRACE_MONITOR_EVENT";
pub const TAG: &str = "SEALTRACE_MONITOR_TAG";
pub const DETAIL: &str = "SEALTRACE_MONITOR_DETAIL";
pub const ARGUMENTS: &str = "SEALTRACE_MONITOR_ARGUMENTS";
pub const DATA: &str = "SEALTRACE_MONITOR_DATA";

#[inline]
pub fn is_record(kind: u16) -> bool {
    matches!(kind, kind::REPORT | kind::HIT)
}
