//! Sorts one host's runs into boots.

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use crate::runs::{NEAR, ROLLOVER_ZONE, Run, SLACK_MILLIS};

const LAP: u64 = 1 << 32;
/// A run is compared with this many of the latest boots. They overlap only where hosts share a name.
const MOST_CANDIDATES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub boot: usize,
    /// Added to the run's serials, it makes them rise through a rollover.
    pub shift: u64,
}

struct Boot {
    low: u64,
    high: u64,
    earliest: i64,
    latest: i64,
    anchors: HashSet<u64>,
    is_binary: bool,
}

/// Each run's place. Boots are numbered from the earliest.
pub fn assign(runs: &[&Run]) -> Vec<Place> {
    let mut places = vec![Place { boot: 0, shift: 0 }; runs.len()];
    if runs.iter().any(|run| run.key.lane.own_serials) {
        return places;
    }
    let mut by_time: Vec<_> = (0..runs.len()).collect();
    by_time.sort_by_key(|&at| (runs[at].latest, runs[at].high));
    let mut boots: Vec<Boot> = Vec::new();
    // Two runs that share an event are of one boot, even if an edited time in one says otherwise.
    let mut by_event: HashMap<(bool, (u32, i64)), Place> = HashMap::default();
    for at in by_time {
        let run = runs[at];
        let is_binary = run.key.lane.is_binary;
        let found = run
            .anchors
            .iter()
            .find_map(|&anchor| by_event.get(&(is_binary, anchor)).copied())
            .or_else(|| {
                boots.iter().enumerate().rev().take(MOST_CANDIDATES).find_map(|(number, boot)| {
                    let shift = boot.shift_for(run);
                    boot.fits(run, shift, number + 1 == boots.len()).then_some(Place { boot: number, shift })
                })
            });
        let place = found.unwrap_or_else(|| {
            let anchors = HashSet::default();
            boots.push(Boot {
                low: u64::MAX,
                high: 0,
                earliest: run.earliest,
                latest: run.latest,
                anchors,
                is_binary,
            });
            // The second lap leaves room for a run from before a rollover.
            Place { boot: boots.len() - 1, shift: LAP }
        });
        boots[place.boot].add(run, place.shift);
        by_event.extend(run.anchors.iter().map(|&anchor| ((is_binary, anchor), place)));
        places[at] = place;
    }
    places
}

impl Boot {
    fn shift_for(&self, run: &Run) -> u64 {
        let (lap, serial) = (self.high / LAP * LAP, self.high as u32);
        let is_late = |serial: u32| serial > u32::MAX - ROLLOVER_ZONE;
        if is_late(serial) && run.low < ROLLOVER_ZONE {
            lap + LAP
        } else if serial < ROLLOVER_ZONE && is_late(run.high) && run.earliest <= self.latest + SLACK_MILLIS {
            lap.saturating_sub(LAP)
        } else {
            lap
        }
    }

    /// For a run that shares no event with the boot. Runs come in the order of their latest times.
    fn fits(&self, run: &Run, shift: u64, is_latest_boot: bool) -> bool {
        let (low, high) = (shift + u64::from(run.low), shift + u64::from(run.reached));
        // The probe and the kernel count apart.
        if run.key.lane.is_binary != self.is_binary {
            return false;
        }
        // The same serial at another time.
        if run.anchors.iter().any(|&(serial, _)| self.anchors.contains(&(shift + u64::from(serial)))) {
            return false;
        }
        let overlaps_in_time = run.earliest <= self.latest + SLACK_MILLIS;
        if low > self.high {
            is_latest_boot || low - self.high <= NEAR.into()
        } else if high < self.low {
            // Lower serials at a later time: a reboot, unless the clock was set back right between the two.
            self.low - high <= 1 || run.latest <= self.earliest + SLACK_MILLIS
        } else {
            overlaps_in_time
        }
    }

    fn add(&mut self, run: &Run, shift: u64) {
        self.low = self.low.min(shift + u64::from(run.low));
        self.high = self.high.max(shift + u64::from(run.reached));
        self.earliest = self.earliest.min(run.earliest);
        self.latest = self.latest.max(run.latest);
        self.anchors.extend(run.anchors.iter().map(|&(serial, _)| shift + u64::from(serial)));
    }
}

#[cfg(test)]
mod tests {
    use sealtrace_events::Stamp;

    use super::*;
    use crate::runs::{Lane, Role, RunKey, Tracker};

    const HOUR: i64 = 3_600_000;

    /// One event every 100 ms.
    fn events(first_serial: u32, count: u32, start: i64) -> Vec<Stamp> {
        (0..count)
            .map(|n| Stamp { serial: first_serial.wrapping_add(n), millis: start + i64::from(n) * 100 })
            .collect()
    }

