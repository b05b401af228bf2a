//! What the builder emits. Facts are only ever added: a later one about the same node supersedes the earlier.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// A hash of the host and of the event or inode that the node comes from, so a rebuild gives the same ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NodeId(pub u64);

impl NodeId {
    /// The hash is cryptographic since the logged host chooses its inputs, and a collision joins two nodes.
    pub(crate) fn derive(self, role: &str, parts: &[&[u8]]) -> Self {
        let mut hash = Sha256::new().chain_update(self.0.to_le_bytes()).chain_update(role);
        for part in parts {
            hash.update((part.len() as u32).to_le_bytes());
            hash.update(part);
        }
        Self(u64::from_le_bytes(*hash.finalize().first_chunk().expect("a digest has 32 bytes")))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Moment {
    /// Rises with every event of a host, and stays near its clock in nanoseconds. Causality uses this.
    pub tick: i64,
    /// The event's own time in milliseconds, which can step back. People are shown this.
    pub millis: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeKind {
    Process,
    File,
    Socket,
    Pipe,
}

impl NodeKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Process => "process",
            Self::File => "file",
            Self::Socket => "socket",
            Self::Pipe => "pipe",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    pub id: NodeId,
    pub kind: NodeKind,
    pub at: Moment,
    /// What sort of file or socket it is, such as `directory` or `accepted`.
    pub variety: Option<&'static str>,
    /// A process's name, or what stands in for a name where an object has none.
    pub label: Option<Arc<str>>,
    pub pid: Option<u32>,
    pub executable: Option<Arc<str>>,
    pub command: Option<Arc<str>>,
    pub user: Option<Arc<str>>,
    /// The container that a process runs in, as its runtime's commands show it.
    pub container: Option<Arc<str>>,
    pub remote: Option<Arc<str>>,
    pub local: Option<Arc<str>>,
}

impl Node {
    pub(crate) fn new(id: NodeId, kind: NodeKind, at: Moment) -> Self {
        let (variety, label, pid, executable, command, user, container, remote, local) = Default::default();
        Self { id, kind, at, variety, label, pid, executable, command, user, container, remote, local }
    }
}

/// A file gained or lost a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    pub node: NodeId,
    pub path: Arc<str>,
    pub at: Moment,
    pub removed: bool,
}

/// A process exited or became another program; a file lost its last name or was emptied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct End {
    pub node: NodeId,
    pub at: Moment,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Action {
    Fork,
    Exec,
    Load,
    Read,
    Write,
    Map,
    Send,
    Receive,
    Inject,
    Inspect,
    Connect,
    Create,
    Truncate,
    Link,
    Rename,
    Delete,
    Chmod,
    Change,
    Signal,
}

impl Action {
    pub fn name(self) -> &'static str {
        match self {
            Self::Fork => "fork",
            Self::Exec => "exec",
            Self::Load => "load",
            Self::Read => "read",
            Self::Write => "write",
            Self::Map => "map",
            Self::Send => "send",
            Self::Receive => "receive",
            Self::Inject => "inject",
            Self::Inspect => "inspect",
            Self::Connect => "connect",
            Self::Create => "create",
            Self::Truncate => "truncate",
            Self::Link => "link",
            Self::Rename => "rename",
            Self::Delete => "delete",
            Self::Chmod => "chmod",
            Self::Change => "change",
            Self::Signal => "signal",
        }
    }

    /// The others act on a node without putting anything into it.
    pub fn carries_data(self) -> bool {
        use Action::{Exec, Fork, Inject, Inspect, Load, Map, Read, Receive, Send, Write};
        matches!(self, Fork | Exec | Load | Read | Write | Map | Send | Receive | Inject | Inspect)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edge {
    pub source: NodeId,
    pub target: NodeId,
    pub action: Action,
    /// Information may have crossed at any tick from `start` to `end`, both included.
    pub start: Moment,
    pub end: Moment,
    /// The tick of the first event that shows the edge.
    pub witness: i64,
    /// How many events it stands for; 0 where it continues or confirms another edge.
    pub count: u32,
    /// No logged call shows this flow for certain.
    pub inferred: bool,
    /// It comes from a template's match: its calls lie somewhere in its interval.
    pub reconstructed: bool,
}

/// What two edges must share to be merged.
pub(crate) type EdgeKind = (NodeId, NodeId, Action, bool, bool);

impl Edge {
    pub(crate) fn observed(source: NodeId, target: NodeId, action: Action, at: Moment) -> Self {
        Self {
            source,
            target,
            action,
            start: at,
            end: at,
            witness: at.tick,
            count: 1,
            inferred: false,
            reconstructed: false,
        }
    }

    pub(crate) fn kind(&self) -> EdgeKind {
        (self.source, self.target, self.action, self.inferred, self.reconstructed)
    }
}

#[derive(Debug, Default)]
pub struct Facts {
    pub nodes: Vec<Node>,
    pub names: Vec<Name>,
    pub ends: Vec<End>,
    pub edges: Vec<Edge>,
}
