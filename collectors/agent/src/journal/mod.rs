//! The host's log: signs blocks and makes them durable, in the order that survives a crash.
//!
//! 1. Sign. 2. Sync the block to the spool. 3. Advance the key, and erase the old one on disk.
//!
//! Only then may a block be shipped. So no block that anyone has seen can be signed again differently, and no
//! key is erased before its block is safe.

#[cfg(test)]
mod tests;

use sealtrace_evidence::{Block, Flags, Kind, Lifecycle, LogId, SealedBlock};
use sealtrace_signer::{BlockBuilder, Sealer, now_micros};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::follow::Position;
use crate::spool::{Limits, Spool};
use crate::state::{KeyFile, State};

/// The JSON of a `POSITION` record, which has a member for each kind of source.
#[derive(Serialize, Deserialize)]
struct Positions {
    file: Option<Position>,
}

pub struct Journal {
    sealer: Sealer,
    key_file: KeyFile,
    pub spool: Spool,
    builder: BlockBuilder,
    /// A signed block that is not yet in the spool.
    unspooled: Option<SealedBlock<'static>>,
}

impl Journal {
    /// Finishes whatever a crash interrupted.
    pub fn open(state: &State, log: LogId, limits: Limits) -> Result<Self> {
        let (mut key_file, mut sealer) = KeyFile::open(&state.key_path())?;
        if sealer.log_id() != log {
            return Err(Error::damaged(&state.key_path(), "it belongs to another enrolment"));
        }
        let (path, next) = (state.spool_path(), sealer.chain().blocks);
        let adopt = |block: &SealedBlock| sealer.advance(block).map_err(|fault| Error::damaged(&path, fault));
        let spool = Spool::open(&path, limits, next, adopt)?;
        key_file.save(&sealer)?;
        Ok(Self { sealer, key_file, spool, builder: BlockBuilder::new(), unspooled: None })
    }

    pub fn blocks(&self) -> u64 {
        self.sealer.chain().blocks
    }

    pub fn push(&mut self, kind: Kind, bytes: &[u8]) -> Result<()> {
        self.builder.push(kind, bytes).map_err(cannot_seal)
    }

    /// Whether the open block has no records.
    pub fn is_empty(&self) -> bool {
        self.builder.is_empty()
    }

    /// Whether the open block has reached its size.
    pub fn is_full(&self) -> bool {
        self.builder.is_full()
    }

    /// Closes the open block, whose records reach up to `position`. [`Self::persist`] must follow.
    pub fn sign(&mut self, position: Position, flags: Flags) -> Result<()> {
        assert!(self.unspooled.is_none(), "one key must not sign two blocks");
        let positions =
            serde_json::to_vec(&Positions { file: Some(position) }).expect("a position is plain data");
        self.push(Kind::POSITION, &positions)?;
        let prepared = self.builder.finish().map_err(cannot_seal)?;
        self.unspooled = Some(self.sealer.sign(prepared, flags, now_micros()).map_err(cannot_seal)?);
        Ok(())
    }

    /// Spools the signed block and erases its key. It may be repeated after a failure, such as a full disk.
    pub fn persist(&mut self) -> Result<()> {
        if let Some(block) = &self.unspooled {
            self.spool.append(block)?;
            self.sealer.advance(block).map_err(cannot_seal)?;
            self.unspooled = None;
        }
        self.key_file.save(&self.sealer)
    }
}

/// How far the followed file had been read when `block` was closed.
pub fn position_in(block: &Block) -> Option<Position> {
    let (.., bytes) = block.records().filter(|&(_, kind, _)| kind == Kind::POSITION).last()?;
    serde_json::from_slice::<Positions>(bytes).ok()?.file
}

pub fn is_clean_stop(block: &Block) -> bool {
    let last = block.records().filter(|&(_, kind, _)| kind == Kind::LIFECYCLE).last();
    last.is_some_and(|(.., bytes)| {
        Lifecycle::decode(bytes).is_ok_and(|(event, _)| event == Lifecycle::CLEAN_STOP)
    })
}

pub fn cannot_seal(error: sealtrace_signer::Error) -> Error {
    Error::new(format!("Sealing failed ({error}); start the agent again."))
}
