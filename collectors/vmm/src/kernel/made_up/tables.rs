//! The made-up guest's page tables.

use super::{DIRECT, Guest};
use crate::memory::PAGE;

pub const WRITABLE: u64 = 2;
pub const USER: u64 = 4;

#[derive(Clone, Copy)]
pub struct Tables {
    pub root: u64,
    pub levels: u32,
}

impl Guest {
    pub(super) fn map(&mut self, tables: Tables, address: u64, physical: u64, size: u64, rights: u64) {
        const PRESENT: u64 = 1;
        const HUGE: u64 = 1 << 7;
        let mut table = tables.root;
        for span in (0..tables.levels).rev().map(|level| PAGE << (9 * level)) {
            let at = table + address / span % 512 * 8;
            if span == size {
                return self
                    .put(DIRECT + at, physical | rights | PRESENT | if size > PAGE { HUGE } else { 0 });
            }
            table = u64::from_le_bytes(self.bytes[at as usize..].as_chunks().0[0]) / PAGE * PAGE;
            if table == 0 {
                table = self.allocate(PAGE, PAGE) - DIRECT;
                self.put(DIRECT + at, table | WRITABLE | USER | PRESENT);
            }
        }
    }
}
