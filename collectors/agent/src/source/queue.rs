//! A bounded queue of lines between two threads, so that a stream is read while a block is being synced.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::error::Result;

/// Stands where lines were dropped for want of room.
pub const OVERRUN: &[u8] = b"!overrun\n";
/// Stands where the sender went away.
pub const HANG_UP: &[u8] = b"!hang-up\n";

/// The taker holds as much again.
const MOST_BYTES: usize = 4 << 20;
/// How long a thread that fills a queue may block before it looks at [`Queue::is_closing`].
pub const READ_PATIENCE: Duration = Duration::from_millis(200);

#[derive(Default)]
struct Contents {
    lines: Vec<u8>,
    closing: bool,
    ended: bool,
}

#[derive(Default)]
pub struct Queue {
    contents: Mutex<Contents>,
    changed: Condvar,
}

impl Queue {
    /// A queue that `fill` feeds on a thread of its own, and that ends when `fill` does.
    pub fn filled_by(name: &str, fill: impl FnOnce(&Self) + Send + 'static) -> Result<Arc<Self>> {
        struct EndOnExit(Arc<Queue>);
        impl Drop for EndOnExit {
            fn drop(&mut self) {
                self.0.contents().ended = true;
                self.0.changed.notify_all();
            }
        }
        let queue = Arc::new(Self::default());
        let guard = EndOnExit(queue.clone());
        crate::error::spawn(name, move || fill(&guard.0))?;
        Ok(queue)
    }

    /// Waits for room.
    pub fn push(&self, line: &[u8]) {
        let waited = self.changed.wait_while(self.contents(), |contents| contents.lines.len() >= MOST_BYTES);
        self.append(waited.unwrap_or_else(PoisonError::into_inner), line);
    }

    /// Never waits. One [`OVERRUN`] stands for all the lines that found no room.
    pub fn push_or_drop(&self, line: &[u8]) {
        let contents = self.contents();
        if contents.lines.len() < MOST_BYTES {
            self.append(contents, line);
        } else if !contents.lines.ends_with(OVERRUN) {
            self.append(contents, OVERRUN);
        }
    }

    fn append(&self, mut contents: MutexGuard<'_, Contents>, line: &[u8]) {
        if contents.lines.is_empty() {
            self.changed.notify_all();
        }
        contents.lines.extend_from_slice(line);
    }

    /// Replaces `lines` by all that is queued, waiting at most `patience` for the first.
    /// `false` means that there was nothing, and never will be.
    pub fn take(&self, lines: &mut Vec<u8>, patience: Duration) -> bool {
        let mut contents = self.contents();
        if !patience.is_zero() {
            let is_idle = |contents: &mut Contents| contents.lines.is_empty() && !contents.ended;
            let waited = self.changed.wait_timeout_while(contents, patience, is_idle);
            contents = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
        lines.clear();
        std::mem::swap(lines, &mut contents.lines);
        if lines.len() >= MOST_BYTES {
            self.changed.notify_all();
        }
        !(lines.is_empty() && contents.ended)
    }

    /// Asks the filling thread to queue what it has been sent, and end.
    pub fn close(&self) {
        self.contents().closing = true;
    }

    pub fn is_closing(&self) -> bool {
        self.contents().closing
    }

    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.contents.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_finds_no_room_leaves_one_marker() {
        let (queue, line, mut taken) = (Queue::default(), [b'a'; 1 << 10], Vec::new());
        (0..2 * MOST_BYTES / line.len()).for_each(|_| queue.push_or_drop(&line));
        assert!(queue.take(&mut taken, Duration::ZERO));
        assert_eq!(&taken[MOST_BYTES..], OVERRUN);
        queue.push_or_drop(b"next\n");
        queue.take(&mut taken, Duration::ZERO);
        assert_eq!(taken, b"next\n");
    }
}
