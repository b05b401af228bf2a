//! Monitors may watch monitors, but never in a cycle: each event would cause the next, and two monitors could
//! hold each other. As in the paper, no monitor is refused for that. The processes that would close a cycle
//! are left out of the youngest monitor in it; root's monitors count as the oldest.

mod circle;
#[cfg(test)]
mod tests;

pub use circle::{Member, circle_of};

/// As many as the kernel keeps for a monitor.
const MOST_EXCLUDED: usize = 64;

/// What to leave out of one monitor.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Exclusions {
    /// Its own circle first.
    pub all: Vec<u32>,
    /// Those of them that it asked for.
    pub missed: Vec<u32>,
}

/// `circles` has each monitor's processes, by precedence. `watches(place, pid)` says whether that monitor's
/// specification takes in that process.
pub fn plan(circles: &[Vec<u32>], watches: impl Fn(usize, u32) -> bool) -> Vec<Exclusions> {
    let mut watchers: Vec<Vec<usize>> = vec![Vec::new(); circles.len()];
    let mut plans = Vec::new();
    for place in 0..circles.len() {
        let mut above = vec![place];
        let mut next = 0;
        while let Some(&monitor) = above.get(next) {
            next += 1;
            for &watcher in &watchers[monitor] {
                if !above.contains(&watcher) {
                    above.push(watcher);
                }
            }
        }
        let mut all = Vec::new();
        for &pid in above.iter().flat_map(|&monitor| &circles[monitor]) {
            if !all.contains(&pid) {
                all.push(pid);
            }
        }
        for (other, circle) in circles.iter().enumerate() {
            if circle.iter().any(|pid| !all.contains(pid) && watches(place, *pid)) {
                watchers[other].push(place);
            }
        }
        all.sort_by_key(|pid| (!circles[place].contains(pid), !watches(place, *pid)));
        all.truncate(MOST_EXCLUDED);
        let missed = all.iter().copied().filter(|&pid| watches(place, pid)).collect();
        plans.push(Exclusions { all, missed });
    }
    plans
}
