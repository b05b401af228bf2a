//! Seals a change, with the notes that let the server's builder make the same of it as this one did.

use std::sync::Arc;

use sealtrace_events::probe::{Detail, Entry, Fact, Note, Object, SystemCall, Task, UNSET};
use sealtrace_events::text::{lossless, original_bytes};
use sealtrace_graph::{Action, NodeId};

use super::calls::{child_of, objects};
use super::holder::{Inode, S_IFMT};
use super::spreading::Changes;
use super::{Logging, Managed};
use crate::calls::is_regular;

/// With paths of the greatest length, escaped, this is still within a record.
const ITEMS_IN_A_NOTE: usize = 50;

impl Managed {
    /// This object has a classified path.
    pub(super) fn meet(&mut self, object: &Object, path: &[u8]) {
        self.keep_attributes(object);
        let (name, mut changes) = (lossless(path), Changes::default());
        let known = self.memory.builder.file_at(object);
        match known.filter(|file| file.object.mode == object.mode & S_IFMT) {
            Some(file) if file.names.iter().any(|own| **own == *name) => {
                if self.set.get(file.version).is_none_or(|it| self.set.sources(it).all(|own| own != name)) {
                    self.classify(file.version, &name, &mut changes);
                    self.absorb_into(&mut changes, Default::default(), false);
                }
            }
            _ => {
                let note = self.name_file(object, path, &mut changes);
                if self.seals_all() {
                    self.seal(note);
                }
            }
        }
        if is_regular(object) && self.set.is_registered(&name) {
            self.found.insert(name.into_owned());
        }
        self.tell_unseen(&changes, None);
    }

    /// Gives this builder a name that no call gave it. Returns the note that did.
    pub(super) fn name_file(&mut self, object: &Object, path: &[u8], changes: &mut Changes) -> Entry {
        let object = Object { path: Vec::new(), ..object.clone() };
        let note = self
            .note(None, Fact::File { object, names: vec![path.into()], is_new: false, is_deleted: false });
        let facts = self.apply(&note);
        self.absorb_into(changes, facts, false);
        note
    }

    /// The builder has had the call without these paths.
    pub(super) fn name_new_files(&mut self, call: &SystemCall, changes: &mut Changes) {
        for object in objects(call).filter(|object| is_regular(object) && !object.path.is_empty()) {
            let Some(file) = self.memory.builder.file_at(object).filter(|file| file.names.is_empty()) else {
                continue;
            };
            let path = lossless(&object.path);
            let is_classified = self.set.covers(&path);
            match self.set.get_mut(file.version) {
                Some(holder) if file.is_deleted => holder.remove_path(&path),
                Some(_) => _ = self.name_file(object, &object.path, changes),
                None if !file.is_deleted && is_classified => {
                    self.name_file(object, &object.path, changes);
                }
                None => {}
            }
        }
    }

    pub(super) fn tell_call(&mut self, mut call: SystemCall, changes: &Changes) {
        // An unfinished write never had its paths built, and may be the first that the log shows of its process.
        if call.task.executable.is_empty()
            && let Some(path) = self.memory.builder.process_at(call.task.pid).and_then(|it| it.executable)
        {
            Arc::make_mut(&mut call.task).executable = original_bytes(&path);
        }
        self.tell_files(&changes.new, changes);
        if !self.seals_all() {
            self.tell_sockets(&call, changes);
            self.tell_late_writes(&call, changes);
            for detail in &call.details {
                if let Detail::Target { pid } = *detail
                    && self.is_running_unshown(pid)
                    && pid != call.task.pid
                {
                    self.tell_process(pid, Fact::Process { inherits: false, program: None });
                }
            }
        }
        [Some(call.task.pid), child_of(&call)].into_iter().flatten().for_each(|pid| self.show(pid));
        self.seal(Entry::Call(call));
        self.tell_mappings(changes);
        self.tell_list(changes);
    }

    /// For changes that no call made. `listed` is the process of the snapshot that showed them.
    pub(super) fn tell_unseen(&mut self, changes: &Changes, listed: Option<u32>) {
        let mut files = [changes.new.as_slice(), &changes.renamed].concat();
        files.sort_unstable();
        files.dedup();
        self.tell_files(&files, changes);
        for &pid in changes.ended_pids.iter().filter(|&&pid| Some(pid) != listed) {
            self.seal_note(None, Fact::Gone { pid });
        }
        if self.seals_all() {
            return;
        }
        if let Some(pid) =
            listed.filter(|pid| changes.ended_pids.contains(pid) || !changes.crossed.is_empty())
        {
            let crossed = |action| changes.crossed.iter().find(|edge| edge.action == action);
            let program = crossed(Action::Load).and_then(|edge| self.memory.builder.file_of(edge.source));
            let (inherits, program) =
                (crossed(Action::Fork).is_some(), program.map(|file| self.in_full(&file.object)));
            self.tell_process(pid, Fact::Process { inherits, program });
        }
        self.tell_mappings(changes);
        self.tell_list(changes);
    }

