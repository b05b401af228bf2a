//! The start of a record as the kernel's log, `ausearch` and auditd each spell it.

use super::bytes::{between, split_once, word};
use crate::text::unsigned;
use crate::vocabulary::record_type_name;

pub struct Header<'a> {
    pub node: Option<&'a [u8]>,
    pub kind: &'a [u8],
    /// What stands between the brackets of `audit(…)`.
    pub stamp: &'a [u8],
    pub rest: &'a [u8],
}

impl<'a> Header<'a> {
    /// Reads `[audit: ][node=HOST ]type=TYPE [msg=]audit(STAMP)`.
    pub fn parse(text: &'a [u8]) -> Option<Self> {
        let text = text.strip_prefix(b"audit: ").unwrap_or(text);
        let (node, rest) = match text.strip_prefix(b"node=") {
            Some(named) => split_once(named, " type=").map(|(node, rest)| (Some(node), rest))?,
            None => (None, text.strip_prefix(b"type=")?),
        };
        let (kind, rest) = word(rest);
        let rest = rest.strip_prefix(b"msg=").unwrap_or(rest).strip_prefix(b"audit(")?;
        let (stamp, rest) = split_once(rest, ")")?;
        (!kind.is_empty()).then_some(Self { node, kind, stamp, rest })
    }
}

/// Reads `1300`, auditd's `UNKNOWN[1300]` and the journal's `AUDIT1300`.
#[inline]
pub fn type_number(kind: &[u8]) -> Option<u32> {
    let digits = match kind.last()? {
        b']' => between(kind, "UNKNOWN[", "]")?,
        b'0'..=b'9' => kind.strip_prefix(b"AUDIT").unwrap_or(kind),
        _ => return None,
    };
    unsigned(digits, 10)?.try_into().ok()
}

pub fn type_name(number: u32) -> Vec<u8> {
    record_type_name(number).map_or_else(|| format!("UNKNOWN[{number}]").into(), Vec::from)
}
