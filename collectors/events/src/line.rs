//! One line of auditd's RAW or ENRICHED log.

use std::io::Write;

use memchr::{memchr, memmem};

use crate::fields::{Fields, RawValue};
use crate::text::{leading_number, unsigned};

/// In an ENRICHED log, this byte parts what the kernel said from what auditd looked up.
const ENRICHMENT_SEPARATOR: u8 = 0x1d;

/// The start of the year 2200. Later times would overflow a count of nanoseconds.
const LATEST_SECOND: u64 = 7_258_118_400;

/// What the records of one event share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp {
    /// When the call began, in milliseconds since 1970, by the host's clock.
    pub millis: i64,
    pub serial: u32,
}

impl Stamp {
    /// `None` for a time that no host can have logged.
    pub fn new(millis: i64, serial: u32) -> Option<Self> {
        (0..LATEST_SECOND as i64 * 1000).contains(&millis).then_some(Self { millis, serial })
    }

    /// Reads `1740000000.250:17`.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let (seconds, rest) = text.split_at(text.iter().position(|&byte| byte == b'.')?);
        let ([_, fraction @ .., b':'], serial) = rest.split_first_chunk::<5>()? else { return None };
        let millis = unsigned(seconds, 10)?.checked_mul(1000)?.checked_add(unsigned(fraction, 10)?)?;
        Self::new(millis.try_into().ok()?, unsigned(serial, 10)?.try_into().ok()?)
    }

    /// Reads up to a closing bracket, and returns what follows that.
    #[inline]
    fn parse_bracketed(text: &[u8]) -> Option<(Self, &[u8])> {
        // From 2001 on the time has one length, which makes it quick to read.
        if let Some((time, rest)) = text.split_first_chunk::<15>()
            && (time[10], time[14]) == (b'.', b':')
            && let Some((serial, [b')', rest @ ..])) = leading_number(rest, 10)
        {
            let (mut millis, mut highest) = (0, 0);
            for at in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 12, 13] {
                let digit = time[at].wrapping_sub(b'0');
                (millis, highest) = (millis * 10 + i64::from(digit), digit.max(highest));
            }
            if highest < 10 {
                return Some((Self::new(millis, serial.try_into().ok()?)?, rest));
            }
        }
        let close = memchr(b')', text)?;
        Some((Self::parse(&text[..close])?, &text[close + 1..]))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Record<'a> {
    /// The type's name, such as `SYSCALL`.
    pub kind: &'a [u8],
    pub body: &'a [u8],
    /// auditd's additions, such as `UID="root"`; empty in a RAW log.
    pub enriched: &'a [u8],
}

impl<'a> Record<'a> {
    /// `text` is all that follows the stamp.
    #[inline]
    pub fn new(kind: &'a [u8], text: &'a [u8]) -> Self {
        match memchr(ENRICHMENT_SEPARATOR, text) {
            Some(at) => Self { kind, body: &text[..at], enriched: &text[at + 1..] },
            None => Self { kind, body: text, enriched: &[] },
        }
    }

    #[inline]
    pub fn is(&self, kind: &str) -> bool {
        self.kind == kind.as_bytes()
    }

