//! Reads the stamps of a log's blocks, and finds its runs and its unparsed lines.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use sealtrace_events::forms::{Unwrapped, unwrap};
use sealtrace_events::monitor::{self, Sealed};
use sealtrace_events::probe::is_entry;
use sealtrace_events::text::lossless;
use sealtrace_events::{Line, Stamp};
use sealtrace_evidence::Kind;
use serde::{Deserialize, Serialize};

use crate::catalog::{Log, decoder};
use crate::error::Result;
use crate::runs::{Extent, Lane, Role, Run, RunKey, Span, Tracker};
use crate::stream::StreamKey;

const UNNAMED_HOST: &str = "unknown";
/// Keeps what feeds say of a host apart from what the host or an import does, so they can change none of that.
const FEEDS_NODE: &[u8] = b"\0feeds";
/// Each host costs memory. In one source, the lines of further hosts are counted as unparsed.
const MOST_LANES: usize = 20_000;

/// What one block's records are, without their text.
#[derive(Default)]
pub struct Survey {
    pub block: u64,
    settled: bool,
    lanes: Vec<Lane>,
    lane_numbers: HashMap<Lane, u32>,
    latest_lane: u32,
    sightings: Vec<Sighting>,
    /// By record.
    extents: HashMap<u64, Extent>,
}

struct Sighting {
    record: u64,
    source: u32,
    seen: Seen,
}

enum Seen {
    Line {
        lane: u32,
        stamp: Stamp,
        role: Role,
    },
    Filler,
    Unparsed,
    /// One of the probe's records, or of a monitor's.
    Malformed,
    LinePart,
}

impl Survey {
    /// `None` for a block that is damaged or gone.
    pub fn of(log: &Log, number: u64) -> Result<Option<Self>> {
        let Some(block) = log.block(number)? else { return Ok(None) };
        let header = block.header();
        // A feed of many hosts is never quiet, so what one of them held back could wait for ever.
        let mut survey =
            Self::new(number, header.is_settled() || log.is_feed(), header.record_count as usize);
        let mut binary = None;
        for (record, kind, bytes) in block.records() {
            if monitor::is_record(kind.0) && log.is_live() {
                let seen = match Sealed::decode(kind.0, bytes).map(|sealed| sealed.is_event()) {
                    Some(true) => {
                        let lane = survey.number_of(Lane::MONITORS);
                        Seen::Line { lane, stamp: Lane::place(record), role: Role::Whole }
                    }
                    Some(false) => continue,
                    None => Seen::Malformed,
                };
                survey.see(record, 0, seen);
                continue;
            }
            if ![Kind::LINE, Kind::LINE_PART, Kind::DOCUMENT].contains(&kind) && !is_entry(kind.0) {
                continue;
            }
            let Some((source, settings)) = log.source_of(record)? else { continue };
            if kind == Kind::LINE_PART {
                survey.see(record, source, Seen::LinePart);
                continue;
            }
            if is_entry(kind.0) {
                let (decoder, lane) =
                    binary.get_or_insert_with(|| (decoder(&block), survey.number_of(Lane::BINARY)));
                let seen = |stamp| Seen::Line { lane: *lane, stamp, role: Role::Whole };
                survey.see(record, source, decoder.stamp(kind.0, bytes).map_or(Seen::Malformed, seen));
                continue;
            }
            survey.see_text(record, source, &unwrap(bytes, &settings.clock));
        }
        Ok(Some(survey))
    }

    pub fn new(block: u64, settled: bool, records: usize) -> Self {
        Self { block, settled, sightings: Vec::with_capacity(records), ..Self::default() }
    }

    #[inline]
    pub fn see_text(&mut self, record: u64, source: u32, content: &Unwrapped<'_>) {
        match content {
            Unwrapped::Filler => self.see(record, source, Seen::Filler),
            Unwrapped::Unparsed => self.see(record, source, Seen::Unparsed),
            Unwrapped::Line(line) => self.see_line(record, source, line),
            Unwrapped::Rebuilt(lines) => {
                lines.iter().for_each(|it| self.see_line(record, source, &it.as_line()))
            }
        }
    }

