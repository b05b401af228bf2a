//! Why an import stops. Damage inside a file is no error: it becomes a warning in the manifest.

use std::io;

use crate::limits::{FREE_EXPANSION, MAX_EXPANSION_RATIO, MAX_MEMBERS, MAX_NESTING};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "the file {path} expands to over {} MiB and over {MAX_EXPANSION_RATIO} times its size, which is the limit \
         for decompression bombs; if you trust it, unpack it and import the logs inside",
        FREE_EXPANSION >> 20
    )]
    Bomb { path: String },
    #[error(
        "the file {path} is packed more than {MAX_NESTING} layers deep, which is the limit for nested containers; \
         unpack it and import the logs inside"
    )]
    TooDeep { path: String },
    #[error(
        "the file {path} has more than {MAX_MEMBERS} members, which is the limit for one archive; unpack it and \
         import the folder"
    )]
    TooManyMembers { path: String },
    #[error(transparent)]
    Clock(#[from] sealtrace_events::forms::ClockError),
    #[error("{0}")]
    NoAuditRecords(String),
    #[error("the evidence of this import is damaged ({0}); run `sealtrace verify`")]
    Damaged(String),
    #[error("this import was sealed by a newer Sealtrace (manifest version {0}); upgrade to read it")]
    NewerManifest(u32),
    #[error(transparent)]
    Signer(#[from] sealtrace_signer::Error),
    #[error(transparent)]
    Store(#[from] sealtrace_store::Error),
    #[error(transparent)]
    Io(io::Error),
}

/// Limits trip deep inside a stack of readers, so our errors travel up wrapped in `io::Error`.
impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        io::Error::other(error)
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        error.downcast::<Self>().unwrap_or_else(Self::Io)
    }
}
