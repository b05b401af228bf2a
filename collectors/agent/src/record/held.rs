//! A command that waits, before its exec, until the probe is attached.

use std::ffi::OsString;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitCode};

use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, waitpid};

use crate::error::{Error, OnPath, Result, reason, tell};

/// As a shell has them.
const NOT_RUN: u8 = 127;
const BY_SIGNAL: i32 = 128;

pub struct Held {
    child: Child,
    is_released: bool,
}

impl Held {
    pub fn start(words: &[OsString]) -> Result<Self> {
        let own = Path::new("/proc/self/exe");
        let child = Command::new(own).arg0("sealtrace-agent").args(["hold", "--"]).args(words).spawn();
        let held = Self { child: child.on("start", own)?, is_released: false };
        match waitpid(Some(Pid::from_child(&held.child)), WaitOptions::UNTRACED) {
            Ok(Some((_, status))) if status.stopped() => Ok(held),
            _ => Err(Error::new("The command ended before it could be watched; try again.")),
        }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn release(&mut self) {
        self.is_released = true;
        self.signal(Signal::CONT);
    }

    pub fn signal(&self, signal: Signal) {
        let _ = kill_process(Pid::from_child(&self.child), signal);
    }

    pub fn exit_code(&mut self) -> Option<u8> {
        let status = self.child.try_wait().ok()??;
        status.code().or(status.signal().map(|signal| BY_SIGNAL + signal)).map(|code| code as u8)
    }
}

impl Drop for Held {
    /// A command that cannot be watched does not run.
    fn drop(&mut self) {
        if !self.is_released {
            let _ = self.child.kill().and_then(|()| self.child.wait());
        }
    }
}

/// The child's side. A stop needs no descriptor, so the command inherits just what `record` was given.
pub fn hold(words: &[OsString]) -> ExitCode {
    let (program, arguments) = words.split_first().expect("the command line requires a word");
    let mut command = Command::new(program);
    command.args(arguments);
    let error = kill_process(getpid(), Signal::STOP).map_or_else(Into::into, |()| command.exec());
    tell(format!("Cannot run {} ({}); check the command.", program.display(), reason(&error)));
    ExitCode::from(NOT_RUN)
}
