//! Takes a source's items, in batches: a look at the clock can cost more than sealing a call.

use std::ops::ControlFlow::{self, Break, Continue};
use std::time::Instant;

use sealtrace_evidence::Kind;

use super::Capture;
use crate::error::Result;
use crate::source::Item;
use crate::urgency::{is_urgent, is_urgent_entry};

const BATCH: usize = 512;
const MOST_LINES_OF_AN_EVENT: usize = 32;

impl Capture<'_> {
    /// Says whether the source has no more for now.
    pub(super) fn take_batch(&mut self, now: Instant) -> Result<bool> {
        if self.full.is_some() {
            return self.shed(now);
        }
        if self.losses.dropped > 0 {
            self.record_losses(now)?;
        }
        for taken in 0..BATCH + MOST_LINES_OF_AN_EVENT {
            if (taken >= BATCH || self.is_block_full()) && !self.text.wants_rest_of_event() {
                break;
            }
            if let Break(is_caught_up) = self.read(now)? {
                return Ok(is_caught_up);
            }
        }
        Ok(false)
    }

    pub(super) fn is_block_full(&self) -> bool {
        self.journal.is_full() || self.text.is_full()
    }

    /// Takes one item. A break ends the batch, and says whether the source had none.
    fn read(&mut self, now: Instant) -> Result<ControlFlow<bool>> {
        match self.inputs.source.next() {
            Ok(Item::Entry(entry, serial)) => {
                let (journal, mut pushed) = (&mut self.journal, Ok(()));
                self.encoder.encode(&entry, serial, &mut |kind, bytes| {
                    if pushed.is_ok() {
                        pushed = journal.push(Kind(kind), bytes);
                    }
                });
                pushed?;
                self.pace.record(now, || is_urgent_entry(&entry));
                self.events += entry.events();
            }
            Ok(Item::Line(line)) => {
                self.text.line(line, &mut self.journal)?;
                self.pace.record(now, || is_urgent(line));
                self.lines += 1;
            }
            Ok(Item::LinePart(part)) => {
                self.text.part(part, &mut self.journal)?;
                self.pace.record(now, || false);
            }
            Ok(Item::Overflow(events)) => {
                self.losses.overflowed += events;
                self.pace.record(now, || false);
            }
            Ok(Item::Gap(gap)) => self.record_gap(&gap, now)?,
            Ok(Item::Stirring) => {
                self.pace.stir(now);
                return Ok(Break(false));
            }
            Ok(Item::End) => {
                if self.once {
                    self.reached_end = true;
                    self.failure = self.inputs.source.check_end().err();
                }
                return Ok(Break(true));
            }
            Err(error) => {
                self.failure = Some(error);
                return Ok(Break(true));
            }
        }
        Ok(Continue(()))
    }

    /// As [`Self::take_batch`], when there is no room: a file waits, and all else is only counted.
    pub(super) fn shed(&mut self, now: Instant) -> Result<bool> {
        for _ in 0..BATCH {
            if self.inputs.source.can_wait() {
                return Ok(true);
            }
            match self.inputs.source.next() {
                Ok(Item::Line(_)) => self.losses.dropped += 1,
                Ok(Item::Entry(entry, _)) => self.losses.drop_events(entry.events()),
                Ok(Item::Overflow(events)) => self.losses.overflowed += events,
                // While no block can close, so many gaps have said enough.
                Ok(Item::Gap(gap)) if !self.journal.is_full() => self.record_gap(&gap, now)?,
                Ok(Item::End) => return Ok(true),
                Ok(Item::Stirring) => break,
                Ok(_) => {}
                Err(error) => {
                    self.failure = Some(error);
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}
