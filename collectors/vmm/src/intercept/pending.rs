//! The calls that are under way, by thread: one may sleep, and wake up on another vCPU.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::families::Until;
use crate::calls::Begun;
use crate::kernel::TaskRef;
use crate::memory::{Error, Result};

/// Each can hold two names with their paths, so this bounds them to some hundreds of MiB.
const MOST_CALLS: usize = 1 << 15;
/// An honest kernel has a few dozen places to return to.
const MOST_PLACES: usize = 256;

pub struct Awaited {
    pub begun: Begun,
    /// It returns through one of these.
    pub places: Vec<u64>,
    pub until: Until,
    /// The stack pointer at its entry. What is met further down is part of it.
    pub stack: u64,
}

#[derive(Default)]
pub struct Pending {
    calls: HashMap<TaskRef, Awaited>,
    /// How many calls are awaited at each.
    places: BTreeMap<u64, usize>,
}

impl Pending {
    pub fn has_room_for(&self, place: u64) -> bool {
        self.places.len() < MOST_PLACES || self.places.contains_key(&place)
    }

    pub fn insert(&mut self, task: TaskRef, awaited: Awaited) -> Result<()> {
        self.remove(task);
        if self.calls.len() >= MOST_CALLS {
            return Err(Error::Damaged("too many calls are under way"));
        }
        awaited.places.iter().for_each(|&place| *self.places.entry(place).or_default() += 1);
        self.calls.insert(task, awaited);
        Ok(())
    }

    pub fn remove(&mut self, task: TaskRef) -> Option<Awaited> {
        let awaited = self.calls.remove(&task)?;
        awaited.places.iter().for_each(|&place| *self.places.entry(place).or_insert(1) -= 1);
        self.places.retain(|_, calls| *calls > 0);
        Some(awaited)
    }

    pub fn get(&self, task: TaskRef) -> Option<&Awaited> {
        self.calls.get(&task)
    }

    pub fn iter(&self) -> impl Iterator<Item = (TaskRef, &Awaited)> {
        self.calls.iter().map(|(task, awaited)| (*task, awaited))
    }

    pub fn places(&self) -> impl Iterator<Item = u64> {
        self.places.keys().copied()
    }
}
