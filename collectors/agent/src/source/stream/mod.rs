//! A source that cannot be read twice: the multicast socket, or auditd's plugin. After each interruption,
//! auditd's log fills in. What neither has is counted by its serials, and becomes a gap.

mod fill;
mod mark;
mod serials;
mod tally;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use fill::{Fill, Filled, Step};
use mark::Mark;
use sealtrace_events::Line;
use sealtrace_evidence::{Gap, GapCause};
use serde::{Deserialize, Serialize};
use serials::Serials;
use tally::Tally;

use super::queue::{HANG_UP, OVERRUN, Queue};
use super::{Item, Positions, Source, SourceKind};
use crate::error::{Error, Result};
use crate::follow::Position;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StreamPosition {
    pub source: SourceKind,
    pub log: String,
    /// The boot in which `serial` was the highest. Both are unknown until the stream has given a record.
    pub boot: Option<String>,
    pub serial: Option<u32>,
    /// Lower serials that may yet come: the first and the length of each run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<(u32, u32)>,
    pub last: Option<Mark>,
}

pub struct Stream {
    kind: SourceKind,
    log: PathBuf,
    queue: Arc<Queue>,
    /// Lines from the queue, of which those before `offset` are done with.
    batch: Vec<u8>,
    offset: usize,
    has_ended: bool,
    fill: Option<Fill>,
    filled: Filled,
    boot: String,
    tally: Tally,
    /// The line being given.
    text: Vec<u8>,
    gap: Option<Gap>,
}

impl Stream {
    pub fn new(
        kind: SourceKind,
        queue: Arc<Queue>,
        log: &Path,
        boot: String,
        files: &[Position],
        earlier: Option<StreamPosition>,
    ) -> Self {
        let tally = earlier.map_or_else(Tally::default, Tally::resume);
        let fill = tally.mark().map_or_else(|| Fill::from_start(log, files), |at| Fill::after(log, &at));
        Self {
            kind,
            log: log.to_owned(),
            queue,
            batch: Vec::new(),
            offset: 0,
            has_ended: false,
            fill: Some(fill),
            filled: Filled::default(),
            boot,
            tally,
            text: Vec::new(),
            gap: None,
        }
    }

    fn is_in_boot(&self) -> bool {
        self.tally.boot.as_ref() == Some(&self.boot)
    }

    /// The length of the stream's next line.
    fn peek(&mut self) -> Option<usize> {
        if self.offset == self.batch.len() {
            self.has_ended = !self.queue.take(&mut self.batch, Duration::ZERO);
            self.offset = 0;
        }
        memchr::memchr(b'\n', &self.batch[self.offset..]).map(|end| end + 1)
    }

    fn step(&mut self, clock: impl Fn() -> Instant) -> Step {
        let Some(length) = self.peek() else { return self.step_in_log(clock) };
        let text = &self.batch[self.offset..][..length];
        if text == OVERRUN || text == HANG_UP {
            let fill = self.fill.get_or_insert_with(|| {
                self.tally.mark().map_or_else(Fill::default, |mark| Fill::after(&self.log, &mark))
            });
            fill.after_overrun |= text == OVERRUN;
            self.offset += length;
            return Step::Stirring;
        }
        let Some(line) = mark::parse(text) else {
            text.clone_into(&mut self.text);
            self.offset += length;
            return Step::Line;
        };
        let (is_known, mut is_in_boot) = (self.filled.has(&line), self.is_in_boot());
        // auditd does not log the marker that ends an event.
        let is_marker = line.record.is("EOE");
        if let Some(fill) = &mut self.fill {
            if is_marker || !is_known && fill.has_passed(&line) {
                self.offset += length;
                return Step::Stirring;
            }
            let is_new_boot = !is_in_boot && self.tally.boot.is_some();
            if !is_known && !fill.gives_up_on(mark::kernel_stamp(&line), is_new_boot, clock()) {
                return self.step_in_log(clock);
            }
            if !fill.is_complete(is_known) {
                self.gap = uncounted_gap(fill, &line, is_new_boot, &self.tally.serials);
            }
            self.fill = None;
            if !is_in_boot {
                self.tally.boot = Some(self.boot.clone());
                self.tally.serials.restart();
                // The log's last lines may have overtaken this one.
                if is_known {
                    self.tally.serials.excuse();
                }
                is_in_boot = true;
            }
            if self.gap.is_some() {
                return Step::Stirring;
            }
        }
        self.offset += length;
        self.tally.count(&line, is_in_boot, clock);
        if is_known || is_marker {
            return Step::Stirring;
        }
        self.filled.note_miss();
        self.tally.take(&line, text);
        text.clone_into(&mut self.text);
        Step::Line
    }

