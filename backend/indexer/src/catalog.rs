//! The logs that the index is made from, and the audit lines in their records.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::OnceLock;

use sealtrace_events::Line;
use sealtrace_events::forms::{Clock, Unwrapped};
use sealtrace_evidence::{Block, Kind, LogId};
use sealtrace_intake::{Manifest, Source};
use sealtrace_store::{Head, LogReader};

use crate::error::{Error, Result};

pub struct LogInfo {
    /// Logs are numbered in the order in which they were made. Of two copies of an event, the earlier stays.
    pub number: u32,
    pub id: LogId,
    pub head: Head,
    /// The name that an agent enrolled as; `None` for an import.
    pub host: Option<String>,
    pub assurance: String,
}

pub struct Catalog {
    logs: BTreeMap<u32, Log>,
}

pub(crate) struct Log {
    pub info: LogInfo,
    pub reader: LogReader,
    sources: OnceLock<Vec<Source>>,
}

impl Catalog {
    pub fn open(evidence: &Path, logs: impl IntoIterator<Item = LogInfo>) -> Result<Self> {
        let open = |info: LogInfo| {
            let reader = LogReader::open(evidence, info.id, &info.head)?;
            Ok((info.number, Log { info, reader, sources: OnceLock::new() }))
        };
        Ok(Self { logs: logs.into_iter().map(open).collect::<Result<_>>()? })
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

    /// An import's files, or an agent's one endless stream.
    pub fn sources(&self) -> Result<&[Source]> {
        if let Some(sources) = self.sources.get() {
            return Ok(sources);
        }
        let sources = match &self.info.host {
            Some(host) => vec![Source {
                path: host.clone(),
                records: 0..u64::MAX,
                host: Some(host.clone()),
                clock: Clock::default(),
                assumptions: Vec::new(),
            }],
            None => Manifest::read(&self.reader)?.sources,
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

pub(crate) fn lines<'u>(unwrapped: &'u Unwrapped<'_>) -> impl Iterator<Item = Line<'u>> {
    let (borrowed, rebuilt) = match unwrapped {
        Unwrapped::Line(line) => (Some(*line), &[][..]),
        Unwrapped::Rebuilt(lines) => (None, &lines[..]),
        Unwrapped::Filler | Unwrapped::Unparsed => (None, &[][..]),
    };
    borrowed.into_iter().chain(rebuilt.iter().map(|line| line.as_line()))
}
