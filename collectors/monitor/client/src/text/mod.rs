//! Specifications as TOML.

mod node;
mod read;
mod write;

use std::ops::RangeInclusive;

use crate::{Id, Scope};

const VERSION: u32 = 1;
const SCOPES: [(&str, Scope); 4] = [
    ("self", Scope::Itself),
    ("subdirectories", Scope::Below),
    ("tree", Scope::Tree),
    ("ignore", Scope::Ignore),
];
/// What comes before `uid` or `gid` in a key.
const IDS: [(&str, Id); 4] = [("", Id::Real), ("e", Id::Effective), ("s", Id::Saved), ("fs", Id::FileSystem)];

/// Reads `443` or `8000-8999`.
pub fn parse_ports(text: &str) -> Result<RangeInclusive<u16>, String> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    match (first.parse(), last.parse()) {
        (Ok(first), Ok(last)) if first <= last => Ok(first..=last),
        _ => Err(format!("{text:?} is no port or range of ports; write one like 443 or 8000-8999")),
    }
}
