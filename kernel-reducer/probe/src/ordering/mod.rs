//! Puts what the kernel has held back where it would have stood, and holds back what follows until then.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use sealtrace_events::probe::{Detail, Entry};

use crate::probe::Item;

/// About what a plain call takes in the queue.
const CALL_BYTES: usize = 256;
/// From here on, the earliest place should be given up.
const CROWDED_BYTES: usize = 16 << 20;
/// The news of that comes through the ring, behind all that is there already. If it has still not come by
/// here, further calls are counted as lost, which lets the reader catch up.
const MOST_BYTES: usize = 256 << 20;

/// A call's exit in nanoseconds since boot, but never before that of an earlier arrival.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    time: u64,
    arrival: u64,
}

impl Place {
    /// The place of a later call that the same hold has kept.
    pub fn or_later(self, exited: u64) -> Self {
        Self { time: self.time.max(exited), ..self }
    }
}

#[derive(Default)]
pub struct Ordering {
    latest: Place,
    /// What came in its turn, each with its weight.
    passed: VecDeque<(Place, usize, Item)>,
    /// What came after its turn. Items of one place stay in the order of their insertion.
    late: BTreeMap<(Place, u64), Item>,
    insertions: u64,
    kept: BTreeSet<Place>,
    bytes: usize,
}

impl Ordering {
    /// A loss has no time, and takes 0.
    pub fn push(&mut self, exited: u64, mut item: Item) {
        if self.size() > MOST_BYTES {
            let events = match &item {
                Item::Entry(entry) => entry.events(),
                Item::Lost(events) => *events,
                Item::Busy => 0,
            };
            if let Some((_, _, Item::Lost(earlier))) = self.passed.back_mut() {
                return *earlier += events;
            }
            item = Item::Lost(events);
        }
        let weight = if self.kept.is_empty() { 0 } else { weight(&item) };
        let place = self.arrive(exited);
        self.bytes += weight;
        self.passed.push_back((place, weight, item));
    }

    /// Nothing passes the place until it is freed.
    pub fn keep(&mut self, exited: u64) -> Place {
        let place = self.arrive(exited);
        self.kept.insert(place);
        place
    }

    pub fn shift(&mut self, place: &mut Place, exited: u64) {
        self.free(*place);
        *place = place.or_later(exited);
        self.kept.insert(*place);
    }

    pub fn free(&mut self, place: Place) {
        self.kept.remove(&place);
    }

    /// At a kept place, or after one.
    pub fn insert(&mut self, place: Place, item: Item) {
        if self.size() > MOST_BYTES {
            return self.push(0, item);
        }
        self.insertions += 1;
        self.late.insert((place, self.insertions), item);
    }

    pub fn pop(&mut self) -> Option<Item> {
        let passed = self.passed.front().map(|&(place, ..)| place);
        let late = self.late.first_key_value().map(|(&(place, _), _)| place);
        let first = passed.into_iter().chain(late).min()?;
        if self.kept.first().is_some_and(|&kept| kept < first) {
            return None;
        }
        if late == Some(first) {
            return self.late.pop_first().map(|(_, item)| item);
        }
        let (_, weight, item) = self.passed.pop_front()?;
        self.bytes -= weight;
        Some(item)
    }

    pub fn is_crowded(&self) -> bool {
        self.size() > CROWDED_BYTES
    }

    fn size(&self) -> usize {
        self.bytes + self.late.len() * CALL_BYTES
    }

    fn arrive(&mut self, exited: u64) -> Place {
        self.latest = Place { time: self.latest.time.max(exited), arrival: self.latest.arrival + 1 };
        self.latest
    }
}

fn weight(item: &Item) -> usize {
    let Item::Entry(Entry::Call(call)) = item else { return CALL_BYTES };
    let text = |detail: &Detail| match detail {
        Detail::Arguments { list, .. } => list.iter().map(|word| size_of_val(word) + word.len()).sum(),
        Detail::Path { name: text, .. } | Detail::WorkingDirectory(text) => text.len(),
        _ => 0,
    };
    CALL_BYTES + call.details.iter().map(|detail| size_of_val(detail) + text(detail)).sum::<usize>()
}
