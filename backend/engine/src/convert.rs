//! What every binding needs: errors as sentences, and ids and heads from their text.

use std::fmt::Display;
use std::io::ErrorKind;

use pyo3::prelude::*;
use sealtrace_evidence::LogId;
use sealtrace_store::Head;

pyo3::import_exception!(sealtrace.errors, BadInput);
pyo3::import_exception!(sealtrace.errors, DiskFull);
pyo3::import_exception!(sealtrace.errors, NotFound);
pyo3::import_exception!(sealtrace.errors, StorageFailure);

/// A Rust error message as a sentence: with a capital and a full stop.
pub fn sentence(error: impl Display) -> String {
    let mut text = error.to_string();
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    if !text.ends_with('.') {
        text.push('.');
    }
    text
}

pub fn store_error(error: sealtrace_store::Error) -> PyErr {
    use sealtrace_store::Error;
    let message = sentence(&error);
    match error {
        Error::Io { source, .. }
            if matches!(source.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded) =>
        {
            DiskFull::new_err(message)
        }
        Error::NoSuchBlock { .. } | Error::NoSuchRecord { .. } | Error::Absent { .. } => {
            NotFound::new_err(message)
        }
        _ => StorageFailure::new_err(message),
    }
}

pub fn log_id(text: &str) -> PyResult<LogId> {
    text.parse().map_err(|_| BadInput::new_err("A log's id is 64 lower-case hex digits."))
}

pub fn head(json: &str) -> PyResult<Head> {
    serde_json::from_str(json).map_err(|error| {
        StorageFailure::new_err(format!(
            "A log's head in sealtrace.db is damaged ({error}); run `sealtrace verify`."
        ))
    })
}

pub fn json(value: &impl serde::Serialize) -> PyResult<String> {
    serde_json::to_string(value).map_err(|error| pyo3::exceptions::PyValueError::new_err(error.to_string()))
}
