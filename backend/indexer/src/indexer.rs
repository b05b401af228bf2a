//! One round of indexing: from the cursor to every log's head.

use std::collections::BTreeMap;

use arrow_array::RecordBatch;
use serde::{Deserialize, Serialize};

use crate::catalog::Catalog;
use crate::error::{Error, Result};
use crate::fold::{Fold, Workshop};
use crate::plan::{self, Read};
use crate::prefetch;
use crate::rows::{self, Rows};
use crate::scan::{Found, Scanner, Survey};
use crate::stream::{Stream, StreamKey};
use crate::terms::Terms;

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
    /// Each replaces the saved part of the same name.
    pub state: Vec<(String, Vec<u8>)>,
    /// The rows of these boots are to be deleted.
    pub dropped_boots: Vec<u32>,
    /// Each boot that may have changed: its number, its host, whether it is the kernel's, and its counts in JSON.
    pub boots: Vec<(u32, String, bool, String)>,
    /// Replaces the open edges of those boots.
    pub open_edges: Vec<RecordBatch>,
}

#[derive(Serialize, Deserialize)]
enum Saved<Scanner, Key, Stream> {
    Counters { boots: u32, sets: u32 },
    Log(u32, Scanner),
    Stream(Key, Stream),
}

/// After an error, or if its changes were not stored, an indexer must be dropped and loaded again.
pub struct Indexer {
    scanners: BTreeMap<u32, Scanner>,
    streams: BTreeMap<StreamKey, Stream>,
    boots_numbered: u32,
    terms: Terms,
}

impl Indexer {
    pub fn load<'a>(state: impl IntoIterator<Item = &'a [u8]>) -> Result<Self> {
        let (scanners, streams) = Default::default();
        let mut indexer = Self { scanners, streams, boots_numbered: 0, terms: Terms::new(0) };
        for part in state {
            match postcard::from_bytes(part)? {
                Saved::Counters { boots, sets } => {
                    (indexer.boots_numbered, indexer.terms) = (boots, Terms::new(sets))
                }
                Saved::Log(number, scanner) => drop(indexer.scanners.insert(number, scanner)),
                Saved::Stream(key, stream) => drop(indexer.streams.insert(key, stream)),
            }
        }
        Ok(indexer)
    }

    /// `output` returns false to stop the round.
    pub fn advance(&mut self, catalog: &Catalog, mut output: impl FnMut(Output) -> bool) -> Result<Changes> {
        let mut send = |message| if output(message) { Ok(()) } else { Err(Error::Stopped) };
        let (mut changes, mut rows) = (Changes::default(), Rows::default());
        let found = self.scan(catalog, &mut rows, &mut changes, &mut send)?;

        let mut streams = Vec::new();
        for (key, found) in found {
            let mut stream = self.streams.remove(&key).unwrap_or_default();
            let spans = stream.admit(found, &mut changes.dropped_boots);
            streams.push((key, stream, spans));
        }
        let mut borrowed: Vec<_> = streams.iter_mut().map(|(_, stream, spans)| (&*stream, spans)).collect();
        plan::recover_spans(catalog, &mut borrowed)?;
        let reads = plan::schedule(streams.iter().map(|(_, stream, spans)| stream.loads(spans)).collect());

        let folds = streams.iter_mut().map(|(key, stream, _)| Fold::resume(key, stream));
        let mut folds = folds.collect::<Result<Vec<_>>>()?;
        let Self { terms, boots_numbered, .. } = self;
        fold(
            &reads,
            &mut folds,
            &mut Workshop { catalog, rows: &mut rows, terms, boots_numbered },
            &mut send,
        )?;
        rows.take_all().try_for_each(|(table, batch)| send(Output::Rows { table, batch }))?;

        let open_edges = folds.into_iter().map(Fold::finish).collect::<Result<Vec<_>>>()?;
        let mut numbered_edges = Vec::new();
        for ((key, mut stream, spans), edges) in streams.into_iter().zip(open_edges) {
            stream.mark_folded(&spans);
            let last_boot = stream.boots.last().map_or(0, |boot| boot.number);
            numbered_edges.extend(edges.into_iter().map(|edge| (last_boot, edge)));
            changes.boots.extend(stream.boots.iter().map(|boot| {
                let counts = serde_json::to_string(boot).expect("a boot's counts are plain numbers");
                (boot.number, key.host.clone(), !key.own_serials, counts)
            }));
            changes.save(format!("stream {key:?}"), Saved::Stream(&key, &stream))?;
            self.streams.insert(key, stream);
        }
        changes.open_edges = rows::edge_batches(&numbered_edges);
        changes.save(
            "counters".into(),
            Saved::Counters { boots: self.boots_numbered, sets: self.terms.sets_numbered },
        )?;
        Ok(changes)
    }

    fn scan(
        &mut self,
        catalog: &Catalog,
        rows: &mut Rows,
        changes: &mut Changes,
        send: &mut impl FnMut(Output) -> Result<()>,
    ) -> Result<BTreeMap<StreamKey, Vec<Found>>> {
        let mut found: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for log in catalog.logs() {
            let number = log.info.number;
            let scanner = self.scanners.entry(number).or_default();
            let blocks: Vec<_> = (scanner.blocks..log.reader.blocks()).collect();
            if blocks.is_empty() {
                continue;
            }
            let (mut done, total) = (0, blocks.len() as u64 * SCAN_SHARE);
            prefetch::in_order(
                &blocks,
                prefetch::workers(),
                |&block| Survey::of(log, block),
                |_, survey| {
                    scanner.read(number, &survey, &mut |line| rows.add_unparsed(number, line));
                    done += 1;
                    send_full(rows, done, total, send)
                },
            )?;
            for (key, run) in scanner.take_runs(log)? {
                found.entry(key).or_default().push(run);
            }
            changes.save(format!("log {number}"), Saved::Log(number, scanner))?;
        }
        Ok(found)
    }
}

/// Scanning is about one part in this many of a round, which is all that a progress bar needs to know.
const SCAN_SHARE: u64 = 8;

fn fold(
    reads: &[Read],
    folds: &mut [Fold<'_>],
    workshop: &mut Workshop<'_>,
    send: &mut impl FnMut(Output) -> Result<()>,
) -> Result<()> {
    let catalog = workshop.catalog;
    let (mut done, total) = (reads.len() as u64, reads.len() as u64 * SCAN_SHARE);
    let decode = |read: &Read| Ok(catalog.log(read.log)?.reader.block(read.block)?);
    prefetch::in_order(reads, 1, decode, |read, block| {
        for (stream, load) in &read.loads {
            folds[*stream].feed(load, &block, workshop)?;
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

impl Changes {
    fn save(&mut self, name: String, part: Saved<&Scanner, &StreamKey, &Stream>) -> Result<()> {
        self.state.push((name, postcard::to_stdvec(&part)?));
        Ok(())
    }
}
