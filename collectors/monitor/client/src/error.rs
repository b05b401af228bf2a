//! What can go wrong, each as one sentence.

use std::path::PathBuf;
use std::{fmt, io};

/// Why a monitor could not be read, created or kept.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The specification makes no sense, or passes a limit.
    #[non_exhaustive]
    Invalid {
        /// What is wrong with it.
        reason: String,
        /// The line at fault, from 1, if it came from TOML.
        line: Option<usize>,
    },
    /// A file that the specification names cannot be reached.
    File(PathBuf, io::Error),
    /// No broker answers at this socket.
    NoBroker(PathBuf, io::Error),
    /// The broker refused the monitor, for this reason.
    Refused(String),
    /// The monitor has ended, for this reason, and nothing is watched any more.
    Ended(String),
}

impl Error {
    pub(crate) fn invalid(reason: impl Into<String>) -> Self {
        Self::Invalid { reason: reason.into(), line: None }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid { reason, line: Some(line) } => write!(out, "line {line}: {reason}"),
            Self::Invalid { reason, line: None } => out.write_str(reason),
            Self::File(path, cause) => {
                write!(out, "cannot watch {path:?}: {cause}; name a file that you can reach")
            }
            Self::NoBroker(socket, cause) => write!(
                out,
                "no broker answers at {socket:?}: {cause}; ask this host's admin to enable monitors"
            ),
            Self::Refused(reason) => write!(out, "the broker refused the monitor: {reason}"),
            Self::Ended(reason) => write!(out, "the monitor has ended: {reason}"),
        }
    }
}

impl std::error::Error for Error {}
