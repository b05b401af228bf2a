//! The protocol between a monitor and the broker. Only those two use this module; it is no part of
//! the library's promise, though each version of the protocol is.
//!
//! Over a Unix stream socket, each message is a frame: `length: u32`, then that many bytes, of which
//! the first says what it is. Numbers are little-endian and of fixed width; `layout.rs` has the rest.
//! One connection is one monitor: it starts with `Create`, and closing it deletes the monitor.

mod codec;
mod frames;
mod layout;

use std::time::Duration;

pub use codec::{Malformed, Wire, decode};
pub use frames::{Inbox, frame, send};

use crate::{Event, Spec};

pub const VERSION: u16 = 1;
pub const MAX_REQUEST: usize = 1 << 20;
pub const MAX_REPLY: usize = 4 << 20;
pub const MAX_NAME: usize = 64;
pub const MAX_RULES: usize = 128;
pub const MAX_TERMS: usize = 64;
pub const MAX_DEPTH: usize = 16;
/// All that Linux passes in one message, and more than `MAX_RULES` and `MAX_TERMS` together.
pub const MAX_DESCRIPTORS: usize = 253;
pub const MAX_BUFFER: u32 = 1 << 20;
pub const MAX_TIMEOUT: Duration = Duration::from_secs(3600);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request {
    /// Carries `VERSION`, and an `O_PATH` descriptor for each of `Spec::paths`. The paths themselves
    /// are the caller's claim: labels, never to be resolved. Any further descriptors are of
    /// hard-linked files in watched folders. Answered by `Created` or `Refused`.
    Create(Spec),
    /// The monitor has handled this many more events, which frees their credit and the processes
    /// that wait on them. Not answered.
    Handled(u32),
    /// Answered by `Done`.
    Enable,
    /// Answered by `Done`.
    Disable,
    /// Answered by `Done`, after every event so far and the count of drops. `Handled` need not come
    /// meanwhile.
    Flush,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply {
    /// The monitor is watching. `narrowed` says, a sentence each, what the policy took away.
    Created {
        id: u64,
        narrowed: Vec<String>,
    },
    Refused(String),
    /// A synchronous event is the last of its batch.
    Events(Vec<Event>),
    /// This many more events were dropped.
    Dropped(u64),
    /// The file of the rule at this place was deleted.
    RuleRemoved(usize),
    Done,
    /// The broker ends the monitor, for this reason.
    Ended(String),
    /// Something that the owner should know, such as a process left out to avoid a cycle.
    Notice(String),
}
