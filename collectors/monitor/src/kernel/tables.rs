//! The maps that say what each monitor wants, and the order in which they may change.

use std::time::Duration;

use aya::Pod;
use aya::maps::{Array, HashMap, MapData};
use rustix::time::{ClockId, clock_gettime};

use super::Slot;
use super::compile::Compiled;
use super::error::{Error, Result};
use super::layout::{Counters, Credit, FILTER_BYTES, FileKey, FileRules, Monitor, Pins, Switches};
use super::programs::Programs;

pub struct Table<T: Pod>(Array<MapData, T>, &'static str);

impl<T: Pod> Table<T> {
    fn take(programs: &mut Programs, name: &'static str) -> Result<Self> {
        Ok(Self(programs.take_map(name)?, name))
    }

    pub fn get(&self, index: u32) -> Result<T> {
        self.0.get(&index, 0).map_err(Error::refused(self.1))
    }

    pub fn set(&mut self, index: u32, value: &T) -> Result<()> {
        self.0.set(index, value, 0).map_err(Error::refused(self.1))
    }
}

pub struct Tables {
    monitors: Table<Monitor>,
    exclusions: Table<Pins>,
    switchboard: Table<Switches>,
    filters: Table<[u8; FILTER_BYTES]>,
    files: HashMap<MapData, FileKey, FileRules>,
    pub credits: Table<Credit>,
    pub counters: Table<Counters>,
    pub misses: Table<u64>,
    generation: u32,
}

impl Tables {
    pub fn take(programs: &mut Programs) -> Result<Self> {
        Ok(Self {
            monitors: Table::take(programs, "monitors")?,
            exclusions: Table::take(programs, "exclusions")?,
            switchboard: Table::take(programs, "switchboard")?,
            filters: Table::take(programs, "filters")?,
            files: programs.take_map("files")?,
            credits: Table::take(programs, "credits")?,
            counters: Table::take(programs, "counters")?,
            misses: Table::take(programs, "misses")?,
            generation: 0,
        })
    }

    /// The programs pass over a monitor until the generation reaches its serial.
    pub fn next_serial(&self) -> u32 {
        self.generation + 1
    }

    pub fn fill(&mut self, slot: Slot, compiled: &mut Compiled) -> Result<()> {
        let mut filter = [0; FILTER_BYTES];
        compiled.files.keys().for_each(|inode| filter[inode.number as usize % FILTER_BYTES] = 1);
        self.filters.set(slot.index, &filter)?;
        self.counters.set(slot.index, &Counters::default())?;
        compiled.monitor.serial = slot.serial;
        compiled.monitor.created = since_boot().as_nanos() as u64;
        self.monitors.set(slot.index, &compiled.monitor)?;
        compiled.files.iter().try_for_each(|(&inode, watched)| {
            let key = FileKey { inode, slot: slot.index, serial: slot.serial };
            self.files.insert(key, watched.rules, 0).map_err(Error::refused("files"))
        })
    }

    /// Only the serial changes, so that a program which is reading the rest never sees root as the owner.
    pub fn retire(&mut self, slot: Slot) -> Result<()> {
        let monitor = Monitor { serial: 0, ..self.monitors.get(slot.index)? };
        self.monitors.set(slot.index, &monitor)
    }

    /// It takes effect at the next `switch`.
    pub fn exclude(&mut self, list: u32, pids: &[u32]) -> Result<()> {
        let mut pins = Pins { since: since_boot().as_nanos() as u64, ..Pins::default() };
        pins.pids
            .get_mut(..pids.len())
            .ok_or(Error::TooMany("processes to leave out"))?
            .copy_from_slice(pids);
        self.exclusions.set(list, &pins)
    }

    /// A map's value is not written at once, so the generation is raised by a write of its own.
    pub fn switch(&mut self, switches: Switches) -> Result<()> {
        self.switchboard.set(0, &Switches { generation: self.generation, ..switches })?;
        self.generation += 1;
        self.switchboard.set(0, &Switches { generation: self.generation, ..switches })
    }
}

pub fn since_boot() -> Duration {
    clock_gettime(ClockId::Boottime).try_into().unwrap_or_default()
}
