//! Seals the records of user-level monitors, beside those of any source.

use std::time::{Duration, Instant};

use sealtrace_evidence::{Flags, Kind};

use super::{Capture, POLL};
use crate::error::{Result, tell};
use crate::inlet::{Ending, Taken};

/// As many as the source gets in a turn.
const BATCH: usize = 512;
/// How long a stopping agent waits for the broker's last reports.
const LAST_WORDS: Duration = Duration::from_secs(2);

impl Capture<'_> {
    /// Says whether the broker has no more for now.
    pub(super) fn take_monitors(&mut self, now: Instant) -> Result<bool> {
        Ok(self.full.is_some() || self.take_from_broker(now)? != Taken::One)
    }

    fn take_from_broker(&mut self, now: Instant) -> Result<Taken> {
        if self.inputs.monitors.is_none() {
            return Ok(Taken::Closed);
        }
        let ending = if self.is_stopping() { Ending::AgentStopped } else { Ending::BrokerDied };
        for _ in 0..BATCH {
            let taken = self.inputs.monitors.as_mut().map_or(Taken::Closed, |inlet| inlet.take(ending));
            self.seal_monitors(now)?;
            if taken != Taken::One || self.is_block_full() {
                return Ok(taken);
            }
        }
        Ok(Taken::One)
    }

    fn seal_monitors(&mut self, now: Instant) -> Result<()> {
        let Some(inlet) = &mut self.inputs.monitors else { return Ok(()) };
        let (ready, gap) = (inlet.roll.take_ready(), inlet.roll.take_gap());
        for sealed in ready {
            // Reports that were held back come all at once.
            if self.journal.is_full() {
                self.close(Flags::NONE)?;
            }
            let ((kind, bytes), tag) = (sealed.encode(), sealed.tag());
            self.journal.push(Kind(kind), &bytes)?;
            self.pace.record_aside(now, tag.alert && tag.is_roots());
        }
        gap.map_or(Ok(()), |gap| self.record_gap(&gap, now))
    }

    pub(super) fn tend_monitors(&mut self) {
        let Some(inlet) = &mut self.inputs.monitors else { return };
        inlet.roll.set_crowded(self.journal.spool.is_half_unsent(self.link.outbox.acknowledged()));
        if let lines @ 1.. = std::mem::take(&mut inlet.roll.unreadable) {
            tell(format!(
                "{lines} of the broker's records could not be read; install one version of the agent."
            ));
        }
    }

    /// No monitor outlives the run, and each one's last counts are sealed whatever room there is.
    pub(super) fn end_monitors(&mut self) -> Result<()> {
        let since = Instant::now();
        while since.elapsed() < LAST_WORDS {
            match self.take_from_broker(Instant::now())? {
                Taken::One => {}
                Taken::Nothing => std::thread::sleep(POLL),
                Taken::Closed => break,
            }
        }
        if let Some(inlet) = &mut self.inputs.monitors {
            inlet.roll.set_crowded(false);
            inlet.roll.end_all(Ending::AgentStopped);
        }
        self.seal_monitors(Instant::now())?;
        // The broker's feeder must not be left waiting for room.
        self.inputs.monitors = None;
        Ok(())
    }
}
