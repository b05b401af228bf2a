//! Joins interleaved records into events, and drops what was logged twice.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::forms::sequence;
use crate::line::{OwnedRecord, Record};

/// One record on its way into an event.
#[derive(Clone, Copy, Debug)]
pub struct Piece<'a, Origin> {
    /// The serial, widened so that it keeps rising through a rollover.
    pub order: u64,
    pub millis: i64,
    /// The file or stream that held the record. Of two copies, the lower source's is kept.
    pub source: u64,
    pub origin: Origin,
    pub record: Record<'a>,
}

pub struct Joined<'a, Origin> {
    /// The event's records; never empty.
    pub pieces: &'a [Piece<'a, Origin>],
    /// The source of each further copy of the event, which was dropped.
    pub copies: &'a [u64],
}

struct Held<Origin> {
    source: u64,
    origin: Origin,
    record: OwnedRecord,
}

/// Borrows the records of each batch, and copies only those whose event reaches into a later batch.
pub struct Assembler<Origin> {
    held: BTreeMap<(u64, i64), Vec<Held<Origin>>>,
    held_bytes: usize,
}

impl<Origin> Default for Assembler<Origin> {
    fn default() -> Self {
        Self { held: BTreeMap::new(), held_bytes: 0 }
    }
}

impl<Origin: Copy + Ord> Assembler<Origin> {
    /// Takes a batch, and emits in order every event below `complete_below`: the caller promises that no
    /// later batch holds a record of one.
    pub fn feed(
        &mut self,
        batch: Vec<Piece<'_, Origin>>,
        complete_below: u64,
        mut emit: impl FnMut(Joined<'_, Origin>),
    ) {
        let later = self.held.split_off(&(complete_below, i64::MIN));
        let released = std::mem::replace(&mut self.held, later);
        let mut ready = batch;
        ready.retain(|piece| {
            if piece.order >= complete_below {
                self.held_bytes += weight(&piece.record);
                let held =
                    Held { source: piece.source, origin: piece.origin, record: piece.record.to_owned() };
                self.held.entry((piece.order, piece.millis)).or_default().push(held);
            }
            piece.order < complete_below
        });
        for (&(order, millis), records) in &released {
            for Held { source, origin, record } in records {
                let record = record.as_record();
                self.held_bytes -= weight(&record);
                ready.push(Piece { order, millis, source: *source, origin: *origin, record });
            }
        }
        // Stable, since records that were rebuilt from one document share an origin.
        ready.sort_by_key(|piece| (piece.order, piece.millis, piece.source, piece.origin));
        for pieces in ready.chunk_by_mut(|one, other| (one.order, one.millis) == (other.order, other.millis))
        {
            if sequence::lacks_serial(&pieces[0].record) {
                sequence::join_by_order(pieces, &mut emit);
                continue;
            }
            pieces.chunk_by_mut(|one, other| one.source == other.source).for_each(sequence::restore_order);
            if is_one_event(pieces) {
                emit(Joined { pieces, copies: &[] });
            } else {
                for version in versions(pieces) {
                    emit(Joined { pieces: &version.pieces, copies: &version.copies });
                }
            }
        }
    }

    /// About how much memory the waiting records take.
    pub fn held_bytes(&self) -> usize {
        self.held_bytes
    }
}

fn weight(record: &Record<'_>) -> usize {
    record.body.len() + record.enriched.len() + 160
}

fn is_one_event<Origin>(pieces: &[Piece<'_, Origin>]) -> bool {
    let first = &pieces[0];
    pieces[1..].iter().all(|piece| piece.source == first.source && piece.record.kind != first.record.kind)
        && pieces.iter().filter(|piece| piece.record.is("SYSCALL")).count() < 2
}

struct Version<'a, Origin> {
    pieces: Vec<Piece<'a, Origin>>,
    copies: Vec<u64>,
}

/// Sorts records that share a stamp into copies of one event, parts of one event, and different events.
fn versions<'a, Origin: Copy>(pieces: &[Piece<'a, Origin>]) -> Vec<Version<'a, Origin>> {
    /// Past this many different events under one stamp, further ones are no longer compared.
    const MOST_COMPARED: usize = 16;
    let mut versions: Vec<Version<'a, Origin>> = Vec::new();
    let is_inexact = |fragment: &[Piece<'a, Origin>]| sequence::is_inexact(&fragment[0].record);
    let sources = pieces.chunk_by(|one, other| one.source == other.source);
    let mut exact_first: Vec<_> = sources.flat_map(fragments).collect();
    exact_first.sort_by_key(|fragment| is_inexact(fragment));
    for fragment in exact_first {
        // A rebuilt copy cannot be compared byte for byte, so its stamp and its type have to do.
        let Piece { source, record, .. } = fragment[0];
        if is_inexact(fragment)
            && let Some(original) = versions.first_mut()
            && original.pieces.iter().any(|piece| piece.source != source && piece.record.kind == record.kind)
        {
            original.copies.push(source);
            continue;
        }
        match versions.iter_mut().take(MOST_COMPARED).find(|version| !conflict(&version.pieces, fragment)) {
            Some(version) => version.absorb(fragment),
            None => versions.push(Version { pieces: fragment.to_vec(), copies: Vec::new() }),
        }
    }
    versions
}

