//! The breakpoints that QEMU has, and getting a vCPU past one.

use std::collections::BTreeSet;

use crate::error::{Result, TraceError};
use crate::qemu::{Cpu, Stop, Stub, Trap};

/// x86 has four debug registers. Emulation takes any number, and so would hide one too many.
pub const MOST_IN_HARDWARE: usize = 4;
/// The five-byte `nop`, and the same with KVM's `int3` over its first byte.
const NOPS: [&str; 2] = ["0f1f440000", "cc1f440000"];
const NOP_BYTES: u64 = 5;

pub struct Breakpoints {
    trap: Trap,
    set: BTreeSet<u64>,
}

impl Breakpoints {
    pub fn new(trap: Trap) -> Self {
        Self { trap, set: BTreeSet::new() }
    }

    pub fn count(&self) -> usize {
        self.set.len()
    }

    pub fn make(&mut self, stub: &mut Stub, wanted: BTreeSet<u64>) -> Result<()> {
        if self.trap == Trap::Hardware && wanted.len() > MOST_IN_HARDWARE {
            return Err(TraceError::setup(format!(
                "{} hardware breakpoints are needed, and a CPU has {MOST_IN_HARDWARE}; use --intercept selective.",
                wanted.len()
            )));
        }
        self.set.difference(&wanted).try_for_each(|&at| stub.set_breakpoint(self.trap, at, false))?;
        wanted.difference(&self.set).try_for_each(|&at| stub.set_breakpoint(self.trap, at, true))?;
        self.set = wanted;
        Ok(())
    }

    /// Gets the vCPU past its breakpoint without a second stop, if that is on a `nop` or is gone.
    pub fn skip(&self, stub: &mut Stub, cpu: Cpu, address: u64) -> Result<bool> {
        if !self.set.contains(&address) {
            return Ok(true);
        }
        let is_nop = NOPS.contains(&stub.code(cpu, address, NOP_BYTES)?.as_str());
        if is_nop {
            stub.jump(cpu, address.wrapping_add(NOP_BYTES))?;
        }
        Ok(is_nop)
    }

    /// No other vCPU runs meanwhile, so none slips through.
    pub fn step_over(&self, stub: &mut Stub, cpu: Cpu, address: u64) -> Result<Stop> {
        stub.set_breakpoint(self.trap, address, false)?;
        let stop = stub.step(cpu)?;
        stub.set_breakpoint(self.trap, address, true)?;
        Ok(stop)
    }
}
