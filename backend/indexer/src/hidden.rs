//! The serials that matches hide, told apart from those that are missing.
//!
//! A match says how many it hides and which is the last, but not where the others lie. Each absent serial is
//! given to the match that ends first. So the number of missing ones is exact, but within a match their place
//! may be shown too late.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// Each costs time at every gap. A host has one for each thread that is in a match.
const MOST_AT_ONCE: usize = 4096;

/// What is left of one match.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Stretch {
    /// The order of its last event.
    pub last: u64,
    /// How many of its other events lie ahead.
    pub others: u64,
    pub log: u32,
    pub is_live: bool,
    /// Another log has some of its events.
    pub is_shared: bool,
}

/// In the order of their ends.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Hidden(Vec<Stretch>);

impl Hidden {
    pub fn has_room(&self) -> bool {
        self.0.len() < MOST_AT_ONCE
    }

    pub fn add(&mut self, stretch: Stretch) {
        self.0.insert(self.0.partition_point(|known| known.last <= stretch.last), stretch);
    }

    /// Passes over `absent`, and the event that follows it. Reports what no match accounts for.
    #[inline]
    pub fn pass(&mut self, absent: Range<u64>, mut missing: impl FnMut(Range<u64>)) {
        let mut at = absent.start;
        while at < absent.end {
            let stop = self.0.first().map_or(absent.end, |first| first.last.min(absent.end));
            for stretch in &mut self.0 {
                let taken = stretch.others.min(stop - at);
                stretch.others -= taken;
                at += taken;
            }
            if at < stop {
                missing(at..stop);
            }
            at = stop + 1;
            self.0.retain(|stretch| stretch.last > stop);
        }
        self.0.retain(|stretch| stretch.last > absent.end);
    }

    /// An event of the match that ends at `last` is there after all. False if an absent serial was taken for it
    /// that no match accounts for, which is therefore missing.
    pub fn reveal(&mut self, last: u64) -> bool {
        let Some(stretch) = self.0.iter_mut().find(|stretch| stretch.last == last) else { return true };
        stretch.is_shared = true;
        if stretch.others > 0 {
            stretch.others -= 1;
            return true;
        }
        // The serial that it was given may have been another match's.
        self.0.iter_mut().find(|other| other.others > 0).map(|other| other.others -= 1).is_some()
    }

    /// Whether a log's events from this order on might change what was made of a match.
    pub fn are_touched_by(&self, log: u32, order: u64) -> bool {
        self.0.iter().any(|stretch| order <= stretch.last && (stretch.log != log || stretch.is_shared))
    }

    pub fn last(&self) -> Option<u64> {
        self.0.last().map(|stretch| stretch.last)
    }

    /// Whether an agent may yet send events that lie between the hidden ones.
    pub fn are_live(&self) -> bool {
        self.0.iter().any(|stretch| stretch.is_live)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loss_among_interleaved_matches_is_counted_exactly() {
        const SEEN: usize = 4;
        const LOST: usize = 5;
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..500 {
            // Each serial is of one of four matches, or else seen or lost.
            let owners: Vec<_> =
                (0..random.usize(1..60)).map(|_| random.usize(..=LOST)).chain([SEEN]).collect();
            let (mut hidden, mut expected, mut missing) = (Hidden::default(), 0, 0);
            for (order, &owner) in (0..).zip(&owners) {
                let own: Vec<_> =
                    (0..).zip(&owners).filter(|pair| *pair.1 == owner).map(|pair| pair.0).collect();
                if owner == LOST || (owner != SEEN && own[0] != order) {
                    continue;
                }
                hidden.pass(expected..order, |gap| missing += gap.count());
                expected = order + 1;
                if let (true, &[_, ref others @ .., last]) = (owner != SEEN, &own[..]) {
                    let others = others.len() as u64;
                    hidden.add(Stretch { last, others, log: 0, is_live: false, is_shared: false });
                }
            }
            assert_eq!(missing, owners.iter().filter(|&&owner| owner == LOST).count(), "{owners:?}");
        }
    }
}
