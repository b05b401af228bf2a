//! Why a guest cannot be traced.

use std::io;

use crate::memory;

pub type Result<T, E = TraceError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum TraceError {
    /// A whole sentence, which says what to change.
    #[error("{0}")]
    Setup(String),
    #[error(transparent)]
    Memory(#[from] memory::Error),
    #[error("The connection to QEMU failed ({0}); check that the guest is still running.")]
    Link(#[from] io::Error),
    #[error("Someone else resumed or changed the guest while it was being examined; try again.")]
    Disturbed,
}

impl TraceError {
    pub(crate) fn setup(sentence: impl Into<String>) -> Self {
        Self::Setup(sentence.into())
    }
}
