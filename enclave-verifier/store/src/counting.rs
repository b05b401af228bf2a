//! How many events a block stands for.

use std::collections::{HashMap, HashSet};

use memchr::memmem;
use sealtrace_events::Line;
use sealtrace_events::probe::{Decoder, kind};
use sealtrace_events::reduced::{self, Definition, MatchRecord};
use sealtrace_evidence::{Block, Kind};

pub(crate) fn count_events(block: &Block) -> u64 {
    let lines = block.records().filter(|&(_, kind, _)| kind == Kind::LINE).map(|(_, _, line)| line);
    in_lines(lines).saturating_add(in_probe_records(block))
}

/// Only matches are decoded, so that a busy host's calls cost next to nothing.
fn in_probe_records(block: &Block) -> u64 {
    let records = || block.records().map(|(index, kind, bytes)| (index, kind.0, bytes));
    let mut decoder = None;
    let events = records().filter_map(|(_, kind, bytes)| match kind {
        kind::CALL | kind::SNAPSHOT | kind::GUEST => Some(1),
        kind::MATCH => {
            Some(decoder.get_or_insert_with(|| Decoder::of(records())).entry(kind, bytes)?.0.events())
        }
        _ => None,
    });
    events.fold(0, u64::saturating_add)
}

/// One for each stamp, and for a match the other events that it took the place of.
fn in_lines<'a>(lines: impl Iterator<Item = &'a [u8]>) -> u64 {
    let (opening, addition) = (memmem::Finder::new(b"audit("), memmem::Finder::new(b"type=SEALTRACE_"));
    let (mut stamps, mut steps, mut folded) = (HashSet::new(), HashMap::new(), 0u64);
    for line in lines {
        let Some((head, rest)) = opening.find(line).map(|at| line.split_at(at)) else { continue };
        stamps.extend(memchr::memchr(b')', rest).map(|end| &rest[..end]));
        let Some(Line { record, .. }) = addition.find(head).and_then(|_| Line::parse(line)) else { continue };
        if let Some((id, text)) = record.is(reduced::TEMPLATE).then(|| Definition::parse(&record)).flatten() {
            steps.insert(id, text.matches(r#"{"call":"#).count() as u64);
        } else if let Some(run) = record.is(reduced::MATCH).then(|| MatchRecord::parse(&record)).flatten() {
            // The probe logs no waits.
            let waits = u64::from(!run.has_waits());
            let each = steps.get(&run.template).map_or(0, |steps| steps.saturating_sub(waits));
            folded = folded.saturating_add((u64::from(run.count) * each).saturating_sub(1));
        }
    }
    folded.saturating_add(stamps.len() as u64)
}
