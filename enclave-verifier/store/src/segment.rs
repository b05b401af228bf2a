//! The names of a log's files, and reading from them.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use sealtrace_evidence::{LogId, Seal};

use crate::Result;
use crate::error::At;

/// A segment is closed at this size, or at this many blocks, which bounds the work of finding a block in it.
pub const CLOSES_AT_BYTES: u64 = 32 << 20;
pub const CLOSES_AT_BLOCKS: u64 = 4096;
/// No segment that a writer made is longer, so no more of one is ever read into memory.
pub const MAX_BYTES: u64 = 2 * CLOSES_AT_BYTES;

/// The folder of one log.
#[derive(Clone)]
pub struct LogDir {
    pub log: LogId,
    pub path: PathBuf,
}

impl LogDir {
    pub fn new(evidence: &Path, log: LogId) -> Self {
        Self { log, path: evidence.join(log.to_string()) }
    }

    pub fn segment(&self, first_block: u64) -> PathBuf {
        self.path.join(name(first_block))
    }

    /// The first block of each segment, in order.
    pub fn segments(&self) -> Result<Vec<u64>> {
        let mut segments: Vec<u64> = list(&self.path)?.iter().filter_map(|name| first_block(name)).collect();
        segments.sort_unstable();
        Ok(segments)
    }
}

pub fn name(first_block: u64) -> String {
    format!("{first_block:012}.seg")
}

pub fn first_block(file_name: &str) -> Option<u64> {
    file_name.strip_suffix(".seg")?.parse().ok().filter(|&number| name(number) == file_name)
}

/// The sorted names in a folder. A missing folder is empty.
pub fn list(folder: &Path) -> Result<Vec<String>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(vec![]);
        }
        entries => entries.at(folder)?,
    };
    let names = entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let mut names = names.collect::<io::Result<Vec<_>>>().at(folder)?;
    names.sort_unstable();
    Ok(names)
}

/// Up to `length` bytes from `offset`; fewer if the file ends first.
pub fn read(mut file: &File, offset: u64, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(length);
    file.seek(SeekFrom::Start(offset))?;
    file.take(length as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The seal at `offset`, unchecked, if there is one.
pub fn seal_at(file: &File, offset: u64) -> io::Result<Option<Seal>> {
    Ok(Seal::decode(&read(file, offset, Seal::MAX_LEN)?).ok())
}
