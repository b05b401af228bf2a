//! Starts the broker again whenever it ends. `run` cannot, having given up the privileges for it, so a process
//! that reads no input keeps them. It hands `run` a new pipe for each life of the broker.

use std::fs::File;
use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, parent_id};
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;
use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg};
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::{PROGRAM, Settings};
use crate::config::Config;
use crate::error::{OnPath, Result, spawn, tell};
use crate::inlet::{self, Inlet};
use crate::service::on_signals;

const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// How long a broker's process may outlast its output.
const DYING: Duration = Duration::from_secs(2);
const STOP_POLL: Duration = Duration::from_millis(100);
const CONTROL_SPACE: usize = rustix::cmsg_space!(ScmRights(1));

/// `run`'s end. The keeper and the broker stop when it is closed.
pub struct Keeper(Arc<UnixStream>);

impl Keeper {
    /// While there are privileges to hand down.
    pub fn start(config: &Config) -> Result<Self> {
        let started = UnixStream::pair().and_then(|(ours, theirs)| {
            let mut command = Settings::of(config).command("keeper", "sealtrace-keep");
            command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).process_group(0).spawn()?;
            Ok(Self(Arc::new(ours)))
        });
        started.on("start", Path::new(PROGRAM))
    }

    pub fn listen(self, stop: &Arc<AtomicBool>) -> Result<Inlet> {
        let (feeder, inlet) = inlet::channel();
        let (line, is_stopping) = (self.0.clone(), stop.clone());
        spawn("monitors", move || {
            while let Some(pipe) = next_pipe(&line) {
                feeder.read_to_end(File::from(pipe));
            }
            if !is_stopping.load(Ordering::Relaxed) {
                tell("The broker of monitors has ended for good; restart the agent to have monitors again.");
            }
        })?;
        let stop = stop.clone();
        spawn("keeper", move || {
            while !stop.load(Ordering::Relaxed) {
                thread::sleep(STOP_POLL);
            }
            let _ = self.0.shutdown(Shutdown::Write);
        })?;
        Ok(inlet)
    }
}

fn next_pipe(line: &UnixStream) -> Option<OwnedFd> {
    let mut space = [MaybeUninit::uninit(); CONTROL_SPACE];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    retry_on_intr(|| recvmsg(line, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::CMSG_CLOEXEC))
        .ok()?;
    control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut pipes) => pipes.next(),
        _ => None,
    })
}

pub(super) fn keep(settings: &Settings) -> Result<()> {
    let _ = rustix::thread::set_name(c"sealtrace-keep");
    on_signals(&[], &[SIGTERM, SIGINT, SIGHUP])?;
    let (agent, mut pause) = (parent_id(), FIRST_PAUSE);
    loop {
        let since = Instant::now();
        let ending = live_once(settings, agent);
        // A service manager signals both, and the broker may be the quicker.
        if has_agent_left_after(3 * STOP_POLL) {
            return Ok(());
        }
        if since.elapsed() > LONGEST_PAUSE {
            pause = FIRST_PAUSE;
        }
        let how = ending.map_or_else(|error| error.to_string(), |status| status.to_string());
        tell(format!("The broker of monitors has ended ({how}); it starts again in {} s.", pause.as_secs()));
        if has_agent_left_after(pause) {
            return Ok(());
        }
        pause = LONGEST_PAUSE.min(2 * pause);
    }
}

fn live_once(settings: &Settings, agent: u32) -> io::Result<ExitStatus> {
    let (reader, writer) = io::pipe()?;
    let (pipes, mut space) = ([reader.as_fd()], [MaybeUninit::uninit(); CONTROL_SPACE]);
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&pipes));
    sendmsg(io::stdin(), &[IoSlice::new(&[0])], &mut control, SendFlags::NOSIGNAL)?;
    let mut broker =
        settings.command("kept", "sealtrace-mon").arg(format!("--spare={agent}")).stdout(writer).spawn()?;
    // A thread that hangs on a client's file keeps the process from ending, but not its output.
    let _ = retry_on_intr(|| poll(&mut [PollFd::new(&reader, PollFlags::empty())], None));
    let (has_ended, ended) = mpsc::channel();
    thread::Builder::new().spawn(move || has_ended.send(broker.wait()))?;
    ended
        .recv_timeout(DYING)
        .map_err(|_| io::Error::other("but for a thread that hangs on a client's file"))?
}

fn has_agent_left_after(pause: Duration) -> bool {
    let patience = Timespec::try_from(pause).unwrap_or_default();
    poll(&mut [PollFd::new(&io::stdin(), PollFlags::IN)], Some(&patience)) == Ok(1)
}
