//! Who is at the other end, by the kernel's word.

#![allow(unsafe_code)]

use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;

use crate::process::{self, Pinned, Status};

const USUAL_GROUPS: usize = 64;
const MOST_GROUPS: usize = 65536;

/// The ids are the effective ones at the time of connecting.
#[derive(Debug)]
pub struct Caller {
    pub uid: u32,
    pub gid: u32,
    /// With `gid`.
    pub groups: Vec<u32>,
    pub process: Pinned,
}

impl Caller {
    pub fn of(socket: &UnixStream) -> Result<Self, String> {
        let gone = "the process that connected is gone, or has changed its user; connect again";
        let peer = credentials(socket).ok_or(gone)?;
        let pid = peer.pid as u32;
        let process = Pinned::new(pid).ok_or(gone)?;
        // Pids and ids would mean something else to the monitor than to the broker.
        let is_shared = |name| process::link(pid, name) == process::link(std::process::id(), name);
        let is_native = is_shared("ns/pid") && is_shared("ns/user");
        // The pid may have been reused before it was pinned, but then only the same user's process passes.
        if Status::of(pid).is_none_or(|status| status.uids[1] != peer.uid) || !process.is_alive() {
            return Err(gone.into());
        }
        if !is_native {
            return Err("the monitor is in another pid or user namespace; run it on the host".into());
        }
        let mut groups = groups(socket, USUAL_GROUPS).or_else(|| groups(socket, MOST_GROUPS)).ok_or(gone)?;
        groups.push(peer.gid);
        Ok(Self { uid: peer.uid, gid: peer.gid, groups, process })
    }
}

/// rustix's own takes the pid to be above 0, which one from another namespace is not.
pub fn credentials(socket: &UnixStream) -> Option<libc::ucred> {
    let [pid, uid, gid] = numbers(socket, libc::SO_PEERCRED, 3)?.try_into().ok()?;
    Some(libc::ucred { pid: pid as i32, uid, gid })
}

fn groups(socket: &UnixStream, most: usize) -> Option<Vec<u32>> {
    numbers(socket, libc::SO_PEERGROUPS, most)
}

fn numbers(socket: &UnixStream, option: i32, most: usize) -> Option<Vec<u32>> {
    let mut numbers = vec![0u32; most];
    let mut bytes = size_of_val(numbers.as_slice()) as libc::socklen_t;
    // SAFETY: the kernel writes at most `bytes` bytes, which is the vector's size.
    let code = unsafe {
        libc::getsockopt(
            socket.as_raw_fd(),
            libc::SOL_SOCKET,
            option,
            numbers.as_mut_ptr().cast(),
            &raw mut bytes,
        )
    };
    numbers.truncate(bytes as usize / size_of::<u32>());
    (code == 0).then_some(numbers)
}
