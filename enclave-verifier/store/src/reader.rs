use std::fs::File;
use std::path::Path;
use std::sync::OnceLock;

use sealtrace_evidence::{Block, BlockId, Fault, Header, LogId, Seal, SealedBlock};

use crate::error::At;
use crate::segment::{self, LogDir};
use crate::{Error, Head, Result};

/// Reads a log up to a head. Opening reads nothing; a segment's seals are scanned when it is first needed.
pub struct LogReader {
    dir: LogDir,
    head: Head,
    segments: OnceLock<Vec<Segment>>,
}

struct Segment {
    first_block: u64,
    /// `None` if the segment does not start with the block that it is named after.
    first: OnceLock<Option<Entry>>,
    entries: OnceLock<Vec<Entry>>,
}

#[derive(Clone, Copy)]
struct Entry {
    offset: u64,
    length: usize,
    first_record: u64,
    previous: BlockId,
}

impl LogReader {
    pub fn open(evidence_dir: impl AsRef<Path>, log: LogId, head: &Head) -> Result<Self> {
        Ok(Self { dir: LogDir::new(evidence_dir.as_ref(), log), head: *head, segments: OnceLock::new() })
    }

    pub fn log_id(&self) -> LogId {
        self.dir.log
    }

    pub fn head(&self) -> &Head {
        &self.head
    }

    pub fn blocks(&self) -> u64 {
        self.head.blocks
    }

    /// A block whose body matches its header, and whose id is the one that the next block, or the head, cites.
    /// That catches damage. Signatures, which catch forgery, are left to verification.
    pub fn block(&self, number: u64) -> Result<Block> {
        let bytes = self.bytes(number)?;
        let damaged = |fault| Error::Damaged { log: self.dir.log, number, fault };
        let sealed = SealedBlock::decode(&bytes).map_err(damaged)?;
        self.check_cited(sealed.header())?;
        sealed.open().map_err(damaged)
    }

    pub(crate) fn check_cited(&self, header: &Header) -> Result<()> {
        let cited = match header.number + 1 {
            next if next == self.head.blocks => self.head.last_id,
            next => self.locate(next)?.1.previous,
        };
        if header.id() != cited {
            return Err(Error::Damaged {
                log: self.dir.log,
                number: header.number,
                fault: Fault::BrokenLink,
            });
        }
        Ok(())
    }

    /// The number of the block that holds a record.
    pub fn block_of(&self, index: u64) -> Result<u64> {
        let log = self.dir.log;
        if index >= self.head.records {
            return Err(Error::NoSuchRecord { log, index });
        }
        // The last block to start at or before the record holds it, as empty blocks start where the next does.
        let segments = self.segments()?;
        let (mut low, mut high) = (0, segments.len());
        while high - low > 1 {
            let middle = low.midpoint(high);
            match self.first(&segments[middle])? {
                Some(first) if first.first_record <= index => low = middle,
                _ => high = middle,
            }
        }
        let segment = segments.get(low).ok_or(Error::Missing { log, number: 0 })?;
        match self.entries(segment)?.partition_point(|entry| entry.first_record <= index) {
            0 => Err(Error::Missing { log, number: segment.first_block.saturating_sub(1) }),
            started => Ok(segment.first_block + started as u64 - 1),
        }
    }

    /// A block's stored bytes, unchecked.
    pub fn bytes(&self, number: u64) -> Result<Vec<u8>> {
        self.read(number, usize::MAX)
    }

    /// A block's seal, unchecked.
    pub fn seal(&self, number: u64) -> Result<Seal> {
        let seal = Seal::decode(&self.read(number, Seal::MAX_LEN)?);
        seal.map_err(|fault| Error::Damaged { log: self.dir.log, number, fault })
    }

    fn read(&self, number: u64, at_most: usize) -> Result<Vec<u8>> {
        let (segment, entry) = self.locate(number)?;
        let path = self.dir.segment(segment);
        File::open(&path)
            .and_then(|file| segment::read(&file, entry.offset, entry.length.min(at_most)))
            .at(&path)
    }

    fn locate(&self, number: u64) -> Result<(u64, Entry)> {
        let log = self.dir.log;
        if number >= self.head.blocks {
            return Err(Error::NoSuchBlock { log, number });
        }
        let missing = || Error::Missing { log, number };
        let segments = self.segments()?;
        let started = &segments[..segments.partition_point(|segment| segment.first_block <= number)];
        let segment = started.last().ok_or_else(missing)?;
        let entry = match number - segment.first_block {
            0 => self.first(segment)?,
            position => self.entries(segment)?.get(position as usize).copied(),
        };
        Ok((segment.first_block, entry.ok_or_else(missing)?))
    }

    fn segments(&self) -> Result<&Vec<Segment>> {
        cached(&self.segments, || {
            let acknowledged = self.dir.segments()?.into_iter().filter(|&first| first < self.head.blocks);
            let unread =
                |first_block| Segment { first_block, first: OnceLock::new(), entries: OnceLock::new() };
            Ok(acknowledged.map(unread).collect())
        })
    }

    fn first(&self, segment: &Segment) -> Result<Option<Entry>> {
        cached(&segment.first, || Ok(self.scan(segment.first_block, segment.first_block + 1)?.pop())).copied()
    }

    fn entries<'a>(&self, segment: &'a Segment) -> Result<&'a Vec<Entry>> {
        cached(&segment.entries, || self.scan(segment.first_block, self.head.blocks))
    }

    /// A segment's blocks before `end`, as far as they are in sequence.
    fn scan(&self, first_block: u64, end: u64) -> Result<Vec<Entry>> {
        let path = self.dir.segment(first_block);
        let file = File::open(&path).at(&path)?;
        let (mut entries, mut offset) = (Vec::new(), 0);
        for number in first_block..end {
            let seal = segment::seal_at(&file, offset).at(&path)?;
            let Some(seal) = seal.filter(|seal| seal.header.number == number) else { break };
            let (length, header) = (seal.block_len(), seal.header);
            entries.push(Entry {
                offset,
                length,
                first_record: header.first_record,
                previous: header.previous,
            });
            offset += length as u64;
        }
        Ok(entries)
    }
}

fn cached<T>(cell: &OnceLock<T>, compute: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => compute().map(|value| cell.get_or_init(|| value)),
    }
}
