//! The events that templates are learned from or tried on.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use sealtrace_events::Event;
use sealtrace_indexer::Result;
use sealtrace_indexer::replay::{Replay, Replayed, Stretch};

use crate::index::{Log, catalog, index_error};

/// Each report has to wait for the interpreter's lock.
const BETWEEN_REPORTS: Duration = Duration::from_millis(100);
/// The plan, and then two passes over the events.
const PASSES: f64 = 3.0;

/// `sealtrace.templates.sources.Source`.
#[derive(FromPyObject)]
pub struct Source {
    evidence: PathBuf,
    logs: Vec<Log>,
    host: Option<String>,
    stretches: Vec<(u32, u64, u64, u64)>,
    period: (i64, i64),
}

impl Source {
    pub fn is_history(&self) -> bool {
        self.host.is_some()
    }

    /// Returns what `work` does, and warnings.
    pub fn replay<T>(
        self,
        on_progress: Py<PyAny>,
        work: impl FnOnce(&Replay<'_>, Period, &mut Bar) -> Result<T>,
    ) -> PyResult<(T, Vec<String>)> {
        let catalog = catalog(&self.evidence, self.logs)?;
        let stretch = |(log, boot_start, first, last)| Stretch { log, boot_start, first, last };
        let stretches: Vec<_> = self.stretches.into_iter().map(stretch).collect();
        let mut bar = Bar { on_progress, passes: 0.0, reported: Instant::now(), failure: None };
        let planned = Replay::plan(&catalog, self.host.as_deref(), &stretches, &mut bar.pass());
        let done = planned.and_then(|replay| {
            let result = work(&replay, Period(self.period), &mut bar)?;
            let damage = "Some evidence is damaged and was passed over; run `sealtrace verify`.";
            Ok((result, Vec::from_iter(replay.met_damage().then(|| damage.into()))))
        });
        done.map_err(|error| bar.failure.unwrap_or_else(|| index_error(error)))
    }
}

/// Reports progress to Python, which is also how Ctrl-C or a shutdown gets through.
pub struct Bar {
    on_progress: Py<PyAny>,
    passes: f64,
    reported: Instant,
    failure: Option<PyErr>,
}

impl Bar {
    pub fn pass(&mut self) -> impl FnMut(f64) -> bool {
        self.passes += 1.0;
        move |share| {
            if self.reported.elapsed() >= BETWEEN_REPORTS {
                let percent = (100.0 * (self.passes - 1.0 + share) / PASSES).min(100.0) as u32;
                let report =
                    |py: Python<'_>| py.check_signals().and(self.on_progress.call1(py, (percent,)).map(drop));
                (self.failure, self.reported) = (Python::attach(report).err(), Instant::now());
            }
            self.failure.is_none()
        }
    }
}

/// Its first and last millisecond.
#[derive(Clone, Copy)]
pub struct Period((i64, i64));

/// An event comes with its `node=`.
pub enum Sighting<'a> {
    Earlier(&'a Event<'a>, Option<&'a [u8]>),
    Within(&'a Event<'a>, Option<&'a [u8]>),
    EndOfHost,
}

impl Period {
    pub fn events(
        self,
        replay: &Replay<'_>,
        bar: &mut Bar,
        mut visit: impl FnMut(Sighting<'_>),
    ) -> Result<()> {
        // A call is stamped as it starts, so one within the period may bear an earlier time.
        let (Self((start, end)), mut has_begun) = (self, false);
        replay.events(&mut bar.pass(), &mut |replayed| match replayed {
            Replayed::Event(event, _) if event.stamp.millis > end => {}
            Replayed::Event(event, node) => {
                has_begun |= event.stamp.millis >= start;
                visit(if has_begun { Sighting::Within(event, node) } else { Sighting::Earlier(event, node) });
            }
            Replayed::EndOfHost => {
                has_begun = false;
                visit(Sighting::EndOfHost);
            }
        })
    }
}
