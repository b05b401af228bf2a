//! The sealing loop: moves a source's items into blocks. It never waits for the network.

mod anchoring;
mod closing;
mod losses;
mod monitoring;
mod pace;
mod peering;
mod quoting;
mod reading;
mod reducing;
mod text;

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use losses::Losses;
use pace::Pace;
pub use quoting::Quotes;
use sealtrace_events::probe::Encoder;
use sealtrace_evidence::{Flags, Gap, GapCause, Kind, Lifecycle};
use text::TextLane;

use crate::error::{Error, Result, tell};
use crate::inlet::Inlet;
use crate::journal::Journal;
use crate::kernel::Watch;
use crate::ship::Link;
use crate::source::{Positions, Source};
use crate::{templates, tpm};

const POLL: Duration = Duration::from_millis(20);
const BETWEEN_ROUNDS: Duration = Duration::from_millis(250);
/// A spool that is full for a moment is not worth a message.
const BRIEFLY_FULL: Duration = Duration::from_secs(1);
/// How long a stopping agent reads on in what a stream has already sent.
const WINDING_DOWN: Duration = Duration::from_secs(3);

pub struct Inputs {
    pub source: Box<dyn Source>,
    pub kernel: Option<Watch>,
    pub templates: templates::Watch,
    pub tpm: Option<tpm::Anchors>,
    pub monitors: Option<Inlet>,
    /// Those of the last block.
    pub positions: Positions,
}

pub struct Capture<'a> {
    journal: Journal,
    inputs: Inputs,
    quotes: Option<Quotes>,
    link: &'a Link,
    stop: &'a AtomicBool,
    once: bool,
    pace: Pace,
    last_round: Instant,
    /// Since when the spool has been full, if it is, and whether that has been said.
    full: Option<(Instant, bool)>,
    losses: Losses,
    encoder: Encoder,
    text: TextLane,
    is_reducing: bool,
    swept_at: Instant,
    /// An input failed. What was read before is sound, so a clean stop is still possible.
    failure: Option<Error>,
    pub lines: u64,
    /// Those of the probe.
    pub events: u64,
    pub reached_end: bool,
}

impl<'a> Capture<'a> {
    pub fn new(journal: Journal, inputs: Inputs, link: &'a Link, stop: &'a AtomicBool, once: bool) -> Self {
        let now = Instant::now();
        let is_within_line = inputs.positions.file.as_ref().is_some_and(|file| file.within_line);
        Self {
            journal,
            inputs,
            quotes: None,
            link,
            stop,
            once,
            pace: Pace::new(now),
            last_round: now,
            full: None,
            losses: Losses::default(),
            encoder: Encoder::default(),
            text: TextLane::new(is_within_line),
            is_reducing: false,
            swept_at: now,
            events: 0,
            failure: None,
            lines: 0,
            reached_end: false,
        }
    }

    /// Durable before anything is read, so that a crash from here on shows.
    pub fn start(&mut self, event: Lifecycle, quotes: Option<Quotes>) -> Result<()> {
        self.quotes = quotes;
        let (unquoted, start) = (self.take_first_quote()?, self.inputs.source.start());
        self.mark(event, start.iter().map(|start| &start.unwatched).chain(&unquoted))?;
        self.register_peer()?;
        if let Some(start) = start {
            self.journal.push(Kind::RULES, &start.rules)?;
        }
        self.ask_kernel(Instant::now())?;
        self.close(Flags::NONE)?;
        self.follow_acts()
    }

    /// Seals until told to stop, until shipping gives up, or with `once` until the file's end.
    pub fn run(&mut self) -> Result<()> {
        while !(self.is_stopping() || self.reached_end || self.failure.is_some()) {
            self.turn()?;
        }
        let since = Instant::now();
        while self.inputs.source.wind_down() && since.elapsed() < WINDING_DOWN {
            self.turn()?;
        }
        self.drain()?;
        self.end_monitors()?;
        self.leave_peers();
        self.take_notices()?;
        self.text.drain(&mut self.journal)?;
        self.record_losses(Instant::now())?;
        self.anchor_the_end()?;
        self.mark(Lifecycle::CLEAN_STOP, None)?;
        self.journal.end_with_open_block();
        self.close(Flags::SETTLED)?;
        self.failure.take().map_or(Ok(()), Err)
    }

