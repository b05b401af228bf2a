//! The names of a log's files, and reading from them.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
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
        self.path.join(Piece::Segment.name(first_block))
    }

    pub fn hole(&self, first_block: u64) -> PathBuf {
        self.path.join(Piece::Hole.name(first_block))
    }

    /// The first block of each segment and hole, in order. A hole comes before a segment of the same name.
    pub fn pieces(&self) -> Result<Vec<(u64, Piece)>> {
        let mut pieces: Vec<_> = list(&self.path)?.iter().filter_map(|name| Piece::parse(name)).collect();
        pieces.sort_unstable();
        Ok(pieces)
    }
}

/// The kinds of file that a log is made of. Each is named after its first block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Piece {
    Hole,
    Segment,
}

impl Piece {
    pub fn name(self, first_block: u64) -> String {
        format!("{first_block:012}.{}", if self == Self::Hole { "hole" } else { "seg" })
    }

    pub fn parse(file_name: &str) -> Option<(u64, Self)> {
        let number = file_name.split_once('.')?.0.parse().ok()?;
        let piece = [Self::Segment, Self::Hole].into_iter().find(|piece| piece.name(number) == file_name)?;
        Some((number, piece))
    }
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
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

/// A whole file, or as much of it as a segment can be.
pub fn read_file(path: &Path) -> Result<Vec<u8>> {
    let read_all = |file: File| read(&file, 0, file.metadata()?.len().min(MAX_BYTES) as usize);
    File::open(path).and_then(read_all).at(path)
}

/// The seal at `offset`, unchecked, if there is one.
pub fn seal_at(file: &File, offset: u64) -> io::Result<Option<Seal>> {
    let mut bytes = [0; Seal::MAX_LEN];
    let length = file.read_at(&mut bytes, offset)?;
    Ok(Seal::decode(&bytes[..length]).ok())
}
