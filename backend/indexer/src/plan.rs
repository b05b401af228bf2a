//! Decides what a round has to fold for one stream, and in what order its blocks are read.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::boots::{self, Place};
use crate::catalog::Catalog;
use crate::error::Result;
use crate::indexer::Changes;
use crate::prefetch;
use crate::runs::{Lane, RunKey, Span};
use crate::scan::{Found, Survey};
use crate::stream::{Boot, KnownRun, Stream};

pub type Spans = BTreeMap<RunKey, Vec<Span>>;

/// One block's records for one boot.
pub struct Load {
    pub boot: usize,
    pub log: u32,
    pub block: u64,
    pub parts: Vec<Part>,
    low: u64,
    /// No later load has a record of a lower order.
    pub complete_below: u64,
}

pub struct Part {
    pub lane: Lane,
    pub source: u32,
    pub records: Range<u64>,
    pub shift: u64,
}

impl Stream {
    /// Takes in a round's runs. If they reach back into what is folded, that is undone, and `changes` says
    /// which rows must go.
    pub fn admit(&mut self, found: Vec<Found>, changes: &mut Changes) -> Spans {
        let mut spans = Spans::new();
        let is_held_back = |known: &&KnownRun| known.unfolded_from < known.run.end_record;
        let held_back: Vec<_> =
            self.runs.values().filter(is_held_back).map(|known| known.run.key.clone()).collect();
        for Found { run, spans: new, unfinished } in found {
            let key = run.key.clone();
            let known = self.runs.remove(&key);
            let (place, unfolded_from) =
                known.map_or((None, key.first_record), |old| (old.place, old.unfolded_from));
            self.runs.insert(key.clone(), KnownRun { run, place, unfolded_from, unfinished });
            spans.insert(key, new);
        }

        let places = boots::assign(&self.runs.values().map(|known| &known.run).collect::<Vec<_>>());
        let (mut first_changed, mut arrivals) = (self.boots.len(), Vec::new());
        for (known, place) in self.runs.values_mut().zip(places) {
            if let Some(old) = known.place.replace(place).filter(|&old| old != place) {
                first_changed = first_changed.min(old.boot).min(place.boot);
            }
            let lowest = spans.get(&known.run.key).and_then(|spans| spans.iter().map(|span| span.low).min());
            match (lowest, self.boots.get(place.boot)) {
                (Some(_), Some(_)) if place.boot + 1 < self.boots.len() => {
                    first_changed = first_changed.min(place.boot);
                }
                (lowest, Some(boot)) if place.boot + 1 == self.boots.len() => {
                    let held = held_back.binary_search(&known.run.key).ok().map(|_| boot.folded_below);
                    let orders = lowest.map(|lowest| place.shift + lowest).into_iter().chain(held);
                    arrivals.extend(orders.min().map(|order| (known.run.key.log, order)));
                }
                _ => {}
            }
        }
        let is_undone = |boot: &Boot| arrivals.iter().any(|&(log, order)| boot.is_undone_by(log, order));
        if first_changed < self.boots.len() {
            self.undo_from(first_changed, changes);
        } else if self.boots.last().is_some_and(is_undone) {
            self.rewind(is_undone, changes);
        }
        spans
    }

    /// Goes back to the latest mark of the last boot that can stay.
    fn rewind(&mut self, is_undone: impl Fn(&Boot) -> bool, changes: &mut Changes) {
        let (last_boot, known_marks) = (self.boots.len() - 1, self.marks.len());
        self.marks.retain(|mark| !is_undone(&mark.boot));
        let Some(mark) = self.marks.last() else { return self.undo_from(last_boot, changes) };
        changes.rewound_boots.push((mark.boot.number, mark.round));
        changes.must_save |= self.marks.len() < known_marks;
        (self.boots[last_boot], self.builder) = (mark.boot.clone(), None);
        for (key, known) in self.runs.iter_mut().filter(|(_, known)| known.placed().boot >= last_boot) {
            known.unfolded_from = mark.unfolded_from.get(key).copied().unwrap_or(key.first_record);
        }
    }

    /// Files outlive a boot, so later boots are folded again too.
    fn undo_from(&mut self, mut boot: usize, changes: &mut Changes) {
        if boot + 1 < self.boots.len() {
            (boot, self.at_last_boot) = (0, Vec::new());
        }
        changes.must_save = true;
        changes.dropped_boots.extend(self.boots.drain(boot..).map(|boot| boot.number));
        (self.marks, self.builder) = (Vec::new(), None);
        for known in self.runs.values_mut().filter(|known| known.placed().boot >= boot) {
            known.unfolded_from = known.run.key.first_record;
        }
    }

    /// The records that have to be folded but that this round's scan did not cover.
    fn unscanned(&self, spans: &Spans) -> impl Iterator<Item = (&RunKey, Range<u64>)> {
        self.runs.iter().filter_map(|(key, known)| {
            let scanned_from = spans.get(key).and_then(|spans| spans.first()).map(|span| span.records.start);
            let records = known.unfolded_from..scanned_from.unwrap_or(known.run.end_record);
            (!records.is_empty()).then_some((key, records))
        })
    }

