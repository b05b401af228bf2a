//! Python bindings. Private to Sealtrace: its interface may change in any release.
//!
//! Each binding file has a `register` function, and is typed in `backend/sealtrace/_engine.pyi`. Long work
//! runs inside `py.detach`, and structured values cross as JSON text.

mod anchors;
mod attestation;
mod audits;
mod convert;
mod elastic;
mod evidence;
mod exhibit_reading;
mod exhibit_writing;
mod feeds;
mod fleet;
mod index;
mod intake;
mod monitors;
mod reduction;
mod retention;
mod templates;
mod test_sealer;
mod timestamp;
mod vocabulary;

use pyo3::prelude::*;

#[pymodule]
fn _engine(module: &Bound<'_, PyModule>) -> PyResult<()> {
    attestation::register(module)?;
    anchors::register(module)?;
    audits::register(module)?;
    elastic::register(module)?;
    evidence::register(module)?;
    exhibit_reading::register(module)?;
    exhibit_writing::register(module)?;
    index::register(module)?;
    intake::register(module)?;
    feeds::register(module)?;
    fleet::register(module)?;
    monitors::register(module)?;
    reduction::register(module)?;
    retention::register(module)?;
    templates::register(module)?;
    test_sealer::register(module)?;
    timestamp::register(module)?;
    vocabulary::register(module)?;
    Ok(())
}
