//! Puts a received file together again from its records.

use sealtrace_evidence::Kind;
use sealtrace_store::LogReader;
use sha2::{Digest, Sha256};

use crate::error::{Error, Result};
use crate::manifest::{ReceivedFile, SealedAs};

pub struct Export {
    log: LogReader,
    file: ReceivedFile,
    next_record: u64,
    hash: Sha256,
}

impl Export {
    pub fn new(log: LogReader, file: ReceivedFile) -> Self {
        Self { log, next_record: file.records.start, file, hash: Sha256::new() }
    }

    /// The file's bytes from one more block. The last piece is given only if the file's hash is right.
    pub fn next_piece(&mut self) -> Result<Option<Vec<u8>>> {
        let remaining = self.next_record..self.file.records.end;
        if remaining.is_empty() {
            return Ok(None);
        }
        let block = self.log.block(self.log.block_of(remaining.start)?)?;
        let mut piece = Vec::new();
        for (index, kind, bytes) in block.records().filter(|(index, ..)| remaining.contains(index)) {
            if self.file.sealed_as.includes(kind) {
                piece.extend_from_slice(bytes);
            }
            self.next_record = index + 1;
        }
        self.hash.update(&piece);
        let is_last = self.next_record == remaining.end;
        if is_last && hex::encode(self.hash.finalize_reset()) != self.file.sha256 {
            return Err(Error::Damaged(format!("{} no longer has its sealed hash", self.file.path)));
        }
        Ok(Some(piece))
    }
}

impl SealedAs {
    /// Whether records of this kind are part of the file's bytes.
    pub fn includes(self, kind: Kind) -> bool {
        match self {
            Self::Lines => kind == Kind::LINE || kind == Kind::LINE_PART,
            Self::Chunks => kind == Kind::CHUNK,
        }
    }
}