    #[inline]
    fn see_line(&mut self, record: u64, source: u32, line: &Line<'_>) {
        if !self.lanes.get(self.latest_lane as usize).is_some_and(|known| known.holds(line)) {
            self.latest_lane = self.number_of(Lane::of(line));
        }
        let role = Role::of(line);
        if role == Role::Whole {
            self.extents.extend(Extent::of(line).map(|extent| (record, extent)));
        }
        self.see(record, source, Seen::Line { lane: self.latest_lane, stamp: line.stamp, role });
    }

    #[inline]
    fn see(&mut self, record: u64, source: u32, seen: Seen) {
        self.sightings.push(Sighting { record, source, seen });
    }

    fn number_of(&mut self, lane: Lane) -> u32 {
        *self.lane_numbers.entry(lane).or_insert_with_key(|new| {
            self.lanes.push(new.clone());
            self.lanes.len() as u32 - 1
        })
    }

    /// Adds the span of a run's `records` in this block, if it has lines there.
    pub fn find_span(&self, lane: &Lane, records: &std::ops::Range<u64>, spans: &mut Vec<Span>) {
        let start = self.sightings.partition_point(|sighting| sighting.record < records.start);
        for sighting in self.sightings[start..].iter().take_while(|sighting| sighting.record < records.end) {
            if let Seen::Line { lane: number, stamp, .. } = sighting.seen
                && self.lanes[number as usize] == *lane
            {
                Span::extend(spans, self.block, sighting.record, lane.order(stamp));
            }
        }
    }
}

pub struct UnparsedLine {
    pub source: u32,
    pub line: u64,
    pub record: u64,
    pub is_binary: bool,
}

/// A run that began or grew in this round, with its new spans.
pub struct Found {
    pub run: Run,
    pub spans: Vec<Span>,
    /// See [`Tracker::unfinished`].
    pub unfinished: Option<u32>,
}

/// How far a log has been read.
#[derive(Default, Serialize, Deserialize)]
pub struct Scanner {
    pub blocks: u64,
    pub settled: bool,
    pub damaged: bool,
    source: u32,
    lines: u64,
    last_record: Option<u64>,
    /// The first record of an oversized line that has not ended yet.
    long_line: Option<u64>,
    /// The first `node=` in an agent's log, which is taken to mean the agent's own host.
    own_node: Option<Vec<u8>>,
    open: BTreeMap<Lane, Open>,
    #[serde(skip)]
    found: Vec<Found>,
}

#[derive(Serialize, Deserialize)]
struct Open {
    tracker: Tracker,
    #[serde(skip)]
    spans: Vec<Span>,
}

impl Scanner {
    pub fn read(&mut self, log: u32, survey: &Survey, unparsed: &mut impl FnMut(UnparsedLine)) {
        self.skip_to(survey.block);
        (self.blocks, self.settled) = (survey.block + 1, survey.settled);
        for &Sighting { record, source, ref seen } in &survey.sightings {
            if source != self.source {
                self.close_runs();
                (self.source, self.lines, self.long_line) = (source, 0, None);
            }
            let is_new_record = self.last_record.replace(record) != Some(record);
            if let Seen::LinePart = seen {
                self.long_line.get_or_insert(record);
                continue;
            }
            self.lines += u64::from(is_new_record);
            // A monitor's record may stand between the parts of a line.
            let is_aside = |lane: u32| survey.lanes[lane as usize] == Lane::MONITORS;
            let ends_line = |_: &mut u64| !matches!(*seen, Seen::Line { lane, .. } if is_aside(lane));
            if let Some(first_part) = self.long_line.take_if(ends_line) {
                // Its last piece might pass for a line, so no run may cover it.
                self.close_runs();
                unparsed(UnparsedLine { source, line: self.lines, record: first_part, is_binary: false });
                continue;
            }
            let is_read = match *seen {
                Seen::Line { lane, stamp, role } => {
                    self.add(log, &survey.lanes[lane as usize], survey, record, stamp, role)
                }
                Seen::Filler => true,
                Seen::Unparsed | Seen::Malformed | Seen::LinePart => false,
            };
            if !is_read && is_new_record {
                let is_binary = matches!(seen, Seen::Malformed);
                unparsed(UnparsedLine { source, line: self.lines, record, is_binary });
            }
        }
    }

