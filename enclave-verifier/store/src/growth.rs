//! What an upload, or a recovery, added to a log.

use std::ops::Range;
use std::path::Path;

use sealtrace_events::monitor;
use sealtrace_evidence::{Block, Kind, LogId, PublicKey, RunId, RunStatement, Seal};
use serde::Serialize;

use crate::counting::count_events;
use crate::hole::Hole;
use crate::{Gaps, Head, LogReader, Result};

const MAX_MARKS_A_BLOCK: usize = 64;
const MAX_PROOFS_A_BLOCK: usize = 256;
const MAX_MARK_BYTES: usize = 256 << 10;

#[derive(Debug)]
pub struct Growth {
    /// The head to commit, in one transaction with the ledger's entries for `lost`.
    pub head: Head,
    pub blocks: Vec<BlockNote>,
    pub gaps: Gaps,
    pub lost: Vec<LostBlocks>,
}

/// What the fleet's watchers need to know of a new block.
#[derive(Debug)]
pub struct BlockNote {
    pub number: u64,
    pub time_micros: i64,
    pub run_id: RunId,
    /// The key that a trusted core countersigned with.
    pub run_key: Option<PublicKey>,
    pub first_record: u64,
    pub records: u32,
    /// With those that its matches stand for.
    pub events: u64,
    /// Its first gap, lifecycle and rules records, its last acts of reduction, then its first proofs: run
    /// statements (only at their own place), quotes, audits and anchors. Last, if it has any record of a
    /// monitor, a `MONITOR` without bytes.
    pub marks: Vec<(Kind, Vec<u8>)>,
}

impl BlockNote {
    pub fn of(block: &Block, seal: &Seal) -> Self {
        let marks = block.records().filter(|&(_, kind, bytes)| {
            [Kind::GAP, Kind::LIFECYCLE, Kind::RULES].contains(&kind) && bytes.len() <= MAX_MARK_BYTES
        });
        // The last act says which templates are in force, so no number of others may hide it.
        let acts: Vec<_> = block.records().filter(|&(_, kind, _)| kind == Kind::REDUCTION).collect();
        let last_acts = acts[acts.len().saturating_sub(MAX_MARKS_A_BLOCK)..].iter().copied();
        let proofs = block.records().filter(|&(index, kind, bytes)| match kind {
            Kind::KEY => is_statement_of(seal, index, bytes),
            Kind::QUOTE | Kind::AUDIT | Kind::ANCHOR => bytes.len() <= MAX_MARK_BYTES,
            _ => false,
        });
        let marks = marks.take(MAX_MARKS_A_BLOCK).chain(last_acts).chain(proofs.take(MAX_PROOFS_A_BLOCK));
        let of_monitor = block.records().find(|&(_, kind, _)| monitor::is_record(kind.0));
        let marks = marks.chain(of_monitor.map(|(index, ..)| (index, Kind::MONITOR, &[][..])));
        Self {
            number: seal.header.number,
            time_micros: seal.header.time_micros,
            run_id: seal.header.run_id,
            run_key: seal.countersignature.map(|core| core.run_key),
            first_record: seal.header.first_record,
            records: seal.header.record_count,
            events: count_events(block),
            marks: marks.map(|(_, kind, bytes)| (kind, bytes.to_vec())).collect(),
        }
    }
}

/// A hole that the log went on past. The times are those of the blocks on either side.
#[derive(Debug, Serialize)]
pub struct LostBlocks {
    pub blocks: Range<u64>,
    pub records: u64,
    pub digest: String,
    pub after: Option<i64>,
    pub before: Option<i64>,
}

impl Growth {
    pub fn new(head: Head) -> Self {
        Self { head, blocks: Vec::new(), gaps: Gaps::default(), lost: Vec::new() }
    }

    /// Adds the block that `head` ends with.
    pub(crate) fn note_block(&mut self, block: &Block, seal: &Seal, head: Head) {
        let at = (head.segment, head.segment_length - seal.block_len() as u64);
        self.gaps.note(block, at, self.blocks.last().map(|note| note.time_micros));
        self.blocks.push(BlockNote::of(block, seal));
        self.head = head;
    }

    pub(crate) fn note_hole(&mut self, hole: &Hole) {
        let records = hole.after.records - hole.first_record;
        let (blocks, digest) = (hole.blocks(), hole.digest());
        self.lost.push(LostBlocks { blocks, records, digest, after: None, before: None });
    }

    /// Fills in the times that only stored blocks tell. Without a gap or a hole, it reads nothing.
    pub(crate) fn date(&mut self, evidence: &Path, log: LogId) -> Result<()> {
        let reader = LogReader::open(evidence, log, &self.head)?;
        let time = |number: Option<u64>| Some(reader.seal(number?).ok()?.header.time_micros);
        for lost in &mut self.lost {
            (lost.after, lost.before) = (time(lost.blocks.start.checked_sub(1)), time(Some(lost.blocks.end)));
        }
        for gap in self.gaps.listed.iter_mut().filter(|gap| gap.after.is_none()) {
            let hole = self.lost.iter().find(|lost| lost.blocks.end == gap.block);
            gap.after = hole.map_or_else(|| time(gap.block.checked_sub(1)), |lost| lost.after);
        }
        Ok(())
    }
}

/// Whether a record is the statement of the core that countersigned, at the place that it names.
fn is_statement_of(seal: &Seal, index: u64, bytes: &[u8]) -> bool {
    let (Ok(statement), Some(core), header) =
        (RunStatement::decode(bytes), seal.countersignature, &seal.header)
    else {
        return false;
    };
    (statement.log_id, statement.run_key) == (header.log_id, core.run_key)
        && (statement.first_block, statement.previous) == (header.number, header.previous)
        && (statement.first_record, index) == (header.first_record, header.first_record)
}
