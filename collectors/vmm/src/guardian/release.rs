//! Frees a guest from whatever a tracer has left in it.

use std::io::ErrorKind::{TimedOut, WouldBlock};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use crate::error::{Result, TraceError};
use crate::qemu::{Qemu, Status, Stub, Target};

const TRIES: usize = 5;
const GREETING_PATIENCE: Duration = Duration::from_secs(5);
const STEP_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Freed {
    Running,
    /// It has no breakpoints any more, but it was not a breakpoint that stopped it.
    LeftPaused,
}

/// The last resort, for a guest whose tracer and guardian were both killed.
pub fn free(target: &Target) -> Result<Freed> {
    release_found(Qemu::find(target)?, &mut false)
}

/// Waits for as long as QEMU lives. It can be stuck on a disk that it flushes at a stop, and the guest would
/// stay at its breakpoint once that is over.
pub fn release(pid: u32, monitor_path: &Path, mut pause_is_ours: bool) -> Result<()> {
    loop {
        let found = Qemu::find_again(pid, monitor_path, GREETING_PATIENCE);
        match found.and_then(|qemu| qemu.map(|qemu| release_found(qemu, &mut pause_is_ours)).transpose()) {
            Err(TraceError::Link(error)) if matches!(error.kind(), TimedOut | WouldBlock) => {}
            outcome => return outcome.map(drop),
        }
    }
}

fn release_found(mut qemu: Qemu, pause_is_ours: &mut bool) -> Result<Freed> {
    // A step that is cut short leaves its vCPU single-stepping, so it must end by itself.
    let deadline = Instant::now() + STEP_PATIENCE;
    while *pause_is_ours && qemu.monitor.status()? == Status::Running && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(10));
    }
    for _ in 1..TRIES {
        match try_release(&mut qemu, pause_is_ours) {
            // Its admin has resumed it, so it was the next packet that paused it.
            Err(TraceError::Disturbed) => *pause_is_ours = true,
            outcome => return outcome,
        }
    }
    try_release(&mut qemu, pause_is_ours)
}

fn try_release(qemu: &mut Qemu, pause_is_ours: &mut bool) -> Result<Freed> {
    let may_run = match qemu.monitor.status()? {
        Status::Running | Status::Trapped => true,
        Status::Paused => *pause_is_ours,
        Status::Halted => false,
    };
    // Connecting pauses it.
    *pause_is_ours = may_run;
    let mut stub = Stub::new()?;
    stub.connect(&qemu.stub_path)?;
    if stub.choose_cpu_in_kernel(may_run)? && may_run {
        stub.detach().map(|()| Freed::Running)
    } else {
        stub.clear_breakpoints().map(|()| Freed::LeftPaused)
    }
}
