//! The indexer, and documents made from evidence.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;
use std::time::{Duration, Instant};

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{RecordBatch, RecordBatchIterator};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyCapsule;
use sealtrace_indexer::elastic::{Chunk, Documents};
use sealtrace_indexer::{
    Catalog, Changes, CoreRun, Error, EventRow, LogInfo, Output, Reach, Records, Renderer,
};

use crate::convert::{self, StorageFailure, sentence, store_error};
use crate::elastic::Layout;
use crate::intake::EarlyScan;

/// How many messages may wait while Python stores a batch, which takes up to 20 MB.
const WAITING_MESSAGES: usize = 4;
const DAY_SECONDS: i64 = 86_400;
/// Each report has to wait for the interpreter's lock.
const BETWEEN_REPORTS: Duration = Duration::from_millis(100);

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("INDEX_VERSION", sealtrace_indexer::INDEX_VERSION)?;
    module.add_class::<Batch>()?;
    module.add_class::<Indexer>()?;
    module.add_class::<IndexChanges>()?;
    module.add_function(wrap_pyfunction!(render_events, module)?)?;
    module.add_function(wrap_pyfunction!(record_texts, module)?)?;
    module.add_function(wrap_pyfunction!(binary_records, module)?)?;
    module.add_function(wrap_pyfunction!(cited_records, module)?)
}

pub(crate) fn index_error(error: Error) -> PyErr {
    match error {
        Error::Store(error) => store_error(error),
        other => StorageFailure::new_err(sentence(other)),
    }
}

/// `sealtrace.evidence.models.Log`.
#[derive(FromPyObject)]
pub(crate) struct Log {
    number: u32,
    id: String,
    origin: String,
    host: Option<String>,
    assurance: String,
    created_at: i64,
    head: String,
    runs: Vec<(u64, u64, String, String)>,
}

fn update(catalog: &mut Catalog, evidence: &Path, logs: Vec<Log>) -> PyResult<()> {
    let info = |log: Log| {
        let (id, head) = (convert::log_id(&log.id)?, convert::head(&log.head)?);
        let host = log.host.filter(|_| log.origin == "agent");
        let run = |(first, end, id, assurance)| CoreRun { records: first..end, id, assurance };
        let runs = log.runs.into_iter().map(run).collect();
        let feed_day = (log.origin == "feed").then_some(log.created_at / DAY_SECONDS);
        Ok(LogInfo { number: log.number, id, head, host, feed_day, assurance: log.assurance, runs })
    };
    catalog.update(evidence, logs.into_iter().map(info).collect::<PyResult<Vec<_>>>()?).map_err(index_error)
}

pub(crate) fn catalog(evidence: &Path, logs: Vec<Log>) -> PyResult<Catalog> {
    let mut catalog = Catalog::default();
    update(&mut catalog, evidence, logs).map(|()| catalog)
}

/// Rows, offered through Arrow's PyCapsule interface.
#[pyclass]
pub(crate) struct Batch(pub RecordBatch);

#[pymethods]
impl Batch {
    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        // The interface lets a producer keep its own schema.
        drop(requested_schema);
        let reader = RecordBatchIterator::new([Ok(self.0.clone())], self.0.schema());
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(reader)), c"arrow_array_stream")
    }
}

#[pyclass(frozen, get_all)]
struct IndexChanges {
    dropped_boots: Vec<u32>,
    rewound_boots: Vec<(u32, u32)>,
    must_save: bool,
    boots: Vec<(u32, String, bool, String)>,
    fields: Vec<String>,
}

enum Message {
    Output(Output),
    Chunk(Chunk),
}

/// The layout; the numbers that the first document's id is made of; and what takes each chunk.
#[derive(FromPyObject)]
struct Destination(Py<Layout>, (u64, u32, u64), Py<PyAny>);

impl Destination {
    fn documents(&self, sender: SyncSender<Message>) -> Documents {
        // If nobody listens any more, the work is about to be stopped.
        let send = move |chunk| drop(sender.send(Message::Chunk(chunk)));
        Documents::new(self.0.get().0.clone(), self.1, Box::new(send))
    }

