//! Sealing received files, and giving them back.

use std::fs::File;
use std::io::{self, Read};
use std::mem::take;
use std::os::fd::{BorrowedFd, RawFd};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyIterator};
use sealtrace_indexer::ScanningSealer;
use sealtrace_intake::{Error, Export, Intake, LogSealer, Manifest, Options};
use sealtrace_store::LogReader;

use crate::convert::{self, BadInput, StorageFailure, json, log_id, sentence, store_error};

const BETWEEN_CALLS: Duration = Duration::from_millis(100);

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(seal_import, module)?)?;
    module.add_function(wrap_pyfunction!(read_manifest, module)?)?;
    module.add_class::<EarlyScan>()?;
    module.add_class::<Original>()
}

pub(crate) fn intake_error(error: Error) -> PyErr {
    match error {
        Error::Store(error) => store_error(error),
        // Gives back the exception that a Python reader raised, or an `OSError` with its number.
        Error::Io(error) => match error.raw_os_error() {
            Some(number) => pyo3::exceptions::PyOSError::new_err((number, error.to_string())),
            None => error.into(),
        },
        Error::Damaged(_) | Error::NewerManifest(_) | Error::Signer(_) => {
            StorageFailure::new_err(sentence(error))
        }
        _ => BadInput::new_err(sentence(error)),
    }
}

/// Says when to call Python again. That has to wait while another thread holds the interpreter's lock.
struct Pace(Instant);

impl Pace {
    fn is_due(&mut self) -> bool {
        let is_due = self.0.elapsed() > BETWEEN_CALLS;
        if is_due {
            self.0 = Instant::now();
        }
        is_due
    }
}

struct OfferedFile<'a> {
    /// A Python function that returns up to so many bytes, and none at the end.
    read: Py<PyAny>,
    /// The same bytes, without Python.
    direct: Option<File>,
    advance: &'a Py<PyAny>,
    unreported: usize,
    pace: Pace,
}

impl Read for OfferedFile<'_> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        // After an error, Python meets it again and puts it into words.
        let direct = self.direct.as_mut().and_then(|file| file.read(output).ok());
        self.unreported += direct.unwrap_or(0);
        if let Some(count @ 1..) = direct.filter(|_| !self.pace.is_due()) {
            return Ok(count);
        }
        let read = |py: Python<'_>| -> PyResult<usize> {
            let count = match direct {
                Some(count) => count,
                None => {
                    let piece = self.read.bind(py).call1((output.len(),))?;
                    let count = piece.cast::<PyBytes>()?.as_bytes().read(output)?;
                    self.unreported += count;
                    count
                }
            };
            self.advance.call1(py, (take(&mut self.unreported),))?;
            Ok(count)
        };
        Python::attach(read).map_err(io::Error::other)
    }
}

#[allow(unsafe_code)]
fn duplicate(descriptor: RawFd) -> Option<File> {
    // SAFETY: an offer's descriptor stays open until the next offer is asked for, and it is not -1.
    let borrowed = (descriptor >= 0).then(|| unsafe { BorrowedFd::borrow_raw(descriptor) })?;
    borrowed.try_clone_to_owned().ok().map(File::from)
}

/// `sealtrace.imports.offers.Offer`.
#[derive(FromPyObject)]
enum Offer {
    Skipped(String, String),
    File(String, Py<PyAny>, Option<RawFd>),
}

/// What sealing found out for the indexer, if anything.
#[pyclass]
pub(crate) struct EarlyScan(pub Option<sealtrace_indexer::EarlyScan>);

fn next_offer(offers: &Py<PyIterator>) -> PyResult<Option<Offer>> {
    Python::attach(|py| offers.bind(py).clone().next().map(|offer| offer?.extract()).transpose())
}

/// Returns the id, head, manifest and scan of a staged log. `advance` hears how many more bytes were read.
#[pyfunction]
fn seal_import(
    py: Python<'_>,
    evidence: PathBuf,
    offers: Py<PyIterator>,
    host: Option<String>,
    timezone: Option<String>,
    date_order: Option<String>,
    advance: Py<PyAny>,
) -> PyResult<(String, String, Vec<u8>, EarlyScan)> {
    py.detach(|| {
        let mut pace = Pace(Instant::now());
        let check_signals = move || match pace.is_due() {
            true => Python::attach(|py| py.check_signals()).map_err(io::Error::other),
            false => Ok(()),
        };
        let sealer = LogSealer::create(&evidence, Box::new(check_signals)).map_err(intake_error)?;
        let options = Options { host, timezone, date_order };
        let mut intake =
            Intake::new(ScanningSealer::new(sealer), options, &evidence).map_err(intake_error)?;
        while let Some(offer) = next_offer(&offers)? {
            match offer {
                Offer::Skipped(path, reason) => intake.skip(&path, &reason),
                Offer::File(path, read, descriptor) => {
                    let (direct, pace) = (descriptor.and_then(duplicate), Pace(Instant::now()));
                    let mut file = OfferedFile { read, direct, advance: &advance, unreported: 0, pace };
                    intake.add(&path, &mut file).map_err(intake_error)?
                }
            }
        }
        let (manifest, sealer) = intake.finish().map_err(intake_error)?;
        Python::attach(|py| py.check_signals())?;
        let (log, head, scan) = sealer.finish(&manifest).map_err(intake_error)?;
        Ok((log.to_string(), json(&head)?, manifest.to_json(), EarlyScan(scan)))
    })
}

fn open(evidence: PathBuf, log: &str, head: &str) -> PyResult<(LogReader, Manifest)> {
    let log = LogReader::open(&evidence, log_id(log)?, &convert::head(head)?).map_err(store_error)?;
    let manifest = Manifest::read(&log).map_err(intake_error)?;
    Ok((log, manifest))
}

#[pyfunction]
fn read_manifest(py: Python<'_>, evidence: PathBuf, log: &str, head: &str) -> PyResult<Vec<u8>> {
    py.detach(|| Ok(open(evidence, log, head)?.1.to_json()))
}

/// Iterates over the bytes of an imported file.
#[pyclass(frozen)]
struct Original {
    #[pyo3(get)]
    path: String,
    #[pyo3(get)]
    size: u64,
    export: Mutex<Export>,
}

#[pymethods]
impl Original {
    /// `None` if the import has no such file.
    #[staticmethod]
    fn open(
        py: Python<'_>,
        evidence: PathBuf,
        log: &str,
        head: &str,
        number: usize,
    ) -> PyResult<Option<Self>> {
        let (log, manifest) = py.detach(|| open(evidence, log, head))?;
        Ok(manifest.files.into_iter().nth(number).map(|file| Self {
            path: file.path.clone(),
            size: file.size,
            export: Mutex::new(Export::new(log, file)),
        }))
    }

    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__(&self, py: Python<'_>) -> PyResult<Option<Vec<u8>>> {
        py.detach(|| self.export.lock().unwrap_or_else(PoisonError::into_inner).next_piece())
            .map_err(intake_error)
    }
}
