//! What the probe observes. Times are nanoseconds since 1970, and ids are those of the host's own namespaces.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::guest::{Note, Observer};
use crate::line::Stamp;
use crate::paths::NameType;
use crate::reduced::{Definition, Reason};

/// An id that is not set, as for the login of a daemon.
pub const UNSET: u32 = u32::MAX;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    Call(SystemCall),
    Snapshot(Snapshot),
    Match(Match),
    Note(Box<Note>),
}

impl Entry {
    /// When it began, which is the time that it is shown with.
    pub fn began(&self) -> i64 {
        match self {
            Self::Call(call) => call.entered,
            Self::Snapshot(snapshot) => snapshot.taken,
            Self::Match(matched) => matched.began,
            Self::Note(note) => note.time,
        }
    }

    pub fn stamp(&self, serial: u32) -> Stamp {
        Stamp { millis: self.began().max(0) / super::NANOS_PER_MILLI, serial }
    }

    /// How many events it stands for.
    pub fn events(&self) -> u64 {
        match self {
            Self::Match(matched) => u64::from(matched.count) * u64::from(matched.calls),
            _ => 1,
        }
    }
}

/// A thread, for as long as none of this changes. Entries share one, and the encoder tells them apart by address.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Task {
    pub pid: u32,
    pub tid: u32,
    pub ppid: u32,
    /// The pid that the process itself sees.
    pub inner_pid: u32,
    pub login_uid: u32,
    pub session: u32,
    /// Real, effective, saved and file-system.
    pub uids: [u32; 4],
    pub gids: [u32; 4],
    /// Empty without a terminal.
    pub terminal: Vec<u8>,
    pub name: Vec<u8>,
    pub executable: Vec<u8>,
    /// The start of the command line, with NULs between its arguments.
    pub title: Vec<u8>,
    pub cgroup_id: u64,
    /// Its path in the unified hierarchy.
    pub cgroup: Vec<u8>,
    pub namespaces: Namespaces,
    /// That of its UTS namespace.
    pub host_name: Vec<u8>,
    /// Set for a guest's thread that was seen from outside. It is sealed beside the other fields.
    #[serde(skip)]
    pub observer: Option<Arc<Observer>>,
}

/// Inode numbers, as in `/proc/PID/ns`; 0 where one is not known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Namespaces {
    pub mount: u32,
    pub pid: u32,
    pub net: u32,
    pub user: u32,
    pub uts: u32,
    pub ipc: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Device {
    pub major: u32,
    pub minor: u32,
}

/// A file, pipe or socket in the kernel.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Object {
    pub device: Device,
    pub inode: u64,
    /// As `stat` gives it, with the type.
    pub mode: u32,
    /// For a device file, the device that it stands for.
    pub special_device: Device,
    pub owner: u32,
    pub group: u32,
    /// Absolute, as its user sees it. An object outside any folder has the kernel's word for it, such as
    /// `[eventfd]` or `memfd:name`; a pipe or a socket has nothing.
    pub path: Vec<u8>,
    pub socket: Option<Socket>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Socket {
    pub family: u16,
    /// `SOCK_STREAM`, `SOCK_DGRAM` and so on.
    pub style: u16,
    /// A `struct sockaddr`, or empty.
    pub local: Vec<u8>,
    pub remote: Vec<u8>,
    /// The inode at the other end of a Unix socket, or 0.
    pub peer: u64,
}

/// A descriptor's number and what it stood for.
pub type Binding = (i32, Arc<Object>);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SystemCall {
    pub task: Arc<Task>,
    /// An `AUDIT_ARCH_*` value.
    pub arch: u32,
    pub number: u32,
    pub entered: i64,
    pub exited: i64,
    pub args: [u64; 4],
    /// Negative for an error, and absent for a call that does not return.
    pub result: Option<i64>,
    /// The sleep or wait that the thread came from, if this is its first logged call since. Waits are no events.
    pub after_wait: Option<Wait>,
    /// Those that it was given, as they stood when it began, and then those that it made.
    pub descriptors: Vec<Binding>,
    pub details: Vec<Detail>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wait {
    pub number: u32,
    pub entered: i64,
}

/// Most of these become the audit record that the kernel would have logged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Detail {
    /// The name is absolute wherever the probe could resolve it.
    Path {
        name: Vec<u8>,
        role: NameType,
        object: Option<Arc<Object>>,
    },
    WorkingDirectory(Vec<u8>),
    /// `count` is greater than the list's length if some were left out.
    Arguments {
        count: u32,
        list: Vec<Vec<u8>>,
    },
    /// A `struct sockaddr`.
    Address(Vec<u8>),
    Pair(i32, i32),
    Mapping {
        descriptor: i32,
        flags: u64,
    },
    OpenHow {
        flags: u64,
        mode: u64,
        resolve: u64,
    },
    /// The arguments that `socketcall` pointed to.
    SocketCall([u64; 4]),
    /// What a fork made. The call's result is the id that the caller sees, which may be another.
    Child {
        pid: u32,
        tid: u32,
        flags: u64,
    },
    /// The process that was signalled, traced or reached into.
    Target {
        pid: u32,
    },
    /// Something was too long or could not be read: `arguments`, `path` or `address`.
    Incomplete(String),
    /// With this call began an instance that left its templates, at this step of the nearest (from 0).
    Deviation {
        template: Arc<Definition>,
        step: u32,
        reason: Reason,
    },
}

/// A process that was there before the capture. One with very many descriptors takes several.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Snapshot {
    pub task: Arc<Task>,
    pub taken: i64,
    pub started: i64,
    pub arguments: Vec<Vec<u8>>,
    pub working_directory: Vec<u8>,
    pub program: Option<Arc<Object>>,
    /// Each with its open flags, `O_CLOEXEC` among them.
    pub descriptors: Vec<(Binding, u32)>,
    /// The files that it has mapped shared, and whether it can write there.
    pub mappings: Vec<(Arc<Object>, bool)>,
}

/// Consecutive instances of a template.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Match {
    pub task: Arc<Task>,
    pub arch: u32,
    pub template: Arc<Definition>,
    pub count: u32,
    /// The calls in one instance, without its wait.
    pub calls: u32,
    /// The first call's entry, and the entry of the last instance's wait.
    pub began: i64,
    pub ended: i64,
    pub descriptors: Vec<Binding>,
}
