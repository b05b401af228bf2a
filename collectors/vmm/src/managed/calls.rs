//! Follows one call, and decides whether its paths are built and whether it is sealed.

use std::sync::Arc;

use foldhash::HashSet;
use sealtrace_events::NameType;
use sealtrace_events::probe::{Detail, Entry, Object, SocketRole, SystemCall, Task};
use sealtrace_events::text::lossless;
use sealtrace_events::vocabulary::syscall_name;

use super::holder::Inode;
use super::spreading::Changes;
use super::{AddPaths, Managed};
use crate::calls::is_regular;

const MAP_SHARED: u64 = 1;
const MOST_LATE_WRITES: usize = 16;

impl Managed {
    /// A write has begun. [`Self::call`] follows at its return.
    pub fn began(&mut self, mut call: SystemCall, add_paths: AddPaths<'_>) {
        if self.set.is_abandoned {
            return;
        }
        self.time = call.exited;
        self.identify(&mut call, add_paths);
        if let Some(call) = self.unfinished.begin(call) {
            self.follow_unfinished(call);
        }
    }

    pub fn call(&mut self, mut call: SystemCall, add_paths: AddPaths<'_>) {
        self.time = call.exited;
        if self.set.is_abandoned {
            add_paths(&mut call);
            call.task = self.marked(call.task);
            return self.seal(Entry::Call(call));
        }
        self.unfinished.end(&call);
        for write in [self.writes_to_mapped_files(), self.unfinished.feeding(&call)].concat() {
            self.follow_unfinished(write);
        }
        let has_paths = self.identify(&mut call, add_paths);
        self.follow(call, Some(add_paths).filter(|_| !has_paths), false);
        self.keep_within_bounds();
    }

    /// Whoever has such a file mapped needs no call to read it.
    fn writes_to_mapped_files(&self) -> Vec<SystemCall> {
        let is_to_file = |write: &&SystemCall| objects(write).any(|object| is_regular(object));
        let mut writes: Vec<_> = self.unfinished.all().filter(is_to_file).collect();
        if !writes.is_empty() {
            let mapped: HashSet<_> = self.memory.builder.mappings().iter().map(|it| it.file).collect();
            let files = |write| objects(write).filter_map(|object| self.memory.builder.file_at(object));
            writes.retain(|write| files(write).any(|file| mapped.contains(&file.version)));
        }
        writes.into_iter().cloned().collect()
    }

    fn follow_unfinished(&mut self, mut write: SystemCall) {
        write.exited = self.time;
        write.details.push(Detail::Incomplete("result".into()));
        self.follow(write, None, true);
    }

    /// Builds the call's paths if the set may depend on them, and says whether it did.
    fn identify(&mut self, call: &mut SystemCall, add_paths: AddPaths<'_>) -> bool {
        let is_needed = self.seals_all() || name_of(call).starts_with("execve") || self.needs_paths(call);
        if is_needed {
            add_paths(call);
        }
        // A file that is being made is not the one that had its inode.
        let made = names(call).find(|(_, role, _)| *role == NameType::Create).map(|(.., it)| Inode::of(it));
        let given = names(call).filter(|(_, role, _)| matches!(role, NameType::Normal | NameType::Delete));
        let open = call.descriptors.iter().filter(|(_, object)| Some(Inode::of(object)) != made);
        let open = open.map(|(_, object)| (object.path.as_slice(), object));
        for (path, object) in given.map(|(path, _, object)| (path, object)).chain(open) {
            let is_deleted = || self.memory.builder.file_at(object).is_some_and(|file| file.is_deleted);
            if !path.is_empty() && self.set.covers(&lossless(path)) && !is_deleted() {
                self.meet(object, path);
            }
        }
        is_needed
    }

    fn needs_paths(&mut self, call: &SystemCall) -> bool {
        let creates = names(call).any(|(_, role, _)| role == NameType::Create);
        let takes_name = names(call).next().is_some();
        let maps =
            |detail: &Detail| matches!(detail, Detail::Mapping { flags, .. } if flags & MAP_SHARED != 0);
        let mut is_needed = false;
        for object in objects(call).filter(|object| is_regular(object) && object.path.is_empty()) {
            let key = (call.task.pid, Inode::of(object));
            if self.is_searching() && (creates || self.compared.get(&key).is_none()) {
                self.compared.insert(key, ());
                is_needed = true;
            }
            let is_managed = self.memory.told.contains_key(&key.1);
            // Data can reach a mapped file at a later call, when its path can no longer be had.
            if is_managed || call.details.iter().any(maps) {
                let known = self.memory.builder.file_at(object);
                is_needed |= takes_name || known.is_none_or(|file| file.names.is_empty() && !file.is_deleted);
            }
        }
        is_needed
    }

