use std::fs::File;
use std::io::ErrorKind;
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;
use std::time::SystemTime;

use sealtrace_evidence::{Block, Fault, Header, LogId, Seal, SealedBlock};

use crate::error::At;
use crate::hole::Hole;
use crate::layout::{self, Part, cached};
use crate::segment::{self, LogDir, Piece};
use crate::{Error, Head, Result};

/// Reads a log up to a head. Opening reads nothing; a segment's seals are scanned when it is first needed.
///
/// A block in a hole is [`Error::Absent`]. Whether the ledger excuses the hole is for verification to say.
pub struct LogReader {
    dir: LogDir,
    head: Head,
    listing: OnceLock<Listing>,
}

struct Listing {
    /// When the log's folder had last changed.
    changed: Option<SystemTime>,
    parts: Vec<Part>,
}

impl LogReader {
    pub fn open(evidence_dir: impl AsRef<Path>, log: LogId, head: &Head) -> Result<Self> {
        Ok(Self { dir: LogDir::new(evidence_dir.as_ref(), log), head: *head, listing: OnceLock::new() })
    }

    /// Moves on to a later head, and takes note of any pruning. Only the new blocks' seals are scanned. When
    /// a segment is added, what was scanned of the older ones is dropped, so a reader can be kept for good.
    pub fn grow(&mut self, head: &Head) -> Result<()> {
        let old = std::mem::replace(&mut self.head, *head);
        let Some(mut listing) = self.listing.take().filter(|_| head.blocks >= old.blocks) else {
            return Ok(());
        };
        let last = listing.parts.last_mut().map(|part| (part.first_block, part.take_scanned()));
        if head.segment != old.segment || old.blocks == 0 || listing.changed != self.changed() {
            listing = self.list()?;
        }
        if let Some((first_block, scanned)) = last
            && let Some(part) = listing.parts.iter_mut().rfind(|part| part.first_block == first_block)
            && part.piece == Piece::Segment
        {
            part.resume(&self.dir, scanned, head.blocks)?;
        }
        self.listing = listing.into();
        Ok(())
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

    /// The blocks that are in no hole.
    pub fn stored(&self) -> Result<Vec<Range<u64>>> {
        self.between_holes(self.head.blocks, Hole::blocks)
    }

    /// The records that are in no hole.
    pub fn stored_records(&self) -> Result<Vec<Range<u64>>> {
        self.between_holes(self.head.records, |hole| hole.first_record..hole.after.records)
    }

    fn between_holes(&self, end: u64, span: impl Fn(&Hole) -> Range<u64>) -> Result<Vec<Range<u64>>> {
        let (mut stored, mut start) = (Vec::new(), 0);
        for run in self.parts()?.chunk_by(|a, b| a.piece == b.piece).filter(|run| run[0].piece == Piece::Hole)
        {
            stored.push(start..span(run[0].hole(&self.dir)?).start.min(end));
            start = span(run[run.len() - 1].hole(&self.dir)?).end.max(start);
        }
        stored.push(start..end);
        stored.retain(|range| !range.is_empty());
        Ok(stored)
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
            next => self.despite_pruning(|reader| match reader.part(next)? {
                part if part.piece == Piece::Hole => Ok(part.hole(&reader.dir)?.previous),
                _ => Ok(reader.read_seal(next)?.header.previous),
            })?,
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
        if index >= self.head.records {
            return Err(Error::NoSuchRecord { log: self.dir.log, index });
        }
        self.despite_pruning(|reader| reader.search(index))
    }

    /// The last block to start at or before the record holds it, as empty blocks start where the next does.
    fn search(&self, index: u64) -> Result<u64> {
        let (log, parts) = (self.dir.log, self.parts()?);
        let (mut low, mut high) = (0, parts.len());
        while high - low > 1 {
            let middle = low.midpoint(high);
            match parts[middle].first_record(&self.dir)? {
                Some(first_record) if first_record <= index => low = middle,
                _ => high = middle,
            }
        }
        let part = parts.get(low).ok_or(Error::Missing { log, number: 0 })?;
        if part.piece == Piece::Hole {
            let hole = part.hole(&self.dir)?;
            let missing = Error::Missing { log, number: hole.after.blocks };
            return Err(if index < hole.after.records { hole.absent() } else { missing });
        }
        match part.entries(&self.dir, self.head.blocks)?.partition_point(|entry| entry.first_record <= index)
        {
            0 => Err(Error::Missing { log, number: part.first_block.saturating_sub(1) }),
            started => Ok(part.first_block + started as u64 - 1),
        }
    }

    /// A block's stored bytes, unchecked.
    pub fn bytes(&self, number: u64) -> Result<Vec<u8>> {
        self.despite_pruning(|reader| reader.read(number, usize::MAX))
    }

    /// A block's seal, unchecked. A hole has those that hand over.
    pub fn seal(&self, number: u64) -> Result<Seal> {
        self.despite_pruning(|reader| reader.read_seal(number))
    }

    fn read_seal(&self, number: u64) -> Result<Seal> {
        let part = self.part(number)?;
        if part.piece == Piece::Hole
            && let Some(seal) = part.hole(&self.dir)?.seals.iter().find(|seal| seal.header.number == number)
        {
            return Ok(seal.clone());
        }
        let seal = Seal::decode(&self.read(number, Seal::MAX_LEN)?);
        seal.map_err(|fault| Error::Damaged { log: self.dir.log, number, fault })
    }

    /// The first seal that is kept from a block on, which is one of that block's batch.
    pub(crate) fn seal_from(&self, mut number: u64) -> Result<Seal> {
        loop {
            match self.seal(number) {
                Err(Error::Absent { blocks, .. }) => {
                    let kept = Hole::read(&self.dir, blocks.start)?.seals;
                    if let Some(seal) = kept.into_iter().find(|seal| seal.header.number >= number) {
                        return Ok(seal);
                    }
                    number = blocks.end;
                }
                seal => return seal,
            }
        }
    }

    fn read(&self, number: u64, at_most: usize) -> Result<Vec<u8>> {
        let (part, missing) = (self.part(number)?, Error::Missing { log: self.dir.log, number });
        if part.piece == Piece::Hole {
            let hole = part.hole(&self.dir)?;
            return Err(if hole.blocks().contains(&number) { hole.absent() } else { missing });
        }
        let entry = match number - part.first_block {
            0 => part.first(&self.dir)?,
            position => part.entries(&self.dir, self.head.blocks)?.get(position as usize).copied(),
        };
        let (entry, path) = (entry.ok_or(missing)?, self.dir.segment(part.first_block));
        let length = at_most.min(entry.length as usize);
        File::open(&path).and_then(|file| segment::read(&file, entry.offset, length)).at(&path)
    }

    /// A segment may have been pruned since it was listed.
    fn despite_pruning<T>(&self, read: impl Fn(&Self) -> Result<T>) -> Result<T> {
        match read(self) {
            Err(Error::Io { source, .. }) if source.kind() == ErrorKind::NotFound => {
                read(&Self { dir: self.dir.clone(), head: self.head, listing: OnceLock::new() })
            }
            result => result,
        }
    }

    fn part(&self, number: u64) -> Result<&Part> {
        let log = self.dir.log;
        if number >= self.head.blocks {
            return Err(Error::NoSuchBlock { log, number });
        }
        let parts = self.parts()?;
        parts[..parts.partition_point(|part| part.first_block <= number)]
            .last()
            .ok_or(Error::Missing { log, number })
    }

    fn parts(&self) -> Result<&[Part]> {
        Ok(&cached(&self.listing, || self.list())?.parts)
    }

    fn list(&self) -> Result<Listing> {
        Ok(Listing { changed: self.changed(), parts: layout::list(&self.dir, self.head.blocks)? })
    }

    fn changed(&self) -> Option<SystemTime> {
        self.dir.path.metadata().and_then(|folder| folder.modified()).ok()
    }
}
