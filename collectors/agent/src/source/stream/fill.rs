//! Reads from auditd's log what a stream has missed. The log has the same records in the same order, so it is
//! read from the last one taken until it meets the stream again.

use std::collections::{HashSet, VecDeque};
use std::path::Path;
use std::time::{Duration, Instant};

use sealtrace_events::{Line, Stamp};

use super::mark::{self, Digest, Mark};
use crate::error::{Result, tell};
use crate::follow::{Follower, Item, Likeness, Position};

/// How long auditd may take to log a record, and after a boot, to start.
const LOG_PATIENCE: Duration = Duration::from_secs(2);
pub const BOOT_PATIENCE: Duration = Duration::from_secs(30);
const REMEMBERED_RECORDS: usize = 8192;
/// Events overtake each other, so a later one in the log does not at once mean that the stream's is absent.
const OVERTAKING_RECORDS: u32 = 256;

/// The latest records from the log, which the stream may bring again.
#[derive(Default)]
pub struct Filled {
    order: VecDeque<(Digest, Option<Stamp>)>,
    digests: HashSet<Digest>,
    misses: usize,
}

impl Filled {
    /// Returns the stamp of a record that is forgotten to make room.
    fn add(&mut self, line: &Line) -> Option<Stamp> {
        let digest = mark::digest(line);
        self.digests.insert(digest);
        self.order.push_back((digest, mark::kernel_stamp(line)));
        self.misses = 0;
        let is_full = self.order.len() > REMEMBERED_RECORDS;
        let (oldest, stamp) = self.order.pop_front_if(|_| is_full)?;
        self.digests.remove(&oldest);
        stamp
    }

    pub fn has(&self, line: &Line) -> bool {
        !self.digests.is_empty() && self.digests.contains(&mark::digest(line))
    }

    /// The stream gave a new record. After many, it has left the log behind.
    pub fn note_miss(&mut self) {
        self.misses += 1;
        if self.misses == REMEMBERED_RECORDS {
            *self = Self::default();
        }
    }
}

pub enum Step {
    /// The line is in the caller's buffer.
    Line,
    Stirring,
    /// The log has nothing more for now.
    End,
}

/// One interruption of the stream, from its start until the stream is trusted again.
#[derive(Default)]
pub struct Fill {
    follower: Option<Follower>,
    /// Lines up to this one were taken already. The log lacked it when it was searched.
    awaited: Option<Mark>,
    /// The log held the last record taken, or an earlier one, and has lost nothing since.
    is_anchored: bool,
    /// The stream's records up to this one are in the log's part that is sealed, or about to be.
    passed: Option<Stamp>,
    /// Of the last line read.
    stamp: Option<Stamp>,
    /// How many lines were later than the stream's first.
    beyond: u32,
    waiting_since: Option<Instant>,
    at_end: bool,
    pub has_read: bool,
    pub after_overrun: bool,
}

impl Fill {
    /// For a first run, which like the file source starts where the log does or where it was left.
    pub fn from_start(log: &Path, files: &[Position]) -> Self {
        let follower = log.exists().then(|| readable(Follower::open(log, files))).flatten();
        Self { follower, is_anchored: true, ..Self::default() }
    }

    pub fn after(log: &Path, mark: &Mark) -> Self {
        let Some((follower, likeness)) = readable(mark.find_in(log)).flatten() else {
            return Self::default();
        };
        let is_exact = likeness == Likeness::Same;
        Self {
            follower: Some(follower),
            awaited: (!is_exact).then(|| mark.clone()),
            is_anchored: likeness != Likeness::Later,
            passed: is_exact.then_some(Stamp { millis: mark.millis, serial: mark.serial }),
            ..Self::default()
        }
    }

    pub fn step(&mut self, text: &mut Vec<u8>, filled: &mut Filled) -> Step {
        let item = self.follower.as_mut().map(Follower::next).and_then(readable);
        self.at_end = matches!(item, None | Some(Item::End));
        let bytes = match item {
            Some(Item::Line(bytes) | Item::LinePart(bytes)) => bytes,
            Some(Item::Stirring) => return Step::Stirring,
            Some(Item::End) => return Step::End,
            Some(Item::Loss(_)) => {
                (self.is_anchored, self.passed) = (false, None);
                return Step::Stirring;
            }
            None => {
                (self.follower, self.is_anchored, self.passed) = (None, false, None);
                return Step::End;
            }
        };
        self.waiting_since = None;
        if let Some(line) = mark::parse(bytes) {
            match self.awaited.as_ref().map(|mark| mark.likeness(&line)) {
                Some(Likeness::Earlier) => return Step::Stirring,
                Some(Likeness::Same) => {
                    self.awaited = None;
                    return Step::Stirring;
                }
                _ => {}
            }
            self.stamp = mark::kernel_stamp(&line);
            if let Some(Stamp { millis, serial }) = filled.add(&line) {
                let millis = self.passed.map_or(millis, |passed| passed.millis.max(millis));
                self.passed = Some(Stamp { millis, serial });
            }
        }
        self.has_read = true;
        text.clear();
        text.extend_from_slice(bytes);
        Step::Line
    }

    /// Whether the stream brings a record from too far back to be remembered, as a plugin that waited does.
    pub fn has_passed(&self, line: &Line) -> bool {
        let both = mark::kernel_stamp(line).zip(self.passed);
        both.is_some_and(|(stamp, passed)| stamp.serial <= passed.serial && stamp.millis <= passed.millis)
    }

    /// Whether to stop waiting for `first`, the stream's next record, to show in the log.
    pub fn gives_up_on(&mut self, first: Option<Stamp>, is_new_boot: bool, now: Instant) -> bool {
        let is_beyond =
            |(last, first): (Stamp, Stamp)| last.serial > first.serial && last.millis >= first.millis;
        self.beyond += u32::from(self.stamp.take().zip(first).is_some_and(is_beyond));
        let patience = if is_new_boot && self.beyond == 0 { BOOT_PATIENCE } else { LOG_PATIENCE };
        self.follower.is_none()
            || self.beyond >= OVERTAKING_RECORDS
            || self.at_end && now - *self.waiting_since.get_or_insert(now) >= patience
    }

    /// Whether all that auditd logged during the interruption has been read.
    pub fn is_complete(&self, has_met_stream: bool) -> bool {
        self.is_anchored && (has_met_stream || self.beyond > 0)
    }

    pub fn has_unread_lines(&self) -> bool {
        self.follower.is_some() && !self.at_end
    }

    pub fn watch(&mut self) {
        // An error comes up again at the next read.
        let _ = self.follower.as_mut().map(Follower::watch);
    }
}

/// The stream is worth sealing even without its log.
fn readable<T>(result: Result<T>) -> Option<T> {
    result.inspect_err(|error| tell(format!("The log cannot fill in for the stream: {error}"))).ok()
}
