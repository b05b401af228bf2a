use std::collections::HashMap;

use sealtrace_evidence::{Header, KeyId, LogId};

/// Each certified batch of keys, and the first block that it may sign. A batch's own claim to a first block
/// is not enough: whoever steals a batch's last key can certify one that claims earlier blocks.
#[derive(Clone)]
pub struct Batches {
    log: LogId,
    first_blocks: HashMap<KeyId, u64>,
}

impl Batches {
    pub fn new(log: LogId) -> Self {
        Self { log, first_blocks: HashMap::from([(KeyId(log.0), 0)]) }
    }

    pub fn first_block(&self, batch: KeyId) -> Option<u64> {
        self.first_blocks.get(&batch).copied()
    }

    /// Whether the header names a batch that may sign it.
    pub fn cover(&self, header: &Header) -> bool {
        header.log_id == self.log
            && self.first_block(header.key_id).is_some_and(|first| header.number >= first)
    }

    /// Takes note of the handover, if any, in a header that is covered and validly signed.
    pub fn follow(&mut self, header: &Header) {
        self.first_blocks.entry(header.next_key_id).or_insert(header.number + 1);
    }
}
