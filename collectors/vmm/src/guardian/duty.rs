//! The guardian's own side.

use std::env;
use std::io::{self, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::Path;
use std::time::Duration;

use rustix::io::{Errno, retry_on_intr};
use rustix::net::sockopt::{Timeout, set_socket_timeout};
use rustix::net::{self, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendFlags, Shutdown};

use super::{HOLD_MILLIS, MONITOR_PATH, QEMU_PID, release, word};
use crate::error::{Result, TraceError};

/// The guardian's whole life. The program should ignore the signals that end its tracer.
pub fn guard() -> Result<()> {
    let orders = || {
        let (pid, millis) =
            (env::var(QEMU_PID).ok()?.parse().ok()?, env::var(HOLD_MILLIS).ok()?.parse().ok()?);
        Some((pid, env::var_os(MONITOR_PATH)?, Duration::from_millis(millis)))
    };
    let (pid, monitor_path, hold_limit) =
        orders().ok_or_else(|| TraceError::setup("Only a tracer starts a guardian; see `vm free`."))?;
    let input = io::stdin();
    let sockets = take_post(input.as_fd(), hold_limit)?;
    let pause_is_ours = watch(input.as_fd());
    for socket in sockets {
        let _ = net::shutdown(socket, Shutdown::Both);
    }
    release(pid, Path::new(&monitor_path), pause_is_ours)
}

fn take_post(tracer: BorrowedFd<'_>, hold_limit: Duration) -> io::Result<Vec<OwnedFd>> {
    // What kills or stops the tracer's process group, or closes its terminal, must not reach this far.
    rustix::process::setsid()?;
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))];
    let mut rights = RecvAncillaryBuffer::new(&mut space);
    retry_on_intr(|| {
        net::recvmsg(tracer, &mut [IoSliceMut::new(&mut [0])], &mut rights, RecvFlags::empty())
    })?;
    let Some(RecvAncillaryMessage::ScmRights(sockets)) = rights.drain().next() else {
        return Err(io::Error::other("the tracer sent no sockets"));
    };
    let sockets = sockets.collect();
    set_socket_timeout(tracer, Timeout::Recv, Some(hold_limit))?;
    net::send(tracer, &[word::ALIVE], SendFlags::NOSIGNAL)?;
    Ok(sockets)
}

/// Returns when the tracer has ended or is overdue, and says whether it was pausing the guest.
fn watch(tracer: BorrowedFd<'_>) -> bool {
    let (mut last, mut words) = (word::ALIVE, [0; 512]);
    loop {
        match retry_on_intr(|| net::recv(tracer, &mut words, RecvFlags::empty())) {
            Ok((length @ 1.., _)) => last = words[length - 1],
            Err(Errno::AGAIN) if last == word::AT_EASE => {}
            _ => return last == word::PAUSING,
        }
    }
}
