//! One process, file, pipe or socket that has held classified data.

use std::collections::BTreeMap;
use std::fmt;

use sealtrace_events::probe::{Device, Object};
use sealtrace_graph::NodeId;
use serde::{Deserialize, Serialize};

/// As many as the graph keeps.
const MOST_PATHS: usize = 256;
const MOST_FORMER_PATHS: usize = 16;
pub const S_IFMT: u32 = 0o170000;
pub const S_IFREG: u32 = 0o100000;
pub const S_IFDIR: u32 = 0o040000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Inode {
    pub device: Device,
    pub number: u64,
}

impl Inode {
    pub fn of(object: &Object) -> Self {
        Self { device: object.device, number: object.inode }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum HolderKind {
    Process,
    File,
    Pipe,
    Socket,
}

impl HolderKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Process => "process",
            Self::File => "file",
            Self::Pipe => "pipe",
            Self::Socket => "socket",
        }
    }
}

/// Times are milliseconds since 1970.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Holder {
    pub kind: HolderKind,
    pub since: i64,
    pub ended: Option<i64>,
    /// A process's own, and otherwise those of the process that first put the data there.
    pub pid: Option<u32>,
    pub command: Option<String>,
    pub executable: Option<String>,
    /// A process's name, a socket's peer, or what stands in for a file's name.
    pub label: Option<String>,
    pub inode: Option<Inode>,
    /// The names that a file has, and the latest that it lost while it held the data.
    pub paths: Vec<String>,
    pub former_paths: Vec<String>,
    /// Data only passes through it: a pipe, a device, a socket within the guest.
    pub(super) is_passage: bool,
    pub(super) node: NodeId,
    /// For each classified file whose data it has, by number, the tick at which that arrived.
    pub(super) arrivals: BTreeMap<u32, i64>,
    /// The latest tick at which data came or went.
    pub(super) used: i64,
}

impl Holder {
    pub(super) fn new(kind: HolderKind, node: NodeId, since: i64) -> Self {
        let (ended, pid, command, executable, label, inode, paths, former_paths, arrivals) =
            Default::default();
        let is_passage = matches!(kind, HolderKind::Pipe | HolderKind::Socket);
        Self {
            kind,
            since,
            ended,
            pid,
            command,
            executable,
            label,
            inode,
            paths,
            former_paths,
            is_passage,
            node,
            arrivals,
            used: 0,
        }
    }

    /// Whether it is in the `current` view. What was sent to another machine cannot be taken back.
    pub fn holds(&self) -> bool {
        self.ended.is_none() && !self.is_passage
    }

    pub(super) fn add_path(&mut self, path: &str) {
        self.former_paths.retain(|former| former != path);
        if !self.paths.iter().any(|own| own == path) {
            if self.paths.len() == MOST_PATHS {
                self.paths.remove(0);
            }
            self.paths.push(path.into());
        }
        // A file that turns up under a name after its deletion had a further link.
        self.ended = None;
    }

    pub(super) fn remove_path(&mut self, path: &str) {
        self.paths.retain(|own| own != path);
        self.former_paths.retain(|former| former != path);
        if self.former_paths.len() == MOST_FORMER_PATHS {
            self.former_paths.remove(0);
        }
        self.former_paths.push(path.into());
    }

    /// About how many bytes it takes.
    pub(super) fn weight(&self) -> usize {
        let texts = [&self.command, &self.executable, &self.label].into_iter().flatten();
        let texts = texts.chain(&self.paths).chain(&self.former_paths);
        size_of::<Self>() + texts.map(String::len).sum::<usize>() + 32 * self.arrivals.len()
    }
}

/// As an item of a sealed list.
impl fmt::Display for Holder {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.paths.last().or(self.former_paths.last()).or(self.label.as_ref());
        write!(out, "{} {}", self.kind.name(), name.map_or("without a name", String::as_str))?;
        self.inode.map_or(Ok(()), |inode| write!(out, " inode={}", inode.number))?;
        self.pid.map_or(Ok(()), |pid| write!(out, " pid={pid}"))?;
        if self.holds() { Ok(()) } else { write!(out, " gone") }
    }
}
