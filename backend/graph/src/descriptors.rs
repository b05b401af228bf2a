//! Descriptor tables, and what a descriptor stands for.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::facts::{Action, NodeId};
use crate::files::{FileRef, FileType, Files};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// Into the process.
    In,
    Out,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Socket {
    pub node: NodeId,
    pub datagram: bool,
    pub remote: Option<Arc<str>>,
    pub local: Option<Arc<str>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Target {
    File(FileRef),
    Pipe(NodeId),
    Socket(Socket),
    /// A file in memory, which has no inode in the log.
    Memory(NodeId),
    /// Opened before the log began, or by a call that it lacks. It may be a terminal, so it passes nothing on.
    Unknown {
        source: NodeId,
        sink: NodeId,
    },
}

impl Target {
    /// The same object as it is now: a file may have been truncated since it was opened.
    pub fn refreshed(&self, files: &Files) -> Self {
        match self {
            Self::File(known) => Self::File(files.get(known).map_or(*known, |file| file.current)),
            other => other.clone(),
        }
    }

    pub fn node(&self, direction: Direction) -> NodeId {
        match (self, direction) {
            (Self::File(file), Direction::In) => file.version,
            (Self::File(file), Direction::Out) => file.sink(),
            (Self::Pipe(node) | Self::Memory(node) | Self::Socket(Socket { node, .. }), _) => *node,
            (Self::Unknown { source, .. }, Direction::In) => *source,
            (Self::Unknown { sink, .. }, Direction::Out) => *sink,
        }
    }

    pub fn action(&self, direction: Direction) -> Action {
        match (self, direction) {
            (Self::Socket(_), Direction::In) => Action::Receive,
            (Self::Socket(_), Direction::Out) => Action::Send,
            (_, Direction::In) => Action::Read,
            (_, Direction::Out) => Action::Write,
        }
    }

    pub fn holds_data(&self) -> bool {
        !matches!(self, Self::File(FileRef { file_type: FileType::Void | FileType::Directory, .. }))
    }

    /// Whether a reader waits on it, and so can return before the writer does.
    pub fn is_channel(&self) -> bool {
        matches!(
            self,
            Self::Pipe(_) | Self::Socket(_) | Self::File(FileRef { file_type: FileType::Fifo, .. })
        )
    }

    pub fn describe(&self, files: &Files) -> Option<Arc<str>> {
        match self {
            Self::File(known) => files.get(known)?.name().cloned(),
            Self::Socket(socket) => socket.remote.clone().or_else(|| socket.local.clone()),
            Self::Pipe(_) | Self::Memory(_) | Self::Unknown { .. } => None,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Descriptor {
    pub target: Target,
    pub readable: bool,
    pub writable: bool,
    pub close_on_exec: bool,
    /// The tick of the call that made it.
    pub opened: i64,
    /// Its number was in use when the kernel gave it out, so the `close` that freed it may be logged yet.
    pub overtook_close: bool,
}

pub type Table = BTreeMap<i32, Descriptor>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TableId(u64);

/// Tables stand apart from processes since `CLONE_FILES` lets several share one.
#[derive(Default, Serialize, Deserialize)]
pub struct Tables {
    tables: HashMap<TableId, Shared>,
    made: u64,
}

#[derive(Serialize, Deserialize)]
struct Shared {
    users: u32,
    table: Table,
}

impl Tables {
    pub fn add(&mut self, table: Table) -> TableId {
        self.made += 1;
        self.tables.insert(TableId(self.made), Shared { users: 1, table });
        TableId(self.made)
    }

    pub fn get(&self, id: TableId) -> &Table {
        &self.tables[&id].table
    }

    pub fn get_mut(&mut self, id: TableId) -> &mut Table {
        &mut self.shared(id).table
    }

    pub fn copy(&mut self, id: TableId) -> TableId {
        self.add(self.get(id).clone())
    }

    pub fn share(&mut self, id: TableId) -> TableId {
        self.shared(id).users += 1;
        id
    }

    /// Gives the caller a table of its own.
    pub fn unshare(&mut self, id: TableId) -> TableId {
        if self.shared(id).users == 1 {
            return id;
        }
        self.release(id);
        self.copy(id)
    }

    pub fn release(&mut self, id: TableId) {
        let shared = self.shared(id);
        shared.users -= 1;
        if shared.users == 0 {
            self.tables.remove(&id);
        }
    }

    fn shared(&mut self, id: TableId) -> &mut Shared {
        self.tables.get_mut(&id).expect("a table lives as long as it has a user")
    }
}
