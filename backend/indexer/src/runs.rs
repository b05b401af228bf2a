//! Runs: stretches of one source in which one host's serials and times fit a single boot.
//!
//! Cutting a run is always safe, since `boots` joins again what belongs together. So any doubt cuts.

use std::ops::Range;

use sealtrace_events::reduced::MatchRecord;
use sealtrace_events::text::unsigned;
use sealtrace_events::{Line, Stamp};
use serde::{Deserialize, Serialize};

/// How many serials a record can lag behind the newest and still be ordinary interleaving.
const WINDOW: u32 = 256;
/// Events this close in serial belong together whatever their clocks say.
pub const NEAR: u32 = 16;
/// No reboot is quicker than this.
pub const SLACK_MILLIS: i64 = 2000;
/// Serials this close to either end of their range may be on the two sides of a rollover.
pub const ROLLOVER_ZONE: u32 = 1 << 24;
const MOST_ANCHORS: usize = 64;

/// The lines of a source that are numbered by one counter.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Lane {
    pub node: Option<Vec<u8>>,
    /// Their serials are not the kernel's, so they are put in order by time.
    pub own_serials: bool,
    /// They are the probe's binary records, which the agent numbers.
    pub is_binary: bool,
}

impl Lane {
    pub const BINARY: Self = Self { node: None, own_serials: false, is_binary: true };
    /// Monitors' records. They are put in order by [`Self::place`].
    pub const MONITORS: Self = Self { node: None, own_serials: true, is_binary: true };

    /// The stamp whose order is a record's index. So a monitor's event is never late, whatever its time.
    pub fn place(record: u64) -> Stamp {
        Stamp { millis: (record >> 16) as i64, serial: record as u32 }
    }

    pub fn of(line: &Line<'_>) -> Self {
        Self { node: line.node.map(Vec::from), own_serials: line.record.has_own_serial(), is_binary: false }
    }

    #[inline]
    pub fn holds(&self, line: &Line<'_>) -> bool {
        !self.is_binary
            && self.node.as_deref() == line.node
            && self.own_serials == line.record.has_own_serial()
    }

