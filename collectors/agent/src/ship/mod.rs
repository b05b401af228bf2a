//! Sends spooled blocks to the server, on a thread of its own.

mod client;
mod outbox;
mod trust;

use std::ops::Range;
use std::sync::Arc;
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

pub use client::{Client, Enrolment, EnrolmentRequest};
use client::{Failure, Outlook};
pub use outbox::Outbox;
use sealtrace_evidence::LogId;
use sealtrace_signer::now_micros;

use crate::error::{Error, Result, tell};
use crate::spool::{Batch, Reader};
use crate::state::{Delivery, State};

/// Well within the server's 16 MiB, and within the agent's memory.
const BATCH_BYTES: usize = 4 << 20;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const LONGEST_ASKED_PAUSE: Duration = Duration::from_secs(300);

pub struct Shipper {
    client: Client,
    log: LogId,
    state: State,
    reader: Reader,
    outbox: Arc<Outbox>,
    /// How long failures are borne. `None` is for ever.
    patience: Option<Duration>,
    batch_bytes: usize,
    delivery: Delivery,
    /// The server itself has said, in this run, how many blocks it holds.
    has_answered: bool,
}

impl Shipper {
    pub fn new(
        client: Client,
        log: LogId,
        state: State,
        outbox: Arc<Outbox>,
        patience: Option<Duration>,
    ) -> Self {
        let (reader, delivery) = (Reader::new(&state.spool_path()), state.delivery());
        Self {
            client,
            log,
            state,
            reader,
            outbox,
            patience,
            batch_bytes: BATCH_BYTES,
            delivery,
            has_answered: false,
        }
    }

    /// The thread ends with the process. Whatever it was sending is still in the spool.
    pub fn spawn(mut self) -> Result<()> {
        /// Also on a panic: sealing must not go on as if all were well.
        struct AbandonOnExit(Arc<Outbox>);
        impl Drop for AbandonOnExit {
            fn drop(&mut self) {
                self.0.abandon();
            }
        }
        let started = thread::Builder::new().name("shipper".into()).spawn(move || {
            let _guard = AbandonOnExit(self.outbox.clone());
            while self.deliver_some() {}
        });
        started
            .map(drop)
            .map_err(|error| Error::new(format!("Cannot start a thread ({error}); raise the task limit.")))
    }

    /// Tries until the server answers one batch. `false` means that it has given up.
    fn deliver_some(&mut self) -> bool {
        let mut failing_since = None;
        loop {
            let Err(Failure { outlook, error }) = self.send(self.outbox.wait_for_blocks()) else {
                if failing_since.is_some() {
                    tell("The server is taking blocks again.");
                }
                return true;
            };
            let failing_for = failing_since.get_or_insert_with(Instant::now).elapsed();
            let is_news = self.outbox.trouble().as_ref() != Some(&error);
            self.delivery.last_error = Some(error.to_string());
            self.state.note_delivery(&self.delivery);
            self.outbox.report(error.clone());

            // A service keeps sealing through a refusal: once the server is mended, nothing is lost.
            let time_left = self.patience.map(|patience| patience.saturating_sub(failing_for));
            let asked = match (outlook, time_left) {
                (Outlook::Conflict, _) | (_, Some(Duration::ZERO)) => return false,
                (Outlook::Lasting | Outlook::TooLarge, Some(_)) => return false,
                (Outlook::Passing(Some(asked)), _) => asked.min(LONGEST_ASKED_PAUSE),
                _ => Duration::ZERO,
            };
            if is_news {
                tell(format!("Blocks wait in the spool: {error}"));
            }
            sleep((asked + pause(failing_for, chance())).min(time_left.unwrap_or(Duration::MAX)));
        }
    }

    fn send(&mut self, unsent: Range<u64>) -> Result<(), Failure> {
        let Batch { blocks, bytes } = self.read_batch(unsent.clone())?;
        let lacks_from = (self.has_answered && blocks.start > unsent.start).then_some(unsent.start);
        let answer = match self.client.upload(&bytes, lacks_from) {
            Err(Failure { outlook: Outlook::TooLarge, .. }) if blocks.end - blocks.start > 1 => {
                self.batch_bytes = bytes.len() / 2;
                return Ok(());
            }
            answer => answer?,
        };
        // A server either takes the blocks or asks for earlier ones. Anything else would loop for ever.
        let asks_anew = answer.blocks < blocks.start && lacks_from != Some(answer.blocks);
        if answer.log != self.log || !(answer.blocks > blocks.start || asks_anew) {
            return Err(self.client.not_sealtrace());
        }
        if answer.blocks < unsent.start {
            tell(format!(
                "The server has lost the blocks from {} on, so they are sent again.",
                answer.blocks
            ));
        }
        // Blocks beyond those sent are a clone's. They vouch for none of ours.
        let acknowledged = answer.blocks.min(blocks.end);
        self.has_answered = true;
        self.delivery = Delivery { acknowledged, last_contact: Some(now_micros()), last_error: None };
        self.state.note_delivery(&self.delivery);
        self.outbox.acknowledge(acknowledged);
        Ok(())
    }

    fn read_batch(&mut self, unsent: Range<u64>) -> Result<Batch, Failure> {
        let lasting = |error| Failure { outlook: Outlook::Lasting, error };
        self.reader.batch(unsent.clone(), self.batch_bytes).map_err(lasting)?.ok_or_else(|| {
            lasting(Error::damaged(&self.state.spool_path(), format!("block {} is missing", unsent.start)))
        })
    }
}

/// A quarter of the time that the trouble has lasted, so a short outage ends promptly and a long one costs
/// little. `chance`, from 0 to 1, keeps a fleet from returning all at once.
fn pause(failing_for: Duration, chance: f64) -> Duration {
    (failing_for / 4).clamp(FIRST_PAUSE, LONGEST_PAUSE).mul_f64(0.5 + chance / 2.0)
}

fn chance() -> f64 {
    f64::from(getrandom::u32().unwrap_or(u32::MAX)) / f64::from(u32::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_retry_is_prompt_and_later_ones_are_bounded() {
        let seconds = |failing_for, chance| pause(Duration::from_secs(failing_for), chance).as_secs_f64();
        assert_eq!([seconds(0, 0.0), seconds(0, 1.0), seconds(20, 1.0)], [0.125, 0.25, 5.0]);
        assert_eq!([seconds(86_400, 0.0), seconds(86_400, 1.0)], [15.0, 30.0]);
    }
}
