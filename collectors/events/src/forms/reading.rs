//! Finds a record's form, and peels it layer by layer.

use memchr::memchr;

use super::bytes::{as_name, between, word};
use super::damage::{self, Ending};
use super::dates::PrintedTime;
use super::doubts::{Doubt, Doubts};
use super::header::{self, Header};
use super::{Clock, Unwrapped, enrichment, envelope, interpreted, journal, json};
use crate::line::{Line, OwnedLine, Record, Stamp};
use crate::vocabulary::arch_number;

pub const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

pub struct Reading<'c> {
    pub clock: &'c Clock,
    pub doubts: Doubts,
    /// How many JSON documents enclose the text that is being read.
    pub documents: u8,
}

impl<'c> Reading<'c> {
    #[inline]
    pub fn new(clock: &'c Clock) -> Self {
        Self { clock, doubts: Doubts::default(), documents: 0 }
    }

    #[inline]
    pub fn record<'a>(&mut self, record: &'a [u8]) -> Unwrapped<'a> {
        let length =
            record.iter().rposition(|byte| !matches!(byte, b'\n' | b'\r')).map_or(0, |last| last + 1);
        let ending = if length < record.len() { Ending::Whole } else { Ending::Unknown };
        let text = &record[..length];
        if memchr(0, text).is_some() {
            return self.pieces(damage::between_nuls(text, ending));
        }
        match Line::parse(text) {
            Some(line) if damage::may_be_glued(&line, text) => {
                self.pieces(damage::unglued(line, text, ending))
            }
            Some(line) => self.line(line, ending),
            None => self.text(text, ending),
        }
    }

    #[cold]
    fn pieces<'a>(&mut self, pieces: impl IntoIterator<Item = (&'a [u8], Ending)>) -> Unwrapped<'a> {
        let (mut lines, mut unread) = (Vec::new(), false);
        for (piece, ending) in pieces {
            let unwrapped = self.text(piece, ending);
            unread |= unwrapped == Unwrapped::Unparsed;
            lines.extend(unwrapped.into_lines());
        }
        match (lines.is_empty(), unread) {
            (true, false) => return Unwrapped::Filler,
            (false, true) => self.doubts.raise(Doubt::UnreadPart),
            _ => {}
        }
        Unwrapped::rebuilt(lines)
    }

    /// Reads one line of any form, without its line ending.
    pub fn text<'a>(&mut self, text: &'a [u8], ending: Ending) -> Unwrapped<'a> {
        let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text).trim_ascii_start();
        if is_filler(text.trim_ascii_end()) {
            return Unwrapped::Filler;
        }
        if let Some(unwrapped) = self.message(text, ending) {
            return unwrapped;
        }
        let Some(envelope) = envelope::open(text) else { return Unwrapped::Unparsed };
        let mut unwrapped = self
            .message(envelope.message, ending)
            .unwrap_or_else(|| Unwrapped::rebuilt(Vec::from_iter(journal::read(self, &envelope, ending))));
        match &mut unwrapped {
            Unwrapped::Line(line) => line.node = line.node.or(envelope.host),
            Unwrapped::Rebuilt(lines) => name_host(lines, envelope.host),
            Unwrapped::Filler | Unwrapped::Unparsed => {}
        }
        unwrapped
    }

    /// `None` unless `text` starts as an audit record or a document does.
    fn message<'a>(&mut self, text: &'a [u8], ending: Ending) -> Option<Unwrapped<'a>> {
        let text = text.strip_prefix(b"@cee:").map_or(text, <[u8]>::trim_ascii_start);
        if text.starts_with(b"{") || text.starts_with(b"[{") {
            return Some(Unwrapped::rebuilt(json::read(self, text)));
        }
        let Header { node, kind, stamp, rest } = Header::parse(text)?;
        Some(match Stamp::parse(stamp) {
            Some(stamp) => {
                let body = rest.strip_prefix(b":").unwrap_or(rest).trim_ascii_start();
                self.line(Line { node, stamp, record: Record::new(kind, body) }, ending)
            }
            None => match self.printed_stamp(stamp) {
                Some(stamp) => {
                    self.interpreted(Line { node, stamp, record: Record::new(kind, rest) }, ending)
                }
                None => Unwrapped::Unparsed,
            },
        })
    }

    #[inline]
    pub fn line<'a>(&mut self, mut line: Line<'a>, ending: Ending) -> Unwrapped<'a> {
        if is_interpreted(&line.record) {
            return self.interpreted(line, ending);
        }
        if line.record.enriched.is_empty() {
            enrichment::split_off(&mut line.record);
        }
        let record = &mut line.record;
        let last = if record.enriched.is_empty() { &mut record.body } else { &mut record.enriched };
        *last = damage::whole_fields(last, ending, &mut self.doubts);
        match header::type_number(record.kind) {
            Some(number) => {
                let mut record = record.to_owned();
                record.kind = header::type_name(number);
                Unwrapped::Rebuilt(vec![OwnedLine {
                    node: line.node.map(Vec::from),
                    stamp: line.stamp,
                    record,
                }])
            }
            None => Unwrapped::Line(line),
        }
    }

    fn interpreted<'a>(&mut self, line: Line<'_>, ending: Ending) -> Unwrapped<'a> {
        let Record { kind, body, .. } = line.record;
        let body = body.trim_ascii_start();
        let body = body.strip_prefix(b":").unwrap_or(body).trim_ascii_start();
        let body = match ending {
            Ending::Whole => body,
            Ending::Unknown => damage::whole_interpreted_fields(body, &mut self.doubts),
        };
        let kind = header::type_number(kind).map_or_else(|| kind.into(), header::type_name);
        self.doubts.raise(Doubt::Interpreted);
        let record = interpreted::reverse(kind, body, &mut self.doubts);
        let line =
            record.map(|record| OwnedLine { node: line.node.map(Vec::from), stamp: line.stamp, record });
        Unwrapped::rebuilt(Vec::from_iter(line))
    }

    /// Reads `02/19/25 21:25:11.250:311`.
    fn printed_stamp(&mut self, text: &[u8]) -> Option<Stamp> {
        let colon = memchr::memrchr(b':', text)?;
        let serial = crate::text::unsigned(&text[colon + 1..], 10)?.try_into().ok()?;
        Stamp::new(self.local_millis(PrintedTime::parse(&text[..colon])?)?, serial)
    }

    pub fn local_millis(&mut self, time: PrintedTime) -> Option<i64> {
        self.doubts.raise(Doubt::NoZone);
        self.doubts.time = Some(time);
        self.clock.timezone.millis(time.read(self.clock.date_order)?)
    }
}

