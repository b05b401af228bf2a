//! The logs that the index is made from, and the audit lines in their records.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use sealtrace_events::forms::Clock;
use sealtrace_events::probe::Decoder;
use sealtrace_evidence::{Block, Kind, LogId};
use sealtrace_intake::{Manifest, Source};
use sealtrace_store::{Head, LogReader};

use crate::error::{Error, Result};

pub struct LogInfo {
    /// Logs are numbered in the order in which they were made. Of two copies of an event, the earlier stays.
    pub number: u32,
    pub id: LogId,
    pub head: Head,
    /// The name that an agent enrolled as; `None` for an import or a feed.
    pub host: Option<String>,
    /// For a feed's log, the one day on which it grows, counted from 1970.
    pub feed_day: Option<i64>,
    /// That of the records outside `runs`.
    pub assurance: String,
    /// In order.
    pub runs: Vec<CoreRun>,
}

/// The records that one run of a trusted core sealed.
pub struct CoreRun {
    pub records: Range<u64>,
    pub id: String,
    pub assurance: String,
}

impl LogInfo {
    /// The run that holds all of an event's records: a line that was added later must not borrow its level.
    #[inline]
    pub(crate) fn run_of(&self, mut cited: impl Iterator<Item = (u32, u64)>) -> Option<&CoreRun> {
        let (_, first) = cited.next()?;
        let run = self.runs.get(self.runs.partition_point(|run| run.records.end <= first))?;
        let holds = |(log, record)| log == self.number && run.records.contains(&record);
        (holds((self.number, first)) && cited.all(holds)).then_some(run)
    }
}

#[derive(Default)]
pub struct Catalog {
    logs: BTreeMap<u32, Log>,
}

pub(crate) struct Log {
    pub info: LogInfo,
    pub reader: LogReader,
    sources: OnceLock<Vec<Source>>,
    damaged: AtomicBool,
}

impl Catalog {
    /// Takes these heads. A log that is known already keeps what has been read of it.
    pub fn update(&mut self, evidence: &Path, logs: impl IntoIterator<Item = LogInfo>) -> Result<()> {
        for info in logs {
            if let Some(known) = self.logs.get_mut(&info.number) {
                let grown = known.reader.grow(&info.head).map_err(Error::from);
                known.unless_damaged(grown)?;
                known.info = info;
            } else {
                let reader = LogReader::open(evidence, info.id, &info.head)?;
                let (sources, damaged) = Default::default();
                self.logs.insert(info.number, Log { info, reader, sources, damaged });
            }
        }
        Ok(())
    }

    pub(crate) fn log(&self, number: u32) -> Result<&Log> {
        self.logs.get(&number).ok_or_else(|| Error::Mismatch("it cites a log that is gone".into()))
    }

    pub(crate) fn logs(&self) -> impl Iterator<Item = &Log> {
        self.logs.values()
    }
}

impl Log {
    pub fn is_live(&self) -> bool {
        self.info.host.is_some()
    }

    pub fn is_feed(&self) -> bool {
        self.info.feed_day.is_some()
    }

    pub fn may_grow(&self) -> bool {
        self.is_live() || self.is_feed()
    }

    /// The blocks from `first` on that are neither lost nor pruned.
    pub fn stored_from(&self, first: u64) -> Result<impl Iterator<Item = u64> + use<>> {
        let stored = self.unless_damaged(self.reader.stored().map_err(Error::from))?;
        Ok(stored.into_iter().flatten().flat_map(move |blocks| blocks.start.max(first)..blocks.end))
    }

    /// The blocks that hold what is left of these records.
    pub fn blocks_of(&self, records: &Range<u64>) -> Result<impl Iterator<Item = u64> + use<>> {
        let find = || {
            let kept = self.reader.stored_records()?.into_iter();
            let kept = kept.map(|kept| kept.start.max(records.start)..kept.end.min(records.end));
            kept.filter(|kept| !kept.is_empty())
                .map(|kept| Ok(self.reader.block_of(kept.start)?..=self.reader.block_of(kept.end - 1)?))
                .collect::<Result<Vec<_>>>()
        };
        Ok(self.unless_damaged(find())?.into_iter().flatten().flatten())
    }

    /// `None` if it is damaged or gone, or if the manifest that explains it is. That must not stop the rest.
    pub fn block(&self, number: u64) -> Result<Option<Block>> {
        self.unless_damaged(self.sources().and_then(|_| Ok(self.reader.block(number)?)))
    }

    fn unless_damaged<T>(&self, read: Result<T>) -> Result<Option<T>> {
        match read {
            // Pruned since the round began.
            Err(Error::Store(sealtrace_store::Error::Absent { .. })) => Ok(None),
            Err(error) if error.is_lost_evidence() => {
                self.damaged.store(true, Ordering::Relaxed);
                Ok(None)
            }
            read => read.map(Some),
        }
    }

    /// Whether anything was left out since the last call.
    pub fn take_damage(&self) -> bool {
        self.damaged.swap(false, Ordering::Relaxed)
    }

    /// An import's files, or the one endless stream of an agent or a feed.
    pub fn sources(&self) -> Result<&[Source]> {
        if let Some(sources) = self.sources.get() {
            return Ok(sources);
        }
        let sources = if self.may_grow() {
            vec![Source {
                path: self.info.host.clone().unwrap_or_default(),
                records: 0..u64::MAX,
                host: self.info.host.clone(),
                clock: Clock::default(),
                assumptions: Vec::new(),
            }]
        } else {
            Manifest::read(&self.reader)?.sources
        };
        Ok(self.sources.get_or_init(|| sources))
    }

    /// The position in `sources` of the one that holds a record.
    pub fn source_of(&self, record: u64) -> Result<Option<(u32, &Source)>> {
        let sources = self.sources()?;
        let at = sources.partition_point(|source| source.records.end <= record);
        Ok(sources
            .get(at)
            .filter(|source| source.records.contains(&record))
            .map(|source| (at as u32, source)))
    }
}

/// The bytes of a record that may hold audit lines.
pub(crate) fn text_record(block: &Block, index: u64) -> Option<&[u8]> {
    block
        .record(index)
        .filter(|&(kind, _)| kind == Kind::LINE || kind == Kind::DOCUMENT)
        .map(|(_, bytes)| bytes)
}

/// Reads the probe's records in a block.
pub(crate) fn decoder(block: &Block) -> Decoder {
    Decoder::of(block.records().map(|(index, kind, bytes)| (index, kind.0, bytes)))
}
