use std::ops::Range;

use sealtrace_evidence::{BlockId, Fault};
use serde::Serialize;

use crate::segment::Piece;
use crate::{Gaps, Proof};

/// What a check of every stored byte of one log found. Times are the signer's, in microseconds.
#[derive(Debug, Default, Serialize)]
pub struct Report {
    /// Empty exactly when the log is stored as it was sealed, up to its head.
    pub damage: Vec<Damage>,
    /// Further damage, past the limit on the list.
    pub more_damage: u64,
    /// The blocks whose every byte traces back to the log's id.
    pub provable: Vec<Range<u64>>,
    /// Blocks cut off from the key chain by damage, which still link up to the remembered head.
    pub vouched_by_head: Option<Range<u64>>,
    /// Who sealed the provable blocks.
    pub signers: Vec<&'static str>,
    /// The blocks whose pruning the ledger records.
    pub pruned: Vec<Range<u64>>,
    pub gaps: Gaps,
    /// The first block of each other branch, and each forgery.
    pub proofs: Vec<Proof>,
    /// Files of such blocks that no longer verify.
    pub damaged_proofs: Vec<String>,
    /// The ids of those that the ledger records, but that are not kept.
    pub missing_proofs: Vec<BlockId>,
    /// Bytes past the head, which were never acknowledged.
    pub unacknowledged_bytes: u64,
    /// Names in the log's folder that hold no evidence.
    pub other_files: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    Block(Fault),
    /// Blocks are not where they belong.
    Missing,
    /// A segment is not named after its first block.
    Misnamed,
    /// The log verifies, but is not the one that the head remembers.
    HeadMismatch,
    /// The log up to this block is not the one that the ledger recorded.
    Rewritten,
    /// A hole that the ledger does not record, or not with these bytes.
    UnrecordedHole,
}

impl Problem {
    pub fn class(self) -> &'static str {
        match self {
            Self::Block(fault) => fault.class(),
            Self::Missing => "missing",
            Self::Misnamed => "misnamed-segment",
            Self::HeadMismatch => "head-mismatch",
            Self::Rewritten => "rewritten",
            Self::UnrecordedHole => "unrecorded-hole",
        }
    }

    fn describe(self) -> String {
        match self {
            Self::Block(fault) => fault.to_string(),
            Self::Missing => "removed, cut off or moved".into(),
            Self::Misnamed => "the segment does not start with the block that it is named after".into(),
            Self::HeadMismatch => "the stored log is not the one that the server acknowledged".into(),
            Self::Rewritten => "the log up to here is not the one that the ledger recorded".into(),
            Self::UnrecordedHole => "marked as lost or pruned, but the ledger records no such thing".into(),
        }
    }
}

impl Serialize for Problem {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map([("kind", self.class()), ("description", &self.describe())])
    }
}

/// A segment's file name, and a byte offset in it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Place {
    pub segment: String,
    pub offset: u64,
}

impl Place {
    pub(crate) fn in_segment((name, offset): (u64, u64)) -> Self {
        Self { segment: Piece::Segment.name(name), offset }
    }
}

#[derive(Debug, Serialize)]
pub struct Damage {
    pub problem: Problem,
    pub blocks: Range<u64>,
    /// Where the first of the blocks starts, or should.
    pub place: Place,
    /// The time of the last provable block before the damage.
    pub after: Option<i64>,
    /// The time in the first certified seal from the damage on.
    pub before: Option<i64>,
}
