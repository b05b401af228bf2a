//! One round of indexing: from the cursor towards every log's head.
//!
//! A round costs what its new blocks cost. The state and the open edges, which grow with the hosts, are
//! handed over only on request. Rows carry their round, so those that a saved state lacks can be deleted.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

use arrow_array::RecordBatch;
use serde::{Deserialize, Serialize};

use crate::catalog::{Catalog, Log};
use crate::early_scan::EarlyScan;
use crate::elastic::Documents;
use crate::error::{Error, Result};
use crate::fold::{Fold, Parsed, Workshop};
use crate::plan::{self, Read};
use crate::prefetch;
use crate::rows::{self, Rows};
use crate::scan::{Found, Scanner, Survey};
use crate::stream::{Stream, StreamKey};
use crate::terms::Terms;

/// A round plans this many of the agents' blocks at most, which bounds its memory.
const MOST_LIVE_BLOCKS: usize = 100_000;
/// Scanning is about one part in this many of a round, which is all that a progress bar needs to know.
const SCAN_SHARE: u64 = 8;

pub enum Output {
    Rows {
        table: &'static str,
        batch: RecordBatch,
    },
    /// In no unit: only their ratio means something.
    Progress {
        done: u64,
        total: u64,
    },
}

/// What to store in the same transaction as the round's rows.
#[derive(Default)]
pub struct Changes {
    /// The rows of these boots are to be deleted.
    pub dropped_boots: Vec<u32>,
    /// Each of these boots loses what earlier rounds added to it after the round given. Its terms and steps stay.
    pub rewound_boots: Vec<(u32, u32)>,
    /// Rows are deleted that the saved state counts on, so it must be replaced.
    pub must_save: bool,
    /// Each boot that may have changed: its number, its host, whether it is the kernel's, and its counts in JSON.
    pub boots: Vec<(u32, String, bool, String)>,
    /// The names of the terms in the round's documents, if it made documents.
    pub fields: Vec<String>,
}

/// How far a log is indexed.
pub struct Reach {
    pub log: u32,
    pub blocks: u64,
    /// Its newest events wait for the rest of their records.
    pub holds_back: bool,
    /// A block was left out, as it could not be read.
    pub damaged: bool,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Counters {
    pub rounds: u32,
    pub boots: u32,
    sets: u32,
}

#[derive(Serialize, Deserialize)]
enum Saved<Scanner, Key, Stream> {
    Counters(Counters),
    Log(u32, Scanner),
    Stream(Key, Stream),
}

/// After an error, or if its changes were not stored, an indexer must be dropped and loaded again.
#[derive(Default)]
pub struct Indexer {
    scanners: BTreeMap<u32, Scanner>,
    streams: BTreeMap<StreamKey, Stream>,
    counters: Counters,
    terms: Terms,
    early_scans: BTreeMap<u32, EarlyScan>,
    unsaved_logs: BTreeSet<u32>,
    unsaved_streams: BTreeSet<StreamKey>,
    stale_edges: BTreeSet<StreamKey>,
}

impl Indexer {
    pub fn load<'a>(state: impl IntoIterator<Item = &'a [u8]>) -> Result<Self> {
        let mut indexer = Self::default();
        for part in state {
            match postcard::from_bytes(part)? {
                Saved::Counters(counters) => indexer.counters = counters,
                Saved::Log(number, scanner) => drop(indexer.scanners.insert(number, scanner)),
                Saved::Stream(key, stream) => drop(indexer.streams.insert(key, stream)),
            }
        }
        indexer.terms.sets_numbered = indexer.counters.sets;
        Ok(indexer)
    }

    /// A new indexer that holds back no event which this one has folded. Given the same heads, it makes the same rows.
    pub fn twin(&self) -> Self {
        let streams = self.streams.iter().map(|(key, stream)| (key.clone(), stream.twin())).collect();
        Self { streams, ..Self::default() }
    }

    /// The next round need not scan this import.
    pub fn adopt(&mut self, log: u32, scan: EarlyScan) {
        self.early_scans.insert(log, scan);
    }

    pub fn counters(&self) -> Counters {
        self.counters
    }

    pub fn reaches(&self) -> impl Iterator<Item = Reach> {
        self.scanners.iter().map(|(&log, scanner)| Reach {
            log,
            blocks: scanner.blocks,
            holds_back: scanner.holds_back(),
            damaged: scanner.damaged,
        })
    }