    #[inline]
    pub fn order(&self, stamp: Stamp) -> u64 {
        if self.own_serials {
            (stamp.millis as u64) << 16 | u64::from(stamp.serial & 0xffff)
        } else {
            stamp.serial.into()
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RunKey {
    pub log: u32,
    pub first_record: u64,
    pub lane: Lane,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    pub key: RunKey,
    pub source: u32,
    pub end_record: u64,
    pub low: u32,
    pub high: u32,
    /// The counter has come at least this far by `latest`, with the serials that matches hide.
    pub reached: u32,
    /// A call is stamped when it starts, so `earliest` can be far too early. `latest` is never too late.
    pub earliest: i64,
    pub latest: i64,
    /// The times of the serials that are multiples of `stride`. Two runs of one boot agree on them.
    pub anchors: Vec<(u32, i64)>,
    stride: u32,
}

/// The part of a run that lies in one block.
#[derive(Clone, Debug)]
pub struct Span {
    pub block: u64,
    pub records: Range<u64>,
    pub low: u64,
    pub high: u64,
}

impl Span {
    /// Adds a line to the last span, or starts another.
    #[inline]
    pub fn extend(spans: &mut Vec<Self>, block: u64, record: u64, order: u64) {
        match spans.last_mut().filter(|span| span.block == block) {
            Some(span) => {
                span.records.end = record + 1;
                span.low = span.low.min(order);
                span.high = span.high.max(order);
            }
            None => spans.push(Self { block, records: record..record + 1, low: order, high: order }),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Role {
    Other,
    Call,
    /// The last record of an event.
    End,
    /// A match or one of the probe's entries. Nothing before it is still to come.
    Whole,
}

impl Role {
    #[inline]
    pub fn of(line: &Line<'_>) -> Self {
        match line.record.kind {
            b"SYSCALL" => Self::Call,
            b"PROCTITLE" | b"EOE" => Self::End,
            b"SEALTRACE_MATCH" => Self::Whole,
            _ => Self::Other,
        }
    }
}

/// How far a match in auditd's text reaches.
#[derive(Clone, Copy)]
pub struct Extent {
    /// Its calls, which have all returned soon after `end`, take up the serials to this one at least.
    reached: u32,
    last: u32,
    end: i64,
}

impl Extent {
    pub fn of(line: &Line<'_>) -> Option<Self> {
        let MatchRecord { count, end, replaced, .. } = MatchRecord::parse(&line.record)?;
        let replaced = replaced.filter(|replaced| replaced.last_serial > line.stamp.serial)?;
        // Each key begins with the number of its steps.
        let steps = replaced
            .keys
            .split(|&byte| byte == b',')
            .filter_map(|key| unsigned(key.split(|&byte| byte == b'*').next()?, 10));
        let events = steps.fold(0, u64::saturating_add).saturating_mul(count.into());
        // The last wait may go on for long, so it does not count.
        let reach = events.saturating_sub(2).min((replaced.last_serial - line.stamp.serial).into());
        Some(Self { reached: line.stamp.serial + reach as u32, last: replaced.last_serial, end })
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Recent {
    serial: u32,
    millis: i64,
    furthest: Role,
}

/// Follows the run that a lane is in.
#[derive(Clone, Serialize, Deserialize)]
pub struct Tracker {
    pub run: Run,
    /// The latest serials, each at its remainder by `WINDOW`.
    recent: Vec<Option<Recent>>,
    previous: (u32, i64),
    last_hidden: Option<u32>,
}

impl Tracker {
    pub fn start(key: RunKey, source: u32, Stamp { serial, millis }: Stamp) -> Self {
        let end_record = key.first_record;
        let (low, high, earliest, latest) = (serial, serial, millis, millis);
        let run = Run {
            key,
            source,
            end_record,
            low,
            high,
            reached: serial,
            earliest,
            latest,
            anchors: Vec::new(),
            stride: 1,
        };
        Self { run, recent: vec![None; WINDOW as usize], previous: (serial, millis), last_hidden: None }
    }

    fn recall(&self, serial: u32) -> Option<Recent> {
        self.recent[(serial % WINDOW) as usize].filter(|recent| recent.serial == serial)
    }

    #[inline]
    pub fn fits(&self, record: u64, Stamp { serial, millis }: Stamp) -> bool {
        let run = &self.run;
        // Runs are told apart by their records, so one record is never in two.
        if run.key.lane.own_serials || record < run.end_record {
            return true;
        }
        if let Some(recent) = self.recall(serial) {
            return recent.millis == millis;
        }
        let (previous_serial, previous_millis) = self.previous;
        let is_at_low_end = previous_serial - run.low < NEAR;
        // Some exports list the newest event first.
        let descends = is_at_low_end
            && serial < run.low.saturating_add(NEAR)
            && run.low.saturating_sub(serial) < ROLLOVER_ZONE
            && millis <= previous_millis + SLACK_MILLIS;
        if descends || (is_at_low_end && run.high - previous_serial > NEAR) {
            return descends;
        }
        if serial > run.high {
            if serial <= run.reached {
                return millis <= run.latest + SLACK_MILLIS;
            }
            let rolls_back = run.high < ROLLOVER_ZONE && serial > u32::MAX - ROLLOVER_ZONE;
            return serial - run.high <= NEAR || (!rolls_back && millis >= run.earliest - SLACK_MILLIS);
        }
        let lag = run.high - serial;
        lag < WINDOW && (millis <= run.latest + SLACK_MILLIS || (serial > run.low && lag <= NEAR))
    }

    #[inline]
    pub fn add(&mut self, record: u64, Stamp { serial, millis }: Stamp, role: Role) {
        let run = &mut self.run;
        run.end_record = record + 1;
        self.previous = (serial, millis);
        let recent = &mut self.recent[(serial % WINDOW) as usize];
        if let Some(known) = recent.as_mut().filter(|known| (known.serial, known.millis) == (serial, millis))
        {
            known.furthest = known.furthest.max(role);
            return;
        }
        *recent = Some(Recent { serial, millis, furthest: role });
        (run.low, run.high) = (run.low.min(serial), run.high.max(serial));
        run.reached = run.reached.max(serial);
        (run.earliest, run.latest) = (run.earliest.min(millis), run.latest.max(millis));
        if serial & (run.stride - 1) == 0 && !run.key.lane.own_serials {
            run.anchors.push((serial, millis));
            if run.anchors.len() > MOST_ANCHORS {
                run.stride = run.stride.checked_mul(2).unwrap_or(run.stride);
                run.anchors.retain(|(serial, _)| serial.is_multiple_of(run.stride));
                run.anchors.truncate(MOST_ANCHORS);
            }
        }
    }

    /// After the match's line was added.
    pub fn extend(&mut self, Extent { reached, last, end }: Extent) {
        (self.run.reached, self.run.latest) = (self.run.reached.max(reached), self.run.latest.max(end));
        self.last_hidden = self.last_hidden.max(Some(last));
    }

    /// For a source that is still being written: the lowest serial that may yet get another record.
    /// Only the newest few are held back, since they cannot be searched meanwhile.
    pub fn unfinished(&self) -> Option<u32> {
        let run = &self.run;
        let mut unfinished = None;
        for serial in (run.low.max(run.high.saturating_sub(NEAR - 1))..=run.high).rev() {
            match self.recall(serial) {
                Some(Recent { furthest: Role::Whole, .. }) => break,
                None if Some(serial) <= self.last_hidden => {}
                Some(Recent { furthest: Role::End, millis, .. }) if millis < run.latest - SLACK_MILLIS => {
                    break;
                }
                Some(Recent { furthest: Role::End, .. }) => {}
                Some(Recent { furthest: Role::Other, .. }) if serial < run.high => {}
                _ => unfinished = Some(serial),
            }
        }
        unfinished.filter(|_| !run.key.lane.own_serials)
    }
}
