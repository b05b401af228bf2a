//! The watched command, and whatever it leaves behind.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::{Arc, OnceLock};

use rustix::io::retry_on_intr;
use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, set_child_subreaper, wait};

use super::signals::Waker;
use crate::error::{Error, Result, reason, spawn, tell};

/// As a shell has them.
const CANNOT_RUN: u8 = 126;
const NOT_FOUND: u8 = 127;
const BY_SIGNAL: i32 = 128;

#[derive(Default)]
pub struct Family {
    pid: OnceLock<Pid>,
    code: OnceLock<u8>,
    all_ended: OnceLock<()>,
}

impl Family {
    /// A thread of its own starts the command, as a synchronous rule may hold that before its exec.
    pub fn start(words: &[OsString], keeps_stdout: bool, waker: Waker) -> Result<Arc<Self>> {
        // Orphans then come to us, which is how we know when the last has ended.
        set_child_subreaper(Some(getpid()))
            .map_err(|error| Error::new(format!("Cannot adopt orphans ({error}); leave the sandbox.")))?;
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]);
        if !keeps_stdout {
            // Its lines would break the JSON, or pass for events.
            command.stdout(io::stderr());
        }
        // Any hook makes this a plain fork. glibc's `posix_spawn` would leave two signals ignored, a telltale.
        // SAFETY: the hook does nothing.
        #[allow(unsafe_code)]
        let _ = unsafe { command.pre_exec(|| Ok(())) };
        let family = Arc::new(Self::default());
        let shared = family.clone();
        spawn("command", move || {
            shared.run(command, &waker);
            let _ = shared.all_ended.set(());
            waker.wake();
        })?;
        Ok(family)
    }

    fn run(&self, mut command: Command, waker: &Waker) {
        let pid = match command.spawn() {
            Ok(child) => *self.pid.get_or_init(|| Pid::from_child(&child)),
            Err(error) => {
                let program = command.get_program().display();
                tell(format!("Cannot run {program} ({}); check the command.", reason(&error)));
                let _ =
                    self.code.set(if error.kind() == ErrorKind::NotFound { NOT_FOUND } else { CANNOT_RUN });
                return;
            }
        };
        waker.wake();
        while let Ok(Some((ended, status))) = retry_on_intr(|| wait(WaitOptions::empty())) {
            let code = status.exit_status().or(status.terminating_signal().map(|signal| BY_SIGNAL + signal));
            if let Some(code) = code.filter(|_| ended == pid) {
                let _ = self.code.set(code as u8);
                waker.wake();
            }
        }
    }

    /// The command's, once it has ended.
    pub fn exit_code(&self) -> Option<u8> {
        self.code.get().copied()
    }

    pub fn has_started(&self) -> bool {
        self.pid.get().is_some() || self.has_ended()
    }

    pub fn has_ended(&self) -> bool {
        self.all_ended.get().is_some()
    }

    pub fn signal(&self, signal: Signal) {
        if let Some(pid) = self.pid.get().filter(|_| self.exit_code().is_none()) {
            let _ = kill_process(*pid, signal);
        }
    }
}