/// Cuts one source's records where the event starts over, as in a file that was pasted in twice.
fn fragments<'p, 'a, Origin>(mut rest: &'p [Piece<'a, Origin>]) -> Vec<&'p [Piece<'a, Origin>]> {
    let has_call = rest.iter().any(|piece| piece.record.is("SYSCALL"));
    let mut fragments = Vec::new();
    while !rest.is_empty() {
        let mut slots = HashSet::new();
        let restart = rest.iter().enumerate().position(|(at, piece)| match slot(&piece.record) {
            Some(slot) => !slots.insert(slot),
            // One call can be denied the same thing twice, so there a repeated record is not a copy.
            None => at > 0 && content(piece) == content(&rest[0]) && (!has_call || !slots.is_empty()),
        });
        let (fragment, later) = rest.split_at(restart.unwrap_or(rest.len()));
        fragments.push(fragment);
        rest = later;
    }
    fragments
}

/// The place that a record fills, if an event has room for only one such record.
fn slot<'a>(record: &Record<'a>) -> Option<(&'a [u8], &'a [u8])> {
    match record.kind {
        b"SYSCALL" | b"CWD" | b"PROCTITLE" | b"SOCKADDR" | b"EOE" => Some((record.kind, &[])),
        b"PATH" => Some((record.kind, record.value("item")?.bytes)),
        b"EXECVE" => Some((record.kind, record.fields().next()?.0)),
        _ => None,
    }
}

/// auditd's additions are left out: a RAW and an ENRICHED copy are the same record.
fn content<'a, Origin>(piece: &Piece<'a, Origin>) -> (&'a [u8], &'a [u8]) {
    (piece.record.kind, piece.record.body.trim_ascii_end())
}

/// Two fragments are different events if they disagree on a record. One that was cut short disagrees with nothing.
fn conflict<'a, Origin>(one: &[Piece<'a, Origin>], other: &[Piece<'a, Origin>]) -> bool {
    let agree = |a: &[u8], b: &[u8]| a.starts_with(b) || b.starts_with(a);
    if let ([one], [other]) = (one, other)
        && one.record.kind == other.record.kind
    {
        return slot(&one.record) == slot(&other.record) && !agree(content(one).1, content(other).1);
    }
    let filled: HashMap<_, _> =
        one.iter().filter_map(|piece| Some((slot(&piece.record)?, content(piece).1))).collect();
    other.iter().any(|piece| {
        slot(&piece.record)
            .and_then(|slot| filled.get(&slot))
            .is_some_and(|body| !agree(body, content(piece).1))
    })
}