    /// For each log, a record such that every event which begins before it is in the index.
    pub fn folded_below(&self) -> BTreeMap<u32, u64> {
        let mut ends: BTreeMap<_, _> =
            self.scanners.iter().map(|(&log, it)| (log, it.read_below())).collect();
        let runs = self.streams.values().flat_map(|stream| stream.runs.values());
        for known in runs.filter(|known| known.unfolded_from < known.run.end_record) {
            ends.entry(known.run.key.log).and_modify(|end| *end = known.unfolded_from.min(*end));
        }
        ends
    }

    /// No more is awaited of the `quiet` logs, so their unfinished events are folded as they are.
    /// `output` returns false to stop the round. It gets no rows that `documents` takes.
    pub fn advance(
        &mut self,
        catalog: &Catalog,
        quiet: &BTreeSet<u32>,
        documents: Option<Documents>,
        mut output: impl FnMut(Output) -> bool,
    ) -> Result<Changes> {
        let mut send = |message| if output(message) { Ok(()) } else { Err(Error::Stopped) };
        let (mut changes, mut rows) = (Changes::default(), Rows::new(documents));
        self.counters.rounds += 1;
        let found = self.scan(catalog, quiet, &mut rows, &mut send)?;

        let mut streams = Vec::new();
        for (key, found) in found {
            let mut stream = self.streams.remove(&key).unwrap_or_default();
            let spans = stream.admit(found, &mut changes);
            streams.push((key, stream, spans));
        }
        let mut borrowed: Vec<_> = streams.iter_mut().map(|(_, stream, spans)| (&*stream, spans)).collect();
        plan::recover_spans(catalog, &mut borrowed)?;
        let reads = plan::schedule(streams.iter().map(|(_, stream, spans)| stream.loads(spans)).collect());

        let folds = streams.iter_mut().map(|(key, stream, _)| Fold::resume(key, stream));
        let mut folds = folds.collect::<Result<Vec<_>>>()?;
        let (terms, boots_numbered) = (&mut self.terms, &mut self.counters.boots);
        let mut workshop = Workshop { catalog, rows: &mut rows, terms, boots_numbered };
        fold(&reads, &mut folds, &mut workshop, &mut send)?;
        folds.into_iter().for_each(|fold| fold.pause(&mut workshop));
        rows.take_all().try_for_each(|(table, batch)| send(Output::Rows { table, batch }))?;
        changes.fields = rows.documents.take().map(Documents::finish).unwrap_or_default();

        for (key, mut stream, spans) in streams {
            stream.mark_folded(&spans);
            let boots = stream.boots.iter_mut();
            changes
                .boots
                .extend(boots.map(|boot| (boot.number, key.host.clone(), !key.own_serials, boot.report())));
            self.unsaved_streams.insert(key.clone());
            self.stale_edges.insert(key.clone());
            self.streams.insert(key, stream);
        }
        for log in catalog.logs().filter(|log| log.take_damage()) {
            self.scanners.entry(log.info.number).or_default().damaged = true;
            self.unsaved_logs.insert(log.info.number);
        }
        Ok(changes)
    }

    /// The boots whose open edges have changed since the last call, and what replaces those.
    pub fn take_open_edges(&mut self) -> (Vec<u32>, Vec<RecordBatch>) {
        let (mut boots, mut edges) = (Vec::new(), Vec::new());
        for key in take(&mut self.stale_edges) {
            let stream = &self.streams[&key];
            boots.extend(stream.boots.iter().map(|boot| boot.number));
            if let (Some(boot), Some(builder)) = (stream.boots.last(), &stream.builder) {
                edges.extend(builder.open_edges().into_iter().map(|edge| (boot.number, edge)));
            }
        }
        (boots, rows::edge_batches(&edges))
    }

    /// The parts of the state that have changed since the last call. Each replaces the saved one of its name.
    pub fn take_state(&mut self) -> Result<Vec<(String, Vec<u8>)>> {
        let encode = |part: Saved<&Scanner, &StreamKey, &Stream>| postcard::to_stdvec(&part);
        self.counters.sets = self.terms.sets_numbered;
        let mut parts = vec![("counters".into(), encode(Saved::Counters(self.counters))?)];
        for number in take(&mut self.unsaved_logs) {
            parts.push((format!("log {number}"), encode(Saved::Log(number, &self.scanners[&number]))?));
        }
        for key in take(&mut self.unsaved_streams) {
            let stream = self.streams.get_mut(&key).expect("a stream is never forgotten");
            stream.set_mark(self.counters.rounds)?;
            parts.push((format!("stream {key:?}"), encode(Saved::Stream(&key, stream))?));
        }
        Ok(parts)
    }

