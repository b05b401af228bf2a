//! A vCPU's registers, as the gdbstub's `g` packet has them (QEMU's `i386-64bit.xml`):
//!
//! ```text
//! 0    rax rbx rcx rdx rsi rdi rbp rsp r8..r15 rip    8 bytes each
//! 136  eflags cs ss ds es fs gs                       4 bytes each
//! 164  fs_base gs_base k_gs_base cr0 cr2 cr3 cr4      8 bytes each
//! ```

use crate::memory::Paging;

/// The instruction pointer's number in a `P` packet.
pub const IP: u8 = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Registers {
    pub ip: u64,
    pub sp: u64,
    /// At a function's return.
    pub result: u64,
    /// At a function's entry.
    pub arguments: [u64; 4],
    pub gs_base: u64,
    code_segment: u64,
    cr3: u64,
    cr4: u64,
}

impl Registers {
    pub fn parse(hex: &str) -> Option<Self> {
        let long =
            |at: usize| Some(u64::from_str_radix(hex.get(2 * at..2 * at + 16)?, 16).ok()?.swap_bytes());
        Some(Self {
            ip: long(128)?,
            sp: long(56)?,
            result: long(0)?,
            arguments: [long(40)?, long(32)?, long(24)?, long(16)?],
            gs_base: long(172)?,
            code_segment: long(140)? & 0xffff,
            cr3: long(204)?,
            cr4: long(212)?,
        })
    }

    pub fn paging(&self) -> Paging {
        Paging { cr3: self.cr3, cr4: self.cr4 }
    }

    pub fn is_in_kernel(&self) -> bool {
        self.code_segment & 3 == 0
    }

    /// With page-table isolation, the tables that are used in user mode lack the kernel's code.
    pub fn sees_kernel(&self) -> bool {
        const USER_TABLES: u64 = 1 << 12;
        self.is_in_kernel() && self.cr3 & USER_TABLES == 0
    }
}
