//! For a caller that follows data while it moves, and so cannot wait for edges to become final.

use std::sync::Arc;

use foldhash::HashSet;
use sealtrace_events::Event;
use sealtrace_events::probe::{Device, Object};

use crate::builder::Builder;
use crate::facts::{Action, Facts, Node, NodeId};
use crate::files::{File, FileType, Inode};

/// Rough sizes in bytes, for [`Builder::weight`].
const PROCESS_WEIGHT: usize = 2048;
const ITEM_WEIGHT: usize = 128;

/// A file as the builder knows it now.
#[derive(Clone, Debug)]
pub struct KnownFile {
    /// Its device, its inode and the type bits of its mode.
    pub object: Object,
    pub version: NodeId,
    pub names: Vec<Arc<str>>,
    pub is_deleted: bool,
}

/// A shared mapping, through which data can pass at any time.
#[derive(Clone, Copy, Debug)]
pub struct Mapping {
    pub pid: u32,
    pub process: NodeId,
    pub file: NodeId,
    /// Where the process's writes land, if it may write.
    pub sink: Option<NodeId>,
}

impl Builder {
    /// Applies an event that names the object behind each of its descriptors, so no table is kept.
    /// The edges include its own flows, unmerged, and none through [`Self::mappings`].
    pub fn follow(&mut self, event: &Event<'_>) -> Facts {
        self.own_flows = Some(Vec::new());
        self.apply(event);
        let pid = event.records[0].value("pid").and_then(|pid| pid.decimal::<u32>());
        if let Some(process) = pid.and_then(|pid| self.processes.get(&pid)) {
            self.tables.get_mut(process.table).clear();
        }
        let mut facts = self.take_facts();
        facts.edges.retain(|edge| edge.action != Action::Map);
        facts.edges.extend(self.own_flows.take().unwrap_or_default());
        facts
    }

    /// Ends what the latest snapshots did not list, without waiting for the next call.
    pub fn close_census(&mut self) -> Facts {
        self.end_census();
        Facts { edges: Vec::new(), ..self.take_facts() }
    }

    /// The tick of the latest event.
    pub fn tick(&self) -> i64 {
        self.now.tick
    }

    /// In a fixed order.
    pub fn mappings(&self) -> Vec<Mapping> {
        let mut mappings = Vec::new();
        for process in self.flowing.iter().filter_map(|pid| self.processes.get(pid)) {
            for (known, writes) in process.flows.mapped_files() {
                mappings.extend(self.files.get(&known).map(|file| Mapping {
                    pid: process.pid,
                    process: process.node,
                    file: file.current.version,
                    sink: writes.then(|| file.current.sink()),
                }));
            }
        }
        mappings.sort_by_key(|mapping| mapping.pid);
        mappings
    }

    pub fn process_at(&self, pid: u32) -> Option<Node> {
        self.processes.get(&pid).filter(|process| process.image.is_some()).map(|process| process.to_node())
    }

    /// Only a running one is found. It takes a search.
    pub fn process_of(&self, node: NodeId) -> Option<Node> {
        self.processes.values().find(|process| process.node == node).map(|process| process.to_node())
    }

    pub fn file_at(&self, object: &Object) -> Option<KnownFile> {
        self.files.get(&self.files.at_inode(Inode::of_object(object))?).map(known)
    }

    /// Only a file's latest version is found. It takes a search.
    pub fn file_of(&self, node: NodeId) -> Option<KnownFile> {
        self.files.all().find(|file| file.current.version == node || file.current.sink() == node).map(known)
    }

    pub fn socket_node(&mut self, inode: u64) -> Option<NodeId> {
        self.channels.node_of(inode)
    }

    /// Forgets each file that is neither mapped nor wanted. One that turns up again seems to predate the log.
    pub fn forget_files(&mut self, is_wanted: impl Fn(&KnownFile) -> bool) {
        let mapped: HashSet<_> = (self.processes.values())
            .flat_map(|process| process.flows.mapped_files().map(|(file, _)| file.inode))
            .collect();
        self.files.retain(|file| mapped.contains(&file.current.inode) || is_wanted(&known(file)));
    }

    /// About how many bytes its files and processes take. All else that it keeps is small and bounded.
    pub fn weight(&self) -> usize {
        let names = |file: &File| file.names().iter().map(|name| name.len() + ITEM_WEIGHT).sum::<usize>();
        let files: usize = self.files.all().map(|file| ITEM_WEIGHT + names(file)).sum();
        let mappings: usize = self.processes.values().map(|it| it.flows.mapped_files().count()).sum();
        files + mappings * ITEM_WEIGHT + self.processes.len() * PROCESS_WEIGHT
    }
}

fn device(inode: Inode) -> Device {
    Device { major: (inode.device >> 32) as u32, minor: inode.device as u32 }
}

fn known(file: &File) -> KnownFile {
    let mode = match file.current.file_type {
        FileType::Regular => 0o100000,
        FileType::Directory => 0o040000,
        FileType::Fifo => 0o010000,
        FileType::Device | FileType::Void => 0o020000,
    };
    let inode = file.current.inode;
    KnownFile {
        object: Object { device: device(inode), inode: inode.number, mode, ..Object::default() },
        version: file.current.version,
        names: file.names().to_vec(),
        is_deleted: file.is_deleted,
    }
}