    #[inline]
    fn add(&mut self, log: u32, lane: &Lane, survey: &Survey, record: u64, stamp: Stamp, role: Role) -> bool {
        let has_room = self.open.len() < MOST_LANES;
        let open = match self.open.get_mut(lane) {
            Some(open) if open.tracker.fits(record, stamp) => open,
            None if !has_room => return false,
            _ => {
                let tracker = Tracker::start(
                    RunKey { log, first_record: record, lane: lane.clone() },
                    self.source,
                    stamp,
                );
                let ended = self.open.insert(lane.clone(), Open { tracker, spans: Vec::new() });
                self.found.extend(ended.map(Open::close));
                self.own_node = self.own_node.take().or_else(|| lane.node.clone());
                self.open.get_mut(lane).expect("it was just put there")
            }
        };
        open.tracker.add(record, stamp, role);
        if role == Role::Whole
            && let Some(&extent) = survey.extents.get(&record)
        {
            open.tracker.extend(extent);
        }
        Span::extend(&mut open.spans, survey.block, record, lane.order(stamp));
        true
    }

    /// Passes over the blocks that are not there. No run spans them.
    pub fn skip_to(&mut self, block: u64) {
        if self.blocks < block {
            self.close_runs();
            (self.blocks, self.long_line) = (block, None);
        }
    }

    pub fn holds_back(&self) -> bool {
        !self.settled && self.open.values().any(|open| open.tracker.unfinished().is_some())
    }

    /// No line from this record on has been read.
    pub fn read_below(&self) -> u64 {
        self.last_record.map_or(0, |record| record + 1)
    }

    /// Between rounds, for a log that has ended. Returns whether there was anything to forget.
    pub fn forget_open_runs(&mut self) -> bool {
        !std::mem::take(&mut self.open).is_empty()
    }

    /// For an import that was read before its log had a number.
    pub fn name_log(&mut self, log: u32) {
        self.close_runs();
        self.found.iter_mut().for_each(|found| found.run.key.log = log);
    }

    fn close_runs(&mut self) {
        self.found.extend(std::mem::take(&mut self.open).into_values().map(Open::close));
    }

    /// Ends the round. Each run comes with the stream that it belongs to.
    pub fn take_runs(&mut self, log: &Log) -> Result<Vec<(StreamKey, Found)>> {
        if !log.may_grow() {
            self.close_runs();
        }
        let mut found = std::mem::take(&mut self.found);
        found.extend(self.open.values_mut().map(|open| Found {
            run: open.tracker.run.clone(),
            spans: std::mem::take(&mut open.spans),
            unfinished: open.tracker.unfinished().filter(|_| !self.settled),
        }));
        if found.is_empty() {
            return Ok(Vec::new());
        }
        let mut nodes: HashMap<u32, BTreeSet<Vec<u8>>> = HashMap::default();
        for Found { run, .. } in &found {
            nodes.entry(run.source).or_default().extend(run.key.lane.node.clone());
        }
        let sources = log.sources()?;
        let stream_of = |run: &Run| {
            let Lane { node, own_serials, .. } = run.key.lane.clone();
            let given = sources[run.source as usize].host.clone();
            let (host, other_node) = match (given, node) {
                // An agent speaks for its own host only, but other hosts' serials must not mix with its own.
                (Some(given), node) if log.is_live() => {
                    (given, node.filter(|node| Some(node) != self.own_node.as_ref()))
                }
                (Some(given), node) if node.is_none() || nodes[&run.source].len() == 1 => (given, None),
                (_, node) => (node.map_or(UNNAMED_HOST.into(), |node| lossless(&node).into_owned()), None),
            };
            let other_node = other_node.or_else(|| log.is_feed().then(|| FEEDS_NODE.into()));
            // Records' indexes order them, so each log's are a stream of their own.
            let of_monitors = (run.key.lane == Lane::MONITORS).then(|| format!("\0monitors {}", log.info.id));
            StreamKey { host, other_node: of_monitors.map(Vec::from).or(other_node), own_serials }
        };
        Ok(found.into_iter().map(|found| (stream_of(&found.run), found)).collect())
    }
}

impl Open {
    fn close(self) -> Found {
        Found { run: self.tracker.run, spans: self.spans, unfinished: None }
    }
}
