//! The sealing loop: moves the followed file's lines into blocks. It never waits for the network.

mod pace;

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::sleep;
use std::time::{Duration, Instant};

use pace::Pace;
use sealtrace_evidence::{Flags, Gap, GapCause, Kind, Lifecycle};

use crate::error::{Error, Result, tell};
use crate::follow::{Follower, Item, Loss};
use crate::journal::Journal;
use crate::ship::Outbox;
use crate::urgency::is_urgent;

const POLL: Duration = Duration::from_millis(20);
const DISK_RETRY: Duration = Duration::from_millis(500);

pub struct Capture<'a> {
    journal: Journal,
    follower: Follower,
    outbox: &'a Outbox,
    stop: &'a AtomicBool,
    once: bool,
    pace: Pace,
    pub lines: u64,
    pub reached_end: bool,
}

impl<'a> Capture<'a> {
    pub fn new(
        journal: Journal,
        follower: Follower,
        outbox: &'a Outbox,
        stop: &'a AtomicBool,
        once: bool,
    ) -> Self {
        let pace = Pace::new(Instant::now());
        Self { journal, follower, outbox, stop, once, pace, lines: 0, reached_end: false }
    }

    /// Seals until told to stop, until shipping gives up, or with `once` until the file's end.
    pub fn run(&mut self, start: Lifecycle) -> Result<()> {
        // Durable before anything is read, so that a crash from here on shows.
        self.mark(start, Flags::NONE)?;
        let mut unreadable = None;
        while !(self.is_stopping() || self.reached_end || unreadable.is_some()) {
            unreadable = self.turn()?;
        }
        // The lines read so far are sound even if the next one could not be read.
        self.mark(Lifecycle::CLEAN_STOP, Flags::SETTLED)?;
        unreadable.map_or(Ok(()), Err)
    }

    /// Fails if the journal does. An error of the source is returned, as a clean stop is still possible.
    fn turn(&mut self) -> Result<Option<Error>> {
        if self.is_spool_full() {
            return self.wait_for_room();
        }
        let item = match self.follower.next() {
            Ok(item) => item,
            Err(error) => return Ok(Some(error)),
        };
        let (now, caught_up) = (Instant::now(), item == Item::End);
        match item {
            Item::Line(line) => {
                self.journal.push(Kind::LINE, line)?;
                self.pace.record(now, || is_urgent(line));
                self.lines += 1;
            }
            Item::LinePart(part) => {
                self.journal.push(Kind::LINE_PART, part)?;
                self.pace.record(now, || false);
            }
            Item::Loss(loss) => {
                self.record_loss(loss)?;
                self.pace.record(now, || true);
            }
            Item::Stirring => self.pace.stir(now),
            Item::End if self.once => {
                self.reached_end = true;
                return Ok(self.check_end().err());
            }
            Item::End => {}
        }
        if let Some(flags) = self.journal.is_full().then_some(Flags::NONE).or(self.pace.due(now, caught_up)) {
            self.close(flags)?;
            return Ok(self.follower.watch().err());
        }
        if caught_up {
            sleep(POLL);
        }
        Ok(None)
    }

    /// The spool grows only when a block closes, so no line is left unsealed in memory while it is full.
    fn is_spool_full(&self) -> bool {
        self.journal.spool.is_at_limit() && self.journal.is_empty() && !self.outbox.is_empty()
    }

    fn wait_for_room(&mut self) -> Result<Option<Error>> {
        let (since, mut told) = (Instant::now(), false);
        while self.is_spool_full() && !self.is_stopping() {
            if !told && since.elapsed() > Duration::from_secs(1) {
                let path = self.follower.path().display();
                tell(format!(
                    "The spool is full, so {path} waits unread until the server takes some blocks."
                ));
                told = true;
            }
            if let Err(error) = self.follower.watch() {
                return Ok(Some(error));
            }
            sleep(POLL);
            self.journal.spool.prune(self.outbox.acknowledged())?;
        }
        Ok(None)
    }

    fn check_end(&self) -> Result<()> {
        let path = self.follower.path().display();
        if self.follower.is_lost() {
            return Err(Error::new(format!("{path} no longer exists; give --follow the log file to seal.")));
        }
        match self.follower.unfinished_bytes() {
            0 => {}
            bytes => tell(format!(
                "The last line of {path} ({bytes} bytes) has no end yet, and waits for the next run."
            )),
        }
        Ok(())
    }

    fn record_loss(&mut self, loss: Loss) -> Result<()> {
        let path = self.follower.path().display();
        let detail = match loss {
            Loss::Truncated => format!("{path} was truncated, and no copy of it was found"),
            Loss::RotatedAway => {
                format!("{path} or a rotated part of it was deleted, replaced or compressed")
            }
        };
        tell(format!("{detail}; lines may be lost, so a gap is recorded."));
        self.journal.push(Kind::GAP, &Gap { cause: GapCause::SOURCE_LOST, lost: None, detail }.encode())
    }

    fn mark(&mut self, event: Lifecycle, flags: Flags) -> Result<()> {
        let detail = concat!("sealtrace-agent ", env!("CARGO_PKG_VERSION"));
        self.journal.push(Kind::LIFECYCLE, &event.encode(detail.as_bytes()))?;
        self.close(flags)
    }

    fn close(&mut self, flags: Flags) -> Result<()> {
        let position = self.follower.position();
        // The rest of an oversized line is certain to follow.
        let signed_flags = if position.within_line { Flags::NONE } else { flags };
        self.journal.sign(position, signed_flags)?;
        self.persist()?;
        self.outbox.offer(self.journal.blocks());
        self.pace.closed(Instant::now(), flags);
        self.journal.spool.prune(self.outbox.acknowledged())
    }

    /// A full disk is waited out, as exiting would turn it into a gap.
    fn persist(&mut self) -> Result<()> {
        let mut told = false;
        while let Err(error) = self.journal.persist() {
            if self.journal.spool.remove_oldest(self.outbox.acknowledged())? {
                continue;
            }
            if self.once || self.is_stopping() {
                return Err(error);
            }
            if !std::mem::replace(&mut told, true) {
                tell(format!("Sealing is paused: {error}"));
            }
            // An error of the source comes up again at the next read.
            let _ = self.follower.watch();
            sleep(DISK_RETRY);
        }
        Ok(())
    }

    fn is_stopping(&self) -> bool {
        self.stop.load(Ordering::Relaxed) || self.outbox.is_abandoned()
    }
}
