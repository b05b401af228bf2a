//! What a log's blocks say of its host's monitors.

use std::collections::BTreeMap;
use std::path::PathBuf;

use pyo3::prelude::*;
use sealtrace_events::ecs::{Derived, message};
use sealtrace_events::monitor::{self, Hit, Report, Sealed, Tag};
use sealtrace_events::{Event, OwnedLine};
use sealtrace_evidence::{Block, Kind, Lifecycle};
use sealtrace_store::{Error, LogReader};
use serde::Serialize;

use crate::convert::{self, json, log_id, store_error};

/// In one block. An agent seals far fewer, and a block may be an intruder's.
const MOST_MONITORS: usize = 2000;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(monitor_news, module)?)
}

#[derive(Default, Serialize)]
struct News {
    block: u64,
    /// The agent started here after an unclean stop, which had ended all earlier monitors.
    is_recovery: bool,
    time: i64,
    unlisted: u64,
    monitors: BTreeMap<String, OfMonitor>,
}

#[derive(Serialize)]
struct OfMonitor {
    tag: Tag,
    /// The last, without its specification.
    report: Option<Report>,
    processes: Option<String>,
    watches: Option<Vec<String>>,
    hits: u64,
    /// Its record, if there are any.
    first_hit: u64,
    last_hit: Option<LastHit>,
    #[serde(skip)]
    unworded: Option<(u64, Hit)>,
}

#[derive(Serialize)]
struct LastHit {
    record: u64,
    time: i64,
    message: String,
}

/// A list in JSON, of the blocks that are neither damaged nor gone.
#[pyfunction]
fn monitor_news(
    py: Python<'_>,
    evidence: PathBuf,
    log: &str,
    head: &str,
    blocks: Vec<u64>,
) -> PyResult<String> {
    let (log, head) = (log_id(log)?, convert::head(head)?);
    let news = py.detach(|| {
        let (reader, mut news) = (LogReader::open(evidence, log, &head)?, Vec::new());
        for number in blocks.into_iter().filter(|&number| number < head.blocks) {
            match reader.block(number) {
                Ok(block) => news.push(News::of(&block)),
                Err(Error::Absent { .. } | Error::Damaged { .. } | Error::Missing { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(news)
    });
    json(&news.map_err(store_error)?)
}

impl News {
    fn of(block: &Block) -> Self {
        let header = block.header();
        let mut news = Self { block: header.number, time: header.time_micros, ..Self::default() };
        for (index, kind, bytes) in block.records() {
            let event = Lifecycle::decode(bytes).ok().filter(|_| kind == Kind::LIFECYCLE);
            news.is_recovery |= matches!(event, Some((Lifecycle::RECOVERY, _)));
            if let Some(sealed) = Sealed::decode(kind.0, bytes) {
                news.take(index, sealed);
            }
        }
        for own in news.monitors.values_mut() {
            own.last_hit = own.unworded.take().map(|(record, hit)| LastHit::of(record, hit));
        }
        news
    }

    fn take(&mut self, index: u64, sealed: Sealed) {
        let tag = sealed.tag();
        if self.monitors.len() == MOST_MONITORS && !self.monitors.contains_key(&tag.id) {
            self.unlisted += u64::from(matches!(sealed, Sealed::Report(_)));
            return;
        }
        let own = self.monitors.entry(tag.id.clone()).or_insert_with(|| OfMonitor {
            tag: tag.clone(),
            report: None,
            processes: None,
            watches: None,
            hits: 0,
            first_hit: u64::MAX,
            last_hit: None,
            unworded: None,
        });
        match sealed {
            Sealed::Hit(hit) => {
                (own.hits, own.first_hit) = (own.hits + 1, own.first_hit.min(index));
                own.unworded = Some((index, hit));
            }
            Sealed::Report(mut report) => {
                if let Some(specification) = report.specification.take() {
                    own.watches = Some(specification.phrases());
                    own.processes = Some(specification.processes);
                }
                self.unlisted = self.unlisted.saturating_add(report.unlisted);
                own.report = Some(report);
            }
        }
    }
}

impl LastHit {
    /// The message has no arguments in it: not everyone who reads it may see those.
    fn of(record: u64, hit: Hit) -> Self {
        let time = hit.time;
        let lines = monitor::lines(&Sealed::Hit(Hit { arguments: None, data: None, ..hit }), record);
        let records: Vec<_> = lines.iter().map(|OwnedLine { record, .. }| record.as_record()).collect();
        Self { record, time, message: message(&Event::new(lines[0].stamp, &records), Derived::default()) }
    }
}