impl<'a, Origin: Copy> Version<'a, Origin> {
    /// Adds the records that this version lacks. A fragment that shares any record with it is a copy.
    fn absorb(&mut self, fragment: &[Piece<'a, Origin>]) {
        let place = |piece: &Piece<'a, Origin>| slot(&piece.record).unwrap_or(content(piece));
        let known: HashMap<_, _> =
            self.pieces.iter().enumerate().map(|(at, piece)| (place(piece), at)).collect();
        let mut is_copy = false;
        let mut added = Vec::new();
        for piece in fragment {
            match known.get(&place(piece)) {
                Some(&at) => {
                    is_copy = true;
                    if content(piece).1.len() > content(&self.pieces[at]).1.len() {
                        self.pieces[at] = *piece;
                    }
                }
                None => added.push(*piece),
            }
        }
        self.copies.extend(is_copy.then_some(fragment[0].source));
        // The part with the call was logged first, whichever file arrived first.
        let at = if added.iter().any(|piece| piece.record.is("SYSCALL")) { 0 } else { self.pieces.len() };
        self.pieces.splice(at..at, added);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each input is (source, serial, "TYPE body"). Each output is (indexes of the kept inputs, duplicates).
    fn join(input: &[(u64, u64, &str)]) -> Vec<(Vec<usize>, usize)> {
        let mut events = Vec::new();
        Assembler::default().feed(pieces(input), u64::MAX, |joined| {
            events.push((joined.pieces.iter().map(|piece| piece.origin).collect(), joined.copies.len()));
        });
        events
    }

    fn pieces<'a>(input: &[(u64, u64, &'a str)]) -> Vec<Piece<'a, usize>> {
        let piece = |(origin, &(source, order, text)): (usize, &(u64, u64, &'a str))| {
            let (kind, body) = text.split_once(' ').unwrap();
            Piece { order, millis: 0, source, origin, record: Record::new(kind.as_bytes(), body.as_bytes()) }
        };
        input.iter().enumerate().map(piece).collect()
    }

    #[test]
    fn an_event_split_across_files_is_one_whichever_came_first() {
        let input = [(0, 1, "PROCTITLE t"), (1, 1, "SYSCALL pid=1"), (1, 1, "CWD c")];
        assert_eq!(join(&input), [(vec![1, 2, 0], 0)]);
    }

    #[test]
    fn copies_are_dropped_within_a_file_and_across_files() {
        let event = |source| [(source, 1, "AVC a"), (source, 1, "SYSCALL pid=1"), (source, 1, "CWD c")];
        assert_eq!(join(&[event(0), event(0), event(1)].concat()), [(vec![0, 1, 2], 2)]);
        assert_eq!(join(&[(0, 1, "LOGIN a"), (0, 1, "LOGIN a"), (1, 1, "LOGIN a\x1dUID=x")]), [(vec![0], 2)]);
    }

    #[test]
    fn a_repeated_denial_is_not_a_copy() {
        assert_eq!(join(&[(0, 1, "AVC a"), (0, 1, "AVC a"), (0, 1, "SYSCALL pid=1")]), [(vec![0, 1, 2], 0)]);
    }

    #[test]
    fn an_edited_copy_is_another_event() {
        let input = [(0, 1, "SYSCALL p"), (0, 1, "CWD cwd=/a"), (1, 1, "SYSCALL p"), (1, 1, "CWD cwd=/b")];
        assert_eq!(join(&input), [(vec![0, 1], 0), (vec![2, 3], 0)]);
        assert_eq!(join(&[(0, 1, "LOGIN a"), (1, 1, "LOGIN b")]), [(vec![0], 0), (vec![1], 0)]);
    }

    #[test]
    fn a_whole_copy_replaces_a_cut_one() {
        assert_eq!(
            join(&[(0, 1, "SYSCALL pid=4"), (1, 1, "SYSCALL pid=42"), (1, 1, "CWD c")]),
            [(vec![1, 2], 1)]
        );
    }

    #[test]
    fn batch_borders_change_nothing() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..200 {
            let mut input: Vec<_> = (0..30)
                .flat_map(|serial| ["SYSCALL s", "CWD c", "PATH item=0"].map(|text| (0, serial, text)))
                .collect();
            input.sort_by_cached_key(|&(_, serial, _)| serial + random.u64(..5));
            let mut rest = pieces(&input);
            let (mut assembler, mut events) = (Assembler::default(), Vec::new());
            while !rest.is_empty() {
                let batch = rest.drain(..random.usize(1..=rest.len().min(20))).collect();
                let complete_below = rest.iter().map(|piece| piece.order).min().unwrap_or(u64::MAX);
                assembler.feed(batch, complete_below, |joined| {
                    events.push((joined.pieces.iter().map(|piece| piece.origin).collect::<Vec<_>>(), 0));
                });
            }
            assert_eq!((events.len(), assembler.held_bytes()), (30, 0));
            assert_eq!(events, join(&input));
        }
    }
}
