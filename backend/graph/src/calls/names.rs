//! Calls that take a file's name.

use sealtrace_events::text::{lossless, original_bytes, unsigned};
use sealtrace_events::{Base, NameType, Operand, PathItem, join_path};

use super::Step;
use super::descriptors::O_CLOEXEC;
use crate::descriptors::{Descriptor, Direction, Target};
use crate::facts::{Action, Edge, NodeId};
use crate::files::{FileRef, FileType, Inode};

pub const O_ACCMODE: u64 = 0o3;
pub const O_WRONLY: u64 = 0o1;
const O_TRUNC: u64 = 0o1000;
const O_PATH: u64 = 0o10000000;
const O_TMPFILE: u64 = 0o20000000;

impl<'e> Step<'_, 'e> {
    /// The item's name, absolute if its base is known.
    fn path(&mut self, item: &PathItem<'_>, operand: Operand) -> Option<String> {
        let name = item.name.as_deref().filter(|name| !name.is_empty())?;
        let base = Base::of(&self.call, operand);
        let directory = match base {
            _ if name.starts_with(b"/") => None,
            Base::WorkingDirectory => self.event.working_directory(),
            Base::Descriptor(number) => self.directory_behind(number, item).map(Into::into),
            Base::Unknown => None,
        };
        let path = lossless(&join_path(directory.as_deref(), name).unwrap_or(name.into())).into_owned();
        if matches!(base, Base::Descriptor(_)) && directory.is_some() {
            match operand {
                Operand::First => self.touched.file_path = Some(path.clone()),
                Operand::Second => self.touched.new_path = Some(path.clone()),
            }
        }
        Some(path)
    }

    /// The table can be stale where opens go unlogged, so it must agree with what else the event says.
    fn directory_behind(&self, number: i32, item: &PathItem<'_>) -> Option<Vec<u8>> {
        let Descriptor { target: Target::File(known), opened, .. } = self.known_descriptor(number)? else {
            return None;
        };
        let paths = self.event.paths();
        let mut parents = paths.iter().filter(|other| other.name_type == NameType::Parent).peekable();
        // A name's parent is logged where the name is made or removed.
        let checkable = matches!(item.name_type, NameType::Create | NameType::Delete)
            && parents.peek().is_some()
            && !item.name.as_deref()?.contains(&b'/');
        let trusted = if checkable {
            parents.any(|parent| Inode::of(parent) == Some(known.inode))
        } else {
            *opened >= self.graph.last_gap
        };
        let name = self.graph.files.get(known)?.name()?;
        (trusted && known.file_type == FileType::Directory && name.starts_with('/'))
            .then(|| original_bytes(name))
    }

    /// The file at the item's inode, which predates the log if nothing is known of it.
    fn existing(&mut self, item: &PathItem<'_>) -> Option<FileRef> {
        let (inode, file_type) = (Inode::of(item).or_else(|| self.inode_by_name(item))?, FileType::of(item));
        match self.graph.files.at_inode(inode) {
            Some(known) if self.is_made_anew(&known, item) => self.created(item),
            Some(known) if known.file_type == file_type || item.mode.is_none() => Some(known),
            // The inode was reused by a call that the log lacks.
            Some(_) => self.created(item),
            None => Some(self.first_sight(inode, file_type)),
        }
    }

    pub(super) fn first_sight(&mut self, inode: Inode, file_type: FileType) -> FileRef {
        let id = self.graph.host.derive("inode", &[&inode.device.to_le_bytes(), &inode.number.to_le_bytes()]);
        self.graph.files.create(id, inode, file_type, self.graph.now, &mut self.graph.facts)
    }

    /// Where no creation would show, a deleted file's inode is far likelier reused than linked elsewhere.
    fn is_made_anew(&self, known: &FileRef, item: &PathItem<'_>) -> bool {
        let is_in_a_directory =
            |name: &[u8]| !name.is_empty() && !name.starts_with(b"/proc/") && !name.starts_with(b"/dev/fd/");
        !self.graph.coverage.opens
            && self.graph.files.get(known).is_some_and(|file| file.is_deleted)
            && item.name.as_deref().is_some_and(is_in_a_directory)
    }

    fn created(&mut self, item: &PathItem<'_>) -> Option<FileRef> {
        Some(self.new_file(Inode::of(item)?, FileType::of(item)))
    }

    pub(super) fn new_file(&mut self, inode: Inode, file_type: FileType) -> FileRef {
        let id = self.graph.new_id("file").derive("", &[&inode.number.to_le_bytes()]);
        self.graph.files.create(id, inode, file_type, self.graph.now, &mut self.graph.facts)
    }

    fn give_name(&mut self, file: FileRef, path: Option<&str>) {
        if let Some(path) = path.filter(|path| descriptor_alias(path).is_none()) {
            self.graph.files.add_name(file.inode, path, self.graph.now, &mut self.graph.facts);
        }
    }

    fn named(&mut self, item: &PathItem<'_>, operand: Operand) -> Option<FileRef> {
        let path = self.path(item, operand);
        let file = self.existing(item)?;
        self.give_name(file, path.as_deref());
        Some(file)
    }

    fn subject(&self) -> Option<PathItem<'e>> {
        self.event.subject(&self.event.paths()).filter(|item| item.name_type != NameType::Parent)
    }

    /// What an item leads to. `/dev/fd/3` and its like lead to a descriptor's pipe or file in memory.
    pub(super) fn resolve(&mut self, item: &PathItem<'_>) -> Option<Target> {
        let alias = match item.name.as_deref() {
            Some(b"") | None if self.call.name == Some("execveat") => self.call.int(0),
            name => name.and_then(|name| descriptor_alias(str::from_utf8(name).ok()?)),
        };
        match alias.and_then(|number| self.known_descriptor(number)) {
            Some(Descriptor { target: target @ (Target::Pipe(_) | Target::Memory(_)), .. }) => {
                Some(target.clone())
            }
            _ => self.named(item, Operand::First).map(Target::File),
        }
    }

    /// For a call that failed or changes nothing: only notes which file it was about.
    pub(super) fn look_up(&mut self) -> Option<()> {
        let file = self.named(&self.subject()?, Operand::First)?;
        self.touch(file.version);
        Some(())
    }

    fn open_flags(&self, call_name: &str) -> Option<u64> {
        match call_name {
            "creat" => Some(O_WRONLY | O_TRUNC),
            "open" => self.call.args[1],
            "openat2" => unsigned(self.event.record("OPENAT2")?.value("oflag")?.bytes, 8),
            _ => self.call.args[2],
        }
    }

    pub(super) fn open(&mut self, call_name: &str) -> Option<()> {
        self.graph.coverage.opens = true;
        let flags = self.open_flags(call_name);
        let has = |flag: u64| flags.is_some_and(|flags| flags & flag != 0);
        let item = self.subject();
        let is_new = item.as_ref().is_some_and(|item| item.name_type == NameType::Create);
        let target = item.and_then(|item| match self.resolve_for_open(&item, is_new, has(O_TMPFILE))? {
            Target::File(file) if has(O_TRUNC) && !is_new => Some(Target::File(self.empty(file))),
            target => Some(target),
        });
        let Some(target) = target else {
            // The number no longer means what it did.
            let number = self.returned()?;
            self.table().remove(&number);
            return None;
        };
        let (readable, writable) = match flags.map(|flags| flags & O_ACCMODE) {
            _ if has(O_PATH) => (false, false),
            Some(access) => (access != O_WRONLY, access != 0),
            None => (true, true),
        };
        if !self.graph.coverage.dups
            && !has(O_CLOEXEC)
            && let Some(number) = self.returned()
        {
            self.keep_redirection(number);
        }
        self.install(self.returned(), self.new_descriptor(target, readable, writable, has(O_CLOEXEC)));
        Some(())
    }

    fn resolve_for_open(&mut self, item: &PathItem<'_>, is_new: bool, is_temporary: bool) -> Option<Target> {
        if is_temporary && !item.is_directory() {
            // The item has the new file's inode under its directory's name.
            return self.created(item).map(Target::File);
        }
        if is_new { self.create_named(item).map(Target::File) } else { self.resolve(item) }
    }

    fn create_named(&mut self, item: &PathItem<'_>) -> Option<FileRef> {
        let path = self.path(item, Operand::First);
        let file = self.created(item)?;
        self.give_name(file, path.as_deref());
        self.act_on(file.version, Action::Create);
        Some(file)
    }

    fn empty(&mut self, file: FileRef) -> FileRef {
        let id = self.graph.new_id("version");
        let emptied = self.graph.files.truncate(file, id, self.graph.now, &mut self.graph.facts);
        if emptied.version != file.version {
            self.carry_over(file.version, emptied.version);
            self.act_on(emptied.version, Action::Truncate);
        }
        emptied
    }

    /// What was under way during a truncation may belong to either version.
    fn carry_over(&mut self, old: NodeId, new: NodeId) {
        let graph = &mut *self.graph;
        let start = graph.entry();
        graph.matches.follow_truncation(old, new, [start, graph.now], &mut graph.facts.edges);
        for edge in graph.merger.entering_since(old, start.tick) {
            graph.facts.edges.push(Edge { target: new, start, count: 0, inferred: true, ..edge });
        }
    }

    pub(super) fn make(&mut self) -> Option<()> {
        let item = self.subject().filter(|item| item.name_type == NameType::Create)?;
        self.create_named(&item).map(drop)
    }

    fn items(&self, name_type: NameType) -> Vec<PathItem<'e>> {
        self.event.paths().into_iter().filter(|item| item.name_type == name_type).collect()
    }

    pub(super) fn link(&mut self) -> Option<()> {
        self.look_up();
        let file = self.named(self.items(NameType::Create).first()?, Operand::Second)?;
        self.act_on(file.version, Action::Link);
        Some(())
    }

    /// The items are the old name, any name that is replaced, and the new name; an exchange has one more.
    pub(super) fn rename(&mut self) -> Option<()> {
        let (old, new) = (self.items(NameType::Delete), self.items(NameType::Create));
        let first_path = self.path(old.first()?, Operand::First);
        let second_path = new.first().or(old.get(1)).and_then(|item| self.path(item, Operand::Second));
        let moves = [(&first_path, &second_path), (&second_path, &first_path)];
        for (item, (from, to)) in old.iter().zip(moves) {
            let Some(file) = self.existing(item) else { continue };
            let stays = new.iter().any(|created| Inode::of(created) == Some(file.inode))
                || (self.graph.probed.is_some() && from == &first_path);
            self.give_name(file, from.as_deref());
            if stays {
                self.give_name(file, to.as_deref());
            }
            let (files, now, facts) = (&mut self.graph.files, self.graph.now, &mut self.graph.facts);
            if let Some(from) = from.as_ref().filter(|&from| Some(from) != to.as_ref()) {
                if let (true, FileType::Directory, Some(to)) = (stays, file.file_type, to) {
                    files.rename_directory(from, to, now, facts);
                }
                files.remove_name(file.inode, from, now, facts);
            }
            self.act_on(file.version, if stays { Action::Rename } else { Action::Delete });
        }
        Some(())
    }

    pub(super) fn unlink(&mut self) -> Option<()> {
        let item = self.subject()?;
        let (path, file) = (self.path(&item, Operand::First), self.existing(&item)?);
        self.act_on(file.version, Action::Delete);
        self.graph.files.remove_name(file.inode, &path?, self.graph.now, &mut self.graph.facts);
        Some(())
    }

    pub(super) fn truncate(&mut self, call_name: &str) -> Option<()> {
        let target = if call_name.starts_with('f') {
            self.descriptor(self.call.int(0)?).target
        } else {
            self.resolve(&self.subject()?)?
        };
        // The 64-bit calls of a 32-bit host spread the length over registers that differ by architecture.
        let length = if call_name.ends_with("64") { &self.call.args[1..3] } else { &self.call.args[1..2] };
        match target {
            Target::File(file) if !self.is_contested && length.iter().all(|part| *part == Some(0)) => {
                self.empty(file);
            }
            _ => self.act_on(target.node(Direction::Out), Action::Truncate),
        }
        Some(())
    }

    pub(super) fn change_by_name(&mut self, action: Action) -> Option<()> {
        let file = self.named(&self.subject()?, Operand::First)?;
        self.act_on(file.version, action);
        Some(())
    }

    pub(super) fn change_by_descriptor(&mut self, action: Action) -> Option<()> {
        let target = match self.subject().and_then(|item| self.existing(&item)) {
            Some(file) => Target::File(file),
            None => self.descriptor(self.call.int(0)?).target,
        };
        self.mention(&target, Direction::Out);
        self.act_on(target.node(Direction::Out), action);
        Some(())
    }
}

/// The descriptor that a path stands for. Such a path is not a name of the file.
fn descriptor_alias(path: &str) -> Option<i32> {
    match path {
        "/dev/stdin" => Some(0),
        "/dev/stdout" => Some(1),
        "/dev/stderr" => Some(2),
        _ => path.strip_prefix("/dev/fd/").or_else(|| path.strip_prefix("/proc/self/fd/"))?.parse().ok(),
    }
}
