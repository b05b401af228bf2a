//! What the index remembers of one host between rounds.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use sealtrace_graph::{Builder, Coverage};
use serde::{Deserialize, Serialize};

use crate::boots::Place;
use crate::definitions::Definitions;
use crate::error::Result;
use crate::hidden::Hidden;
use crate::runs::{Run, RunKey};

/// A report lists this many of a boot's gaps, and counts them all.
const MOST_LISTED_GAPS: usize = 20;
/// A late record goes back to a mark if it is late by fewer events than this, and often by many more.
const EVENTS_BETWEEN_MARKS: u64 = 20_000;
const MOST_MARKS: usize = 3;

/// The events that one counter numbered, over all its boots.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct StreamKey {
    pub host: String,
    /// Set where an agent passes on the lines of another host, and for what feeds send.
    pub other_node: Option<Vec<u8>>,
    pub own_serials: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Stream {
    pub runs: BTreeMap<RunKey, KnownRun>,
    /// The boots that have been folded, oldest first. Only the last can go on.
    pub boots: Vec<Boot>,
    /// The serialised graph builder as the last boot began. Empty means new.
    pub at_last_boot: Vec<u8>,
    /// Points in the last boot to fold on from, oldest first. The last is where the state was saved.
    pub marks: Vec<Mark>,
    /// The builder as it is now, if that is past the last mark.
    #[serde(skip)]
    pub builder: Option<Builder>,
    /// Nothing of a lower order is held back. See [`crate::Indexer::twin`].
    #[serde(skip)]
    pub folds_below: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Mark {
    pub round: u32,
    pub boot: Boot,
    pub builder: Vec<u8>,
    pub unfolded_from: BTreeMap<RunKey, u64>,
}

impl Stream {
    pub fn twin(&self) -> Self {
        Self { folds_below: self.boots.last().map_or(0, |boot| boot.folded_below), ..Self::default() }
    }

    pub fn set_mark(&mut self, round: u32) -> Result<()> {
        let (Some(boot), Some(builder)) = (self.boots.last(), &self.builder) else { return Ok(()) };
        let events = |back| self.marks.iter().nth_back(back).map_or(0, |mark| mark.boot.events);
        if events(0) - events(1) < EVENTS_BETWEEN_MARKS {
            self.marks.pop();
        } else if self.marks.len() == MOST_MARKS {
            self.marks.remove(0);
        }
        let unfolded_from = self.runs.iter().map(|(key, known)| (key.clone(), known.unfolded_from)).collect();
        self.marks.push(Mark {
            round,
            boot: boot.clone(),
            builder: postcard::to_stdvec(builder)?,
            unfolded_from,
        });
        Ok(())
    }
}

#[derive(Serialize, Deserialize)]
pub struct KnownRun {
    pub run: Run,
    pub place: Option<Place>,
    /// Every event of the records before this one is in the index.
    pub unfolded_from: u64,
    pub unfinished: Option<u32>,
}

/// A boot's rows carry its number. A boot that is folded again gets a new one.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Boot {
    pub number: u32,
    /// Every event of a lower order has been folded.
    pub folded_below: u64,
    pub events: u64,
    pub first: Option<i64>,
    pub last: Option<i64>,
    pub first_serial: Option<u32>,
    pub last_serial: Option<u32>,
    pub missing_serials: u64,
    /// The first and last serial of each gap.
    pub gaps: Vec<(u32, u32)>,
    pub rollovers: u32,
    pub reused_pids: u64,
    pub coverage: Coverage,
    pub from_probe: bool,
    /// How many matches could not be expanded.
    pub unexpanded: u64,
    pub hidden: Hidden,
    pub definitions: Definitions,
    /// By log number.
    pub shares: BTreeMap<u32, Share>,
}

/// What one log adds to a boot.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Share {
    pub events: u64,
    /// Those of `events` that matches stand for.
    pub reconstructed: u64,
    pub duplicates: u64,
    pub first: i64,
    pub last: i64,
}

impl Boot {
    /// Moves on to a serial. Returns whether any are missing before it.
    #[inline]
    pub fn pass(&mut self, order: u64, serial: u32, own_serials: bool) -> bool {
        let (is_first, expected) = (self.first_serial.is_none(), self.folded_below);
        self.folded_below = expected.max(order + 1);
        if own_serials {
            return false;
        }
        self.first_serial.get_or_insert(serial);
        self.last_serial = Some(serial);
        if is_first || order < expected {
            return false;
        }
        self.rollovers += ((order >> 32) - ((expected - 1) >> 32)) as u32;
        let missing_before = self.missing_serials;
        self.hidden.pass(expected..order, |gap| {
            self.missing_serials += gap.end - gap.start;
            if self.gaps.len() < MOST_LISTED_GAPS {
                self.gaps.push((gap.start as u32, (gap.end - 1) as u32));
            }
        });
        self.missing_serials > missing_before
    }

    #[inline]
    pub fn count(&mut self, log: u32, times: RangeInclusive<i64>, events: u64) -> &mut Share {
        let (start, end) = times.into_inner();
        self.events += events;
        self.first = Some(self.first.map_or(start, |first| first.min(start)));
        self.last = self.last.max(Some(end));
        let share = self.share(log, start);
        (share.events, share.last) = (share.events + events, share.last.max(end));
        share
    }

    /// Whether a log's events from this order on come too late for what has been folded.
    pub fn is_undone_by(&self, log: u32, order: u64) -> bool {
        order < self.folded_below || self.hidden.are_touched_by(log, order)
    }

    /// The counts in JSON, up to the end of the last match.
    pub fn report(&mut self) -> String {
        let definitions = std::mem::take(&mut self.definitions);
        let mut counts = self.clone();
        self.definitions = definitions;
        if let Some(last) = self.hidden.last() {
            if !self.hidden.are_live() {
                counts.pass(last, last as u32, false);
            }
            (counts.last_serial, counts.hidden) = (Some(last as u32), Hidden::default());
        }
        serde_json::to_string(&counts).expect("a boot's counts are plain numbers")
    }

    pub fn share(&mut self, log: u32, millis: i64) -> &mut Share {
        let share = self.shares.entry(log).or_insert(Share {
            events: 0,
            reconstructed: 0,
            duplicates: 0,
            first: millis,
            last: millis,
        });
        (share.first, share.last) = (share.first.min(millis), share.last.max(millis));
        share
    }
}
