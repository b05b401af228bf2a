//! The managed set: what holds classified data, and which calls a log needs in order to show that.
//!
//! Every call goes to the graph crate's builder, and being managed spreads along the edges that it makes. A
//! call is sealed if it changes the set. The server folds only those calls, so before one of them come notes
//! on what it would otherwise lack: a file's names, how a socket was set up, a shared mapping.

mod bounds;
mod calls;
mod channels;
mod holder;
mod resuming;
mod set;
mod spreading;
mod telling;
#[cfg(test)]
mod tests;
mod unfinished;

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
pub use holder::{Holder, HolderKind, Inode};
use sealtrace_events::Event;
use sealtrace_events::probe::{self, Detail, Entry, Fact, Object, Observer, Snapshot, SystemCall, Task};
use sealtrace_events::text::{lossless, original_bytes};
use sealtrace_graph::{Builder, Facts, NodeId, Recent};
use serde::{Deserialize, Serialize};
pub use set::Set;

use crate::calls::is_regular;
use channels::Channels;
use unfinished::Unfinished;

const NANOS_PER_MILLI: i64 = 1_000_000;

/// What is sealed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Logging {
    /// The calls that change the managed set.
    #[default]
    Changes,
    /// Those, and the whole list after each.
    Lists,
    /// Every call that is intercepted.
    Calls,
}

/// Builds the paths of the call at which the guest stands.
pub type AddPaths<'a> = &'a mut dyn FnMut(&mut SystemCall);

/// Which of that call's files lie at a path or below it, each with its own path there.
pub type UsedAt<'a> = &'a dyn Fn(&[u8]) -> Vec<(Vec<u8>, Object)>;

pub struct Managed {
    set: Set,
    memory: Memory,
    logging: Logging,
    observer: Arc<Observer>,
    /// Of the call or the notice in hand.
    time: i64,
    /// What the builder had been given when its size was last checked.
    checked_at: u32,
    sealed: Vec<(Entry, u32)>,
    unfinished: Unfinished,
    /// The latest writes to managed files that were left out, each with its writer.
    late_writes: VecDeque<(NodeId, SystemCall)>,
    /// The registered paths that a known regular file has. No other file's path need be compared with those.
    found: HashSet<String>,
    /// Which process's path to which file has been compared with the others.
    compared: Recent<(u32, Inode), ()>,
    /// Each file's mode, owner and group, for notes. The builder does not keep them.
    attributes: Recent<Inode, [u32; 3]>,
}

/// What a later tracer needs besides the set, to go on exactly where this one stopped.
#[derive(Serialize, Deserialize)]
struct Memory {
    builder: Builder,
    /// Numbers what the builder is given. `serial` numbers what is sealed, without holes, in each boot.
    applied: u32,
    serial: u32,
    boot: Option<u64>,
    /// The latest of each process.
    tasks: HashMap<u32, Arc<Task>>,
    /// The running processes that the log shows, with their pids. It must show their ends too.
    shown: HashMap<NodeId, u32>,
    /// The managed files that the log shows, until something else has their inodes.
    told: HashMap<Inode, NodeId>,
    channels: Channels,
}

impl Managed {
    pub fn set(&self) -> &Set {
        &self.set
    }

    /// What is to be sealed, in order, with its serials.
    pub fn take_sealed(&mut self) -> Vec<(Entry, u32)> {
        std::mem::take(&mut self.sealed)
    }

    /// Whether a call that only reads this object can matter.
    pub fn may_matter(&self, object: &Object) -> bool {
        self.seals_all() || self.is_searching() || self.memory.told.contains_key(&Inode::of(object))
    }

    /// The tracer has begun to watch. [`Self::register`] and then [`Self::census`] follow.
    pub fn attached(&mut self, time: i64, boot: u64, release: &str, cpus: u32) {
        self.time = time;
        if self.memory.boot.is_some_and(|earlier| earlier != boot) {
            self.end_boot();
        }
        self.memory.boot = Some(boot);
        (self.unfinished, self.late_writes, self.found, self.compared) = Default::default();
        // Their names may have changed unseen. A later call shows one name again, but no further link.
        self.forget_unmanaged_files(1);
        self.seal_note(None, Fact::Attached { release: release.into(), cpus });
    }

    /// Those of earlier runs too.
    pub fn registered(&self) -> Vec<Vec<u8>> {
        self.set.registered.iter().map(|path| original_bytes(path)).collect()
    }

    /// Classifies whatever has this path or lies below it, now or later. `found` is what has it now, if known.
    pub fn register(&mut self, path: &[u8], found: Option<&Object>) {
        self.set.register(&lossless(path));
        self.seal_note(None, Fact::Registered { path: path.to_vec() });
        let Some(object) = found.filter(|_| !self.set.is_abandoned) else { return };
        self.meet(object, path);
        // Calls name a file by its real path, not by a symbolic link to it.
        if object.path.starts_with(b"/") && !self.set.covers(&lossless(&object.path)) {
            self.register(&object.path, found);
        }
    }

