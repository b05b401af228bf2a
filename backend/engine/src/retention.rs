//! Pruning. Python decides what goes, and writes the ledger between the plan and the deletion.

use std::collections::HashSet;
use std::path::PathBuf;

use pyo3::prelude::*;
use sealtrace_store as store;

use crate::convert::{self, json, log_id, store_error};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(segment_spans, module)?)?;
    module.add_function(wrap_pyfunction!(finish_pruning, module)?)?;
    module.add_class::<Pruning>()
}

#[pyfunction]
fn segment_spans(py: Python<'_>, evidence: PathBuf, log: &str, head: &str) -> PyResult<Vec<(u64, u64)>> {
    let (log, head) = (log_id(log)?, convert::head(head)?);
    let spans = py.detach(|| store::segment_spans(evidence, log, &head)).map_err(store_error)?;
    Ok(spans.into_iter().map(|span| (span.start, span.end)).collect())
}

#[pyfunction]
fn finish_pruning(py: Python<'_>, evidence: PathBuf, log: &str, recorded: HashSet<String>) -> PyResult<()> {
    let log = log_id(log)?;
    py.detach(|| store::finish_pruning(evidence, log, &recorded)).map_err(store_error)
}

#[pyclass(frozen)]
struct Pruning(store::Pruning);

#[pymethods]
impl Pruning {
    #[new]
    fn plan(
        py: Python<'_>,
        evidence: PathBuf,
        log: &str,
        head: &str,
        start: u64,
        end: u64,
    ) -> PyResult<Self> {
        let (log, head) = (log_id(log)?, convert::head(head)?);
        py.detach(|| store::Pruning::plan(evidence, log, &head, start..end)).map(Self).map_err(store_error)
    }

    fn describe(&self) -> PyResult<String> {
        json(&self.0)
    }

    fn carry_out(&self, py: Python<'_>) -> PyResult<()> {
        py.detach(|| self.0.carry_out()).map_err(store_error)
    }
}
