use crate::{Block, BlockId, Fault, Header, KeyId, LogId, SealedBlock};

/// All that a verifier remembers between one block of a log and the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Chain {
    pub log_id: LogId,
    /// How many blocks there are, and so the next one's number.
    pub blocks: u64,
    /// How many records there are, and so the next one's index.
    pub records: u64,
    pub last_id: BlockId,
    pub next_key_id: KeyId,
}

impl Chain {
    /// An empty log. Its id is the id of its first batch of keys.
    pub fn new(log_id: LogId) -> Self {
        Self { log_id, blocks: 0, records: 0, last_id: BlockId::default(), next_key_id: KeyId(log_id.0) }
    }

    /// The state of a log that ends with this header. Nothing is checked.
    pub fn after(header: &Header) -> Self {
        Self {
            log_id: header.log_id,
            blocks: header.number + 1,
            records: header.records().end,
            last_id: header.id(),
            next_key_id: header.next_key_id,
        }
    }

    /// Checks that the header is the next one of this log. Its signature is not looked at.
    pub fn check_link(&self, header: &Header) -> Result<(), Fault> {
        if header.log_id != self.log_id {
            Err(Fault::WrongLog)
        } else if header.number != self.blocks {
            Err(Fault::OutOfSequence)
        } else if header.key_id != self.next_key_id {
            Err(Fault::UncertifiedKey)
        } else if header.previous != self.last_id || header.first_record != self.records {
            Err(Fault::BrokenLink)
        } else {
            Ok(())
        }
    }

    /// Checks every byte of the next block, and moves past it. A fault leaves the state as it was.
    pub fn accept(&mut self, sealed: &SealedBlock) -> Result<Block, Fault> {
        sealed.seal.check()?;
        self.check_link(sealed.header())?;
        let block = sealed.check_body()?;
        *self = Self::after(sealed.header());
        Ok(block)
    }
}
