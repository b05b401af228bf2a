//! The few `ptrace` requests that a hold needs. Each must come from the thread that seized the target.
//! One that fails has met a dying thread, whose end `next_report` then gives.

#![allow(unsafe_code)]

use std::mem::MaybeUninit;

/// Why a seized thread stands still.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pause {
    /// For the tracer alone.
    Trap,
    /// Its process is stopped, as by Ctrl-Z.
    JobControl,
    /// It is about to get this signal.
    Signal(i32),
}

pub enum Report {
    Paused(Pause),
    /// It is about to get the probe's SIGSTOP.
    StoppedByProbe,
    Forked(u32),
    /// A thread that runs `exec` takes its process's id.
    Executed {
        former_tid: u32,
    },
    Ended,
}

pub fn seize(tid: u32) -> bool {
    let options = libc::PTRACE_O_TRACEFORK
        | libc::PTRACE_O_TRACEVFORK
        | libc::PTRACE_O_TRACECLONE
        | libc::PTRACE_O_TRACEEXEC;
    command(libc::PTRACE_SEIZE as _, tid, options)
}

pub fn interrupt(tid: u32) {
    command(libc::PTRACE_INTERRUPT as _, tid, 0);
}

pub fn go_on(tid: u32, signal: i32) {
    command(libc::PTRACE_CONT as _, tid, signal);
}

/// Leaves it to job control, and reports when that lets it go.
pub fn listen(tid: u32) {
    command(libc::PTRACE_LISTEN as _, tid, 0);
}

pub fn detach(tid: u32) -> bool {
    command(libc::PTRACE_DETACH as _, tid, 0)
}

/// About a thread that the calling thread has seized. It does not wait.
pub fn next_report() -> Option<(u32, Report)> {
    let mut status = 0;
    // SAFETY: the kernel writes one int, to a live one.
    let found = unsafe { libc::waitpid(-1, &mut status, libc::WNOHANG | libc::__WALL | libc::__WNOTHREAD) };
    let tid = u32::try_from(found).ok().filter(|&tid| tid != 0)?;
    if !libc::WIFSTOPPED(status) {
        return Some((tid, Report::Ended));
    }
    let report = match (status >> 16, libc::WSTOPSIG(status)) {
        (0, libc::SIGSTOP) if is_from_kernel(tid) => Report::StoppedByProbe,
        (0, signal) => Report::Paused(Pause::Signal(signal)),
        (libc::PTRACE_EVENT_STOP, libc::SIGTRAP) => Report::Paused(Pause::Trap),
        (libc::PTRACE_EVENT_STOP, _) => Report::Paused(Pause::JobControl),
        (libc::PTRACE_EVENT_EXEC, _) => Report::Executed { former_tid: message(tid) },
        _ => Report::Forked(message(tid)),
    };
    Some((tid, report))
}

/// A few calls fail with EINTR after any pause, though no handler ran. This makes them start again instead,
/// as all others do. If a handler does run, the kernel turns the code back into EINTR.
#[cfg(target_arch = "x86_64")]
pub fn hide_interruption(tid: u32) {
    use libc::{
        SYS_accept, SYS_accept4, SYS_epoll_pwait, SYS_epoll_pwait2, SYS_epoll_wait, SYS_io_getevents,
    };
    use libc::{SYS_read, SYS_recvfrom, SYS_recvmsg, SYS_rt_sigtimedwait, SYS_semop, SYS_semtimedop};
    const ERESTARTNOHAND: i64 = 514;
    const CODE_SEGMENT_OF_64_BITS: u64 = 0x33;
    const WAITS: [i64; 12] = [
        SYS_accept,
        SYS_accept4,
        SYS_epoll_pwait,
        SYS_epoll_pwait2,
        SYS_epoll_wait,
        SYS_io_getevents,
        SYS_read,
        SYS_recvfrom,
        SYS_recvmsg,
        SYS_rt_sigtimedwait,
        SYS_semop,
        SYS_semtimedop,
    ];
    // SAFETY: GETREGS writes a `user_regs_struct`, which is plain numbers.
    let Some(mut registers) = (unsafe { fetch::<libc::user_regs_struct>(libc::PTRACE_GETREGS as _, tid) })
    else {
        return;
    };
    let was_interrupted = registers.rax as i64 == -i64::from(libc::EINTR);
    if was_interrupted
        && registers.cs == CODE_SEGMENT_OF_64_BITS
        && WAITS.contains(&(registers.orig_rax as i64))
    {
        registers.rax = -ERESTARTNOHAND as u64;
        // SAFETY: SETREGS only reads the structure.
        unsafe { libc::ptrace(libc::PTRACE_SETREGS, tid, 0usize, &raw const registers) };
    }
}

#[cfg(not(target_arch = "x86_64"))]
pub fn hide_interruption(_tid: u32) {}

/// No process can give another one's signal this code.
fn is_from_kernel(tid: u32) -> bool {
    // SAFETY: GETSIGINFO writes a `siginfo_t`, which is plain numbers.
    let details = unsafe { fetch::<libc::siginfo_t>(libc::PTRACE_GETSIGINFO as _, tid) };
    details.is_some_and(|details| details.si_code == libc::SI_KERNEL)
}

fn message(tid: u32) -> u32 {
    // SAFETY: GETEVENTMSG writes one unsigned long.
    unsafe { fetch::<libc::c_ulong>(libc::PTRACE_GETEVENTMSG as _, tid) }.unwrap_or(0) as u32
}

fn command(request: i64, tid: u32, value: i32) -> bool {
    // SAFETY: the requests that come here take a number, and touch none of this process's memory.
    unsafe { libc::ptrace(request as _, tid, 0usize, value as usize) == 0 }
}

/// # Safety
/// `request` must write no more than a `T`, and any bytes must be a valid `T`.
unsafe fn fetch<T>(request: i64, tid: u32) -> Option<T> {
    let mut value = MaybeUninit::<T>::zeroed();
    // SAFETY: as the caller promised.
    unsafe { (libc::ptrace(request as _, tid, 0usize, value.as_mut_ptr()) == 0).then(|| value.assume_init()) }
}
