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

    /// Returns how the step ended, if it took one. Skipping a `nop` saves that second stop.
    pub fn pass(&self, stub: &mut Stub, cpu: Cpu, address: u64) -> Result<Option<Stop>> {
        if !self.set.contains(&address) {
            return Ok(None);
        }
        if NOPS.contains(&stub.code(cpu, address, NOP_BYTES)?.as_str()) {
            return stub.jump(cpu, address.wrapping_add(NOP_BYTES)).map(|()| None);
        }
        // No other vCPU runs meanwhile, so none slips through.
        stub.set_breakpoint(self.trap, address, false)?;
        let stop = stub.step(cpu)?;
        stub.set_breakpoint(self.trap, address, true)?;
        Ok(Some(stop))
    }
}
