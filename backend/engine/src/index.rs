//! The indexer, and documents made from evidence.

use std::path::{Path, PathBuf};
use std::sync::mpsc::sync_channel;
use std::thread;

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{RecordBatch, RecordBatchIterator};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyCapsule;
use sealtrace_indexer::{Catalog, Changes, Error, EventRow, LogInfo, Output, Renderer};

use crate::convert::{self, StorageFailure, sentence, store_error};

/// How many messages may wait while Python stores a batch. Most are progress reports.
const WAITING_MESSAGES: usize = 128;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("INDEX_VERSION", sealtrace_indexer::INDEX_VERSION)?;
    module.add_class::<Batch>()?;
    module.add_class::<Indexer>()?;
    module.add_class::<IndexChanges>()?;
    module.add_function(wrap_pyfunction!(render_events, module)?)?;
    module.add_function(wrap_pyfunction!(record_texts, module)?)?;
    module.add_function(wrap_pyfunction!(cited_records, module)?)
}

fn index_error(error: Error) -> PyErr {
    match error {
        Error::Store(error) => store_error(error),
        other => StorageFailure::new_err(sentence(other)),
    }
}

/// `sealtrace.evidence.models.Log`.
#[derive(FromPyObject)]
struct Log {
    number: u32,
    id: String,
    origin: String,
    host: Option<String>,
    assurance: String,
    head: String,
}

fn catalog(evidence: &Path, logs: Vec<Log>) -> PyResult<Catalog> {
    let info = |log: Log| {
        let (id, head) = (convert::log_id(&log.id)?, convert::head(&log.head)?);
        let host = log.host.filter(|_| log.origin == "agent");
        Ok(LogInfo { number: log.number, id, head, host, assurance: log.assurance })
    };
    Catalog::open(evidence, logs.into_iter().map(info).collect::<PyResult<Vec<_>>>()?).map_err(index_error)
}

/// Rows, offered through Arrow's PyCapsule interface.
#[pyclass(frozen)]
#[derive(Clone)]
struct Batch(RecordBatch);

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
    state: Vec<(String, Vec<u8>)>,
    dropped_boots: Vec<u32>,
    boots: Vec<(u32, String, bool, String)>,
    open_edges: Vec<Batch>,
}

#[pyclass]
struct Indexer(sealtrace_indexer::Indexer);

#[pymethods]
impl Indexer {
    #[new]
    fn new(state: Vec<PyBackedBytes>) -> PyResult<Self> {
        sealtrace_indexer::Indexer::load(state.iter().map(|part| &part[..])).map(Self).map_err(index_error)
    }

    /// The fold runs on a thread of its own, so it goes on while `insert` is at work on the caller's.
    fn advance(
        &mut self,
        py: Python<'_>,
        evidence: PathBuf,
        logs: Vec<Log>,
        insert: Py<PyAny>,
        on_progress: Py<PyAny>,
    ) -> PyResult<IndexChanges> {
        let catalog = catalog(&evidence, logs)?;
        let deliver = |message| {
            Python::attach(|py| match message {
                Output::Rows { table, batch } => insert.call1(py, (table, Batch(batch))).map(drop),
                Output::Progress { done, total } => on_progress.call1(py, (done, total)).map(drop),
            })
        };
        let Changes { state, dropped_boots, boots, open_edges } = py.detach(|| {
            thread::scope(|scope| {
                let (sender, messages) = sync_channel(WAITING_MESSAGES);
                let (indexer, catalog) = (&mut self.0, &catalog);
                let fold =
                    scope.spawn(move || indexer.advance(catalog, |message| sender.send(message).is_ok()));
                messages.into_iter().try_for_each(deliver)?;
                fold.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).map_err(index_error)
            })
        })?;
        Ok(IndexChanges {
            state,
            dropped_boots,
            boots,
            open_edges: open_edges.into_iter().map(Batch).collect(),
        })
    }
}

/// `sealtrace.index.documents.COLUMNS`, with the values of `DERIVED_FIELDS` in place of the last.
#[derive(FromPyObject)]
struct Row(
    i64,
    u32,
    u32,
    u64,
    Vec<u8>,
    Option<u64>,
    Option<u64>,
    Option<u64>,
    String,
    Option<String>,
    Option<String>,
    Option<String>,
);

#[pyfunction]
fn render_events(
    py: Python<'_>,
    evidence: PathBuf,
    logs: Vec<Log>,
    rows: Vec<Row>,
) -> PyResult<Vec<Vec<u8>>> {
    let catalog = catalog(&evidence, logs)?;
    py.detach(|| {
        let mut renderer = Renderer::new(&catalog);
        let mut render = |Row(
            time,
            serial,
            log,
            record,
            more_records,
            process,
            first,
            second,
            host,
            file_path,
            new_path,
            descriptor,
        )| {
            let nodes = [process, first, second];
            renderer.document(&EventRow {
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
            })
        };
        rows.into_iter().map(&mut render).collect::<Result<_, _>>().map_err(index_error)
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
        let mut renderer = Renderer::new(&catalog);
        let mut read =
            |record| renderer.text(number, record).map(|text| text[..text.len().min(longest)].to_vec());
        records.into_iter().map(&mut read).collect::<Result<_, _>>().map_err(index_error)
    })
}

#[pyfunction]
fn cited_records(log: u32, record: u64, more_records: &[u8]) -> Vec<(u32, u64)> {
    sealtrace_indexer::cited_records(log, record, more_records)
}