    /// A file that the sealed call makes or empties needs no note.
    pub(super) fn tell_files(&mut self, nodes: &[NodeId], changes: &Changes) {
        for &node in nodes {
            let Some(holder) = self.set.get(node).filter(|holder| holder.inode.is_some()) else { continue };
            let Some(file) = self.memory.builder.file_of(node) else { continue };
            let is_new = self.memory.told.insert(Inode::of(&file.object), file.version) != Some(file.version);
            if self.seals_all() || changes.born.contains(&node) {
                continue;
            }
            let names = if file.is_deleted { &holder.former_paths } else { &holder.paths };
            let names: Vec<_> = names.iter().map(|name| original_bytes(name)).collect();
            for (part, names) in
                names.chunks(ITEMS_IN_A_NOTE).chain(names.is_empty().then_some(&[][..])).enumerate()
            {
                let (object, is_new, is_deleted) =
                    (self.in_full(&file.object), is_new && part == 0, file.is_deleted);
                self.seal_note(None, Fact::File { object, names: names.to_vec(), is_new, is_deleted });
            }
        }
    }

    fn tell_sockets(&mut self, call: &SystemCall, changes: &Changes) {
        let sockets = objects(call).filter(|object| object.socket.is_some()).map(|object| object.inode);
        for fact in self.memory.channels.take_setups(sockets.collect(), &changes.new) {
            self.seal_note(None, fact);
        }
    }

    /// A write that overlaps a truncation may land in the emptied file, though it changed nothing before.
    fn tell_late_writes(&mut self, truncation: &SystemCall, changes: &Changes) {
        let is_carried_over = |(writer, write): &(NodeId, SystemCall)| {
            write.exited >= truncation.entered
                && changes
                    .crossed
                    .iter()
                    .any(|edge| edge.source == *writer && changes.born.contains(&edge.target))
        };
        let (carried, others) = std::mem::take(&mut self.late_writes).into_iter().partition(is_carried_over);
        self.late_writes = others;
        carried.into_iter().for_each(|(_, write)| self.seal(Entry::Call(write)));
    }

    fn tell_mappings(&mut self, changes: &Changes) {
        for mapping in &changes.mappings {
            if let Some(file) = self.memory.builder.file_of(mapping.file).filter(|_| !self.seals_all()) {
                let path = file.names.last().map(|name| original_bytes(name)).unwrap_or_default();
                let object = Object { path, ..self.in_full(&file.object) };
                self.tell_process(mapping.pid, Fact::Mapping { object, writable: mapping.sink.is_some() });
            }
        }
    }

    fn tell_process(&mut self, pid: u32, fact: Fact) {
        let (Some(task), Some(process)) = (self.memory.tasks.get(&pid), self.memory.builder.process_at(pid))
        else {
            return;
        };
        let executable = process.executable.map(|path| original_bytes(&path)).unwrap_or_default();
        let task = Task { executable, observer: Some(self.observer.clone()), ..Task::clone(task) };
        self.memory.shown.insert(process.id, pid);
        self.seal_note(Some(Arc::new(task)), fact);
    }

    fn tell_list(&mut self, changes: &Changes) {
        if self.logging != Logging::Lists || !changes.is_any {
            return;
        }
        let items: Vec<_> = self.set.ever().iter().map(ToString::to_string).collect();
        for items in items.chunks(ITEMS_IN_A_NOTE) {
            self.seal_note(None, Fact::List { items: items.to_vec() });
        }
    }

    pub(super) fn keep_attributes(&mut self, object: &Object) {
        if object.socket.is_none() {
            self.attributes.insert(Inode::of(object), [object.mode, object.owner, object.group]);
        }
    }

    /// Ids that are not known are unset, lest they pass for root's.
    fn in_full(&mut self, file: &Object) -> Object {
        let known = self.attributes.get(&Inode::of(file)).filter(|[mode, ..]| mode & S_IFMT == file.mode);
        let [mode, owner, group] = known.copied().unwrap_or([file.mode, UNSET, UNSET]);
        Object { mode, owner, group, ..file.clone() }
    }

    fn is_running_unshown(&self, pid: u32) -> bool {
        self.memory
            .builder
            .process_at(pid)
            .is_some_and(|process| !self.memory.shown.contains_key(&process.id))
    }

    pub(super) fn show(&mut self, pid: u32) {
        self.memory.shown.extend(self.memory.builder.process_at(pid).map(|process| (process.id, pid)));
    }

    pub(super) fn note(&self, task: Option<Arc<Task>>, fact: Fact) -> Entry {
        Entry::Note(Box::new(Note { time: self.time, observer: self.observer.clone(), task, fact }))
    }

    pub(super) fn seal_note(&mut self, task: Option<Arc<Task>>, fact: Fact) {
        self.seal(self.note(task, fact));
    }
}
