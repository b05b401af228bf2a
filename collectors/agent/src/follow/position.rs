//! How far a file has been read, in a form that finds the file again after a rename, a copy or a reboot.

use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::time::{SystemTime, UNIX_EPOCH};

use sealtrace_evidence::sha256;
use serde::{Deserialize, Serialize};

/// How many bytes at a file's start, and before the offset, tell it from other files.
pub const LANDMARK_BYTES: usize = 1024;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    /// The followed path. After a rotation, the file being read has another name.
    pub path: String,
    pub inode: u64,
    /// Nanoseconds since 1970, where the file system keeps it. Inode numbers are reused; births are not.
    pub born: Option<u64>,
    pub modified: u64,
    /// All before this byte is sealed.
    pub offset: u64,
    pub fingerprint: String,
    /// The offset lies within an oversized line.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub within_line: bool,
}

impl Position {
    /// Whether `file` holds what was read. Contents decide, as device and inode numbers do not
    /// survive a copy and do survive a truncation.
    pub fn is_in(&self, file: &File) -> io::Result<bool> {
        if self.offset == 0 {
            return Ok(self.is_inode_of(&file.metadata()?));
        }
        Ok(Landmarks::read(file, self.offset)?.is_some_and(|found| found.fingerprint() == self.fingerprint))
    }

    pub fn is_inode_of(&self, metadata: &Metadata) -> bool {
        metadata.ino() == self.inode && born(metadata) == self.born
    }
}

/// The first bytes of a file, and the last ones before some offset.
#[derive(Default)]
pub struct Landmarks {
    pub first: Vec<u8>,
    pub last: Vec<u8>,
}

impl Landmarks {
    /// `None` if the file is shorter than `offset`.
    pub fn read(file: &File, offset: u64) -> io::Result<Option<Self>> {
        let length = offset.min(LANDMARK_BYTES as u64);
        let (mut first, mut last) = (vec![0; length as usize], vec![0; length as usize]);
        match file.read_exact_at(&mut first, 0).and_then(|()| file.read_exact_at(&mut last, offset - length))
        {
            Ok(()) => Ok(Some(Self { first, last })),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub fn fingerprint(&self) -> String {
        hex::encode(&sha256(&[&self.first, &self.last])[..16])
    }
}

pub fn born(metadata: &Metadata) -> Option<u64> {
    metadata.created().ok().map(nanoseconds)
}

pub fn modified(metadata: &Metadata) -> u64 {
    metadata.modified().map_or(0, nanoseconds)
}

pub fn same_file(one: &Metadata, other: &Metadata) -> bool {
    (one.dev(), one.ino()) == (other.dev(), other.ino())
}

fn nanoseconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as u64)
}
