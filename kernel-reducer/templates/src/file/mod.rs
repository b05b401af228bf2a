//! The template file: TOML, with one step a line.

mod read;
mod write;

const VERSION: i64 = 1;

/// The units of a time limit, in nanoseconds.
const UNITS: [(&str, u64); 4] = [("s", 1_000_000_000), ("ms", 1_000_000), ("us", 1_000), ("ns", 1)];
