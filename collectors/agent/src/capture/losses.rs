//! Seals what was lost as gaps.

use std::mem::take;
use std::time::{Duration, Instant};

use sealtrace_evidence::{Gap, GapCause, Kind};

use super::Capture;
use crate::error::{Result, tell};

/// A probe logs journald's handling of each message, which must not become the next loss.
const BETWEEN_OVERFLOW_MESSAGES: Duration = Duration::from_secs(60);

/// What no gap counts yet.
#[derive(Default)]
pub struct Losses {
    /// Lines or events that found no room in the spool.
    pub dropped: u64,
    drops_events: bool,
    /// Events that found no room in the ring. One gap a block counts them, and the serials show where they were.
    pub overflowed: u64,
    overflow_told_at: Option<Instant>,
}

impl Losses {
    pub fn drop_events(&mut self, events: u64) {
        self.dropped += events;
        self.drops_events = true;
    }
}

impl Capture<'_> {
    pub(super) fn record_losses(&mut self, now: Instant) -> Result<()> {
        if self.losses.dropped > 0 {
            let lost = Some(take(&mut self.losses.dropped));
            let detail = "the spool or its disk had no room, and a stream cannot wait".into();
            let cause =
                if self.losses.drops_events { GapCause::PROBE_SPOOL_FULL } else { GapCause::SPOOL_FULL };
            self.record_gap(&Gap { cause, lost, detail }, now)?;
        }
        if self.losses.overflowed == 0 {
            return Ok(());
        }
        let lost = Some(take(&mut self.losses.overflowed));
        let detail =
            "calls came faster than the agent sealed them; raise `ring_mib`, or load templates".into();
        let gap = Gap { cause: GapCause::RING_BUFFER, lost, detail };
        if self.losses.overflow_told_at.is_some_and(|told| now - told < BETWEEN_OVERFLOW_MESSAGES) {
            return self.seal_gap(&gap, now);
        }
        self.losses.overflow_told_at = Some(now);
        self.record_gap(&gap, now)
    }

    pub(super) fn record_gap(&mut self, gap: &Gap, now: Instant) -> Result<()> {
        let count = gap.lost.map(|lost| format!(", with {lost} lost")).unwrap_or_default();
        tell(format!("A gap is recorded{count}: {}.", gap.detail));
        self.seal_gap(gap, now)
    }

    fn seal_gap(&mut self, gap: &Gap, now: Instant) -> Result<()> {
        self.text.interrupt(&mut self.journal)?;
        self.pace.record(now, || true);
        self.journal.push(Kind::GAP, &gap.encode())
    }
}
