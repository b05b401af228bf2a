//! Closes a block, and finds room for it.

use std::time::{Duration, Instant};

use sealtrace_evidence::Flags;

use super::{Capture, POLL};
use crate::error::{Result, tell};

const DISK_RETRY: Duration = Duration::from_millis(500);

impl Capture<'_> {
    pub(super) fn close(&mut self, flags: Flags) -> Result<()> {
        let now = Instant::now();
        self.check_files(now)?;
        // The position lies past the lines that are held or dropped, which must become durable with it.
        self.text.drain(&mut self.journal)?;
        self.record_losses(now)?;
        let positions = &mut self.inputs.positions;
        self.inputs.source.note_position(positions);
        // The rest of an oversized line is certain to follow.
        let is_within_line = positions.file.as_ref().is_some_and(|file| file.within_line);
        self.journal.sign(positions, if is_within_line { Flags::NONE } else { flags })?;
        self.encoder.begin_block();
        self.text.begin_block();
        self.persist()?;
        self.inputs.source.block_is_durable();
        self.link.outbox.offer(self.journal.blocks());
        self.note_head();
        self.tell_peers();
        self.pace.closed(Instant::now(), flags);
        self.watch_source();
        self.journal.spool.prune(self.link.outbox.acknowledged())?;
        self.note_room();
        Ok(())
    }

    /// A full disk is waited out, as exiting would leave the host silent.
    fn persist(&mut self) -> Result<()> {
        let mut told = false;
        while let Err(error) = self.journal.persist() {
            let spool = &mut self.journal.spool;
            if spool.remove_oldest(self.link.outbox.acknowledged())? || spool.spend_reserve() {
                continue;
            }
            if self.once || self.is_stopping() {
                return Err(error);
            }
            if !std::mem::replace(&mut told, true) {
                tell(format!("Sealing is paused: {error}"));
            }
            let since = Instant::now();
            while since.elapsed() < DISK_RETRY {
                if self.shed(since)? {
                    self.inputs.source.wait(POLL);
                }
            }
            self.watch_source();
            self.check_files(since)?;
        }
        Ok(())
    }

    pub(super) fn look_for_room(&mut self) -> Result<()> {
        if self.full.is_some() {
            self.journal.spool.prune(self.link.outbox.acknowledged())?;
            self.note_room();
        }
        Ok(())
    }

    /// The spool grows only when a block closes, so no line is left unsealed in memory while it is full.
    fn note_room(&mut self) {
        let is_full = self.journal.spool.is_at_limit() && !self.link.outbox.is_empty();
        self.full = is_full.then(|| self.full.unwrap_or((Instant::now(), false)));
    }
}
