//! The pipe to the agent: a line for each record, which is its kind, a space and its JSON.

use std::io::{BufWriter, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use sealtrace_events::monitor::Sealed;

/// While the agent reads nothing, other users fill only a part of the queue, and leave the rest to root.
const ROOM_FOR_USERS: usize = 4 << 20;
const ROOM_FOR_ROOT: usize = 32 << 20;
/// Beyond those, so that hits cannot crowd out the report that counts their loss.
const ROOM_FOR_REPORTS: usize = 2 << 20;
const LAST_FLUSH: Duration = Duration::from_secs(1);

pub struct Outlet {
    lines: Option<Sender<Vec<u8>>>,
    queued_bytes: Arc<AtomicUsize>,
    /// Its sender goes with the writing thread.
    written: Receiver<()>,
}

impl Outlet {
    pub fn to(pipe: impl Write + Send + 'static) -> Self {
        let ((lines, queue), (is_writing, written)) = (mpsc::channel::<Vec<u8>>(), mpsc::channel());
        let queued_bytes = Arc::new(AtomicUsize::new(0));
        let queued = Arc::clone(&queued_bytes);
        // Once the agent is gone, nothing is taken off the count, and so all further hits are unsealed.
        std::thread::spawn(move || -> std::io::Result<()> {
            let _is_writing = is_writing;
            let mut pipe = BufWriter::with_capacity(64 << 10, pipe);
            while let Ok(first) = queue.recv() {
                for line in std::iter::once(first).chain(queue.try_iter()) {
                    pipe.write_all(&line)?;
                    queued.fetch_sub(line.len(), Ordering::Relaxed);
                }
                pipe.flush()?;
            }
            Ok(())
        });
        Self { lines: Some(lines), queued_bytes, written }
    }

    pub fn has_room_for_hit(&self, owner: u32) -> bool {
        self.queued_bytes.load(Ordering::Relaxed) < room_for(owner)
    }

    pub fn has_room_for_report(&self, owner: u32) -> bool {
        self.queued_bytes.load(Ordering::Relaxed) < room_for(owner) + ROOM_FOR_REPORTS
    }

    /// Returns the record's length.
    pub fn send(&self, sealed: &Sealed) -> usize {
        let (kind, bytes) = sealed.encode();
        let line = [format!("{kind} ").as_bytes(), &bytes, b"\n"].concat();
        self.queued_bytes.fetch_add(line.len(), Ordering::Relaxed);
        self.lines.as_ref().and_then(|lines| lines.send(line).ok());
        bytes.len()
    }
}

fn room_for(owner: u32) -> usize {
    if owner == 0 { ROOM_FOR_ROOT } else { ROOM_FOR_USERS }
}

impl Drop for Outlet {
    fn drop(&mut self) {
        self.lines = None;
        _ = self.written.recv_timeout(LAST_FLUSH);
    }
}
