//! Cuts one open, growing file into lines.

use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};

use memchr::memchr;
use sealtrace_evidence::limits::MAX_RECORD_BYTES;

use super::position::{self, LANDMARK_BYTES, Landmarks, Position};

const READ_BYTES: usize = 128 << 10;

#[derive(Debug, PartialEq, Eq)]
pub enum Growth {
    Grew,
    None,
    /// What was read is no longer there: the file was truncated, and maybe written again.
    Rewritten,
}

pub struct Tail {
    file: File,
    /// As of the last read that found new bytes.
    metadata: Metadata,
    first_bytes: Vec<u8>,
    /// Up to `LANDMARK_BYTES` or more that were taken, then from `taken` on, those that were not.
    buffer: Vec<u8>,
    taken: usize,
    /// Where in the file `buffer[taken]` lies.
    offset: u64,
    within_line: bool,
    scratch: Vec<u8>,
}

impl Tail {
    pub fn from_start(file: File) -> io::Result<Self> {
        Self::new(file, Landmarks::default(), 0, false)
    }

    /// `None` if `file` does not hold what was read up to `position`.
    pub fn resume(file: File, position: &Position) -> io::Result<Option<Self>> {
        match Landmarks::read(&file, position.offset)? {
            Some(landmarks) if position.is_in(&file)? => {
                Self::new(file, landmarks, position.offset, position.within_line).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// From the start of a line. `None` if `file` is shorter.
    pub fn at(file: File, offset: u64) -> io::Result<Option<Self>> {
        Landmarks::read(&file, offset)?.map(|landmarks| Self::new(file, landmarks, offset, false)).transpose()
    }

    fn new(file: File, landmarks: Landmarks, offset: u64, within_line: bool) -> io::Result<Self> {
        let Landmarks { first: first_bytes, last: buffer } = landmarks;
        let (metadata, taken, scratch) = (file.metadata()?, buffer.len(), vec![0; READ_BYTES]);
        Ok(Self { file, metadata, first_bytes, buffer, taken, offset, within_line, scratch })
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    /// Reads on. Each read overlaps the one before, so a file that was cut and has since grown
    /// past the offset is still noticed.
    pub fn fill(&mut self) -> io::Result<Growth> {
        let forgotten = self.taken.saturating_sub(LANDMARK_BYTES);
        self.buffer.drain(..forgotten);
        self.taken -= forgotten;

        let overlap = &self.buffer[self.buffer.len().saturating_sub(LANDMARK_BYTES)..];
        let start = self.offset + self.waiting() as u64 - overlap.len() as u64;
        let length = self.file.read_at(&mut self.scratch, start)?;
        match self.scratch[..length].strip_prefix(overlap) {
            None => Ok(Growth::Rewritten),
            Some([]) => Ok(Growth::None),
            Some(new) => {
                self.buffer.extend_from_slice(new);
                self.metadata = self.file.metadata()?;
                Ok(Growth::Grew)
            }
        }
    }

    /// Nothing has been read, so [`Self::fill`] has no overlap to check, and the file has changed since it was opened.
    pub fn has_changed_unread(&self) -> io::Result<bool> {
        Ok(self.buffer.is_empty()
            && position::modified(&self.file.metadata()?) != position::modified(&self.metadata))
    }

    /// The length of the next line or piece of an oversized line, and whether it ends the line.
    pub fn next_piece(&self) -> Option<(usize, bool)> {
        let window = &self.buffer[self.taken..][..self.waiting().min(MAX_RECORD_BYTES)];
        match memchr(b'\n', window) {
            Some(end) => Some((end + 1, true)),
            None => (window.len() == MAX_RECORD_BYTES).then_some((MAX_RECORD_BYTES, false)),
        }
    }

    pub fn take(&mut self, length: usize, ends_line: bool) -> &[u8] {
        let piece = &self.buffer[self.taken..][..length];
        let lacking = LANDMARK_BYTES - self.first_bytes.len();
        self.first_bytes.extend_from_slice(&piece[..lacking.min(length)]);
        self.taken += length;
        self.offset += length as u64;
        self.within_line = !ends_line;
        piece
    }

    /// Bytes that were read but not taken.
    pub fn waiting(&self) -> usize {
        self.buffer.len() - self.taken
    }

    pub fn has_unfinished_line(&self) -> bool {
        self.within_line || self.waiting() > 0
    }

    pub fn position(&self, path: String) -> Position {
        let last = self.buffer[self.taken.saturating_sub(LANDMARK_BYTES)..self.taken].to_vec();
        Position {
            path,
            inode: self.metadata.ino(),
            born: position::born(&self.metadata),
            modified: position::modified(&self.metadata),
            offset: self.offset,
            fingerprint: Landmarks { first: self.first_bytes.clone(), last }.fingerprint(),
            within_line: self.within_line,
        }
    }
}
