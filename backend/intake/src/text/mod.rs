//! Turns text of any encoding and layout into records.

mod cutter;
mod encoding;
mod json;
mod lines;

pub(crate) use cutter::{Cutter, Layout};
pub(crate) use encoding::{Encoding, Transcoder, UTF8_MARK};
pub(crate) use lines::LineEnds;