    /// All files' events, each once, in the order of their boots and serials.
    fn merged(files: &[Vec<Stamp>]) -> Vec<Vec<Stamp>> {
        let mut runs: Vec<(Tracker, Vec<Stamp>)> = Vec::new();
        for (log, file) in files.iter().enumerate() {
            for (record, &stamp) in (0..).zip(file) {
                if record == 0 || !runs.last().unwrap().0.fits(record, stamp) {
                    let lane = Lane { node: None, own_serials: false, is_binary: false };
                    runs.push((
                        Tracker::start(RunKey { log: log as u32, first_record: record, lane }, 0, stamp),
                        vec![],
                    ));
                }
                let (tracker, stamps) = runs.last_mut().unwrap();
                tracker.add(record, stamp, Role::End);
                stamps.push(stamp);
            }
        }
        let places = assign(&runs.iter().map(|(tracker, _)| &tracker.run).collect::<Vec<_>>());
        let mut all: Vec<_> = (runs.iter().zip(places))
            .flat_map(|((_, stamps), place)| {
                stamps.iter().map(move |&stamp| (place.boot, place.shift + u64::from(stamp.serial), stamp))
            })
            .collect();
        all.sort_by_key(|&(boot, order, stamp)| (boot, order, stamp.millis));
        all.dedup();
        all.chunk_by(|one, other| one.0 == other.0)
            .map(|boot| boot.iter().map(|event| event.2).collect())
            .collect()
    }

    #[test]
    fn a_reboot_is_found_however_few_events_came_before() {
        for count in [1, 5, 100, 5000] {
            let boots = [events(1, count, 0), events(1, 300, HOUR)];
            assert_eq!(merged(&[boots.concat()]), boots, "{count}");
        }
    }

    #[test]
    fn a_reboot_is_found_on_a_host_whose_clock_restarts_too() {
        let boots = [events(1, 1000, 5000), events(1, 2000, 5050)];
        assert_eq!(merged(&[boots.concat()]), boots);
    }

    #[test]
    fn a_rollover_is_no_reboot() {
        let boot = events(u32::MAX - 500, 1000, HOUR);
        let mut interleaved = boot.clone();
        interleaved.swap(500, 502);
        assert_eq!(merged(&[interleaved]), [boot]);
    }

    #[test]
    fn a_clock_that_is_set_back_is_no_reboot() {
        let parts = [events(1, 1000, 9 * HOUR), events(1001, 1000, HOUR)];
        assert_eq!(merged(&[parts.concat()]), [parts.concat()]);
        assert_eq!(merged(&parts), [parts.concat()]);
    }

    #[test]
    fn a_call_that_blocked_for_hours_is_no_reboot() {
        let mut boot = [events(1, 1000, 0), events(1001, 1000, 9 * HOUR)].concat();
        boot[1500].millis = 50;
        assert_eq!(merged(&[boot[1500..].to_vec(), boot[..1500].to_vec()]), [boot]);
    }

    #[test]
    fn the_records_of_an_event_meet_even_in_a_heap_of_excerpts() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..200 {
            let mut heap: Vec<_> =
                (0..40).flat_map(|_| events(random.u32(1..2000), 1, random.i64(0..900) * HOUR)).collect();
            heap.push(heap[random.usize(..30)]);
            let distinct = heap.iter().collect::<HashSet<_>>().len();
            assert_eq!(merged(&[heap]).concat().len(), distinct);
        }
    }

    #[test]
    fn a_log_listed_newest_first_is_put_in_order() {
        for earlier in [100, 1990, 2000, 2005, 3000] {
            let boots = [events(1, earlier, 0), events(1, 2000, HOUR)];
            assert_eq!(merged(&[boots.concat().into_iter().rev().collect()]), boots, "{earlier}");
        }
    }

    #[test]
    fn rotated_files_give_the_same_boots_in_any_order_overlap_or_concatenation() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..500 {
            let boots: Vec<_> =
                (0..random.i64(1..4)).map(|boot| events(1, random.u32(600..3000), boot * HOUR)).collect();
            let mut all = boots.concat();
            for _ in 0..200 {
                let at = random.usize(1..all.len());
                if all[at].serial > all[at - 1].serial {
                    all.swap(at - 1, at);
                }
            }
            let (mut files, mut start) = (Vec::new(), 0);
            while start < all.len() {
                let end = all.len().min(start + random.usize(300..1500));
                files.push(all[start.saturating_sub(random.usize(..2) * random.usize(..400))..end].to_vec());
                start = end;
            }
            random.shuffle(&mut files);
            assert_eq!(merged(&files), boots);
        }
    }
}
