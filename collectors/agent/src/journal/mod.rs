//! The host's log: signs blocks and makes them durable, in the order that survives a crash.
//!
//! 1. Sign. 2. Sync the block to the spool. 3. Advance the key, and erase the old one on disk.
//!
//! Only then may a block be shipped. So no block that anyone has seen can be signed again differently, and no
//! key is erased before its block is safe.

mod key_watch;
#[cfg(test)]
mod tests;

use key_watch::KeyWatch;
use sealtrace_evidence::{Block, Flags, Kind, Lifecycle, LogId, SealedBlock};
use sealtrace_signer::{BlockBuilder, Sealer, now_micros};

use crate::error::{Error, Result};
use crate::follow::Position;
use crate::source::Positions;
use crate::spool::{Limits, Spool};
use crate::state::{Handovers, KeyFile, State, sync_folder};

pub struct Journal {
    sealer: Sealer,
    key_file: KeyFile,
    key_watch: KeyWatch,
    handovers: Handovers,
    pub spool: Spool,
    builder: BlockBuilder,
    /// A signed block that is not yet in the spool.
    unspooled: Option<SealedBlock<'static>>,
    /// Files were altered, and could not yet be made anew.
    awaits_mending: bool,
}

impl Journal {
    /// Finishes whatever a crash interrupted.
    pub fn open(state: &State, log: LogId, limits: Limits) -> Result<Self> {
        let (mut key_file, mut sealer) = KeyFile::open(&state.key_path())?;
        if sealer.log_id() != log {
            return Err(Error::damaged(&state.key_path(), "it belongs to another enrolment"));
        }
        let (path, next) = (state.spool_path(), sealer.chain().blocks);
        let handovers = state.handovers();
        let adopt = |block: &SealedBlock| {
            sealer.advance(block).map_err(|fault| Error::damaged(&path, fault))?;
            handovers.keep(&block.seal)
        };
        let spool = Spool::open(&path, limits, next, adopt)?;
        key_file.save(&sealer)?;
        let (key_watch, builder) = (KeyWatch::new(&state.key_path())?, BlockBuilder::new());
        Ok(Self {
            sealer,
            key_file,
            key_watch,
            handovers,
            spool,
            builder,
            unspooled: None,
            awaits_mending: false,
        })
    }

    pub fn blocks(&self) -> u64 {
        self.sealer.chain().blocks
    }

    pub fn push(&mut self, kind: Kind, bytes: &[u8]) -> Result<()> {
        self.builder.push(kind, bytes).map_err(cannot_seal)
    }

    /// Whether the open block has reached its size.
    pub fn is_full(&self) -> bool {
        self.builder.is_full()
    }

    /// Closes the open block, whose records reach up to `positions`. [`Self::persist`] must follow.
    pub fn sign(&mut self, positions: &Positions, flags: Flags) -> Result<()> {
        assert!(self.unspooled.is_none(), "one key must not sign two blocks");
        self.push(Kind::POSITION, &serde_json::to_vec(positions).expect("positions are plain data"))?;
        let prepared = self.builder.finish().map_err(cannot_seal)?;
        self.unspooled = Some(self.sealer.sign(prepared, flags, now_micros()).map_err(cannot_seal)?);
        Ok(())
    }

    /// Spools the signed block and erases its key. It may be repeated after a failure, such as a full disk.
    pub fn persist(&mut self) -> Result<()> {
        if let Some(block) = &self.unspooled {
            // First, as it can be repeated. A seal whose block a crash loses is overwritten by the next attempt's.
            self.handovers.keep(&block.seal)?;
            self.spool.append(block)?;
            self.sealer.advance(block).map_err(cannot_seal)?;
            self.unspooled = None;
        }
        let saved = self.key_file.save(&self.sealer);
        self.key_watch.note_own_write();
        saved
    }

    /// Makes anew what was deleted or replaced under the agent, which has all that it needs in memory.
    /// Says what that was, once.
    pub fn mend(&mut self) -> Option<&'static str> {
        let (spool, key) = (self.spool.is_altered(), self.key_watch.is_altered());
        let is_mended = (!spool || self.spool.start_over().is_ok()) && (!key || self.rewrite_key().is_ok());
        let is_known = std::mem::replace(&mut self.awaits_mending, !is_mended);
        match (spool, key) {
            _ if is_known => None,
            (true, true) => Some("the spool and the signing key's file were deleted or replaced"),
            (true, false) => Some("the spool was deleted, cut or replaced"),
            (false, true) => Some("the signing key's file was deleted, changed or replaced"),
            (false, false) => None,
        }
    }

    fn rewrite_key(&mut self) -> Result<()> {
        let path = self.key_watch.path().to_owned();
        self.key_file = KeyFile::create(&path, &self.sealer)?;
        sync_folder(path.parent().expect("state files lie in a folder"))?;
        std::mem::replace(&mut self.key_watch, KeyWatch::new(&path)?).erase_if_left_behind(&self.key_watch);
        Ok(())
    }
}

/// How far everything had been read when `block` was closed.
pub fn positions_in(block: &Block) -> Positions {
    let last = block.records().filter(|&(_, kind, _)| kind == Kind::POSITION).last();
    last.and_then(|(.., bytes)| serde_json::from_slice(bytes).ok()).unwrap_or_default()
}

pub fn position_in(block: &Block) -> Option<Position> {
    positions_in(block).file
}

pub fn is_clean_stop(block: &Block) -> bool {
    block
        .records()
        .filter(|&(_, kind, _)| kind == Kind::LIFECYCLE)
        .any(|(.., bytes)| Lifecycle::decode(bytes).is_ok_and(|(event, _)| event == Lifecycle::CLEAN_STOP))
}

pub fn cannot_seal(error: sealtrace_signer::Error) -> Error {
    Error::new(format!("Sealing failed ({error}); start the agent again."))
}