    fn deliver(&self, py: Python<'_>, Chunk { of_events, month, count, body }: Chunk) -> PyResult<()> {
        self.2.call1(py, (of_events, month, count, body)).map(drop)
    }
}

/// `work` runs on a thread of its own, so it goes on while `deliver` is busy on the caller's.
fn piped<T: Send>(
    py: Python<'_>,
    work: impl FnOnce(SyncSender<Message>) -> T + Send,
    deliver: impl Fn(Python<'_>, Message) -> PyResult<()> + Send + Sync,
) -> PyResult<T> {
    py.detach(|| {
        thread::scope(|scope| {
            let (sender, messages): (_, Receiver<Message>) = sync_channel(WAITING_MESSAGES);
            let worker = scope.spawn(|| work(sender));
            messages.into_iter().try_for_each(|message| Python::attach(|py| deliver(py, message)))?;
            Ok(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    })
}

#[pyclass]
struct Indexer {
    indexer: sealtrace_indexer::Indexer,
    catalog: Catalog,
}

#[pymethods]
impl Indexer {
    #[new]
    fn new(state: Vec<PyBackedBytes>) -> PyResult<Self> {
        let indexer = sealtrace_indexer::Indexer::load(state.iter().map(|part| &part[..]));
        Ok(Self { indexer: indexer.map_err(index_error)?, catalog: Catalog::default() })
    }

    fn twin(&self) -> Self {
        Self { indexer: self.indexer.twin(), catalog: Catalog::default() }
    }

    fn adopt(&mut self, log: u32, scan: &mut EarlyScan) {
        if let Some(scan) = scan.0.take() {
            self.indexer.adopt(log, scan);
        }
    }

    #[getter]
    fn rounds(&self) -> u32 {
        self.indexer.counters().rounds
    }

    #[getter]
    fn boots(&self) -> u32 {
        self.indexer.counters().boots
    }

    fn reaches(&self) -> Vec<(u32, u64, bool, bool)> {
        let fields = |Reach { log, blocks, holds_back, damaged }| (log, blocks, holds_back, damaged);
        self.indexer.reaches().map(fields).collect()
    }

    fn folded_below(&self) -> BTreeMap<u32, u64> {
        self.indexer.folded_below()
    }

    fn take_open_edges(&mut self, py: Python<'_>) -> (Vec<u32>, Vec<Batch>) {
        let (boots, batches) = py.detach(|| self.indexer.take_open_edges());
        (boots, batches.into_iter().map(Batch).collect())
    }

    /// Like `take_open_edges`, for an index in Elasticsearch.
    fn send_open_edges(&mut self, py: Python<'_>, destination: Destination) -> PyResult<Vec<u32>> {
        let work = |sender| {
            let (boots, batches) = self.indexer.take_open_edges();
            let mut documents = destination.documents(sender);
            batches.into_iter().for_each(|batch| drop(documents.add_rows("open_edges", batch)));
            documents.finish();
            boots
        };
        piped(py, work, |py, message| match message {
            Message::Chunk(chunk) => destination.deliver(py, chunk),
            Message::Output(_) => Ok(()),
        })
    }

    fn take_state(&mut self, py: Python<'_>) -> PyResult<Vec<(String, Vec<u8>)>> {
        py.detach(|| self.indexer.take_state()).map_err(index_error)
    }

    #[pyo3(signature = (evidence, logs, quiet, insert, on_progress, destination=None))]
    #[allow(clippy::too_many_arguments, reason = "one is Python's own")]
    fn advance(
        &mut self,
        py: Python<'_>,
        evidence: PathBuf,
        logs: Vec<Log>,
        quiet: BTreeSet<u32>,
        insert: Py<PyAny>,
        on_progress: Py<PyAny>,
        destination: Option<Destination>,
    ) -> PyResult<IndexChanges> {
        update(&mut self.catalog, &evidence, logs)?;
        let work = |sender: SyncSender<Message>| {
            let documents = destination.as_ref().map(|destination| destination.documents(sender.clone()));
            let mut reported = Instant::now();
            self.indexer.advance(&self.catalog, &quiet, documents, |output| {
                if let Output::Progress { .. } = output {
                    if reported.elapsed() < BETWEEN_REPORTS {
                        return true;
                    }
                    reported = Instant::now();
                }
                sender.send(Message::Output(output)).is_ok()
            })
        };
        let changes = piped(py, work, |py, message| match message {
            Message::Output(Output::Rows { table, batch }) => {
                let (schema, lent) = (batch.schema(), Bound::new(py, Batch(batch))?);
                insert.call1(py, (table, &lent))?;
                // DuckDB holds on to whatever a transaction has read, until that ends.
                lent.borrow_mut().0 = RecordBatch::new_empty(schema);
                Ok(())
            }
            Message::Output(Output::Progress { done, total }) => {
                on_progress.call1(py, (done, total)).map(drop)
            }
            Message::Chunk(chunk) => destination.as_ref().map_or(Ok(()), |it| it.deliver(py, chunk)),
        })?;
        let Changes { dropped_boots, rewound_boots, must_save, boots, fields } =
            changes.map_err(index_error)?;
        Ok(IndexChanges { dropped_boots, rewound_boots, must_save, boots, fields })
    }
}

/// `sealtrace.index.documents.Row`, with the values of `DERIVED_FIELDS` in place of the last.
#[derive(FromPyObject)]
struct Row(
    Option<(u32, u32)>,
    Option<u32>,
    i64,
    u32,
    u64,
    Vec<u8>,
    Option<u64>,
    Option<u64>,
    Option<u64>,
    String,
    [Option<String>; 6],
);

/// `None` where the evidence is damaged or gone, or is not what the row says.
#[pyfunction]
fn render_events(
    py: Python<'_>,
    evidence: PathBuf,
    logs: Vec<Log>,
    rows: Vec<Row>,
) -> PyResult<Vec<Option<Vec<u8>>>> {
    let catalog = catalog(&evidence, logs)?;
    py.detach(|| {
        let mut renderer = Renderer::new(&catalog);
        let mut render = |Row(
            place,
            serial,
            time,
            log,
            record,
            more_records,
            process,
            first,
            second,
            host,
            [file_path, new_path, descriptor, parent @ ..],
        )| {
            let nodes = [process, first, second];
            renderer.document(&EventRow {
                place,
                time,
                serial,
                log,
                record,
                more_records,
                nodes,
                host,
                file_path,
                new_path,
                descriptor,
                parent,
            })
        };
        let shown = |row| match render(row) {
            Err(error) if error.is_lost_evidence() || matches!(error, Error::Mismatch(_)) => Ok(None),
            document => document.map(Some).map_err(index_error),
        };
        rows.into_iter().map(shown).collect()
    })
}

/// The first `longest` bytes of each record.
#[pyfunction]
fn record_texts(
    py: Python<'_>,
    evidence: PathBuf,
    log: Log,
    records: Vec<u64>,
    longest: usize,
) -> PyResult<Vec<Vec<u8>>> {
    let (number, catalog) = (log.number, catalog(&evidence, vec![log])?);
    py.detach(|| {
        let mut reader = Records::new(&catalog);
        let mut read =
            |record| reader.text(number, record).map(|text| text[..text.len().min(longest)].to_vec());
        records.into_iter().map(&mut read).collect::<Result<_, _>>().map_err(index_error)
    })
}

/// Those of the records that are binary, with the records that they refer to, each spelt out in hex.
#[pyfunction]
fn binary_records(
    py: Python<'_>,
    evidence: PathBuf,
    log: Log,
    records: Vec<u64>,
) -> PyResult<Vec<(u64, Vec<u8>)>> {
    let (number, catalog) = (log.number, catalog(&evidence, vec![log])?);
    py.detach(|| Records::new(&catalog).binary(number, &records).map_err(index_error))
}

#[pyfunction]
fn cited_records(log: u32, record: u64, more_records: &[u8]) -> Vec<(u32, u64)> {
    sealtrace_indexer::cited_records(log, record, more_records)
}