    fn scan(
        &mut self,
        catalog: &Catalog,
        quiet: &BTreeSet<u32>,
        rows: &mut Rows,
        send: &mut impl FnMut(Output) -> Result<()>,
    ) -> Result<BTreeMap<StreamKey, Vec<Found>>> {
        // In the order of the logs: a later log often holds a later boot, and an earlier one would undo it.
        let (mut jobs, mut ends, mut allowance) = (Vec::new(), Vec::new(), MOST_LIVE_BLOCKS);
        let yesterday = catalog.logs().filter_map(|log| log.info.feed_day).max().map(|day| day - 1);
        for log in catalog.logs() {
            let scanner = self.scanners.entry(log.info.number).or_default();
            if let Some(early) = self.early_scans.remove(&log.info.number)
                && scanner.blocks == 0
                && log.stored_from(0)?.eq(0..early.scanner.blocks)
            {
                *scanner = early.scanner;
                scanner.name_log(log.info.number);
                early.unparsed.into_iter().for_each(|line| rows.add_unparsed(log.info.number, line));
                ends.push((log, scanner.blocks));
                continue;
            }
            // Otherwise each day of a feed would keep some kilobytes for each host, for good.
            let has_ended = log.is_feed() && log.info.feed_day < yesterday;
            if has_ended && scanner.blocks == log.reader.blocks() && scanner.forget_open_runs() {
                self.unsaved_logs.insert(log.info.number);
            }
            let is_released = quiet.contains(&log.info.number) && scanner.holds_back();
            if scanner.blocks == log.reader.blocks() && !is_released {
                continue;
            }
            let mut blocks = log.stored_from(scanner.blocks)?;
            let (known, most) = (jobs.len(), if log.may_grow() { allowance } else { usize::MAX });
            jobs.extend(blocks.by_ref().take(most).map(|block| (log, block)));
            allowance = allowance.saturating_sub(jobs.len() - known);
            ends.push((log, blocks.next().unwrap_or(log.reader.blocks())));
        }

        let (mut done, total) = (0, jobs.len() as u64 * SCAN_SHARE);
        let survey = |&(log, block): &(&Log, u64)| Survey::of(log, block);
        prefetch::in_order(&jobs, prefetch::workers(), survey, |(log, _), survey| {
            let number = log.info.number;
            if let (Some(scanner), Some(survey)) = (self.scanners.get_mut(&number), survey) {
                scanner.read(number, &survey, &mut |line| rows.add_unparsed(number, line));
            }
            done += 1;
            send_full(rows, done, total, send)
        })?;

        let mut found: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (log, end) in ends {
            let number = log.info.number;
            let scanner = self.scanners.entry(number).or_default();
            scanner.skip_to(end);
            scanner.settled |= quiet.contains(&number) && end == log.reader.blocks();
            for (key, run) in scanner.take_runs(log)? {
                found.entry(key).or_default().push(run);
            }
            self.unsaved_logs.insert(number);
        }
        Ok(found)
    }
}

fn fold(
    reads: &[Read],
    folds: &mut [Fold<'_>],
    workshop: &mut Workshop<'_>,
    send: &mut impl FnMut(Output) -> Result<()>,
) -> Result<()> {
    let catalog = workshop.catalog;
    let (mut done, total) = (reads.len() as u64, reads.len() as u64 * SCAN_SHARE);
    let parse = |read: &Read| Parsed::of(catalog.log(read.log)?, read);
    prefetch::in_order(reads, 1, parse, |read, parsed| {
        if let Some(mut parsed) = parsed {
            parsed.with_dependent_mut(|block, lines| {
                let mut loads = read.loads.iter().zip(lines.drain(..));
                loads
                    .try_for_each(|((stream, load), lines)| folds[*stream].feed(load, block, lines, workshop))
            })?;
        }
        done += SCAN_SHARE - 1;
        send_full(workshop.rows, done, total, send)
    })
}

fn send_full(
    rows: &mut Rows,
    done: u64,
    total: u64,
    send: &mut impl FnMut(Output) -> Result<()>,
) -> Result<()> {
    rows.take_full().try_for_each(|(table, batch)| send(Output::Rows { table, batch }))?;
    send(Output::Progress { done, total })
}
