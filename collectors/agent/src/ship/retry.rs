//! When to try again, and when to give up.

use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::client::{Failure, Outlook};
use super::outbox::Outbox;
use crate::error::tell;
use crate::state::{Delivery, State};

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

pub struct Retry {
    pub state: State,
    pub outbox: Arc<Outbox>,
    /// How long failures are borne. `None` is for ever.
    pub patience: Option<Duration>,
}

impl Retry {
    /// `None` means that it has given up, for the reason that the outbox has.
    pub fn until_done<T>(&self, mut attempt: impl FnMut() -> Result<T, Failure>) -> Option<T> {
        let (mut failing_since, mut told) = (None, None);
        loop {
            let polls = self.outbox.polls();
            let Failure { outlook, error } = match attempt() {
                Ok(done) if told.is_some() => {
                    tell("The server is taking blocks again.");
                    return Some(done);
                }
                Ok(done) => return Some(done),
                Err(failure) => failure,
            };
            // A kept connection may have closed just as it was used, which is worth no message.
            let is_blip = failing_since.is_none() && outlook == Outlook::Passing(Duration::ZERO);
            let failing_for = failing_since.get_or_insert_with(Instant::now).elapsed();
            self.state
                .note_delivery(&Delivery { last_error: Some(error.to_string()), ..self.state.delivery() });
            self.outbox.report(error.clone());

            // A service keeps sealing through a refusal: once the server is mended, nothing is lost.
            let time_left = self.patience.map(|patience| patience.saturating_sub(failing_for));
            match (outlook, time_left) {
                (Outlook::Conflict, None) => {
                    tell(format!("Shipping has ended, and blocks stay in the spool: {error}"));
                    self.outbox.seal_on_regardless();
                    return None;
                }
                (Outlook::Conflict, _) | (_, Some(Duration::ZERO)) => return None,
                (Outlook::Lasting | Outlook::TooLarge, Some(_)) => return None,
                _ => {}
            }
            if !is_blip && told.as_ref() != Some(&error) {
                tell(format!("Blocks wait in the spool: {}", told.insert(error)));
            }
            let pause = pause(failing_for, LONGEST_PAUSE, chance());
            // A poll that gets through ends the back-off, but not the wait that the server asked for.
            let firm = outlook.asked() + pause.min(FIRST_PAUSE);
            let whole = (outlook.asked() + pause).min(time_left.unwrap_or(Duration::MAX));
            sleep(firm.min(whole));
            self.outbox.wait_for_poll(polls, whole.saturating_sub(firm));
        }
    }
}

/// A quarter of the time that the trouble has lasted, so a short outage ends promptly and a long one costs
/// little. `chance`, from 0 to 1, keeps a fleet from returning all at once.
pub fn pause(failing_for: Duration, longest: Duration, chance: f64) -> Duration {
    (failing_for / 4).clamp(FIRST_PAUSE, longest).mul_f64(0.5 + chance / 2.0)
}

pub fn chance() -> f64 {
    f64::from(getrandom::u32().unwrap_or(u32::MAX)) / f64::from(u32::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_retry_is_prompt_and_later_ones_are_bounded() {
        let seconds = |failing_for, chance| {
            pause(Duration::from_secs(failing_for), LONGEST_PAUSE, chance).as_secs_f64()
        };
        assert_eq!([seconds(0, 0.0), seconds(0, 1.0), seconds(20, 1.0)], [0.125, 0.25, 5.0]);
        assert_eq!([seconds(86_400, 0.0), seconds(86_400, 1.0)], [15.0, 30.0]);
    }
}
