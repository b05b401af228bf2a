//! A template: one path through a program's loop.

use std::fmt;
use std::net::SocketAddr;

use sealtrace_events::SocketAddress;
use sealtrace_events::probe::Object;
use sealtrace_events::text::lossless;

use crate::calls;
use crate::limits::LONGEST_DURATION;

const FILE_TYPE: u32 = 0o170000;
const FIFO: u32 = 0o010000;
const SOCKET: u32 = 0o140000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Template {
    pub program: Vec<u8>,
    /// The thread's name (`comm`); `None` for any.
    pub thread: Option<Vec<u8>>,
    /// The last, and only it, is a wait.
    pub steps: Vec<Step>,
    /// At most so many nanoseconds from the first call's entry to the wait's.
    pub duration: Option<u64>,
    /// At most so many nanoseconds from the first call of the thread's previous instance to this one's.
    pub interval: Option<u64>,
}

impl Template {
    pub fn duration_limit(&self) -> u64 {
        self.duration.unwrap_or(LONGEST_DURATION)
    }

    /// The steps without the wait.
    pub fn calls(&self) -> &[Step] {
        self.steps.split_last().map_or(&[], |(_, calls)| calls)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Step {
    /// The kernel's name, such as `pread64`.
    pub call: &'static str,
    /// `None` for a wait, whose other fields say nothing.
    pub descriptor: Option<i32>,
    pub object: Name,
    /// The call's third argument; `None` for any.
    pub size: Option<u64>,
    pub outcome: Outcome,
}

impl Step {
    pub fn wait(call: &'static str) -> Self {
        Self { call, descriptor: None, object: Name::Unknown, size: None, outcome: Outcome::Exactly(0) }
    }

    pub fn is_wait(&self) -> bool {
        calls::is_wait(self.call)
    }

    /// Whether a call that was seen, given as an exact step, may stand here.
    pub fn allows(&self, seen: &Self) -> bool {
        self.descriptor == seen.descriptor
            && self.call == seen.call
            && (self.descriptor.is_none()
                || (self.size.is_none() || self.size == seen.size)
                    && self.outcome.allows(seen.outcome)
                    && self.object.allows(&seen.object))
    }
}

/// What a descriptor stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Name {
    /// Absolute, or the kernel's word for an object outside any folder, such as `[eventfd]`.
    Path(Vec<u8>),
    Pipe,
    Socket,
    /// The other end of a connected Internet socket.
    Peer(SocketAddr),
    /// auditd's text does not show where the descriptor came from.
    Unknown,
}

impl Name {
    /// The most exact name of an object that the probe saw.
    pub fn of(object: &Object) -> Self {
        match (&object.socket, object.mode & FILE_TYPE) {
            (Some(socket), _) => match SocketAddress::parse(&socket.remote) {
                Some(SocketAddress::Inet(peer)) => Self::Peer(peer),
                _ => Self::Socket,
            },
            _ if !object.path.is_empty() => Self::Path(object.path.clone()),
            (_, FIFO) => Self::Pipe,
            (_, SOCKET) => Self::Socket,
            _ => Self::Unknown,
        }
    }

    pub fn allows(&self, seen: &Self) -> bool {
        self == seen || matches!((self, seen), (Self::Socket, Self::Peer(_)))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Path(path) => out.write_str(&lossless(path)),
            Self::Pipe => out.write_str("pipe"),
            Self::Socket => out.write_str("socket"),
            Self::Peer(peer) => peer.fmt(out),
            Self::Unknown => out.write_str("unknown"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Outcome {
    /// A negative result is an error's number.
    Exactly(i64),
    /// Some data moved.
    Positive,
}

impl Outcome {
    pub fn allows(self, seen: Self) -> bool {
        self == seen || matches!((self, seen), (Self::Positive, Self::Exactly(1..)))
    }
}
