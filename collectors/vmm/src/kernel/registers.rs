//! The registers that a thread entered the kernel with.

use super::{TaskRef, View};
use crate::memory::Result;

const SIZE: usize = 21 * 8;

/// `struct pt_regs`, whose layout ptrace has fixed for good.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PtRegs {
    pub r15: u64,
    pub r14: u64,
    pub r13: u64,
    pub r12: u64,
    pub bp: u64,
    pub bx: u64,
    pub r11: u64,
    pub r10: u64,
    pub r9: u64,
    pub r8: u64,
    pub ax: u64,
    pub cx: u64,
    pub dx: u64,
    pub si: u64,
    pub di: u64,
    pub orig_ax: u64,
    pub ip: u64,
    pub cs: u64,
    pub flags: u64,
    pub sp: u64,
    pub ss: u64,
}

impl PtRegs {
    pub fn arguments(&self) -> [u64; 6] {
        [self.di, self.si, self.dx, self.r10, self.r8, self.r9]
    }

    pub fn compat_arguments(&self) -> [u64; 6] {
        [self.bx, self.cx, self.dx, self.si, self.di, self.bp].map(|value| value & u64::from(u32::MAX))
    }
}

impl View<'_> {
    pub fn registers_address(&self, task: TaskRef) -> Result<u64> {
        let stack = self.word(task.0, self.layout.task_stack)?;
        Ok(stack.wrapping_add(self.kernel.anchors.stack_top).wrapping_sub(SIZE as u64))
    }

    pub fn saved_registers(&self, task: TaskRef) -> Result<PtRegs> {
        self.registers_at(self.registers_address(task)?)
    }

    pub fn registers_at(&self, address: u64) -> Result<PtRegs> {
        let bytes = self.array::<SIZE>(address, 0)?;
        let [
            r15,
            r14,
            r13,
            r12,
            bp,
            bx,
            r11,
            r10,
            r9,
            r8,
            ax,
            cx,
            dx,
            si,
            di,
            orig_ax,
            ip,
            cs,
            flags,
            sp,
            ss,
        ] = std::array::from_fn(|position| u64::from_le_bytes(bytes.as_chunks().0[position]));
        Ok(PtRegs {
            r15,
            r14,
            r13,
            r12,
            bp,
            bx,
            r11,
            r10,
            r9,
            r8,
            ax,
            cx,
            dx,
            si,
            di,
            orig_ax,
            ip,
            cs,
            flags,
            sp,
            ss,
        })
    }
}
