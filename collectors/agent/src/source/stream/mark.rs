//! Knows an audit record again, whether it comes from the kernel, from a plugin, or from a RAW or ENRICHED log.

use std::path::Path;

use sealtrace_events::{Line, Stamp};
use sealtrace_evidence::sha256;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::follow::{Follower, Likeness};

/// auditd cuts very long records short.
const COMPARED_BYTES: usize = 1024;

/// A serial further below the highest is not a late event's.
const MOST_OVERTAKEN: u32 = 1024;

pub type Digest = [u8; 12];

pub fn parse(text: &[u8]) -> Option<Line<'_>> {
    Line::parse(text.trim_ascii_end())
}

/// Leaves the type out, as auditd may know fewer names than the agent does.
pub fn digest(line: &Line) -> Digest {
    let body = line.record.body;
    let body = body[..body.len().min(COMPARED_BYTES)].trim_ascii_end();
    let hash = sha256(&[&line.stamp.millis.to_be_bytes(), &line.stamp.serial.to_be_bytes(), body]);
    *hash.first_chunk().expect("a hash is longer")
}

/// The stamp, unless auditd made the record and numbered it itself.
pub fn kernel_stamp(line: &Line) -> Option<Stamp> {
    (!line.record.kind.starts_with(b"DAEMON_")).then_some(line.stamp)
}

/// The last record that was taken.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    pub digest: String,
    /// The latest time so far. A record's own is when its call began, which can be long ago.
    pub millis: i64,
    /// The highest so far in its boot.
    pub serial: u32,
}

impl Mark {
    /// Moves on to `line`, but for the digest.
    pub fn advance(&mut self, line: &Line) {
        if let Some(Stamp { millis, serial }) = kernel_stamp(line) {
            let is_new_boot = millis > self.millis && self.serial.saturating_sub(serial) > MOST_OVERTAKEN;
            self.serial = if is_new_boot { serial } else { self.serial.max(serial) };
        }
        self.millis = self.millis.max(line.stamp.millis);
    }

    pub fn likeness(&self, line: &Line) -> Likeness {
        if line.stamp.millis > self.millis
            || kernel_stamp(line).is_some_and(|stamp| stamp.serial > self.serial)
        {
            Likeness::Later
        } else if hex::encode(digest(line)) == self.digest {
            Likeness::Same
        } else {
            Likeness::Earlier
        }
    }

    /// A follower of `log` that starts after this record, and what the line before its start is like.
    pub fn find_in(&self, log: &Path) -> Result<Option<(Follower, Likeness)>> {
        let nanoseconds = u64::try_from(self.millis).unwrap_or(0).saturating_mul(1_000_000);
        Follower::after(log, nanoseconds, |text| {
            parse(text).map_or(Likeness::Later, |line| self.likeness(&line))
        })
    }
}
