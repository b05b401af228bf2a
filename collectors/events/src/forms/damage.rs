//! What crashes and careless copying do to lines: cuts, runs of NUL bytes, and lost line breaks.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use memchr::{memchr, memchr_iter, memrchr};

use super::bytes::{find, is_among, rfind, split_once};
use super::doubts::{Doubt, Doubts};
use crate::line::Line;

static STAMP_LABEL: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(" msg=audit("));
/// The label's end is quicker to look for, as nothing else in a record resembles it.
static LABEL_END: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("t("));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Whole,
    /// No line break follows, so the text may have been cut anywhere.
    Unknown,
}

pub fn between_nuls(text: &[u8], ending: Ending) -> impl Iterator<Item = (&[u8], Ending)> {
    // A single NUL before the line break is a C string's end, not a hole.
    let text = text.strip_suffix(b"\0").filter(|_| ending == Ending::Whole).unwrap_or(text);
    let mut pieces = text.split(|&byte| byte == 0).peekable();
    std::iter::from_fn(move || {
        let piece = pieces.next()?;
        Some((piece, if pieces.peek().is_some() { Ending::Unknown } else { ending }))
    })
    .filter(|(piece, _)| !piece.is_empty())
}

/// After a crash, auditd appends to the line that it was writing.
#[inline]
pub fn may_be_glued(line: &Line<'_>, text: &[u8]) -> bool {
    let after_stamp = line.record.body.len() + line.record.enriched.len();
    let fields = &text[text.len() - after_stamp..];
    LABEL_END.find(fields).is_some() && STAMP_LABEL.find(fields).is_some()
}

/// Cuts `text` where further records begin. The kernel logs hostile text that has spaces in hex, so only a
/// program's message could forge a record here, and nothing after the start of one is cut off.
pub fn unglued<'a>(first: Line<'a>, text: &'a [u8], ending: Ending) -> Vec<(&'a [u8], Ending)> {
    let node_prefix = first.node.map(|node| [b"node=", node, b" "].concat()).unwrap_or_default();
    let trusted = &text[..find(text, "msg='").unwrap_or(text.len())];
    let (mut pieces, mut start) = (Vec::new(), 0);
    let mut labels = STAMP_LABEL.find_iter(trusted);
    let mut previous = labels.next().unwrap_or_default();
    for label in labels {
        let kind = rfind(&text[previous..label], "type=").map(|at| previous + at);
        if let Some(kind) = kind.filter(|&kind| !text[kind..label].contains(&b' ')) {
            let piece = &text[start..kind];
            let piece = piece.strip_suffix(&node_prefix[..]).filter(|cut| !cut.is_empty()).unwrap_or(piece);
            pieces.push((piece, Ending::Unknown));
            start += piece.len();
        }
        previous = label;
    }
    pieces.push((&text[start..], ending));
    pieces
}

/// `fields` without a last one that was, or may have been, cut.
#[inline]
pub fn whole_fields<'a>(fields: &'a [u8], ending: Ending, doubts: &mut Doubts) -> &'a [u8] {
    let trimmed = fields.trim_ascii_end();
    if ending == Ending::Whole
        && matches!(trimmed.last(), Some(b'"' | b'\'' | b')'))
        && !trimmed.ends_with(b"=\"")
    {
        return trimmed;
    }
    let last_word = memrchr(b' ', trimmed).map_or(0, |space| space + 1);
    if ending == Ending::Whole && memchr(b'"', &trimmed[last_word..]).is_none() {
        return trimmed;
    }
    let ends_between_words = ending == Ending::Whole || trimmed.len() < fields.len();
    let cut_from = match open_quote(trimmed) {
        Some(quote) => memrchr(b' ', &trimmed[..quote]).unwrap_or(0),
        None if ends_between_words || is_plainly_whole(&trimmed[last_word..], doubts) => return trimmed,
        None => last_word,
    };
    doubts.raise(Doubt::CutValue);
    trimmed[..cut_from].trim_ascii_end()
}

/// The same for an unended line of `ausearch -i`, whose values hold spaces and are followed by one.
pub fn whole_interpreted_fields<'a>(fields: &'a [u8], doubts: &mut Doubts) -> &'a [u8] {
    if fields.starts_with(b"proctitle=") {
        doubts.raise(Doubt::UnendedTitle);
        return fields;
    }
    let Some(equals) = memrchr(b'=', fields) else { return fields };
    let start = memrchr(b' ', &fields[..equals]).map_or(0, |space| space + 1);
    let last = &fields[start..];
    if is_plainly_whole(last.trim_ascii_end(), doubts) || (last.starts_with(b"key=") && last.ends_with(b" "))
    {
        return fields;
    }
    doubts.raise(Doubt::CutValue);
    &fields[..start]
}

/// The place of a quote that opens a value and is never closed.
fn open_quote(fields: &[u8]) -> Option<usize> {
    let quote = memrchr(b'"', fields)?;
    let in_closed_message = fields.ends_with(b"'") && find(fields, "msg='").is_some();
    let is_open = memchr_iter(b'"', fields).count() % 2 == 1 && fields[..quote].ends_with(b"=");
    (is_open && !in_closed_message).then_some(quote)
}

/// Whether no longer value starts like this field's.
fn is_plainly_whole(field: &[u8], doubts: &mut Doubts) -> bool {
    const WORDS: &str =
        "(null) (none) ? 4294967295 unset yes no success failed NORMAL PARENT CREATE DELETE UNKNOWN";
    let Some((key, value)) = split_once(field, "=") else {
        return matches!(field.last(), None | Some(b'"' | b'\'' | b'}'));
    };
    match (key, value) {
        (b"msg", b"'") | (_, []) => false,
        (_, [.., b'"' | b'\'']) => true,
        (b"res" | b"permissive", b"0" | b"1") => true,
        (b"cap_frootid" | b"cap_fver" | b"entries" | b"old" | b"nsec", b"0") => true,
        // A title is only ever the start of a command line, and it ends most pastes.
        (b"proctitle", _) if value.len() % 2 == 0 => {
            doubts.raise(Doubt::UnendedTitle);
            true
        }
        // The other families have fixed lengths, which their reader checks.
        (b"saddr", _) => value.len() % 2 == 0 && value.len() >= 32 && is_among("0200 0A00", &value[..4]),
        _ => is_among(WORDS, value),
    }
}
