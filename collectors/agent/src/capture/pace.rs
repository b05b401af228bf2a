//! When a live block closes. Only a monotonic clock is used, so setting the time changes nothing.

use std::time::{Duration, Instant};

use sealtrace_evidence::Flags;

const LONGEST_OPEN: Duration = Duration::from_secs(1);
const QUIET: Duration = Duration::from_secs(1);
const BETWEEN_URGENT_BLOCKS: Duration = Duration::from_millis(100);
const HEARTBEAT: Duration = Duration::from_secs(30);

pub struct Pace {
    closed_at: Instant,
    /// When the open block got its first record.
    opened_at: Option<Instant>,
    stirred_at: Instant,
    urgent: bool,
    /// A peer is waiting for a block.
    called: bool,
    /// The last block was flagged as settled.
    settled: bool,
}

impl Pace {
    pub fn new(now: Instant) -> Self {
        Self {
            closed_at: now,
            opened_at: None,
            stirred_at: now,
            urgent: false,
            called: false,
            settled: false,
        }
    }

    /// The source gave bytes.
    pub fn stir(&mut self, now: Instant) {
        self.stirred_at = now;
    }

    /// A record went into the open block. `is_urgent` is asked only if the answer matters.
    pub fn record(&mut self, now: Instant, is_urgent: impl FnOnce() -> bool) {
        self.stir(now);
        self.opened_at.get_or_insert(now);
        self.urgent = self.urgent || is_urgent();
    }

    /// As [`Self::record`], for one that is not the source's, and so must not keep a block from being settled.
    pub fn record_aside(&mut self, now: Instant, is_urgent: bool) {
        self.opened_at.get_or_insert(now);
        self.urgent |= is_urgent;
    }

    /// Peers that call at about the same time share a block.
    pub fn call(&mut self) {
        self.called = true;
    }

    /// The flags of the block to close now, if one is due. A backlog is history, and so never urgent.
    pub fn due(&self, now: Instant, caught_up: bool) -> Option<Flags> {
        let quiet = caught_up && now - self.stirred_at >= QUIET;
        let due = self.opened_at.is_some_and(|opened| now - opened >= LONGEST_OPEN)
            || (self.called || caught_up && self.urgent) && now - self.closed_at >= BETWEEN_URGENT_BLOCKS
            || quiet && !self.settled
            || now - self.closed_at >= HEARTBEAT;
        due.then_some(if quiet { Flags::SETTLED } else { Flags::NONE })
    }

    pub fn closed(&mut self, now: Instant, flags: Flags) {
        *self =
            Self { stirred_at: self.stirred_at, settled: flags.contains(Flags::SETTLED), ..Self::new(now) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// When blocks close, and whether settled, given the milliseconds at which lines arrive.
    fn closings(lines: impl Fn(u64) -> Option<bool>, caught_up: bool, until: u64) -> Vec<(u64, bool)> {
        let start = Instant::now();
        let mut pace = Pace::new(start);
        let close_at = |millis| {
            let now = start + Duration::from_millis(millis);
            if let Some(urgent) = lines(millis) {
                pace.record(now, || urgent);
            }
            let flags = pace.due(now, caught_up)?;
            pace.closed(now, flags);
            Some((millis, flags == Flags::SETTLED))
        };
        (0..=until).step_by(10).filter_map(close_at).collect()
    }

    #[test]
    fn an_idle_host_sends_heartbeats() {
        assert_eq!(closings(|_| None, true, 70_000), [(1000, true), (31_000, true), (61_000, true)]);
    }

    #[test]
    fn a_block_closes_after_a_second_and_a_settled_one_follows() {
        let lines = |millis| matches!(millis, 200 | 700).then_some(false);
        assert_eq!(closings(lines, true, 5000), [(1200, false), (1700, true)]);
    }

    #[test]
    fn an_exec_closes_at_once_but_a_storm_only_ten_times_a_second() {
        assert_eq!(
            closings(|millis| (millis == 500).then_some(true), true, 5000),
            [(500, false), (1500, true)]
        );
        assert_eq!(closings(|_| Some(true), true, 3000).len(), 30);
    }

    #[test]
    fn a_backlog_is_neither_urgent_nor_settled() {
        assert_eq!(closings(|millis| (millis == 500).then_some(true), false, 5000), [(1500, false)]);
    }
}