    fn step_in_log(&mut self, clock: impl Fn() -> Instant) -> Step {
        let step = self.fill.as_mut().map_or(Step::End, |fill| fill.step(&mut self.text, &mut self.filled));
        if let (Step::Line, Some(line)) = (&step, mark::parse(&self.text)) {
            self.tally.count(&line, self.is_in_boot(), clock);
            self.tally.take(&line, &self.text);
        }
        step
    }

    fn next_at(&mut self, clock: impl Fn() -> Instant) -> Result<Item<'_>> {
        // Losses are judged between batches: in a busy stream too, and not while late events wait in this one.
        if self.gap.is_none()
            && self.offset == self.batch.len()
            && let Some(lost) = self.tally.serials.take_lost(clock())
        {
            let detail = format!("the {} source skipped their serials", self.kind.name());
            self.gap = Some(Gap { cause: GapCause::STREAM_MISSED, lost: Some(lost), detail });
        }
        if let Some(gap) = self.gap.take() {
            return Ok(Item::Gap(gap));
        }
        Ok(match self.step(clock) {
            Step::Line => Item::Line(&self.text),
            Step::Stirring => Item::Stirring,
            Step::End if self.has_ended && !self.queue.is_closing() => {
                return Err(Error::new(format!(
                    "The {} source ended; start the agent again.",
                    self.kind.name()
                )));
            }
            Step::End => Item::End,
        })
    }
}

/// The loss that serials will not show, after an interruption that the log did not cover.
fn uncounted_gap(fill: &Fill, first: &Line, is_new_boot: bool, serials: &Serials) -> Option<Gap> {
    let serial = mark::kernel_stamp(first).map(|stamp| stamp.serial);
    let (lost, detail) = if is_new_boot {
        let before = serial.filter(|_| !fill.has_read).map(|serial| u64::from(serial.saturating_sub(1)));
        (before, "the host restarted, and auditd's log lacks the time before the agent started")
    } else if fill.after_overrun && serial.and_then(|serial| serials.skipped_by(serial)).unwrap_or(0) == 0 {
        (None, "the stream overran its buffer, and auditd's log lacks that time")
    } else {
        return None;
    };
    (lost != Some(0)).then(|| Gap { cause: GapCause::STREAM_MISSED, lost, detail: detail.into() })
}

impl Source for Stream {
    fn next(&mut self) -> Result<Item<'_>> {
        self.next_at(Instant::now)
    }

    fn note_position(&self, positions: &mut Positions) {
        positions.file = None;
        positions.stream = Some(StreamPosition {
            source: self.kind,
            log: self.log.to_string_lossy().into_owned(),
            boot: self.tally.boot.clone(),
            serial: self.tally.serials.highest(),
            missing: self.tally.serials.missing(),
            last: self.tally.mark(),
        });
    }

    fn can_wait(&self) -> bool {
        self.fill.as_ref().is_some_and(Fill::has_unread_lines)
    }

    fn watch(&mut self) -> Result<()> {
        self.fill.iter_mut().for_each(Fill::watch);
        Ok(())
    }

    fn wind_down(&mut self) -> bool {
        self.queue.close();
        self.gap.is_some() || !self.has_ended && !self.can_wait()
    }
}