    /// A detached probe gives nothing new, so all that it has is sealed, however long that takes.
    fn drain(&mut self) -> Result<()> {
        loop {
            match self.inputs.source.detach() {
                Ok(true) => _ = self.take_batch(Instant::now())?,
                Ok(false) => return Ok(()),
                Err(error) => self.failure = Some(error),
            }
            if self.is_block_full() {
                self.close(Flags::NONE)?;
            }
        }
    }

    /// Fails only if the journal does.
    fn turn(&mut self) -> Result<()> {
        let now = Instant::now();
        let caught_up = self.take_batch(now)?;
        let has_all_of_monitors = self.take_monitors(now)?;
        if caught_up {
            self.journal.flush()?;
        }
        if now - self.last_round >= BETWEEN_ROUNDS {
            self.make_round(now)?;
        }
        let is_called_for = self.take_anchor()? | self.take_notices()? || self.is_block_full();
        self.heed_peers();
        let due = self.pace.due(now, caught_up && self.full.is_none());
        // Heartbeats go on in a full spool, but not without end.
        let due = due.filter(|_| self.full.is_none() || !self.journal.spool.is_overfull());
        if self.reached_end {
            return Ok(());
        }
        let due = due.or(is_called_for.then_some(Flags::NONE));
        if self.sweep(now, due.is_some())? {
            self.close(Flags::NONE)?;
        } else if let Some(flags) = due {
            self.close(flags)?;
        } else if caught_up && has_all_of_monitors {
            self.inputs.source.wait(POLL);
            self.look_for_room()?;
        }
        Ok(())
    }

    /// Says whether the server is waiting for one of them.
    fn take_notices(&mut self) -> Result<bool> {
        let mut is_urgent = false;
        for notice in self.link.inbox.take() {
            match notice.event {
                Lifecycle::CHALLENGE => self.journal.answer(&notice.detail)?,
                event => self.journal.push(Kind::LIFECYCLE, &event.encode(&notice.detail))?,
            }
            is_urgent |= notice.urgent;
        }
        Ok(is_urgent)
    }

    /// Looks after all that is not the source's next line.
    fn make_round(&mut self, now: Instant) -> Result<()> {
        self.last_round = now;
        self.journal.tend_core()?;
        self.take_quote(now)?;
        self.watch_source();
        self.ask_kernel(now)?;
        self.check_files(now)?;
        self.follow_acts()?;
        self.tend_monitors();
        if !self.once {
            self.journal.spool.renew_reserve();
        }
        self.look_for_room()?;
        if let Some((since, told @ false)) = &mut self.full
            && now.duration_since(*since) > BRIEFLY_FULL
        {
            *told = true;
            let can_wait = self.inputs.source.can_wait();
            let effect = if can_wait { "the log waits unread" } else { "records are dropped and counted" };
            tell(format!("The spool is full, so {effect} until the server takes some blocks."));
        }
        Ok(())
    }

    fn watch_source(&mut self) {
        if let Err(error) = self.inputs.source.watch() {
            self.failure = Some(error);
        }
    }

    fn ask_kernel(&mut self, now: Instant) -> Result<()> {
        let Inputs { kernel: Some(kernel), positions, .. } = &mut self.inputs else { return Ok(()) };
        let news = match kernel.news(&mut positions.kernel) {
            Ok(news) => news,
            Err(error) => {
                (self.inputs.kernel, self.failure) = (None, Some(error));
                return Ok(());
            }
        };
        if let Some(rules) = news.rules {
            self.journal.push(Kind::RULES, &rules)?;
            self.pace.record(now, || true);
        }
        news.gap.map_or(Ok(()), |gap| self.record_gap(&gap, now))
    }

    fn check_files(&mut self, now: Instant) -> Result<()> {
        let Some(detail) = self.journal.mend() else { return Ok(()) };
        self.record_gap(&Gap { cause: GapCause::STATE_ALTERED, lost: None, detail: detail.into() }, now)
    }

    fn mark<'n>(&mut self, event: Lifecycle, notes: impl IntoIterator<Item = &'n String>) -> Result<()> {
        let notes: String = notes.into_iter().map(|note| format!("; {note}")).collect();
        let detail = format!("sealtrace-agent {}{notes}", env!("CARGO_PKG_VERSION"));
        self.journal.push(Kind::LIFECYCLE, &event.encode(detail.as_bytes()))
    }

    fn is_stopping(&self) -> bool {
        self.stop.load(Ordering::Relaxed) || self.link.outbox.has_failed()
    }
}
