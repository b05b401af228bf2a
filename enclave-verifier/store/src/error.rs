use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use sealtrace_evidence::{Fault, LogId};

use crate::Cause;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot use {}: {source}; {}", path.display(), remedy(source))]
    Io { path: PathBuf, source: io::Error },
    #[error("block {number} of log {log} is damaged ({fault}); run `sealtrace verify`")]
    Damaged { log: LogId, number: u64, fault: Fault },
    #[error("block {number} of log {log} is missing from the evidence; run `sealtrace verify`")]
    Missing { log: LogId, number: u64 },
    #[error("blocks {} to {} of log {log} {}", blocks.start, blocks.end - 1, cause.explain())]
    Absent { log: LogId, blocks: Range<u64>, cause: Cause },
    #[error("log {log} has no block {number}")]
    NoSuchBlock { log: LogId, number: u64 },
    #[error("log {log} has no record {index}")]
    NoSuchRecord { log: LogId, index: u64 },
    #[error("the block cannot be added to log {log}: {fault}")]
    Refused { log: LogId, fault: Fault },
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

fn remedy(error: &io::Error) -> &'static str {
    match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded | io::ErrorKind::FileTooLarge => {
            "free some space and try again"
        }
        io::ErrorKind::NotFound => "run `sealtrace verify`",
        _ => "check the data folder and its permissions",
    }
}

/// Names the file in an I/O error.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|source| Error::Io { path: path.to_owned(), source })
    }
}
