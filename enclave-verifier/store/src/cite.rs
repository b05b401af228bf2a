//! Proving one block to a reader, without verifying the whole log.

use sealtrace_evidence::{Block, Fault, KeyId, LogId, SealedBlock};

use crate::{Error, LogReader, Result};

/// The batches of keys that a log is known to have certified. Once true that stays true, so it can be kept.
pub struct CertifiedKeys {
    /// Each batch's first block and id, in order.
    batches: Vec<(u64, KeyId)>,
}

impl CertifiedKeys {
    pub fn new(log: LogId) -> Self {
        Self { batches: vec![(0, KeyId(log.0))] }
    }

    /// A block whose records, signature and key all trace back to the log's id. This reads two seals for
    /// each earlier batch that is not yet known.
    pub fn proven_block(&mut self, reader: &LogReader, number: u64) -> Result<Block> {
        let log = reader.log_id();
        let damaged = |fault| Error::Damaged { log, number, fault };
        let bytes = reader.bytes(number)?;
        let sealed = SealedBlock::decode(&bytes).map_err(damaged)?;
        sealed.seal.check().map_err(damaged)?;
        let (header, first_block) = (sealed.header(), sealed.seal.key.batch.first_block);
        if header.log_id != log {
            return Err(damaged(Fault::WrongLog));
        }
        self.extend_to(reader, first_block)?;
        if self.batches.binary_search(&(first_block, header.key_id)).is_err() {
            return Err(damaged(Fault::UncertifiedKey));
        }
        reader.check_cited(header)?;
        sealed.check_body().map_err(damaged)
    }

    fn extend_to(&mut self, reader: &LogReader, wanted: u64) -> Result<()> {
        while let Some(&(first_block, id)) =
            self.batches.last().filter(|(first_block, _)| *first_block < wanted)
        {
            let number = reader.seal_from(first_block)?.key.batch.last_block();
            let damaged = |fault| Error::Damaged { log: reader.log_id(), number, fault };
            if number >= wanted {
                return Err(damaged(Fault::UncertifiedKey));
            }
            let seal = reader.seal(number)?;
            seal.check().map_err(damaged)?;
            if seal.header.key_id != id || seal.key.batch.last_block() != number {
                return Err(damaged(Fault::UncertifiedKey));
            }
            self.batches.push((number + 1, seal.header.next_key_id));
        }
        Ok(())
    }
}
