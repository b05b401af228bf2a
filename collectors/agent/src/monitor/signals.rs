//! Signals as flags, and a socket that ends the monitor's wait when one is raised.

use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::Signal;

const HANDLED: [Signal; 6] =
    [Signal::INT, Signal::QUIT, Signal::TERM, Signal::HUP, Signal::USR1, Signal::USR2];

pub struct Signals {
    flags: Vec<(Signal, Arc<AtomicBool>)>,
    woken: UnixStream,
}

pub struct Waker(UnixStream);

impl Waker {
    pub fn wake(&self) {
        let _ = (&self.0).write(&[0]);
    }
}

impl Signals {
    pub fn handle(has_command: bool) -> io::Result<(Self, Waker)> {
        let (woken, waking) = UnixStream::pair()?;
        woken.set_nonblocking(true)?;
        waking.set_nonblocking(true)?;
        let (mut flags, ignored) = (Vec::new(), ignored());
        // What `nohup` or a shell ignores must reach the command ignored, and a handler would undo that.
        let stays_ignored = |signal: Signal| {
            ignored >> (signal.as_raw() - 1) & 1 == 1 && (has_command || signal == Signal::HUP)
        };
        for signal in HANDLED.into_iter().filter(|signal| !stays_ignored(*signal)) {
            let flag = Arc::new(AtomicBool::new(false));
            signal_hook::flag::register(signal.as_raw(), flag.clone())?;
            signal_hook::low_level::pipe::register(signal.as_raw(), waking.try_clone()?)?;
            flags.push((signal, flag));
        }
        // Were it ignored, the kernel would discard the command's exit code.
        signal_hook::flag::register(Signal::CHILD.as_raw(), Arc::default())?;
        Ok((Self { flags, woken }, Waker(waking)))
    }

    pub fn take(&self) -> Option<Signal> {
        self.flags.iter().find(|(_, flag)| flag.swap(false, Ordering::Relaxed)).map(|(signal, _)| *signal)
    }

    pub fn clear_wakes(&self) {
        let _ = (&self.woken).read(&mut [0; 64]);
    }
}

impl AsFd for Signals {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.woken.as_fd()
    }
}

fn ignored() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok()).unwrap_or(0)
}

/// A terminal sends Ctrl-C and Ctrl-\ to its whole foreground group, so the command has it already.
pub fn came_from_keyboard(signal: Signal) -> bool {
    const GROUP: usize = 2;
    const FOREGROUND_GROUP: usize = 5;
    let stat = std::fs::read_to_string("/proc/self/stat").unwrap_or_default();
    let after_name: Vec<_> = stat.rsplit(')').next().unwrap_or_default().split_whitespace().collect();
    [Signal::INT, Signal::QUIT].contains(&signal) && after_name.get(GROUP) == after_name.get(FOREGROUND_GROUP)
}
