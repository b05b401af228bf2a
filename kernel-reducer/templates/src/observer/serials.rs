//! Whether a host's events follow one another.

use sealtrace_events::Stamp;

/// An event that is further behind, or is behind and yet this much later, is of another boot.
const FURTHEST_BEHIND: u32 = 4096;
const LATER_MILLIS: i64 = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Next,
    AfterGap,
    /// Given up for lost, or logged twice.
    Behind,
    NewBoot,
}

#[derive(Default)]
pub(super) struct Serials {
    /// The highest serial and the latest time of this boot.
    reached: Option<Stamp>,
    /// Serials up to here may be missing because a match stands for them.
    pub hidden: u32,
}

impl Serials {
    pub fn place(&self, stamp: Stamp) -> Place {
        let Some(reached) = self.reached else { return Place::Next };
        match reached.serial.checked_sub(stamp.serial) {
            None if stamp.serial - 1 <= reached.serial.max(self.hidden) => Place::Next,
            None => Place::AfterGap,
            Some(..=FURTHEST_BEHIND) if stamp.millis <= reached.millis + LATER_MILLIS => Place::Behind,
            Some(_) => Place::NewBoot,
        }
    }

    pub fn take(&mut self, stamp: Stamp) -> Place {
        let place = self.place(stamp);
        if place == Place::NewBoot {
            *self = Self::default();
        }
        let reached = self.reached.get_or_insert(stamp);
        *reached =
            Stamp { millis: reached.millis.max(stamp.millis), serial: reached.serial.max(stamp.serial) };
        place
    }
}
