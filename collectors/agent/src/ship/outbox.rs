//! All that the sealing thread and the shipping threads share. The blocks themselves pass through the spool.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::error::Error;

#[derive(Default)]
struct Counts {
    sealed: u64,
    acknowledged: u64,
    /// How many polls the server has answered.
    polls: u64,
    /// Why the last attempt failed, if it did.
    trouble: Option<Error>,
}

#[derive(Default)]
pub struct Outbox {
    counts: Mutex<Counts>,
    changed: Condvar,
    abandoned: AtomicBool,
    seals_on: AtomicBool,
}

impl Outbox {
    pub fn new(sealed: u64, acknowledged: u64) -> Self {
        let counts = Counts { sealed, acknowledged: acknowledged.min(sealed), ..Counts::default() };
        Self { counts: Mutex::new(counts), ..Self::default() }
    }

    /// Blocks numbered below `sealed` are durable, and their keys erased.
    pub fn offer(&self, sealed: u64) {
        self.update(|counts| counts.sealed = sealed);
    }

    /// The count falls when a server has been restored from a backup.
    pub fn acknowledge(&self, acknowledged: u64) {
        self.update(|counts| (counts.acknowledged, counts.trouble) = (acknowledged, None));
    }

    pub fn report(&self, trouble: Error) {
        self.update(|counts| counts.trouble = Some(trouble));
    }

    /// Shipping has ended for good, for the reason last reported.
    pub fn abandon(&self) {
        self.update(|_| self.abandoned.store(true, Ordering::SeqCst));
    }

    pub fn is_abandoned(&self) -> bool {
        self.abandoned.load(Ordering::SeqCst)
    }

    /// For when shipping is about to end for a cause that a new start would not cure.
    pub fn seal_on_regardless(&self) {
        self.seals_on.store(true, Ordering::SeqCst);
    }

    /// Shipping has ended, and the run must end with it.
    pub fn has_failed(&self) -> bool {
        self.is_abandoned() && !self.seals_on.load(Ordering::SeqCst)
    }

    pub fn trouble(&self) -> Option<Error> {
        self.counts().trouble.clone()
    }

    pub fn acknowledged(&self) -> u64 {
        self.counts().acknowledged
    }

    pub fn unsent(&self) -> Range<u64> {
        let counts = self.counts();
        counts.acknowledged..counts.sealed
    }

    pub fn is_empty(&self) -> bool {
        self.unsent().is_empty()
    }

    /// Waits until block `number` is sealed, and returns how many are.
    pub fn wait_for_block(&self, number: u64) -> u64 {
        let waited = self.changed.wait_while(self.counts(), |counts| counts.sealed <= number);
        waited.unwrap_or_else(PoisonError::into_inner).sealed
    }

    pub fn note_poll(&self) {
        self.update(|counts| counts.polls += 1);
    }

    pub fn polls(&self) -> u64 {
        self.counts().polls
    }

    /// Waits at most `timeout` for the server to have answered more than `polls` polls.
    pub fn wait_for_poll(&self, polls: u64, timeout: Duration) {
        drop(self.changed.wait_timeout_while(self.counts(), timeout, |counts| counts.polls == polls));
    }

    /// Waits at most `timeout` for all to be acknowledged, and says whether shipping is still under way.
    pub fn is_busy_after(&self, timeout: Duration) -> bool {
        let is_busy = |counts: &mut Counts| counts.acknowledged < counts.sealed && !self.is_abandoned();
        let waited = self.changed.wait_timeout_while(self.counts(), timeout, is_busy);
        waited.unwrap_or_else(PoisonError::into_inner).1.timed_out()
    }

    fn update(&self, change: impl FnOnce(&mut Counts)) {
        change(&mut self.counts());
        self.changed.notify_all();
    }

    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.counts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
