//! The probe counts from the boot, which no one can reset. This turns its times into the wall clock's.

use rustix::time::{ClockId, clock_gettime};

/// Readings that took longer than this were interrupted, and a smaller change than this is noise.
const TOLERANCE: i64 = 200_000;

#[derive(Default)]
pub struct Clock {
    offset: i64,
}

impl Clock {
    pub fn wall(&self, since_boot: u64) -> i64 {
        since_boot.cast_signed().wrapping_add(self.offset)
    }

    /// Slewing moves both clocks alike, so the offset changes only when the wall clock is set.
    pub fn follow(&mut self) {
        loop {
            let (before, wall, after) = (since_boot(), nanos(ClockId::Realtime), since_boot());
            if (after - before).cast_signed() < TOLERANCE {
                return self.adopt(wall - before.midpoint(after).cast_signed());
            }
            if self.offset != 0 {
                return;
            }
        }
    }

    fn adopt(&mut self, offset: i64) {
        if (offset - self.offset).abs() > TOLERANCE {
            self.offset = offset;
        }
    }
}

pub fn since_boot() -> u64 {
    nanos(ClockId::Boottime).cast_unsigned()
}

fn nanos(clock: ClockId) -> i64 {
    let now = clock_gettime(clock);
    now.tv_sec * 1_000_000_000 + now.tv_nsec
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_is_followed_and_noise_is_not() {
        let mut clock = Clock { offset: 5_000_000 };
        clock.adopt(5_000_900);
        assert_eq!(clock.wall(7), 5_000_007);
        clock.adopt(1_000_000);
        assert_eq!(clock.wall(7), 1_000_007);
    }
}