    pub fn fields(&self) -> Fields<'a> {
        Fields::new(self.body)
    }

    pub fn value(&self, key: &str) -> Option<RawValue<'a>> {
        self.fields().value(key)
    }

    /// auditd numbers its own records apart from the kernel's, as monitors do, and the journal's text has no
    /// numbers.
    #[inline]
    pub fn has_own_serial(&self) -> bool {
        self.kind.starts_with(b"DAEMON_")
            || self.kind.starts_with(crate::monitor::REPORT.as_bytes())
            || crate::forms::sequence::lacks_serial(self)
    }

    pub fn to_owned(self) -> OwnedRecord {
        OwnedRecord { kind: self.kind.into(), body: self.body.into(), enriched: self.enriched.into() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct OwnedRecord {
    pub kind: Vec<u8>,
    pub body: Vec<u8>,
    pub enriched: Vec<u8>,
}

impl OwnedRecord {
    /// One without auditd's additions.
    pub fn plain(kind: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { kind: kind.into(), body: body.into(), enriched: Vec::new() }
    }

    pub fn as_record(&self) -> Record<'_> {
        Record { kind: &self.kind, body: &self.body, enriched: &self.enriched }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line<'a> {
    /// The host that the line says it is from.
    pub node: Option<&'a [u8]>,
    pub stamp: Stamp,
    pub record: Record<'a>,
}

impl<'a> Line<'a> {
    /// Reads `[node=HOST ]type=TYPE msg=audit(STAMP): BODY`, which has no line ending.
    #[inline]
    pub fn parse(text: &'a [u8]) -> Option<Self> {
        let (node, rest) = match text.strip_prefix(b"node=") {
            Some(named) => split_node(named).map(|(node, rest)| (Some(node), rest))?,
            None => (None, text.strip_prefix(b"type=")?),
        };
        let (kind, rest) = rest.split_at(rest.iter().position(|&byte| byte == b' ')?);
        let (stamp, rest) = Stamp::parse_bracketed(rest.strip_prefix(b" msg=audit(")?)?;
        let body = rest.strip_prefix(b":").unwrap_or(rest).trim_ascii_start();
        (!kind.is_empty()).then(|| Self { node, stamp, record: Record::new(kind, body) })
    }

    /// Appends the line as auditd writes it, with its line ending.
    pub fn write(&self, out: &mut Vec<u8>) {
        let Self { node, stamp: Stamp { millis, serial }, record } = *self;
        if let Some(node) = node {
            out.extend([b"node=", node, b" "].concat());
        }
        out.extend_from_slice(b"type=");
        out.extend_from_slice(record.kind);
        write!(out, " msg=audit({}.{:03}:{serial}): ", millis / 1000, millis % 1000)
            .expect("a vector has room");
        out.extend_from_slice(record.body);
        if !record.enriched.is_empty() {
            out.push(ENRICHMENT_SEPARATOR);
            out.extend_from_slice(record.enriched);
        }
        out.push(b'\n');
    }
}

/// A node's name may hold spaces, so it ends where the type begins.
#[inline]
fn split_node(text: &[u8]) -> Option<(&[u8], &[u8])> {
    const TYPE: &[u8] = b" type=";
    let space = text.iter().position(|&byte| byte == b' ')?;
    let end = if text[space..].starts_with(TYPE) { space } else { memmem::find(text, TYPE)? };
    Some((&text[..end], &text[end + TYPE.len()..]))
}

/// A line that was rebuilt from another form, and so has nothing to borrow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OwnedLine {
    pub node: Option<Vec<u8>>,
    pub stamp: Stamp,
    pub record: OwnedRecord,
}

impl OwnedLine {
    pub fn as_line(&self) -> Line<'_> {
        Line { node: self.node.as_deref(), stamp: self.stamp, record: self.record.as_record() }
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        self.as_line().write(out);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_enriched_line_is_cut_into_its_parts() {
        let line =
            Line::parse(b"node=lab box type=CWD msg=audit(17.025:9): cwd=\"/\"\x1dUID=\"root\"").unwrap();
        assert_eq!(line.node, Some(&b"lab box"[..]));
        assert_eq!(line.stamp, Stamp { millis: 17_025, serial: 9 });
        assert_eq!(line.record, Record { kind: b"CWD", body: b"cwd=\"/\"", enriched: b"UID=\"root\"" });
    }

    #[test]
    fn impossible_stamps_are_refused() {
        for stamp in ["1.25:1", "1.250:4294967296", "99999999999.000:1", "1.250:", ".250:1", "1.2500:1"] {
            assert_eq!(Stamp::parse(stamp.as_bytes()), None, "{stamp}");
        }
    }

    #[test]
    fn the_short_cut_reads_a_stamp_as_the_long_way_does() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..20_000 {
            let mut text =
                format!("{}.250:{}): a)", random.u64(..9_999_999_999), random.u64(..1 << 33)).into_bytes();
            let at = random.usize(..text.len() - 1);
            text[at] = *random.choice(b"0189a/.:)").unwrap();
            let close = memchr(b')', &text).unwrap();
            let expected = Stamp::parse(&text[..close]).map(|stamp| (stamp, &text[close + 1..]));
            assert_eq!(Stamp::parse_bracketed(&text), expected);
        }
    }

    #[test]
    fn a_line_cut_anywhere_keeps_its_stamp_or_is_refused() {
        let whole = b"node=a type=CWD msg=audit(17.025:91): cwd=\"/\"";
        for length in 0..whole.len() {
            let stamp = Line::parse(&whole[..length]).map(|line| line.stamp);
            assert_eq!(
                stamp,
                whole[..length].contains(&b')').then_some(Stamp { millis: 17_025, serial: 91 })
            );
        }
    }
}