    /// Looks again at the registered folders, and for the files that were not found. One that this call uses is in the guest's
    /// caches by now, and so is any symbolic link by which it was opened.
    pub fn search(&mut self, call: &SystemCall, used_at: UsedAt<'_>) {
        let files = || call.descriptors.iter().map(|(_, object)| object).filter(|it| is_regular(it));
        let takes_name = call.details.iter().any(|detail| matches!(detail, Detail::Path { .. }));
        let is_new = |object: &Arc<Object>| self.compared.get(&(call.task.pid, Inode::of(object))).is_none();
        if self.set.is_abandoned || takes_name || !files().any(is_new) {
            return;
        }
        let missing = self.set.registered.iter().filter(|path| !self.found.contains(*path));
        for (path, file) in missing.flat_map(|path| used_at(&original_bytes(path))).collect::<Vec<_>>() {
            // A deleted file's descriptor still leads to the folder.
            let is_deleted = self.memory.builder.file_at(&file).is_some_and(|file| file.is_deleted);
            if !is_deleted || self.set.is_registered(&lossless(&path)) {
                self.time = call.exited;
                self.meet(&file, &path);
            }
        }
    }

    /// Some calls were missed.
    pub fn count_gap(&mut self) {
        self.set.gaps += 1;
    }

    /// Takes the processes that are running. If they are all, any other has ended.
    pub fn census(&mut self, snapshots: Vec<Snapshot>, is_whole: bool) {
        for mut snapshot in snapshots {
            self.time = snapshot.taken;
            snapshot.task = self.marked(snapshot.task);
            // A guest's clock loses time at each stop, so a process seems to have started later and later.
            if let Some(known) = self.memory.builder.process_at(snapshot.task.pid) {
                snapshot.started = snapshot.started.min(known.at.millis * NANOS_PER_MILLI);
            }
            self.follow_snapshot(snapshot);
        }
        if !is_whole {
            self.memory.builder.gap();
        }
        let facts = self.memory.builder.close_census();
        let changes = self.absorb(facts, false);
        self.tell_unseen(&changes, None);
    }

    fn follow_snapshot(&mut self, snapshot: Snapshot) {
        let (pid, entry) = (snapshot.task.pid, Entry::Snapshot(snapshot));
        if !self.set.is_abandoned {
            let facts = self.apply(&entry);
            if let Entry::Snapshot(snapshot) = &entry {
                let open = snapshot.descriptors.iter().map(|((_, object), _)| object);
                let mapped = snapshot.mappings.iter().map(|(object, _)| object);
                open.chain(mapped).chain(&snapshot.program).for_each(|it| self.keep_attributes(it));
                self.remember_sockets(snapshot.descriptors.iter().map(|((_, object), _)| object), pid, None);
            }
            let changes = self.absorb(facts, true);
            self.tell_unseen(&changes, Some(pid));
        }
        if self.seals_all() {
            self.show(pid);
            self.seal(entry);
        }
        self.keep_within_bounds();
    }

    /// The guest has been switched off.
    pub fn ended(&mut self, time: i64) {
        self.time = time;
        let mut pids: Vec<_> = self.memory.shown.values().copied().collect();
        pids.sort_unstable();
        pids.into_iter().for_each(|pid| self.seal_note(None, Fact::Gone { pid }));
        self.end_boot();
    }

    /// Files stay managed. Serials begin again, which tells the server of the new boot.
    fn end_boot(&mut self) {
        let memory = &mut self.memory;
        memory.builder.reboot();
        memory.builder.take_facts();
        (memory.serial, memory.boot, memory.tasks, memory.shown, memory.channels) = Default::default();
        self.set.end_processes(self.time / NANOS_PER_MILLI);
    }

    fn seals_all(&self) -> bool {
        self.logging == Logging::Calls || self.set.is_abandoned
    }

    fn is_searching(&self) -> bool {
        self.found.len() < self.set.registered.len()
    }

    fn apply(&mut self, entry: &Entry) -> Facts {
        self.memory.applied = self.memory.applied.wrapping_add(1);
        let lines = probe::lines(entry, self.memory.applied);
        let records: Vec<_> = lines.iter().map(|line| line.record.as_record()).collect();
        self.memory.builder.follow(&Event::new(entry.stamp(self.memory.applied), &records))
    }

    fn seal(&mut self, entry: Entry) {
        self.memory.serial = self.memory.serial.wrapping_add(1);
        self.sealed.push((entry, self.memory.serial));
    }

    /// Like tasks are shared, so that a block holds each only once.
    fn marked(&mut self, mut task: Arc<Task>) -> Arc<Task> {
        Arc::make_mut(&mut task).observer = Some(self.observer.clone());
        if self.set.is_abandoned {
            return task;
        }
        let latest = self.memory.tasks.entry(task.pid).or_insert_with(|| task.clone());
        if *latest != task {
            *latest = task;
        }
        latest.clone()
    }
}