/// Gives `host` to the lines that name none themselves.
pub fn name_host(lines: &mut [OwnedLine], host: Option<&[u8]>) {
    const LONGEST_HOST_NAME: usize = 255;
    let host = host.filter(|host| (1..=LONGEST_HOST_NAME).contains(&host.len()));
    for line in lines.iter_mut().filter(|line| line.node.is_none()) {
        line.node = host.map(Vec::from);
    }
}

/// Some forwarders interpret a record's values but keep its stamp.
#[inline]
fn is_interpreted(record: &Record<'_>) -> bool {
    match record.body {
        [b':', b' ', ..] => true,
        [b'a', b'r', b'c', b'h', b'=', b'a' | b'i' | b'p' | b'r' | b's' | b'x', ..] => {
            arch_number(as_name(&word(record.body).0[5..])).is_some()
        }
        _ => false,
    }
}

/// The separators of `ausearch`, `grep` and `journalctl`.
fn is_filler(text: &[u8]) -> bool {
    const JOURNAL_MARKS: [&str; 5] =
        ["Boot ", "Reboot", "Logs begin at ", "Journal begins at ", "No entries"];
    text.iter().all(|&byte| byte == b'-')
        || text == b"<no matches>"
        || (text.starts_with(b"time->") && !text.contains(&b'='))
        || between(text, "-- ", " --")
            .is_some_and(|mark| JOURNAL_MARKS.iter().any(|known| mark.starts_with(known.as_bytes())))
}
