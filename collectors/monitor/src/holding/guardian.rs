//! A process that outlives the broker, to continue whatever the probe stopped and the broker did not take over.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::thread;
use std::time::Duration;

use rustix::process::{PidfdFlags, Signal, getppid, pidfd_open, pidfd_send_signal};

use super::{Stops, undo_stop};
use crate::process::Status;

/// A broker that is silent for this long is frozen, and its holds with it.
const LONGEST_SILENCE: Duration = Duration::from_secs(60);
/// The kernel takes a moment to detach a dead broker's probe.
const LAST_SWEEPS: u32 = 40;
const BETWEEN_SWEEPS: Duration = Duration::from_millis(50);

/// The broker's end.
pub struct Guardian {
    pub pid: u32,
    lifeline: UnixStream,
}

impl Guardian {
    /// `command` must call [`guard`], with the list of stops from its standard input and the lifeline from its
    /// standard output.
    pub fn start(mut command: Command, stops: OwnedFd) -> io::Result<Self> {
        let (mut ours, theirs) = UnixStream::pair()?;
        // A signal to the broker's whole group must spare it.
        let pid = command.stdin(stops).stdout(OwnedFd::from(theirs)).process_group(0).spawn()?.id();
        drop(command);
        ours.read_exact(&mut [0])?;
        ours.set_nonblocking(true)?;
        Ok(Self { pid, lifeline: ours })
    }

    /// About once a second. Says whether the guardian is still there.
    pub fn reassure(&self) -> bool {
        !(&self.lifeline).write(&[0]).is_err_and(|error| error.kind() == ErrorKind::BrokenPipe)
    }

    /// As the broker ends: does the guardian's work if that is gone.
    pub fn take_leave(self, stops: &dyn Stops) {
        if !self.reassure() {
            sweep_a_while(stops);
        }
    }
}

pub fn guard(stops: &dyn Stops, mut lifeline: UnixStream) -> io::Result<()> {
    let broker = pidfd_open(getppid().ok_or(ErrorKind::NotFound)?, PidfdFlags::empty())?;
    lifeline.write_all(&[0])?;
    outlive(&broker, lifeline, LONGEST_SILENCE, stops);
    Ok(())
}

pub(super) fn outlive(broker: &OwnedFd, mut lifeline: UnixStream, silence: Duration, stops: &dyn Stops) {
    if !is_cut_after_silence(&mut lifeline, silence) {
        let _ = pidfd_send_signal(broker, Signal::KILL);
        // Whatever froze it may outlast even that, and keep the probe attached.
        while !is_cut_after_silence(&mut lifeline, BETWEEN_SWEEPS) {
            sweep(stops);
        }
    }
    sweep_a_while(stops);
}

fn sweep_a_while(stops: &dyn Stops) {
    for _ in 0..LAST_SWEEPS {
        sweep(stops);
        thread::sleep(BETWEEN_SWEEPS);
    }
}

fn is_cut_after_silence(lifeline: &mut UnixStream, silence: Duration) -> bool {
    let _ = lifeline.set_read_timeout(Some(silence));
    !io::copy(lifeline, &mut io::sink()).is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
}

pub(super) fn sweep(stops: &dyn Stops) {
    for (tid, pid) in stops.list() {
        stops.remove(tid);
        if let Some(status) = Status::of(tid).filter(|status| status.pid == pid) {
            undo_stop(&status);
        }
    }
}
