//! One log's part of an exhibit: first planned, so that it can be previewed, and then written.

mod entry;
mod monitors;
mod plan;
mod positions;
mod survey;
mod text;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use sealtrace_events::text::lossless;
use sealtrace_exhibit::kind_name;
use sealtrace_store::LogReader;

use self::plan::{Listed, Plan, Withholding};
use self::survey::Request;
use crate::convert::{self, log_id, store_error};

pyo3::import_exception!(sealtrace.errors, TooLarge);

const BETWEEN_REPORTS: Duration = Duration::from_millis(100);

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(stored_records, module)?)?;
    module.add_function(wrap_pyfunction!(records_before, module)?)?;
    module.add_class::<LogDraft>()
}

/// Tells Python how many blocks have gone by, which is also how Ctrl-C gets through.
struct Reporter {
    on_progress: Py<PyAny>,
    blocks: u64,
    reported: Instant,
}

impl Reporter {
    fn new(on_progress: Py<PyAny>) -> Self {
        Self { on_progress, blocks: 0, reported: Instant::now() }
    }

    fn advance(&mut self) -> PyResult<()> {
        self.blocks += 1;
        if self.reported.elapsed() >= BETWEEN_REPORTS {
            let blocks = std::mem::take(&mut self.blocks);
            Python::attach(|py| py.check_signals().and_then(|()| self.on_progress.call1(py, (blocks,))))?;
            self.reported = Instant::now();
        }
        Ok(())
    }
}

fn too_large() -> PyErr {
    TooLarge::new_err("The exhibit would pass the limit of 2 GiB; make several, each of a shorter time.")
}

/// PyO3's own conversion drops the number, by which Python knows a full disk.
fn write_error(error: io::Error) -> PyErr {
    PyOSError::new_err((error.raw_os_error(), error.to_string()))
}

/// `sealtrace.evidence.models.Log`.
#[derive(FromPyObject)]
struct Log {
    id: String,
    origin: String,
    head: String,
}

impl Log {
    fn open(&self, evidence: &Path) -> PyResult<LogReader> {
        LogReader::open(evidence, log_id(&self.id)?, &convert::head(&self.head)?).map_err(store_error)
    }
}

/// The first index and the end of each stretch that was neither pruned nor lost.
#[pyfunction]
fn stored_records(evidence: PathBuf, log: Log) -> PyResult<Vec<(u64, u64)>> {
    let stored = log.open(&evidence)?.stored_records().map_err(store_error)?;
    Ok(stored.into_iter().map(|span| (span.start, span.end)).collect())
}

/// The index at which the stored blocks from `block` on begin.
#[pyfunction]
fn records_before(evidence: PathBuf, log: Log, block: u64) -> PyResult<u64> {
    let reader = log.open(&evidence)?;
    match reader.stored().map_err(store_error)?.into_iter().find(|span| span.end > block) {
        Some(span) => Ok(reader.seal(span.start.max(block)).map_err(store_error)?.header.first_record),
        None => Ok(reader.head().records),
    }
}

