//! Files by device and inode, their versions, and their names.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use foldhash::HashMap;
use sealtrace_events::PathItem;
use sealtrace_events::probe::{Device, Object};
use serde::{Deserialize, Serialize};

use crate::facts::{End, Facts, Moment, Name, Node, NodeId, NodeKind};

/// A deleted file is remembered, since a hard link that the log never showed may still lead to it.
const MOST_DELETED: usize = 65_536;
const MOST_NAMES: usize = 256;
const MOST_NAMESPACES: usize = 16;
const MOST_TRUNCATIONS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Inode {
    pub device: u64,
    pub number: u64,
}

impl Inode {
    pub fn of(item: &PathItem<'_>) -> Option<Self> {
        Some(Self { device: item.device?, number: item.inode? })
    }

    pub fn of_object(object: &Object) -> Self {
        Self { device: device_number(object.device), number: object.inode }
    }
}

pub fn device_number(device: Device) -> u64 {
    u64::from(device.major) << 32 | u64::from(device.minor)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FileType {
    Regular,
    Directory,
    Fifo,
    /// A terminal or the like: what is written to it is not what is read from it.
    Device,
    /// `/dev/null`, `/dev/zero` and `/dev/full`.
    Void,
}

impl FileType {
    pub fn of(item: &PathItem<'_>) -> Self {
        Self::of_mode(item.file_type(), item.special_device)
    }

    pub fn of_mode(type_bits: Option<u32>, special_device: Option<u64>) -> Self {
        const MEMORY_DEVICES: u64 = 1 << 32;
        match (type_bits, special_device.map(|device| device.wrapping_sub(MEMORY_DEVICES))) {
            (Some(0o040000), _) => Self::Directory,
            (Some(0o010000), _) => Self::Fifo,
            (Some(0o020000), Some(3 | 5 | 7)) => Self::Void,
            (Some(0o020000), _) => Self::Device,
            _ => Self::Regular,
        }
    }
}

/// What a descriptor remembers of a file: enough to outlive the inode's reuse.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct FileRef {
    pub inode: Inode,
    pub file_type: FileType,
    /// The first version, which tells this file from others that had its inode.
    origin: NodeId,
    pub version: NodeId,
}

impl FileRef {
    /// Where writes land.
    pub fn sink(&self) -> NodeId {
        match self.file_type {
            FileType::Device => self.version.derive("output", &[]),
            _ => self.version,
        }
    }

    fn nodes(&self) -> impl Iterator<Item = NodeId> + use<> {
        let sink = self.sink();
        [self.version].into_iter().chain((sink != self.version).then_some(sink))
    }
}

#[derive(Serialize, Deserialize)]
pub struct File {
    pub current: FileRef,
    /// The latest versions that a truncation began, and when.
    truncations: Vec<(NodeId, Moment)>,
    names: Vec<Arc<str>>,
    /// The latest mount namespaces in which it was named. In another, its paths may be some other file's.
    namespaces: Vec<u32>,
    /// It has lost the last name that is known.
    pub is_deleted: bool,
}

impl File {
    pub fn name(&self) -> Option<&Arc<str>> {
        self.names.last()
    }

    pub fn names(&self) -> &[Arc<str>] {
        &self.names
    }

    fn announce(&self, at: Moment, facts: &mut Facts) {
        let variety = match self.current.file_type {
            FileType::Regular => None,
            FileType::Directory => Some("directory"),
            FileType::Fifo => Some("fifo"),
            FileType::Device | FileType::Void => Some("device"),
        };
        facts
            .nodes
            .extend(self.current.nodes().map(|id| Node { variety, ..Node::new(id, NodeKind::File, at) }));
    }

