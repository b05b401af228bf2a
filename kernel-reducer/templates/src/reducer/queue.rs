//! The lines that have come in and have not gone out.

use std::collections::VecDeque;
use std::ops::Range;

use sealtrace_events::Stamp;

use super::run::Run;
use crate::matcher::Departure;
use crate::observer::ThreadKey;

pub(super) enum Fate {
    /// Its event is not whole yet, or waits for one with a lower serial.
    Undecided,
    /// It is part of this thread's unfinished instance.
    Held(ThreadKey),
    Kept,
    /// Kept, and a piece of an oversized line.
    Part,
    /// Kept, after a deviation, which has this boot and stamp.
    Deviating(Departure, u32, Stamp),
    /// A match takes its place.
    Replaced(Box<Run>),
    /// A match at an earlier line stands for it.
    Folded,
}

impl Fate {
    pub fn is_settled(&self) -> bool {
        match self {
            Self::Undecided | Self::Held(_) => false,
            Self::Replaced(run) => !run.is_open,
            _ => true,
        }
    }
}

pub(super) struct Slot {
    pub text: Vec<u8>,
    /// That of the text, even while it is lent.
    pub length: usize,
    pub fate: Fate,
    pub host: usize,
    /// Its host's latest time when it came.
    pub arrived: i64,
}

#[derive(Default)]
pub(super) struct Queue {
    slots: VecDeque<Slot>,
    /// The number of the first slot.
    first: u64,
    bytes: usize,
}

impl Queue {
    pub fn numbers(&self) -> Range<u64> {
        self.first..self.first + self.slots.len() as u64
    }

    /// About how much memory the lines take.
    pub fn weight(&self) -> usize {
        self.bytes + self.slots.len() * size_of::<Slot>()
    }

    pub fn push(&mut self, slot: Slot) {
        self.bytes += slot.length;
        self.slots.push_back(slot);
    }

    pub fn pop(&mut self) -> Option<Slot> {
        let slot = self.slots.pop_front()?;
        self.first += 1;
        self.bytes -= slot.length;
        Some(slot)
    }

    pub fn get(&self, number: u64) -> &Slot {
        &self.slots[(number - self.first) as usize]
    }

    pub fn fate(&mut self, number: u64) -> &mut Fate {
        &mut self.slot(number).fate
    }

    pub fn keep(&mut self, lines: &[u64]) {
        lines.iter().for_each(|&line| *self.fate(line) = Fate::Kept);
    }

    /// Drops the text of these lines, and says how long it was.
    pub fn fold(&mut self, lines: &[u64]) -> u64 {
        let mut freed = 0;
        for &line in lines {
            let slot = self.slot(line);
            freed += std::mem::take(&mut slot.length);
            (slot.text, slot.fate) = (Vec::new(), Fate::Folded);
        }
        self.bytes -= freed;
        freed as u64
    }

    /// Gives away the text of these lines, so that it can be read while fates change.
    pub fn lend(&mut self, lines: &[u64]) -> Vec<Vec<u8>> {
        lines.iter().map(|&line| std::mem::take(&mut self.slot(line).text)).collect()
    }

    pub fn take_back(&mut self, lines: &[u64], texts: Vec<Vec<u8>>) {
        for (&line, text) in lines.iter().zip(texts) {
            let slot = self.slot(line);
            if slot.length > 0 {
                slot.text = text;
            }
        }
    }

    fn slot(&mut self, number: u64) -> &mut Slot {
        &mut self.slots[(number - self.first) as usize]
    }
}
