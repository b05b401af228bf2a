//! The forms in which audit records reach an analyst, each turned back into audit lines.

mod clock;
mod survey;

pub use clock::{Clock, ClockError, DateOrder, Zone};
pub use survey::{Findings, Survey};

use crate::line::{Line, OwnedLine};

pub enum Unwrapped<'a> {
    /// An audit line that stands in the record as it is.
    Line(Line<'a>),
    /// Audit lines rebuilt from another form; never empty.
    Rebuilt(Vec<OwnedLine>),
    /// A blank line or a tool's separator.
    Filler,
    Unparsed,
}

/// Reads one sealed line, with its line ending, or one JSON document.
pub fn unwrap<'a>(record: &'a [u8], _clock: &Clock) -> Unwrapped<'a> {
    match record.trim_ascii_end() {
        [] => Unwrapped::Filler,
        text => Line::parse(text).map_or(Unwrapped::Unparsed, Unwrapped::Line),
    }
}
