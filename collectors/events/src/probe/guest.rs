//! What a guest's tracer says besides the calls. Both types are sealed as they are, in Postcard.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::model::{Object, Socket, Task};

/// Who saw a guest's entry from outside it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Observer {
    /// The host name of the machine that runs the guest.
    pub hypervisor: String,
    /// Calls that changed nothing about the classified data are not in the log.
    pub changes_only: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub time: i64,
    pub observer: Arc<Observer>,
    /// The process that the fact is about, if it is about one.
    pub task: Option<Arc<Task>>,
    pub fact: Fact,
}

/// Most of these stand in for earlier calls, which did not matter when they were made and so were left out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fact {
    Attached {
        release: String,
        cpus: u32,
    },
    /// Whatever has this path, or lies below it, is classified.
    Registered {
        path: Vec<u8>,
    },
    File {
        /// Its own path is not read.
        object: Object,
        names: Vec<Vec<u8>>,
        /// What the log says of its inode so far is no longer to be relied on.
        is_new: bool,
        /// It has lost these names, and has no other.
        is_deleted: bool,
    },
    Socket {
        inode: u64,
        socket: Socket,
        role: SocketRole,
        net_namespace: u32,
    },
    /// The task's process is running. If the log knows its pid, it has become this program unseen.
    Process {
        /// It was forked unseen, and may have its parent's data.
        inherits: bool,
        program: Option<Object>,
    },
    /// The task's process has this file mapped shared.
    Mapping {
        object: Object,
        writable: bool,
    },
    /// The process ended unseen.
    Gone {
        pid: u32,
    },
    /// A part of the whole list of what has held classified data, in words.
    List {
        items: Vec<String>,
    },
}

/// How a socket came by its addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SocketRole {
    Used,
    Paired,
    Connected,
    Accepted,
}

impl SocketRole {
    pub fn name(self) -> &'static str {
        match self {
            Self::Used => "used",
            Self::Paired => "paired",
            Self::Connected => "connected",
            Self::Accepted => "accepted",
        }
    }
}

impl Fact {
    /// How many items its lists have.
    pub(super) fn items(&self) -> usize {
        match self {
            Self::File { names, .. } => names.len(),
            Self::List { items } => items.len(),
            _ => 0,
        }
    }
}
