//! Reads the spool, while another thread or process may be appending to it and pruning it.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use sealtrace_evidence::{Block, SealedBlock, sha256};

use super::segment::{self, Cursor};
use crate::error::Result;

/// The server takes 64 MiB a request once decompressed. Half of that, and a few hundred signatures,
/// keep each answer prompt.
const BATCH_PLAIN_BYTES: usize = 32 << 20;
const BATCH_BLOCKS: u64 = 256;

/// Consecutive blocks, end to end.
pub struct Batch {
    pub blocks: Range<u64>,
    pub bytes: Vec<u8>,
}

pub struct Reader {
    path: PathBuf,
    /// Where the last batch ended, which is nearly always where the next begins.
    cursor: Option<Cursor>,
}

impl Reader {
    pub fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), cursor: None }
    }

    /// The first blocks of `wanted` that the spool holds: at least one, and no more than fit in `most_bytes`.
    /// A damaged block counts as lost, since the server would refuse it, and so all after it, for ever.
    pub fn batch(&mut self, wanted: Range<u64>, most_bytes: usize) -> Result<Option<Batch>> {
        let mut start = wanted.start;
        loop {
            let cursor = match self.cursor.take() {
                Some(cursor) if cursor.number == start && cursor.peek()?.is_some() => Some(cursor),
                _ => self.seek(start)?,
            };
            let Some(cursor) = cursor.filter(|cursor| cursor.number < wanted.end) else { return Ok(None) };
            let batch = self.sound_blocks(cursor, wanted.end, most_bytes)?;
            if !batch.blocks.is_empty() {
                return Ok(Some(batch));
            }
            start = batch.blocks.start + 1;
        }
    }

    fn sound_blocks(&mut self, mut cursor: Cursor, end: u64, most_bytes: usize) -> Result<Batch> {
        let (first, mut bytes, mut plain_bytes) = (cursor.number, Vec::new(), 0);
        while cursor.number < end.min(first + BATCH_BLOCKS)
            && let Some(extent) = cursor.peek()?
        {
            plain_bytes += extent.plain_length;
            if !bytes.is_empty()
                && (bytes.len() + extent.length > most_bytes || plain_bytes > BATCH_PLAIN_BYTES)
            {
                break;
            }
            let length = bytes.len();
            cursor.append_to(&mut bytes, &extent)?;
            if !is_as_signed(&bytes[length..]) {
                bytes.truncate(length);
                break;
            }
            cursor.pass(&extent);
        }
        let blocks = first..cursor.number;
        self.cursor = Some(cursor);
        Ok(Batch { blocks, bytes })
    }

    /// A cursor at the first block that is numbered `number` or higher.
    fn seek(&self, number: u64) -> Result<Option<Cursor>> {
        let firsts = segment::list(&self.path)?;
        let holding = firsts.partition_point(|&first| first <= number).saturating_sub(1);
        for &first in &firsts[holding..] {
            let Some(mut cursor) = Cursor::open(&self.path, first)? else { continue };
            while let Some(extent) = cursor.peek()? {
                if extent.number >= number {
                    return Ok(Some(cursor));
                }
                cursor.pass(&extent);
            }
        }
        Ok(None)
    }

    /// The latest block that is whole.
    pub fn last_block(&self) -> Result<Option<Block>> {
        for first in segment::list(&self.path)?.into_iter().rev() {
            let Some(mut cursor) = Cursor::open(&self.path, first)? else { continue };
            for extent in cursor.remaining()?.iter().rev() {
                if let Some(sealed) = cursor.read_checked(extent)? {
                    return Ok(sealed.open().ok());
                }
            }
        }
        Ok(None)
    }

    /// How many bytes the blocks from `number` on take.
    pub fn bytes_from(&self, number: u64) -> Result<u64> {
        let Some(cursor) = self.seek(number)? else { return Ok(0) };
        let firsts = segment::list(&self.path)?;
        let holding = firsts.partition_point(|&first| first <= cursor.number).saturating_sub(1);
        let length = |&first| fs::metadata(segment::path_of(&self.path, first)).map_or(0, |file| file.len());
        let before = cursor.peek()?.map_or(0, |extent| extent.offset);
        Ok(firsts[holding..].iter().map(length).sum::<u64>().saturating_sub(before))
    }

    pub fn stored_bytes(&self) -> Result<u64> {
        let length = |first| fs::metadata(segment::path_of(&self.path, first)).map_or(0, |file| file.len());
        Ok(segment::list(&self.path)?.into_iter().map(length).sum())
    }
}

fn is_as_signed(bytes: &[u8]) -> bool {
    SealedBlock::decode(bytes)
        .is_ok_and(|block| sha256(&[&block.body]) == block.header().body_hash && block.seal.check().is_ok())
}