    /// `add_paths` is given if the call lacks its paths, and they can still be had.
    fn follow(&mut self, mut call: SystemCall, add_paths: Option<AddPaths<'_>>, is_unfinished: bool) {
        call.task = self.marked(call.task);
        let entry = Entry::Call(call);
        let facts = self.apply(&entry);
        let Entry::Call(mut call) = entry else { unreachable!("it was just made") };
        self.follow_lineage(&call);
        objects(&call).for_each(|object| self.keep_attributes(object));
        let mut changes = self.absorb(facts, name_of(&call).starts_with("mmap"));
        changes.is_any |= self.takes_told_inode(&call) | self.accepts_managed(&call);
        // A log of every call has this one from its entry to its return, which shows the overlap.
        let is_sealed = if self.seals_all() { !is_unfinished } else { changes.is_any };
        if !is_sealed {
            self.tell_files(&changes.new, &changes);
            return self.leave_out(call, &changes);
        }
        if let Some(add_paths) = add_paths {
            add_paths(&mut call);
            call.task = self.marked(call.task);
            self.name_new_files(&call, &mut changes);
        }
        self.tell_call(call, &changes);
    }

    /// A note may have to describe a child before it has made a call.
    fn follow_lineage(&mut self, call: &SystemCall) {
        if let Some(pid) = child_of(call) {
            let child = Task { pid, tid: pid, ppid: call.task.pid, inner_pid: 0, ..Task::clone(&call.task) };
            self.memory.tasks.insert(pid, Arc::new(child));
        }
    }

    /// Without such a call, the server would take the new file for the managed one.
    fn takes_told_inode(&mut self, call: &SystemCall) -> bool {
        let mut is_taken = false;
        for object in objects(call) {
            let inode = Inode::of(object);
            if let Some(&told) = self.memory.told.get(&inode)
                && self.memory.builder.file_at(object).is_none_or(|file| file.version != told)
            {
                self.memory.told.remove(&inode);
                is_taken = true;
            }
        }
        is_taken
    }

    /// Clients that are gone are paired with their servers in order, so the log must have each such accept.
    fn accepts_managed(&mut self, call: &SystemCall) -> bool {
        let made = call.descriptors.last().filter(|_| socket_role(call) == Some(SocketRole::Accepted));
        let node = made.and_then(|(_, object)| self.memory.builder.socket_node(object.inode));
        node.is_some_and(|node| self.set.get(node).is_some())
    }

    fn leave_out(&mut self, call: SystemCall, changes: &Changes) {
        let role = socket_role(&call);
        if role.is_some() || changes.describes_socket {
            // An accept's first descriptor is the listener's.
            let listeners =
                if role == Some(SocketRole::Accepted) { call.descriptors.len().max(1) - 1 } else { 0 };
            let sockets = call.descriptors[listeners..].iter().map(|(_, object)| object);
            self.remember_sockets(sockets, call.task.pid, role);
        }
        if let Some(writer) = changes.writer {
            if self.late_writes.len() == MOST_LATE_WRITES {
                self.late_writes.pop_front();
            }
            self.late_writes.push_back((writer, call));
        }
    }
}

pub fn name_of(call: &SystemCall) -> &'static str {
    syscall_name(call.arch, call.number).unwrap_or_default()
}

pub fn child_of(call: &SystemCall) -> Option<u32> {
    call.details.iter().find_map(|detail| match *detail {
        Detail::Child { pid, .. } if pid != call.task.pid => Some(pid),
        _ => None,
    })
}

/// Those behind its descriptors and its names.
pub fn objects(call: &SystemCall) -> impl Iterator<Item = &Arc<Object>> {
    call.descriptors.iter().map(|(_, object)| object).chain(names(call).map(|(.., object)| object))
}

fn names(call: &SystemCall) -> impl Iterator<Item = (&[u8], NameType, &Arc<Object>)> {
    call.details.iter().filter_map(|detail| match detail {
        Detail::Path { name, role, object: Some(object) } => Some((name.as_slice(), *role, object)),
        _ => None,
    })
}

fn socket_role(call: &SystemCall) -> Option<SocketRole> {
    const IN_PROGRESS: i64 = -115;
    let operation = match (name_of(call), call.args[0]) {
        ("socketcall", 3) => "connect",
        ("socketcall", 5 | 18) => "accept",
        ("socketcall", 8) => "socketpair",
        (name, _) => name,
    };
    match (operation, call.result?) {
        ("connect", 0 | IN_PROGRESS) => Some(SocketRole::Connected),
        ("accept" | "accept4", 0..) => Some(SocketRole::Accepted),
        ("socketpair", 0) => Some(SocketRole::Paired),
        _ => None,
    }
}
