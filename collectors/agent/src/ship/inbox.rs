//! What the server has said that the log must hold, on its way to the sealing thread.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use sealtrace_evidence::Lifecycle;

use super::outbox::Outbox;

/// More pile up only while sealing is paused, and then the latest are the ones that count.
const MOST_NOTICES: usize = 32;

#[derive(Debug)]
pub struct Notice {
    pub event: Lifecycle,
    pub detail: Vec<u8>,
    /// The server is waiting for the block.
    pub urgent: bool,
}

#[derive(Default)]
struct Queue {
    notices: VecDeque<Notice>,
    /// The log is this long once the notices taken so far are sealed.
    sealed_at: u64,
}

pub struct Inbox {
    queue: Mutex<Queue>,
    /// The sealing thread asks once a line.
    has_notices: AtomicBool,
    outbox: Arc<Outbox>,
}

impl Inbox {
    pub fn new(outbox: Arc<Outbox>) -> Self {
        Self { queue: Mutex::default(), has_notices: AtomicBool::new(false), outbox }
    }

    /// The caller seals them all in its next block.
    pub fn take(&self) -> Vec<Notice> {
        if !self.has_notices.load(Ordering::Relaxed) {
            return Vec::new();
        }
        let mut queue = self.queue();
        self.has_notices.store(false, Ordering::Relaxed);
        queue.sealed_at = self.outbox.unsent().end + 1;
        queue.notices.drain(..).collect()
    }

    pub fn post(&self, notice: Notice) {
        let mut queue = self.queue();
        if queue.notices.len() == MOST_NOTICES {
            let least_needed = queue.notices.iter().position(|notice| !notice.urgent);
            queue.notices.remove(least_needed.unwrap_or(0));
        }
        queue.notices.push_back(notice);
        self.has_notices.store(true, Ordering::Relaxed);
    }

    /// Whether all that was posted is in durable blocks.
    pub fn is_sealed(&self) -> bool {
        let queue = self.queue();
        queue.notices.is_empty() && self.outbox.unsent().end >= queue.sealed_at
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