/// Its index, its kind, whether it was asked for, why it is withheld, its text, and its thread's record.
type Record = (u64, String, bool, Option<&'static str>, String, Option<u64>);

#[pyclass]
struct LogDraft {
    evidence: PathBuf,
    reader: LogReader,
    plan: Plan,
}

#[pymethods]
impl LogDraft {
    /// Of `records` and `span`, which is a range's first and last index, one is empty.
    #[new]
    fn new(
        evidence: PathBuf,
        log: Log,
        records: Vec<u64>,
        span: Option<(u64, u64)>,
        supporting: Vec<u64>,
        withheld: Vec<u64>,
        on_progress: Bound<'_, PyAny>,
    ) -> PyResult<Self> {
        let (py, mut reporter) = (on_progress.py(), Reporter::new(on_progress.unbind()));
        py.detach(|| {
            let request = Request {
                asked: span.map(|(first, last)| first..last + 1).into_iter().chain(spans(records)).collect(),
                is_range: span.is_some(),
                is_import: log.origin == "import",
                supporting,
                withheld: withheld.into_iter().collect(),
            };
            let reader = log.open(&evidence)?;
            let plan = survey::survey(&reader, &request, &mut reporter)?;
            Ok(Self { evidence, reader, plan })
        })
    }

    /// Each block with disclosures, and how many it has.
    fn blocks(&self) -> Vec<(u64, usize)> {
        self.plan.blocks.iter().map(|(&number, listed)| (number, listed.len())).collect()
    }

    /// The records that are withheld for this reason; without one, those that are shown.
    fn count(&self, withheld: Option<&str>) -> usize {
        self.plan.records().filter(|it| it.withheld.map(Withholding::name) == withheld).count()
    }

    #[getter]
    fn supporting(&self) -> usize {
        self.plan.records().filter(|it| !it.is_asked && it.withheld.is_none()).count()
    }

    #[getter]
    fn unread(&self) -> u64 {
        self.plan.unread
    }

    /// Those of these records that the exhibit neither shows nor withholds.
    fn lacks(&self, mut records: Vec<u64>) -> Vec<u64> {
        let listed: Vec<_> = self.plan.records().map(|it| it.index).collect();
        records.retain(|index| listed.binary_search(index).is_err());
        records
    }

    fn read(&self, py: Python<'_>, block: u64) -> PyResult<Vec<Record>> {
        let listed = self.plan.blocks.get(&block).map_or(&[][..], Vec::as_slice);
        py.detach(|| {
            let block = self.reader.block(block).map_err(store_error)?;
            let decoder = survey::decoder_of(&block);
            let describe = |&Listed { index, is_asked, withheld }: &Listed| {
                let (kind, bytes) = block.record(index)?;
                let name = kind_name(kind).map_or_else(|| kind.0.to_string(), str::to_owned);
                let text = lossless(&text::readable(index, kind, bytes, &decoder)).into_owned();
                let task = text::task_of(&block, kind, bytes, &decoder);
                Some((index, name, is_asked, withheld.map(Withholding::name), text, task))
            };
            Ok(listed.iter().filter_map(describe).collect())
        })
    }

    /// Shows a record that others need, unless it is listed already or its block is gone.
    fn support(&mut self, block: u64, index: u64, is_withheld: bool) {
        if self.reader.block(block).is_ok_and(|block| block.record(index).is_some()) {
            let withheld = is_withheld.then_some(Withholding::Request);
            self.plan.add(block, Listed { index, is_asked: false, withheld });
        }
    }

    /// Withholds these records of a block, as the maker may not see them.
    fn mask(&mut self, block: u64, records: Vec<u64>) {
        for index in records {
            if let Some(listed) = self.plan.find(block, index) {
                listed.withheld = Some(Withholding::Mask);
            }
        }
    }

    /// Call it once all else is withheld. Only a range has positions.
    fn withhold_positions(&mut self, py: Python<'_>, span: (u64, u64)) -> PyResult<()> {
        py.detach(|| {
            positions::withhold(&self.reader, &mut self.plan, span.0..span.1 + 1).map_err(store_error)
        })
    }

    /// `log` must reach all of `heads`. The file may have `room` bytes. Returns the shown checkpoints.
    fn write(
        &self,
        py: Python<'_>,
        path: PathBuf,
        log: Log,
        heads: Vec<u64>,
        room: u64,
        on_progress: Py<PyAny>,
    ) -> PyResult<Vec<Vec<u8>>> {
        py.detach(|| {
            let reader = log.open(&self.evidence)?;
            let mut out = BufWriter::new(File::create_new(path).map_err(write_error)?);
            let reporter = &mut Reporter::new(on_progress);
            let checkpoints = entry::write(&reader, &self.plan, &heads, room, &mut out, reporter)?;
            out.flush().map_err(write_error)?;
            Ok(checkpoints)
        })
    }
}

fn spans(mut records: Vec<u64>) -> Vec<Range<u64>> {
    records.sort_unstable();
    records.chunk_by(|a, b| b - a <= 1).map(|run| run[0]..run[run.len() - 1] + 1).collect()
}
