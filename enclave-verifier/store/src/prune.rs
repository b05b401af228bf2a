//! Deleting whole segments. The order is: plan, record the plan's digest in the ledger, write the hole,
//! delete. A crash between any two steps leaves a log that verifies. The caller keeps writers out.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use sealtrace_evidence::{Chain, Fault, LogId, SignerKind};
use serde::Serialize;

use crate::error::At;
use crate::hole::{self, Cause, Hole};
use crate::segment::{self, LogDir, Piece};
use crate::{Error, Head, Result, durable, kept, layout};

/// The blocks that a segment should hold.
pub type SegmentSpan = Range<u64>;

/// The segments that are not pruned yet, by their names alone.
pub fn segment_spans(evidence_dir: impl AsRef<Path>, log: LogId, head: &Head) -> Result<Vec<SegmentSpan>> {
    let parts = layout::list(&LogDir::new(evidence_dir.as_ref(), log), head.blocks)?;
    let ends = parts.iter().skip(1).map(|part| part.first_block).chain([head.blocks]);
    let segments = parts.iter().zip(ends).filter(|(part, _)| part.piece == Piece::Segment);
    Ok(segments.map(|(part, end)| part.first_block..end).collect())
}

/// A plan to replace a run of segments with one hole.
#[derive(Serialize)]
pub struct Pruning {
    pub blocks: Range<u64>,
    pub records: u64,
    pub bytes: u64,
    pub digest: String,
    /// The earliest and latest time in the blocks' seals.
    pub sealed: (i64, i64),
    #[serde(skip)]
    dir: LogDir,
    #[serde(skip)]
    hole: Hole,
}

impl Pruning {
    /// Changes nothing. It fails if the blocks are damaged, as pruning them would bury that.
    ///
    /// An agent's last segment must be pruned by itself: its hole's name is what tells a writer to leave it.
    pub fn plan(evidence_dir: impl AsRef<Path>, log: LogId, head: &Head, blocks: Range<u64>) -> Result<Self> {
        let dir = LogDir::new(evidence_dir.as_ref(), log);
        let (mut ends, mut seals, mut length) = (None::<(Chain, Chain)>, Vec::new(), 0);
        let (mut sealed, mut next) = ((i64::MAX, i64::MIN), blocks.start);
        while next < blocks.end {
            let path = dir.segment(next);
            if !path.is_file() {
                return Err(Error::Missing { log, number: next });
            }
            let bytes = segment::read_file(&path)?;
            let (stored, is_whole) = kept::split(&bytes);
            for block in stored {
                let (header, damaged) = (block.header(), |fault| Error::Damaged { log, number: next, fault });
                let (start, chain) = ends.unwrap_or_else(|| {
                    let start = Chain { log_id: log, blocks: next, ..hole::before(header) };
                    (start, start)
                });
                block.seal.check().and_then(|()| chain.check_link(header)).map_err(damaged)?;
                if !kept::has_signed_body(&block) {
                    return Err(damaged(Fault::BodyHash));
                }
                if next == head.segment && next != blocks.start && header.signer != SignerKind::Server {
                    return Err(Error::Refused { log, fault: Fault::OutOfSequence });
                }
                ends = Some((start, Chain::after(header)));
                sealed = (sealed.0.min(header.time_micros), sealed.1.max(header.time_micros));
                next += 1;
                if hole::hands_over(header) || next == blocks.end {
                    seals.push(block.seal);
                }
            }
            if !is_whole || next > blocks.end.min(head.blocks) {
                return Err(Error::Damaged { log, number: next.min(blocks.end), fault: Fault::Malformed });
            }
            length += bytes.len() as u64;
        }
        let (start, after) = ends.ok_or(Error::NoSuchBlock { log, number: blocks.start })?;
        let Chain { blocks: first_block, records: first_record, last_id: previous, .. } = start;
        let hole = Hole { cause: Cause::Pruned, length, first_block, first_record, previous, after, seals };
        let (records, digest) = (after.records - first_record, hole.digest());
        Ok(Self { blocks, records, bytes: length, digest, sealed, dir, hole })
    }

    /// Call it only once the ledger has the plan's digest.
    pub fn carry_out(&self) -> Result<()> {
        self.hole.write(&self.dir)?;
        delete_segments(&self.dir, &self.blocks)
    }
}

/// Deletes the segments that an interrupted pruning left in holes whose digests the ledger has.
pub fn finish_pruning(evidence_dir: impl AsRef<Path>, log: LogId, recorded: &HashSet<String>) -> Result<()> {
    let dir = LogDir::new(evidence_dir.as_ref(), log);
    for pair in dir.pieces()?.windows(2) {
        if let [(first_block, Piece::Hole), (segment, Piece::Segment)] = *pair
            && let Ok(hole) = Hole::read(&dir, first_block)
            && hole.cause == Cause::Pruned
            && hole.blocks().contains(&segment)
            && recorded.contains(&hole.digest())
        {
            delete_segments(&dir, &hole.blocks())?;
        }
    }
    Ok(())
}

fn delete_segments(dir: &LogDir, blocks: &Range<u64>) -> Result<()> {
    for (first_block, piece) in dir.pieces()? {
        if piece == Piece::Segment && blocks.contains(&first_block) {
            durable::remove(&dir.segment(first_block)).at(&dir.segment(first_block))?;
        }
    }
    Ok(())
}
