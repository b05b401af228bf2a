//! What has been taken so far, from the stream or from the log.

use std::time::Instant;

use sealtrace_events::Line;

use super::StreamPosition;
use super::mark::{self, Mark};
use super::serials::Serials;

#[derive(Default)]
pub struct Tally {
    /// The boot that `serials` belong to.
    pub boot: Option<String>,
    pub serials: Serials,
    last: Option<Mark>,
    /// The last record, until its digest is needed.
    last_text: Vec<u8>,
}

impl Tally {
    pub fn resume(earlier: StreamPosition) -> Self {
        let serials = Serials::resume(earlier.serial, &earlier.missing, Instant::now());
        Self { boot: earlier.boot, serials, last: earlier.last, last_text: Vec::new() }
    }

    pub fn count(&mut self, line: &Line, is_in_boot: bool, now: impl FnOnce() -> Instant) {
        match mark::kernel_stamp(line) {
            Some(stamp) if is_in_boot => self.serials.see(stamp.serial, now),
            Some(stamp) => self.serials.see_late(stamp.serial),
            // The kernel drops the few events of auditd's own restart, which its log then lacks as well.
            None if line.record.is("DAEMON_START") => self.serials.excuse(),
            None => {}
        }
    }

    pub fn take(&mut self, line: &Line, text: &[u8]) {
        self.last.get_or_insert_default().advance(line);
        text.clone_into(&mut self.last_text);
    }

    pub fn mark(&self) -> Option<Mark> {
        let mut last = self.last.clone()?;
        if let Some(line) = mark::parse(&self.last_text) {
            last.digest = hex::encode(mark::digest(&line));
        }
        Some(last)
    }
}
