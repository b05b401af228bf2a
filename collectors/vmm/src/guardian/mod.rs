//! The guardian: a process that frees the guest when its tracer ends or falls silent.
//!
//! It holds the tracer's two sockets too. By shutting them down it makes sure that a tracer that wakes
//! up later can do nothing more, and makes room for its own connections. Detaching takes the same way.

mod duty;
mod release;

use std::ffi::OsString;
use std::io::{self, IoSlice, Read};
use std::mem::MaybeUninit;
use std::net::Shutdown;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

pub use duty::guard;
pub use release::{Freed, free, release};
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, send, sendmsg};
use rustix::process::{Pid, Signal, kill_process};

use crate::error::{Result, TraceError};

const QEMU_PID: &str = "SEALTRACE_GUARDIAN_PID";
const MONITOR_PATH: &str = "SEALTRACE_GUARDIAN_QMP";
const HOLD_MILLIS: &str = "SEALTRACE_GUARDIAN_MILLIS";
const START_PATIENCE: Duration = Duration::from_secs(30);
const BETWEEN_BEATS: Duration = Duration::from_millis(100);

/// The tracer's messages are one byte each, and each says all that there is to know.
mod word {
    pub const ALIVE: u8 = b'a';
    /// If the guest is paused, then by the tracer and not by its admin.
    pub const PAUSING: u8 = b'p';
    /// The guest runs without breakpoints until the next word, however long that takes.
    pub const AT_EASE: u8 = b'e';
}

#[derive(Clone)]
pub struct Orders {
    /// With these, this same program calls `guard`.
    pub arguments: Vec<OsString>,
    pub qemu_pid: u32,
    pub monitor_path: PathBuf,
    pub hold_limit: Duration,
}

/// The tracer's handle on it.
pub struct Guardian {
    child: Child,
    line: UnixStream,
    last: (u8, Instant),
}

impl Guardian {
    /// Returns once it is on guard.
    pub fn start(orders: &Orders, sockets: [BorrowedFd<'_>; 2]) -> Result<Self> {
        Self::spawn(orders, sockets).map_err(|error| {
            TraceError::setup(format!("Cannot start the guest's guardian ({error}); raise the task limit."))
        })
    }

    fn spawn(orders: &Orders, sockets: [BorrowedFd<'_>; 2]) -> io::Result<Self> {
        let (line, theirs) = UnixStream::pair()?;
        line.set_read_timeout(Some(START_PATIENCE))?;
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))];
        let mut rights = SendAncillaryBuffer::new(&mut space);
        rights.push(SendAncillaryMessage::ScmRights(&sockets));
        sendmsg(&line, &[IoSlice::new(&[word::ALIVE])], &mut rights, SendFlags::NOSIGNAL)?;
        let child = Command::new("/proc/self/exe")
            .arg0(std::env::args_os().next().unwrap_or_default())
            .args(&orders.arguments)
            .env(QEMU_PID, orders.qemu_pid.to_string())
            .env(MONITOR_PATH, &orders.monitor_path)
            .env(HOLD_MILLIS, orders.hold_limit.as_millis().to_string())
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .spawn()?;
        let mut guardian = Self { child, line, last: (word::ALIVE, Instant::now()) };
        guardian.line.read_exact(&mut [0]).inspect_err(|_| guardian.kill())?;
        Ok(guardian)
    }

    /// False if it has ended, or has not been listening for a long time.
    pub fn beat(&mut self, is_pausing: bool) -> bool {
        let word = if is_pausing { word::PAUSING } else { word::ALIVE };
        (word == self.last.0 && self.last.1.elapsed() < BETWEEN_BEATS) || self.say(word)
    }

    pub fn stand_at_ease(&mut self) {
        self.say(word::AT_EASE);
    }

    fn say(&mut self, word: u8) -> bool {
        let is_heard = send(&self.line, &[word], SendFlags::NOSIGNAL | SendFlags::DONTWAIT).is_ok();
        if is_heard {
            self.last = (word, Instant::now());
        }
        is_heard
    }

    /// Has it free the guest, unless it has done so already. False if it could not.
    pub fn dismiss(&mut self) -> bool {
        let _ = self.line.shutdown(Shutdown::Write);
        if matches!(self.child.try_wait(), Ok(None)) {
            // Someone may have stopped it.
            let _ = kill_process(Pid::from_child(&self.child), Signal::CONT);
        }
        self.child.wait().is_ok_and(|status| status.success())
    }

    pub fn kill(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
