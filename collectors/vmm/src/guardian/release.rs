//! Frees a guest from whatever a tracer has left in it.

use std::thread;
use std::time::{Duration, Instant};

use crate::error::{Result, TraceError};
use crate::qemu::{Qemu, Status, Stub, Target};

const TRIES: usize = 5;
const STEP_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Freed {
    Running,
    /// It has no breakpoints any more, but it was not a breakpoint that stopped it.
    LeftPaused,
}

/// The last resort, for a guest whose tracer and guardian were both killed.
pub fn free(target: &Target) -> Result<Freed> {
    release(Qemu::find(target)?, false)
}

pub fn release(mut qemu: Qemu, mut pause_is_ours: bool) -> Result<Freed> {
    // A step that is cut short leaves its vCPU single-stepping, so it must end by itself.
    let deadline = Instant::now() + STEP_PATIENCE;
    while pause_is_ours && qemu.monitor.status()? == Status::Running && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(10));
    }
    for _ in 1..TRIES {
        match try_release(&mut qemu, pause_is_ours) {
            // Its admin has resumed it, so it was the next packet that paused it.
            Err(TraceError::Disturbed) => pause_is_ours = true,
            outcome => return outcome,
        }
    }
    try_release(&mut qemu, pause_is_ours)
}

fn try_release(qemu: &mut Qemu, pause_is_ours: bool) -> Result<Freed> {
    let may_run = match qemu.monitor.status()? {
        Status::Running | Status::Trapped => true,
        Status::Paused => pause_is_ours,
        Status::Halted => false,
    };
    let mut stub = Stub::new()?;
    stub.connect(&qemu.stub_path)?;
    if stub.choose_cpu_in_kernel(may_run)? && may_run {
        stub.detach().map(|()| Freed::Running)
    } else {
        stub.clear_breakpoints().map(|()| Freed::LeftPaused)
    }
}
