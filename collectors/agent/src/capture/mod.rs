//! The sealing loop: moves a source's lines into blocks. It never waits for the network.

mod closing;
mod pace;

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::sleep;
use std::time::{Duration, Instant};

use pace::Pace;
use sealtrace_evidence::{Flags, Gap, GapCause, Kind, Lifecycle};

use crate::error::{Error, Result, tell};
use crate::journal::Journal;
use crate::kernel::Watch;
use crate::ship::Link;
use crate::source::{Item, Positions, Source};
use crate::urgency::is_urgent;

const POLL: Duration = Duration::from_millis(20);
const BETWEEN_ROUNDS: Duration = Duration::from_millis(250);
/// A spool that is full for a moment is not worth a message.
const BRIEFLY_FULL: Duration = Duration::from_secs(1);
/// How long a stopping agent reads on in what a stream has already sent.
const WINDING_DOWN: Duration = Duration::from_secs(3);

pub struct Inputs {
    pub source: Box<dyn Source>,
    pub kernel: Option<Watch>,
    /// Those of the last block.
    pub positions: Positions,
}

pub struct Capture<'a> {
    journal: Journal,
    inputs: Inputs,
    link: &'a Link,
    stop: &'a AtomicBool,
    once: bool,
    pace: Pace,
    last_round: Instant,
    /// Since when the spool has been full, if it is, and whether that has been said.
    full: Option<(Instant, bool)>,
    /// Lines of a stream that found no room, and that no gap counts yet.
    dropped: u64,
    /// An input failed. What was read before is sound, so a clean stop is still possible.
    failure: Option<Error>,
    pub lines: u64,
    pub reached_end: bool,
}

impl<'a> Capture<'a> {
    pub fn new(journal: Journal, inputs: Inputs, link: &'a Link, stop: &'a AtomicBool, once: bool) -> Self {
        let now = Instant::now();
        Self {
            journal,
            inputs,
            link,
            stop,
            once,
            pace: Pace::new(now),
            last_round: now,
            full: None,
            dropped: 0,
            failure: None,
            lines: 0,
            reached_end: false,
        }
    }

    /// Durable before anything is read, so that a crash from here on shows.
    pub fn start(&mut self, event: Lifecycle) -> Result<()> {
        self.mark(event)?;
        self.ask_kernel(Instant::now())?;
        self.close(Flags::NONE)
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
        self.take_notices()?;
        self.mark(Lifecycle::CLEAN_STOP)?;
        self.close(Flags::SETTLED)?;
        self.failure.take().map_or(Ok(()), Err)
    }

    /// Fails only if the journal does.
    fn turn(&mut self) -> Result<()> {
        let now = Instant::now();
        let caught_up = if self.full.is_some() { self.shed(now)? } else { self.read(now)? };
        let is_called_for = self.take_notices()? || self.journal.is_full();
        if now - self.last_round >= BETWEEN_ROUNDS {
            self.make_round(now)?;
        }
        let due = self.pace.due(now, caught_up && self.full.is_none());
        // Heartbeats go on in a full spool, but not without end.
        let due = due.filter(|_| self.full.is_none() || !self.journal.spool.is_overfull());
        if self.reached_end {
            return Ok(());
        } else if let Some(flags) = due.or(is_called_for.then_some(Flags::NONE)) {
            self.close(flags)?;
        } else if caught_up {
            sleep(POLL);
            self.look_for_room()?;
        }
        Ok(())
    }

    /// Takes one item, and says whether the source had none.
    fn read(&mut self, now: Instant) -> Result<bool> {
        if self.dropped > 0 {
            self.record_drops(now)?;
        }
        match self.inputs.source.next() {
            Ok(Item::Line(line)) => {
                self.journal.push(Kind::LINE, line)?;
                self.pace.record(now, || is_urgent(line));
                self.lines += 1;
            }
            Ok(Item::LinePart(part)) => {
                self.journal.push(Kind::LINE_PART, part)?;
                self.pace.record(now, || false);
            }
            Ok(Item::Gap(gap)) => self.record_gap(&gap, now)?,
            Ok(Item::Stirring) => self.pace.stir(now),
            Ok(Item::End) => {
                if self.once {
                    self.reached_end = true;
                    self.failure = self.inputs.source.check_end().err();
                }
                return Ok(true);
            }
            Err(error) => self.failure = Some(error),
        }
        Ok(false)
    }

    /// As [`Self::read`], when there is no room: a file waits, and a stream's lines are only counted.
    fn shed(&mut self, now: Instant) -> Result<bool> {
        if self.inputs.source.can_wait() {
            return Ok(true);
        }
        match self.inputs.source.next() {
            Ok(Item::Line(_)) => self.dropped += 1,
            // While no block can close, so many gaps have said enough.
            Ok(Item::Gap(gap)) if !self.journal.is_full() => self.record_gap(&gap, now)?,
            Ok(Item::End) => return Ok(true),
            Ok(_) => {}
            Err(error) => {
                self.failure = Some(error);
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Says whether the server is waiting for one of them.
    fn take_notices(&mut self) -> Result<bool> {
        let mut is_urgent = false;
        for notice in self.link.inbox.take() {
            self.journal.push(Kind::LIFECYCLE, &notice.event.encode(&notice.detail))?;
            is_urgent |= notice.urgent;
        }
        Ok(is_urgent)
    }

    /// Looks after all that is not the source's next line.
    fn make_round(&mut self, now: Instant) -> Result<()> {
        self.last_round = now;
        self.watch_source();
        self.ask_kernel(now)?;
        self.check_files(now)?;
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

    fn record_drops(&mut self, now: Instant) -> Result<()> {
        let lost = Some(std::mem::take(&mut self.dropped));
        let detail = "the spool or its disk had no room, and a stream cannot wait".into();
        self.record_gap(&Gap { cause: GapCause::SPOOL_FULL, lost, detail }, now)
    }

    fn record_gap(&mut self, gap: &Gap, now: Instant) -> Result<()> {
        let count = gap.lost.map(|lost| format!(", with {lost} lost")).unwrap_or_default();
        tell(format!("A gap is recorded{count}: {}.", gap.detail));
        self.pace.record(now, || true);
        self.journal.push(Kind::GAP, &gap.encode())
    }

    fn mark(&mut self, event: Lifecycle) -> Result<()> {
        let detail = concat!("sealtrace-agent ", env!("CARGO_PKG_VERSION"));
        self.journal.push(Kind::LIFECYCLE, &event.encode(detail.as_bytes()))
    }

    fn is_stopping(&self) -> bool {
        self.stop.load(Ordering::Relaxed) || self.link.outbox.has_failed()
    }
}
