//! What an import holds, sealed as JSON in the `MANIFEST` records at the end of its log.
//!
//! The serialised form is stored evidence. New fields need defaults; a change of meaning needs a new version.

use std::ops::Range;

use sealtrace_events::forms::Clock;
use sealtrace_evidence::Kind;
use sealtrace_store::LogReader;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

pub(crate) const VERSION: u32 = 1;
/// Occurs only at the start of a manifest, since quotes within its strings are escaped.
const OPENING: &[u8] = br#"{"version":"#;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub version: u32,
    pub options: Options,
    /// The files that were received and sealed.
    pub files: Vec<ReceivedFile>,
    /// The texts with audit records that were found in them, in the order of their records.
    pub sources: Vec<Source>,
    /// Files and members that were passed over.
    pub skipped: Vec<Remark>,
    /// Damage that was read around.
    pub warnings: Vec<Remark>,
}

/// What the user said about the logs.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Options {
    pub host: Option<String>,
    pub timezone: Option<String>,
    pub date_order: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ReceivedFile {
    pub path: String,
    /// In hex, of the bytes as received.
    pub sha256: String,
    pub size: u64,
    pub sealed_as: SealedAs,
    /// Holds the records whose bytes, joined, are the file.
    pub records: Range<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SealedAs {
    /// `LINE` and `LINE_PART` records.
    Lines,
    /// `CHUNK` records.
    Chunks,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// `archive.tar.gz!/var/log/audit/audit.log` for a member.
    pub path: String,
    /// Holds its `LINE`, `LINE_PART` and `DOCUMENT` records, in order. Other kinds may lie between them.
    pub records: Range<u64>,
    /// The name given with `--host`.
    pub host: Option<String>,
    pub clock: Clock,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub assumptions: Vec<String>,
}

/// `reason` continues a sentence that starts with the path: "is a symbolic link".
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Remark {
    pub path: String,
    pub reason: String,
}

impl Remark {
    pub(crate) fn new(path: &str, reason: impl Into<String>) -> Self {
        Self { path: path.to_owned(), reason: reason.into() }
    }
}

impl Manifest {
    /// Reads only the manifest's own blocks, the last ones of the log.
    pub fn read(log: &LogReader) -> Result<Self> {
        let mut pieces = Vec::new();
        for number in (0..log.blocks()).rev() {
            let block = log.block(number)?;
            let records = block.records().filter(|&(_, kind, _)| kind == Kind::MANIFEST);
            let piece = records.map(|(_, _, bytes)| bytes).collect::<Vec<_>>().concat();
            let is_first = piece.is_empty() || piece.starts_with(OPENING);
            pieces.push(piece);
            if is_first {
                break;
            }
        }
        pieces.reverse();
        Self::parse(&pieces.concat())
    }

    pub fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("a manifest has only strings, numbers and lists")
    }

    fn parse(json: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let unreadable = |error| Error::Damaged(format!("its manifest cannot be read: {error}"));
        match serde_json::from_slice::<Self>(json) {
            Ok(manifest) if manifest.version == VERSION => Ok(manifest),
            Ok(manifest) => Err(Error::NewerManifest(manifest.version)),
            Err(error) => match serde_json::from_slice(json) {
                Ok(Versioned { version }) if version > VERSION => Err(Error::NewerManifest(version)),
                _ => Err(unreadable(error)),
            },
        }
    }
}
