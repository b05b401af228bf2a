use std::ops::Range;

use sealtrace_evidence::Fault;
use serde::Serialize;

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
    pub gaps: Vec<SealedGap>,
    /// Further gaps, past the limit on the list.
    pub more_gaps: u64,
    pub conflicts: Vec<Conflict>,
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
}

impl Problem {
    pub fn class(self) -> &'static str {
        match self {
            Self::Block(fault) => fault.class(),
            Self::Missing => "missing",
            Self::Misnamed => "misnamed-segment",
            Self::HeadMismatch => "head-mismatch",
        }
    }

    fn describe(self) -> String {
        match self {
            Self::Block(fault) => fault.to_string(),
            Self::Missing => "removed, cut off or moved".into(),
            Self::Misnamed => "the segment does not start with the block that it is named after".into(),
            Self::HeadMismatch => "the stored log is not the one that the server acknowledged".into(),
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

/// A loss that the signer declared itself.
#[derive(Debug, Serialize)]
pub struct SealedGap {
    /// Whether this is a restart after an unclean stop, as opposed to a gap record.
    pub recovery: bool,
    pub description: &'static str,
    pub detail: String,
    pub lost: Option<u64>,
    pub block: u64,
    pub place: Place,
    pub after: Option<i64>,
    pub before: i64,
}

/// A kept block of another branch.
#[derive(Debug, Serialize)]
pub struct Conflict {
    pub file: String,
    /// The block's number and time, if the file verifies under this log's keys.
    pub signed: Option<(u64, i64)>,
}
