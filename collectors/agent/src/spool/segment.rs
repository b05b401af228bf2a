//! A spool file: whole blocks, end to end, in a file named after the first one's number.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use sealtrace_evidence::{Seal, SealedBlock};

use crate::error::{OnPath, Result};

const EXTENSION: &str = ".blocks";

pub fn path_of(spool: &Path, first: u64) -> PathBuf {
    spool.join(format!("{first:020}{EXTENSION}"))
}

/// The first block's number of each segment, in order.
pub fn list(spool: &Path) -> Result<Vec<u64>> {
    let entries = match fs::read_dir(spool) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.on("read", spool)?,
    };
    let mut firsts = Vec::new();
    for entry in entries {
        let name = entry.on("read", spool)?.file_name();
        let first = name.to_str().and_then(|name| name.strip_suffix(EXTENSION)?.parse().ok());
        firsts.extend(first.filter(|&first| path_of(spool, first).ends_with(&name)));
    }
    firsts.sort_unstable();
    Ok(firsts)
}

/// Where a block lies.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub number: u64,
    pub offset: u64,
    pub length: usize,
    pub plain_length: usize,
}

impl Extent {
    pub fn end(&self) -> u64 {
        self.offset + self.length as u64
    }
}

/// Walks a segment from seal to seal.
pub struct Cursor {
    path: PathBuf,
    file: File,
    /// Of the block that [`Self::peek`] looks for.
    pub number: u64,
    offset: u64,
}

impl Cursor {
    /// `None` if the segment has been pruned.
    pub fn open(spool: &Path, first: u64) -> Result<Option<Self>> {
        let path = path_of(spool, first);
        match File::open(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            file => Ok(Some(Self { file: file.on("open", &path)?, path, number: first, offset: 0 })),
        }
    }

    /// `None` at the end, and at anything that is not the next block.
    pub fn peek(&self) -> Result<Option<Extent>> {
        self.try_peek().on("read", &self.path)
    }

    fn try_peek(&self) -> io::Result<Option<Extent>> {
        let mut bytes = [0; Seal::MAX_LEN];
        let length = self.file.read_at(&mut bytes, self.offset)?;
        let Ok(seal) = Seal::decode(&bytes[..length]) else { return Ok(None) };
        let (number, plain_length) = (seal.header.number, seal.header.plain_length as usize);
        let extent = Extent { number, offset: self.offset, length: seal.block_len(), plain_length };
        Ok((number == self.number && extent.end() <= self.file.metadata()?.len()).then_some(extent))
    }

    pub fn pass(&mut self, extent: &Extent) {
        (self.number, self.offset) = (extent.number + 1, extent.end());
    }

    pub fn remaining(&mut self) -> Result<Vec<Extent>> {
        let mut extents = Vec::new();
        while let Some(extent) = self.peek()? {
            self.pass(&extent);
            extents.push(extent);
        }
        Ok(extents)
    }

    pub fn append_to(&self, bytes: &mut Vec<u8>, extent: &Extent) -> Result<()> {
        let start = bytes.len();
        bytes.resize(start + extent.length, 0);
        self.file.read_exact_at(&mut bytes[start..], extent.offset).on("read", &self.path)
    }

    /// `None` if the block is torn or damaged.
    pub fn read_checked(&self, extent: &Extent) -> Result<Option<SealedBlock<'static>>> {
        let mut bytes = Vec::new();
        self.append_to(&mut bytes, extent)?;
        let block = SealedBlock::decode(&bytes).ok();
        let block = block.filter(|block| block.seal.check().is_ok() && block.open().is_ok());
        Ok(block.map(|block| SealedBlock { seal: block.seal, body: block.body.into_owned().into() }))
    }
}
