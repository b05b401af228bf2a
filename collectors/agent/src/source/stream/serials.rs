//! Finds lost events by their serials, which the kernel hands out one by one from each boot.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// An event takes its serial before it is queued, so one can overtake another.
const LATEST_ARRIVAL: Duration = Duration::from_secs(3);
const MOST_HOLES: usize = 256;
/// An excuse covers a few small jumps, soon after it is made.
const EXCUSED_EVENTS: u32 = 64;
const EXCUSE_LASTS_EVENTS: u32 = 16;

struct Hole {
    first: u32,
    count: u32,
    noticed: Instant,
}

#[derive(Default)]
pub struct Serials {
    highest: Option<u32>,
    holes: VecDeque<Hole>,
    /// Events that are given up, and not yet reported.
    lost: u64,
    excuse_left: u32,
}

impl Serials {
    /// `missing` holds the first serial and the length of each hole.
    pub fn resume(highest: Option<u32>, missing: &[(u32, u32)], now: Instant) -> Self {
        let holes = missing.iter().map(|&(first, count)| Hole { first, count, noticed: now }).collect();
        Self { highest, holes, ..Self::default() }
    }

    pub fn highest(&self) -> Option<u32> {
        self.highest
    }

    pub fn missing(&self) -> Vec<(u32, u32)> {
        self.holes.iter().map(|hole| (hole.first, hole.count)).collect()
    }

    /// How many serials lie between the highest and `serial`. `None` unless it is higher.
    pub fn skipped_by(&self, serial: u32) -> Option<u32> {
        let step = serial.wrapping_sub(self.highest.unwrap_or(serial.wrapping_sub(1)));
        (1..1 << 31).contains(&step).then(|| step - 1)
    }

    pub fn see(&mut self, serial: u32, now: impl FnOnce() -> Instant) {
        let Some(count) = self.skipped_by(serial) else { return self.see_late(serial) };
        if count > if self.excuse_left > 0 { EXCUSED_EVENTS } else { 0 } {
            self.holes.push_back(Hole { first: serial.wrapping_sub(count), count, noticed: now() });
            self.bound();
        }
        (self.highest, self.excuse_left) = (Some(serial), self.excuse_left.saturating_sub(1));
    }

    /// Only fills a hole.
    pub fn see_late(&mut self, serial: u32) {
        let holds = |hole: &Hole| serial.wrapping_sub(hole.first) < hole.count;
        let Some(index) = self.holes.iter().position(holds) else { return };
        let hole = &mut self.holes[index];
        let before = serial.wrapping_sub(hole.first);
        let after = Hole { first: serial.wrapping_add(1), count: hole.count - before - 1, ..*hole };
        hole.count = before;
        self.holes.insert(index + 1, after);
        self.holes.retain(|hole| hole.count > 0);
        self.bound();
    }

    fn bound(&mut self) {
        if self.holes.len() > MOST_HOLES {
            self.lost += self.holes.pop_front().map_or(0, |hole| u64::from(hole.count));
        }
    }

    /// The next few serials may jump a little.
    pub fn excuse(&mut self) {
        self.excuse_left = EXCUSE_LASTS_EVENTS;
    }

    /// A new boot counts anew, and fills none of the old one's holes.
    pub fn restart(&mut self) {
        self.lost += self.holes.drain(..).map(|hole| u64::from(hole.count)).sum::<u64>();
        self.highest = None;
    }

    /// How many events can no longer be expected, since the last call. Once one hole is due, so that a
    /// bad spell makes few reports, all that are at least half as old go with it.
    pub fn take_lost(&mut self, now: Instant) -> Option<u64> {
        if self.lost == 0 && now.duration_since(self.holes.front()?.noticed) < LATEST_ARRIVAL {
            return None;
        }
        while let Some(hole) = self.holes.pop_front_if(|hole| now - hole.noticed >= LATEST_ARRIVAL / 2) {
            self.lost += u64::from(hole.count);
        }
        Some(std::mem::take(&mut self.lost))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exactly_the_absent_serials_are_counted_in_any_order_and_across_the_wrap() {
        for seed in 0..200 {
            let (mut random, start) = (fastrand::Rng::with_seed(seed), Instant::now());
            let first = if seed % 2 == 0 { 7 } else { u32::MAX - 100 };
            let mut steps: Vec<u32> = (1..200).filter(|_| random.u8(..10) > 0).chain([200]).collect();
            let absent = 200 - steps.len() as u64;
            steps.extend_from_within(..50);
            steps.chunks_mut(9).for_each(|chunk| random.shuffle(chunk));

            let mut serials = Serials::resume(Some(first), &[], start);
            for step in steps {
                serials.see(first.wrapping_add(step), || start);
                serials = Serials::resume(serials.highest(), &serials.missing(), start);
            }
            assert_eq!(serials.take_lost(start), None);
            assert_eq!(serials.take_lost(start + LATEST_ARRIVAL).unwrap_or(0), absent, "seed {seed}");
            assert_eq!(serials.take_lost(start + 2 * LATEST_ARRIVAL), None);
        }
    }

    #[test]
    fn endless_holes_are_counted_in_bounded_memory() {
        let (mut serials, start) = (Serials::default(), Instant::now());
        (0..=5000).for_each(|event| serials.see(2 * event, || start));
        assert_eq!(serials.missing().len(), MOST_HOLES);
        assert_eq!(serials.take_lost(start + LATEST_ARRIVAL), Some(5000));
    }
}
