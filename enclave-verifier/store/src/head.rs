use sealtrace_evidence::{BlockId, Chain, KeyId, LogId, Seal};
use serde::{Deserialize, Serialize};

use crate::hole::Hole;

/// Where a log ends, in its chain and on disk. It is kept apart from the segments, so a cut shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    pub blocks: u64,
    pub records: u64,
    pub last_id: BlockId,
    pub next_key_id: KeyId,
    /// The bytes written to all segments, pruned ones included.
    pub length: u64,
    /// The first block of the last segment, and so its name.
    pub segment: u64,
    pub segment_length: u64,
}

impl Head {
    /// The head of a log that has no block yet.
    pub fn empty(log: LogId) -> Self {
        let Chain { blocks, records, last_id, next_key_id, .. } = Chain::new(log);
        Self { blocks, records, last_id, next_key_id, length: 0, segment: 0, segment_length: 0 }
    }

    pub fn chain(&self, log_id: LogId) -> Chain {
        let Self { blocks, records, last_id, next_key_id, .. } = *self;
        Chain { log_id, blocks, records, last_id, next_key_id }
    }

    /// The same log, about to continue in a new segment.
    pub(crate) fn rolled(&self) -> Self {
        Self { segment: self.blocks, segment_length: 0, ..*self }
    }

    /// The same log, about to continue in a new segment after blocks that it will never have.
    pub(crate) fn past(&self, hole: &Hole) -> Self {
        let Chain { blocks, records, last_id, next_key_id, .. } = hole.after;
        Self { blocks, records, last_id, next_key_id, ..*self }.rolled()
    }

    /// The head once this block is added to the last segment.
    pub(crate) fn after(&self, seal: &Seal) -> Self {
        let Chain { blocks, records, last_id, next_key_id, .. } = Chain::after(&seal.header);
        let added = seal.block_len() as u64;
        let (length, segment_length) = (self.length + added, self.segment_length + added);
        Self { blocks, records, last_id, next_key_id, length, segment: self.segment, segment_length }
    }
}
