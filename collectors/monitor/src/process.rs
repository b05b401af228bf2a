//! What `/proc` says of a process. Only files are read that no process can make its reader wait for: `stat`,
//! `cmdline` and `maps` take locks that an `exec` from a hanging file system holds.

use std::fs;
use std::os::fd::OwnedFd;
use std::path::PathBuf;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, PidfdFlags, pidfd_open};

/// Deeper chains of parents are cut off.
const MOST_ANCESTORS: usize = 256;
/// systemd gives this capability to every session.
const WAKE_ALARM: u64 = 1 << 35;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Status {
    pub pid: u32,
    pub parent: u32,
    /// The thread that traces it, or 0.
    pub tracer: u32,
    pub is_stopped: bool,
    /// Other threads of its process may still be there.
    pub has_ended: bool,
    /// Real, effective, saved and file-system.
    pub uids: [u32; 4],
    pub gids: [u32; 4],
    permitted_capabilities: u64,
    pending_for_thread: u64,
    pending_for_process: u64,
}

impl Status {
    pub fn of(tid: u32) -> Option<Self> {
        Self::parse(&String::from_utf8_lossy(&fs::read(format!("/proc/{tid}/status")).ok()?))
    }

    fn parse(text: &str) -> Option<Self> {
        // The kernel escapes a line break in the process's name, so no line can be forged.
        let value = |key: &str| text.split('\n').find_map(|line| Some(line.strip_prefix(key)?.trim()));
        let ids = |key: &str| {
            let ids: Vec<u32> = value(key)?.split('\t').map_while(|id| id.parse().ok()).collect();
            ids.try_into().ok()
        };
        Some(Self {
            pid: value("Tgid:")?.parse().ok()?,
            parent: value("PPid:")?.parse().ok()?,
            tracer: value("TracerPid:")?.parse().ok()?,
            is_stopped: value("State:")?.starts_with('T'),
            has_ended: value("State:")?.starts_with(['Z', 'X']),
            uids: ids("Uid:")?,
            gids: ids("Gid:")?,
            permitted_capabilities: u64::from_str_radix(value("CapPrm:")?, 16).ok()?,
            pending_for_thread: u64::from_str_radix(value("SigPnd:")?, 16).ok()?,
            pending_for_process: u64::from_str_radix(value("ShdPnd:")?, 16).ok()?,
        })
    }

    /// Stricter than `kill(2)`: stopping a privileged program at a chosen call would win any race against it.
    pub fn may_be_held_by(&self, uid: u32) -> bool {
        let is_contained = || link(self.pid, "ns/user") != link(std::process::id(), "ns/user");
        let is_plain = || {
            self.gids == [self.gids[0]; 4]
                && (self.permitted_capabilities & !WAKE_ALARM == 0 || is_contained())
        };
        self.pid != 1 && (uid == 0 || self.uids == [uid; 4] && is_plain())
    }

    pub fn may_be_seen_by(&self, uid: u32) -> bool {
        uid == 0 || self.uids[..3].contains(&uid)
    }

    pub fn thread_awaits(&self, signal: i32) -> bool {
        self.pending_for_thread >> (signal - 1) & 1 == 1
    }

    pub fn process_awaits(&self, signal: i32) -> bool {
        self.pending_for_process >> (signal - 1) & 1 == 1
    }

    /// The parent first.
    pub fn ancestors(&self) -> Vec<u32> {
        let parents = std::iter::successors(Some(self.parent), |&pid| Some(Self::of(pid)?.parent));
        parents.take_while(|&pid| pid != 0).take(MOST_ANCESTORS).collect()
    }
}

/// A pid, and a way to tell that it still means the same process.
#[derive(Debug)]
pub struct Pinned {
    pub pid: u32,
    handle: OwnedFd,
}

impl Pinned {
    pub fn new(pid: u32) -> Option<Self> {
        Some(Self { pid, handle: pidfd_open(as_pid(pid)?, PidfdFlags::empty()).ok()? })
    }

    pub fn is_alive(&self) -> bool {
        let mut ended = [PollFd::new(&self.handle, PollFlags::IN)];
        poll(&mut ended, Some(&Timespec::default())) != Ok(1)
    }
}

pub fn as_pid(pid: u32) -> Option<Pid> {
    Pid::from_raw(pid.try_into().ok()?)
}

pub fn all() -> Vec<u32> {
    numbers_in("/proc")
}

pub fn threads(pid: u32) -> Vec<u32> {
    numbers_in(&format!("/proc/{pid}/task"))
}

pub fn descriptors(pid: u32) -> Vec<u32> {
    numbers_in(&format!("/proc/{pid}/fd"))
}

/// Where `/proc/PID/NAME` points. The file system that it points into is not asked.
pub fn link(pid: u32, name: &str) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{pid}/{name}")).ok()
}

fn numbers_in(folder: &str) -> Vec<u32> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_root_holds_a_program_that_has_rights_of_its_own() {
        let text = "Name:\tx\\nUid:\t7\t7\t7\t7\nState:\tT (stopped)\nTgid:\t9\nPPid:\t2\nTracerPid:\t0\n\
                    Uid:\t1000\t5\t0\t5\nGid:\t1\t2\t3\t4\nSigPnd:\t0000000000040000\nShdPnd:\t0\n\
                    CapPrm:\t0000000800000000\n";
        let status = Status::parse(text).unwrap();
        assert_eq!([0, 1000, 5, 7].map(|uid| status.may_be_held_by(uid)), [true, false, false, false]);
        let plain = Status { pid: std::process::id(), uids: [1000; 4], gids: [1; 4], ..status.clone() };
        assert!(plain.may_be_held_by(1000) && !plain.may_be_held_by(5));
        assert!(!Status { gids: [1, 1, 2, 1], ..plain.clone() }.may_be_held_by(1000));
        assert!(!Status { permitted_capabilities: 4, ..plain }.may_be_held_by(1000));
        assert!(status.is_stopped && status.thread_awaits(libc::SIGSTOP));
        assert!(!status.process_awaits(libc::SIGSTOP));
    }
}
