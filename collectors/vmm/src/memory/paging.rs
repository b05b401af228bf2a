//! The page tables of x86-64, with four levels or five.

use super::{Error, Result};

pub const PAGE: u64 = 4096;

const PRESENT: u64 = 1;
const WRITABLE: u64 = 1 << 1;
const USER: u64 = 1 << 2;
const HUGE: u64 = 1 << 7;
const FRAME: u64 = 0x000f_ffff_ffff_f000;

/// The registers of a vCPU that say how it translates addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Paging {
    pub cr3: u64,
    pub cr4: u64,
}

impl Paging {
    /// None in the firmware's first steps, and in a vCPU that has not been started.
    pub(crate) fn space(self) -> Option<Space> {
        const PAE: u64 = 1 << 5;
        const LA57: u64 = 1 << 12;
        let levels = if self.cr4 & LA57 == 0 { 4 } else { 5 };
        (self.cr4 & PAE != 0).then_some(Space { root: self.cr3 & FRAME, levels })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Space {
    /// The physical address of the top table.
    pub root: u64,
    pub levels: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Translation {
    /// `size` is that of the page, or of the hole, that the address lies in.
    Mapped {
        physical: u64,
        size: u64,
        is_writable: bool,
        is_user: bool,
    },
    Hole {
        size: u64,
    },
}

impl Space {
    /// `entry_at` reads a word of physical memory.
    pub fn translate(
        self,
        address: u64,
        mut entry_at: impl FnMut(u64) -> Result<u64>,
    ) -> Result<Translation> {
        let sign = address.cast_signed() >> (11 + 9 * self.levels);
        if sign != 0 && sign != -1 {
            return Err(Error::Absent(address));
        }
        let (mut table, mut rights, mut level) = (self.root, WRITABLE | USER, self.levels);
        loop {
            level -= 1;
            let size = PAGE << (9 * level);
            let entry = entry_at(table + address / size % 512 * 8)?;
            let is_leaf = level == 0 || entry & HUGE != 0;
            // No page is larger than a gibibyte.
            if entry & PRESENT == 0 || (is_leaf && level > 2) {
                return Ok(Translation::Hole { size });
            }
            (table, rights) = (entry & FRAME, rights & entry);
            if is_leaf {
                let physical = table & !(size - 1) | address & (size - 1);
                let (is_writable, is_user) = (rights & WRITABLE != 0, rights & USER != 0);
                return Ok(Translation::Mapped { physical, size, is_writable, is_user });
            }
        }
    }
}
