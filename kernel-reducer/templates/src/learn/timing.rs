//! The second pass's result: how long a template's instances take, and how far apart they begin.

use serde::Deserialize;

use super::Options;
use super::instances::Times;
use crate::limits::{LONGEST_DURATION, LONGEST_INTERVAL};
use crate::template::Template;

/// auditd's stamps move once a timer tick, which is at most 10 ms, so a difference may be that much off.
const TICK: f64 = 10e6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Timing {
    Maximum,
    /// The mean plus so many standard deviations.
    Deviations,
    None,
}

#[derive(Clone, Default)]
pub struct Profile {
    durations: Spread,
    intervals: Spread,
    is_coarse: bool,
    /// The widest duration and interval limits that matches in the log had kept. `u64::MAX` is none.
    inherited: Option<(u64, u64)>,
}

impl Profile {
    pub fn add(&mut self, times: Times) {
        match times {
            Times::Measured { duration, interval, is_coarse } => {
                self.durations.add(duration);
                interval.into_iter().for_each(|interval| self.intervals.add(interval));
                self.is_coarse |= is_coarse;
            }
            Times::Within { duration, interval } => {
                let (longest, widest) = self.inherited.unwrap_or_default();
                self.inherited = Some((
                    longest.max(duration.unwrap_or(u64::MAX)),
                    widest.max(interval.unwrap_or(u64::MAX)),
                ));
            }
        }
    }

    pub fn apply(&self, template: &mut Template, options: &Options) {
        let typical = |spread: &Spread| match options.timing {
            Timing::Deviations => spread.mean + options.deviations * spread.deviation(),
            _ => spread.maximum,
        };
        let limit = |spread: &Spread| {
            let slack = if self.is_coarse { TICK } else { 0.0 };
            let widened = typical(spread) * (1.0 + f64::from(options.headroom) / 100.0) + slack;
            (spread.count > 0.0).then(|| round_up(widened))
        };
        if options.timing == Timing::None {
            return;
        }
        let (duration, interval) = self.inherited.unzip();
        template.duration = limit(&self.durations).max(duration).filter(|&limit| limit <= LONGEST_DURATION);
        // A task that waits for requests has no period, and each lull would be a deviation.
        let is_periodic = self.intervals.deviation() <= self.intervals.mean / 2.0;
        template.interval = if is_periodic || interval.is_some() { limit(&self.intervals) } else { None }
            .max(interval)
            .filter(|&limit| limit <= LONGEST_INTERVAL);
    }
}

/// To three digits, for the person who reviews it.
fn round_up(nanoseconds: f64) -> u64 {
    let exact = (nanoseconds.ceil() as u64).max(1);
    let unit = 10u64.pow(exact.ilog10().saturating_sub(2));
    exact.div_ceil(unit).saturating_mul(unit)
}

/// By Welford's method.
#[derive(Clone, Default)]
struct Spread {
    count: f64,
    mean: f64,
    squares: f64,
    maximum: f64,
}

impl Spread {
    fn add(&mut self, nanoseconds: u64) {
        let (value, mean_before) = (nanoseconds as f64, self.mean);
        self.count += 1.0;
        self.mean += (value - mean_before) / self.count;
        self.squares += (value - mean_before) * (value - self.mean);
        self.maximum = self.maximum.max(value);
    }

    fn deviation(&self) -> f64 {
        (self.squares / self.count.max(1.0)).sqrt()
    }
}