    pub fn loads(&self, spans: &Spans) -> Vec<Load> {
        let mut by_block: BTreeMap<(usize, u32, u64), Load> = BTreeMap::new();
        for (key, spans) in spans {
            let known = &self.runs[key];
            let Place { boot, shift } = known.placed();
            for &Span { block, ref records, low, .. } in spans {
                let (log, parts) = (key.log, Vec::new());
                let empty = Load { boot, log, block, parts, low: u64::MAX, complete_below: u64::MAX };
                let load = by_block.entry((boot, log, block)).or_insert(empty);
                load.low = load.low.min(shift + low);
                load.parts.push(Part {
                    lane: key.lane.clone(),
                    source: known.run.source,
                    records: records.clone(),
                    shift,
                });
            }
        }
        let mut loads: Vec<_> = by_block.into_values().collect();
        loads.sort_by_key(|load| (load.boot, load.low));

        let last_boot = self.runs.values().map(|known| known.placed().boot).max();
        let mut next = last_boot.zip(self.unfinished(last_boot));
        for load in loads.iter_mut().rev() {
            load.complete_below =
                next.filter(|&(boot, _)| boot == load.boot).map_or(u64::MAX, |(_, low)| low);
            next = Some((load.boot, load.low.min(load.complete_below)));
        }
        loads
    }

    /// Folding an event that an agent has sent only half of would mean going back for it.
    fn unfinished(&self, last_boot: Option<usize>) -> Option<u64> {
        let in_last_boot = self.runs.values().filter(|known| Some(known.placed().boot) == last_boot);
        let newest = in_last_boot.max_by_key(|known| known.placed().shift + u64::from(known.run.high))?;
        Some(self.folds_below.max(newest.placed().shift + u64::from(newest.unfinished?)))
    }

    /// Notes how far each run has been folded.
    pub fn mark_folded(&mut self, spans: &Spans) {
        for (key, spans) in spans {
            let known = self.runs.get_mut(key).expect("spans belong to known runs");
            let Place { boot, shift } = known.placed();
            let folded_below = self.boots.get(boot).map_or(0, |boot| boot.folded_below);
            let waiting = spans.iter().filter(|span| shift + span.high >= folded_below);
            known.unfolded_from =
                waiting.map(|span| span.records.start).min().unwrap_or(known.run.end_record);
        }
    }
}

impl KnownRun {
    fn placed(&self) -> Place {
        self.place.expect("every run is placed as it is admitted")
    }
}

/// Adds the spans of what was scanned in an earlier round and is still to be folded. Each block is read once,
/// however many streams it holds.
pub fn recover_spans(catalog: &Catalog, streams: &mut [(&Stream, &mut Spans)]) -> Result<()> {
    let mut wanted: BTreeMap<(u32, u64), Vec<_>> = BTreeMap::new();
    for (at, (stream, spans)) in streams.iter().enumerate() {
        for (key, records) in stream.unscanned(spans) {
            for block in catalog.log(key.log)?.blocks_of(&records)? {
                wanted.entry((key.log, block)).or_default().push((at, key.clone(), records.clone()));
            }
        }
    }
    let wanted: Vec<_> = wanted.into_iter().collect();
    let survey = |&((log, block), _): &_| Survey::of(catalog.log(log)?, block);
    prefetch::in_order(&wanted, prefetch::workers(), survey, |(_, runs), survey| {
        let Some(survey) = survey else { return Ok(()) };
        for (at, key, records) in runs {
            survey.find_span(&key.lane, records, streams[*at].1.entry(key.clone()).or_default());
        }
        Ok(())
    })
}

/// A block to read, and the streams whose next load it is.
pub struct Read {
    pub log: u32,
    pub block: u64,
    pub loads: Vec<(usize, Load)>,
}

/// Interleaves the streams' loads so that a block with many hosts in it is seldom read twice.
pub fn schedule(streams: Vec<Vec<Load>>) -> Vec<Read> {
    let stream_count = streams.len();
    let mut queues: Vec<_> = streams.into_iter().map(Vec::into_iter).collect();
    let mut waiting: BTreeMap<(u32, u64), Vec<(usize, Load)>> = BTreeMap::new();
    let mut advance = |stream: usize, waiting: &mut BTreeMap<_, Vec<_>>| {
        if let Some(load) = queues[stream].next() {
            waiting.entry((load.log, load.block)).or_default().push((stream, load));
        }
    };
    let mut reads = Vec::new();
    (0..stream_count).for_each(|stream| advance(stream, &mut waiting));
    while let Some(((log, block), loads)) = waiting.pop_first() {
        for &(stream, _) in &loads {
            advance(stream, &mut waiting);
        }
        reads.push(Read { log, block, loads });
    }
    reads
}
