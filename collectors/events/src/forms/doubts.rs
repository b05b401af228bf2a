//! What a reading had to assume or leave out. The survey turns these into sentences.

use super::dates::PrintedTime;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    NoZone,
    NoYear,
    NoTime,
    NoSerial,
    Interpreted,
    AmbiguousSplit,
    FromFields,
    UnreadPart,
    CutValue,
    UnendedTitle,
    /// A line of `journalctl` that cannot be placed in time.
    UnreadJournal,
}

impl Doubt {
    pub const ALL: [Self; 11] = [
        Self::NoZone,
        Self::NoYear,
        Self::NoTime,
        Self::NoSerial,
        Self::Interpreted,
        Self::AmbiguousSplit,
        Self::FromFields,
        Self::UnreadPart,
        Self::CutValue,
        Self::UnendedTitle,
        Self::UnreadJournal,
    ];
}

#[derive(Clone, Copy, Default)]
pub struct Doubts {
    raised: u16,
    /// A zoneless time in the record, whether or not the clock could read it.
    pub time: Option<PrintedTime>,
}

impl Doubts {
    pub fn raise(&mut self, doubt: Doubt) {
        self.raised |= 1 << doubt as u16;
    }

    pub fn has(&self, doubt: Doubt) -> bool {
        self.raised & 1 << doubt as u16 != 0
    }

    pub fn is_empty(&self) -> bool {
        self.raised == 0
    }
}
