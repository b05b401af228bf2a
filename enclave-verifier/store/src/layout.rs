//! Where a log's blocks lie in its files. Each part is read when it is first needed.

use std::fs::File;
use std::sync::OnceLock;

use crate::Result;
use crate::error::At;
use crate::hole::Hole;
use crate::segment::{self, LogDir, Piece};

/// A segment or a hole.
pub struct Part {
    pub first_block: u64,
    pub piece: Piece,
    /// `None` if the segment does not start with the block that it is named after.
    first: OnceLock<Option<Entry>>,
    entries: OnceLock<Vec<Entry>>,
    hole: OnceLock<Box<Hole>>,
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub offset: u64,
    pub length: u32,
    pub first_record: u64,
}

/// The parts that start before block `end`, without the segments that an interrupted pruning left behind.
pub fn list(dir: &LogDir, end: u64) -> Result<Vec<Part>> {
    let (mut parts, mut hole_end) = (Vec::<Part>::new(), 0);
    for (first_block, piece) in dir.pieces()?.into_iter().filter(|&(first_block, _)| first_block < end) {
        if let Some(last) = parts.last().filter(|last| (last.piece, piece) == (Piece::Hole, Piece::Segment)) {
            // A damaged hole is for `verify` to report, and hides nothing.
            hole_end = last.hole(dir).map_or(0, |hole| hole.after.blocks);
        }
        if first_block >= hole_end {
            let (first, entries, hole) = Default::default();
            parts.push(Part { first_block, piece, first, entries, hole });
        }
    }
    Ok(parts)
}

impl Part {
    pub fn hole(&self, dir: &LogDir) -> Result<&Hole> {
        cached(&self.hole, || Hole::read(dir, self.first_block).map(Box::new)).map(|hole| &**hole)
    }

    pub fn first_record(&self, dir: &LogDir) -> Result<Option<u64>> {
        match self.piece {
            Piece::Hole => Ok(Some(self.hole(dir)?.first_record)),
            Piece::Segment => Ok(self.first(dir)?.map(|entry| entry.first_record)),
        }
    }

    pub fn first(&self, dir: &LogDir) -> Result<Option<Entry>> {
        cached(&self.first, || Ok(scan(dir, self.first_block, Vec::new(), self.first_block + 1)?.pop()))
            .copied()
    }

    /// A segment's blocks before `end`, as far as they are in sequence.
    pub fn entries(&self, dir: &LogDir, end: u64) -> Result<&Vec<Entry>> {
        cached(&self.entries, || scan(dir, self.first_block, Vec::new(), end))
    }

    /// Takes over what was scanned of the same segment, and scans on from there to block `end`.
    pub fn resume(&mut self, dir: &LogDir, scanned: Option<Vec<Entry>>, end: u64) -> Result<()> {
        if let Some(scanned) = scanned {
            self.entries = scan(dir, self.first_block, scanned, end)?.into();
        }
        Ok(())
    }

    pub fn take_scanned(&mut self) -> Option<Vec<Entry>> {
        self.entries.take()
    }
}

fn scan(dir: &LogDir, first_block: u64, mut entries: Vec<Entry>, end: u64) -> Result<Vec<Entry>> {
    let path = dir.segment(first_block);
    let file = File::open(&path).at(&path)?;
    let mut offset = entries.last().map_or(0, |last| last.offset + u64::from(last.length));
    for number in first_block + entries.len() as u64..end {
        let seal = segment::seal_at(&file, offset).at(&path)?;
        let Some(seal) = seal.filter(|seal| seal.header.number == number) else { break };
        entries.push(Entry {
            offset,
            length: seal.block_len() as u32,
            first_record: seal.header.first_record,
        });
        offset += seal.block_len() as u64;
    }
    Ok(entries)
}

pub fn cached<T>(cell: &OnceLock<T>, compute: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => compute().map(|value| cell.get_or_init(|| value)),
    }
}