    fn report_name(&self, path: &Arc<str>, removed: bool, at: Moment, facts: &mut Facts) {
        facts.names.extend(self.current.nodes().map(|node| Name { node, path: path.clone(), at, removed }));
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Files {
    by_inode: HashMap<Inode, File>,
    /// Sorted, to find all that lies under a renamed directory.
    by_path: BTreeSet<(Arc<str>, Inode)>,
    deleted: VecDeque<Inode>,
    /// The current caller's mount namespace, or 0 where the log does not tell.
    #[serde(skip)]
    pub namespace: u32,
}

impl Files {
    pub fn at_inode(&self, inode: Inode) -> Option<FileRef> {
        self.by_inode.get(&inode).map(|file| file.current)
    }

    pub fn all(&self) -> impl Iterator<Item = &File> {
        self.by_inode.values()
    }

    pub fn retain(&mut self, is_kept: impl Fn(&File) -> bool) {
        self.by_inode.retain(|_, file| is_kept(file));
        self.by_path.retain(|(_, inode)| self.by_inode.contains_key(inode));
        self.deleted.retain(|inode| self.by_inode.contains_key(inode));
    }

    /// The file that has this name for the caller, if only one does.
    pub fn at_path(&self, path: &str) -> Option<Inode> {
        let mut named = self.named_from(path.into()).take_while(|(name, _)| **name == *path);
        named.next().filter(|_| named.next().is_none()).map(|&(_, inode)| inode)
    }

    /// The caller's names, in order, that start with `prefix`.
    fn named_from(&self, prefix: Arc<str>) -> impl Iterator<Item = &(Arc<str>, Inode)> {
        // A guest tracer's note names a file in no namespace.
        let is_visible =
            |file: &File| file.namespaces.is_empty() || file.namespaces.contains(&self.namespace);
        (self.by_path.range((prefix.clone(), Inode { device: 0, number: 0 })..))
            .take_while(move |(path, _)| path.starts_with(&*prefix))
            .filter(move |(_, inode)| self.namespace == 0 || self.by_inode.get(inode).is_some_and(is_visible))
    }

    /// The earlier versions that were still there at `tick`.
    pub fn versions_ended_since(&self, known: &FileRef, tick: i64) -> impl Iterator<Item = NodeId> {
        let all = self.get(known).map_or(&[][..], |file| &file.truncations);
        let first = all.partition_point(|(_, at)| at.tick <= tick);
        (first..all.len()).map(|at| at.checked_sub(1).map_or(known.origin, |before| all[before].0))
    }

    /// `None` once another file has taken the inode.
    pub fn get(&self, known: &FileRef) -> Option<&File> {
        self.by_inode.get(&known.inode).filter(|file| file.current.origin == known.origin)
    }

    /// Each version that followed this one, and when it began.
    pub fn versions_after(&self, known: &FileRef) -> impl Iterator<Item = (FileRef, Moment)> {
        let all = self.get(known).map_or(&[][..], |file| &file.truncations);
        let first = all.iter().rposition(|&(version, _)| version == known.version).map_or(0, |at| at + 1);
        all[first..].iter().map(move |&(version, at)| (FileRef { version, ..*known }, at))
    }

    /// Starts a file, and ends any that had its inode.
    pub fn create(
        &mut self,
        id: NodeId,
        inode: Inode,
        file_type: FileType,
        at: Moment,
        facts: &mut Facts,
    ) -> FileRef {
        self.forget(inode, at, facts);
        let current = FileRef { inode, file_type, origin: id, version: id };
        let file = File {
            current,
            truncations: Vec::new(),
            names: Vec::new(),
            namespaces: Vec::new(),
            is_deleted: false,
        };
        file.announce(at, facts);
        self.by_inode.insert(inode, file);
        current
    }

    fn forget(&mut self, inode: Inode, at: Moment, facts: &mut Facts) {
        let Some(file) = self.by_inode.remove(&inode) else { return };
        if !file.names.is_empty() {
            facts.ends.push(End { node: file.current.version, at });
        }
        for name in file.names {
            self.by_path.remove(&(name, inode));
        }
    }

    /// Starts a version that has the old one's names and none of its data.
    pub fn truncate(&mut self, known: FileRef, id: NodeId, at: Moment, facts: &mut Facts) -> FileRef {
        let file = self.by_inode.get_mut(&known.inode).filter(|file| file.current.origin == known.origin);
        let Some(file) = file.filter(|_| known.file_type == FileType::Regular) else { return known };
        facts.ends.push(End { node: file.current.version, at });
        file.current.version = id;
        if file.truncations.len() == MOST_TRUNCATIONS {
            file.truncations.remove(0);
        }
        file.truncations.push((id, at));
        file.announce(at, facts);
        for name in &file.names {
            file.report_name(name, false, at, facts);
        }
        file.current
    }

    /// A relative name is kept only for a file that has no better one.
    pub fn add_name(&mut self, inode: Inode, path: &str, at: Moment, facts: &mut Facts) {
        let Some(file) = self.by_inode.get_mut(&inode) else { return };
        if self.namespace != 0 && !file.namespaces.contains(&self.namespace) {
            if file.namespaces.len() == MOST_NAMESPACES {
                file.namespaces.remove(0);
            }
            file.namespaces.push(self.namespace);
        }
        if file.names.iter().any(|name| is_same_name(name, path)) {
            return;
        }
        if file.names.len() == MOST_NAMES {
            self.by_path.remove(&(file.names.remove(0), inode));
        }
        let path: Arc<str> = path.into();
        file.report_name(&path, false, at, facts);
        self.by_path.insert((path.clone(), inode));
        file.names.push(path);
        file.is_deleted = false;
    }

    pub fn remove_name(&mut self, inode: Inode, path: &str, at: Moment, facts: &mut Facts) {
        self.add_name(inode, path, at, facts);
        let Some(file) = self.by_inode.get_mut(&inode) else { return };
        let gone: Vec<_> =
            file.names.extract_if(.., |name| is_same_name(name, path) || is_same_name(path, name)).collect();
        for name in gone {
            file.report_name(&name, true, at, facts);
            self.by_path.remove(&(name, inode));
        }
        if file.names.is_empty() {
            facts.ends.push(End { node: file.current.version, at });
            file.is_deleted = true;
            self.deleted.push_back(inode);
        }
        if self.deleted.len() > MOST_DELETED
            && let Some(oldest) = self.deleted.pop_front()
            && self.by_inode.get(&oldest).is_some_and(|file| file.names.is_empty())
        {
            self.by_inode.remove(&oldest);
        }
    }

    pub fn rename_directory(&mut self, old: &str, new: &str, at: Moment, facts: &mut Facts) {
        let inside: Vec<_> = self.named_from(format!("{old}/").into()).cloned().collect();
        for (path, inode) in inside {
            self.add_name(inode, &format!("{new}{}", &path[old.len()..]), at, facts);
            self.remove_name(inode, &path, at, facts);
        }
    }
}

/// Whether `other` is `name`, or a relative name that `name` ends in.
fn is_same_name(name: &str, other: &str) -> bool {
    name == other
        || (!other.starts_with('/') && name.strip_suffix(other).is_some_and(|head| head.ends_with('/')))
}
