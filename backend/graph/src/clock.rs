//! Turns the probe's times into ticks, which never step back as its clock can.

use serde::{Deserialize, Serialize};

/// No entry is logged this late, so a time that lags by more shows that the clock was set back.
const LONGEST_LAG: i64 = 2_000_000_000;
/// A shorter silence is not suspected of hiding a step forward.
const SHORTEST_LEAP: i64 = 100_000_000;
const LONGEST_CATCH_UP_STRIDE: i64 = 1_000_000;
/// The year 2200, which no stamp passes either. It leaves room for sums of ticks.
const LATEST: i64 = 7_258_118_400_000_000_000;

/// The ticks between which a call ran.
#[derive(Clone, Copy, Debug)]
pub struct Interval {
    pub entered: i64,
    pub exited: i64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Clock {
    latest_reading: i64,
    /// The ticks on both sides of the latest silence.
    leap: (i64, i64),
}

impl Clock {
    /// Places a call after the tick `previous`. Ticks never run faster than time, so a call's duration,
    /// counted back from its exit, covers all that it overlapped.
    pub fn place(&mut self, entered: i64, exited: i64, previous: i64) -> Interval {
        let exited = exited.min(LATEST);
        let entered = entered.min(exited);
        let elapsed = exited - std::mem::replace(&mut self.latest_reading, exited);
        if previous - exited > LONGEST_LAG {
            // At half speed, ticks keep calls apart and still let the clock catch up.
            let tick = previous + (elapsed / 2).clamp(1, LONGEST_CATCH_UP_STRIDE);
            return Interval { entered: tick - (exited - entered), exited: tick };
        }
        if exited - previous > SHORTEST_LEAP {
            self.leap = (previous, exited);
        }
        Interval { entered, exited: exited.max(previous + 1) }
    }

    /// The earliest that a call can have begun, if the latest silence was really the clock being set forward.
    pub fn before_leap(&self, entered: i64) -> i64 {
        let (from, to) = self.leap;
        if entered < to { (entered - (to - from)).max(0) } else { entered }
    }
}

/// The tick that lies as far after `tick` as `ended` does after `began`.
pub fn after(tick: i64, began: i64, ended: i64) -> i64 {
    tick.saturating_add(ended.saturating_sub(began).max(0)).min(LATEST).max(tick)
}
