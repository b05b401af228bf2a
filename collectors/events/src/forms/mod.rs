//! The forms in which audit records reach an analyst, each turned back into audit lines.
//!
//! `docs/log-forms.md` lists them, with what each one drops.

mod body;
mod bytes;
mod clock;
mod damage;
mod dates;
mod doubts;
mod enrichment;
mod envelope;
mod header;
mod interpreted;
mod journal;
mod json;
mod reading;
pub mod sequence;
mod socket;
mod survey;
#[cfg(test)]
mod tests;

pub use clock::{Clock, ClockError, DateOrder, Zone};
pub use survey::{Findings, Survey};

use crate::line::{Line, OwnedLine};

#[derive(Debug, PartialEq, Eq)]
pub enum Unwrapped<'a> {
    /// An audit line that stands in the record as it is.
    Line(Line<'a>),
    /// Audit lines rebuilt from another form; never empty.
    Rebuilt(Vec<OwnedLine>),
    /// A blank line or a tool's separator.
    Filler,
    Unparsed,
}

impl Unwrapped<'_> {
    fn rebuilt(lines: Vec<OwnedLine>) -> Self {
        if lines.is_empty() { Self::Unparsed } else { Self::Rebuilt(lines) }
    }

    pub fn into_lines(self) -> Vec<OwnedLine> {
        match self {
            Self::Line(Line { node, stamp, record }) => {
                vec![OwnedLine { node: node.map(Vec::from), stamp, record: record.to_owned() }]
            }
            Self::Rebuilt(lines) => lines,
            Self::Filler | Self::Unparsed => Vec::new(),
        }
    }
}

/// Reads one sealed line, with its line ending, or one JSON document. A line without its ending may have
/// been cut, and so loses a last value that is not plainly whole.
#[inline]
pub fn unwrap<'a>(record: &'a [u8], clock: &Clock) -> Unwrapped<'a> {
    reading::Reading::new(clock).record(record)
}
