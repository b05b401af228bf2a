//! A make-believe guest under two tracers: one seals changes, and the other every call.

use std::collections::BTreeMap;
use std::sync::Arc;

use sealtrace_events::NameType;
use sealtrace_events::probe::{
    Detail, Device, Entry, Namespaces, Object, Snapshot, Socket, SystemCall, Task,
};
use sealtrace_events::vocabulary::syscall_name;

use super::server::{Graph, Views, print};
use crate::managed::{Logging, Managed, Set};

const X86_64: u32 = 0xc000_003e;
const STEP: i64 = 20_000_000;

#[derive(Clone, Default)]
pub struct Process {
    pub task: Task,
    pub started: i64,
    pub mappings: Vec<(Object, bool)>,
}

pub struct Tracer {
    pub managed: Managed,
    pub logging: Logging,
    pub log: Vec<(Entry, u32)>,
    pub paths_built: usize,
}

pub struct Guest {
    pub tracers: [Tracer; 2],
    pub secrets: Vec<&'static str>,
    pub processes: BTreeMap<u32, Process>,
    pub names: BTreeMap<String, u64>,
    pub time: i64,
    pub is_watched: bool,
    boot: u64,
}

pub fn file(inode: u64, path: &str) -> Object {
    Object {
        device: Device { major: 8, minor: 1 },
        inode,
        mode: 0o100644,
        path: path.into(),
        ..Object::default()
    }
}

pub fn pipe(inode: u64) -> Object {
    Object { device: Device { major: 0, minor: 12 }, inode, mode: 0o010600, ..Object::default() }
}

pub fn socket(inode: u64, socket: Socket) -> Object {
    Object {
        device: Device { major: 0, minor: 8 },
        inode,
        mode: 0o140777,
        socket: Some(socket),
        ..Object::default()
    }
}

pub fn named(object: &Object, path: &str, role: NameType) -> Detail {
    let object = Object { path: path.into(), ..object.clone() };
    Detail::Path { name: path.into(), role, object: Some(Arc::new(object)) }
}

impl Guest {
    /// `files` have the inodes from 1 on.
    pub fn new(files: &[&str], secrets: &[&'static str], logging: Logging, is_cached: bool) -> Self {
        let time = 1_700_000_000_000_000_000;
        let tracers = [logging, Logging::Calls].map(|logging| Tracer {
            managed: Managed::new(Set::default(), None, "hv", logging, time),
            logging,
            log: Vec::new(),
            paths_built: 0,
        });
        let names = files.iter().map(|&path| path.into()).zip(1..).collect();
        let (secrets, processes) = (secrets.into(), BTreeMap::new());
        let mut guest = Self { tracers, secrets, processes, names, time, is_watched: false, boot: 0 };
        guest.reboot(is_cached);
        guest
    }

    pub fn reboot(&mut self, is_cached: bool) {
        let namespaces = Namespaces { mount: 7, net: 9, ..Namespaces::default() };
        let (name, executable) = (b"init".into(), b"/bin/init".into());
        let task = Task { pid: 1, tid: 1, name, executable, namespaces, ..Task::default() };
        self.processes = [(1, Process { task, started: self.time, mappings: Vec::new() })].into();
        self.boot += 1;
        self.attach(is_cached, true);
    }

    /// Each tracer is a new one, with what the last one saved.
    pub fn attach(&mut self, is_cached: bool, has_memory: bool) {
        (self.time, self.is_watched) = (self.time + STEP, true);
        let mut processes: Vec<_> = self.processes.values().collect();
        processes.sort_by_key(|process| process.started);
        let snapshot = |process: &&Process| Snapshot {
            task: Arc::new(process.task.clone()),
            taken: self.time,
            started: process.started,
            mappings: (process.mappings.iter())
                .map(|(object, writable)| (Arc::new(self.at_inode(object.inode)), *writable))
                .collect(),
            ..Snapshot::default()
        };
        let snapshots: Vec<_> = processes.iter().map(snapshot).collect();
        for Tracer { managed, logging, log, .. } in &mut self.tracers {
            let set = serde_json::from_str(&serde_json::to_string(managed.set()).unwrap()).unwrap();
            let memory = Some(managed.memory()).filter(|_| has_memory);
            *managed = Managed::new(set, memory.as_deref(), "hv", *logging, self.time);
            managed.attached(self.time, self.boot, "6.1", 2);
            for path in &self.secrets {
                let found = self.names.get(*path).filter(|_| is_cached).map(|&inode| file(inode, path));
                managed.register(path.as_bytes(), found.as_ref());
            }
            managed.census(snapshots.clone(), true);
            log.extend(managed.take_sealed());
        }
    }

    pub fn at(&self, path: &str) -> Object {
        file(self.names[path], path)
    }

    pub fn at_inode(&self, inode: u64) -> Object {
        file(inode, self.names.iter().find(|(_, own)| **own == inode).map_or("", |(path, _)| path))
    }

    /// The descriptors are numbered from 0.
    pub fn make(
        &mut self,
        pid: u32,
        name: &str,
        args: [u64; 4],
        result: i64,
        objects: &[&Object],
    ) -> SystemCall {
        self.time += STEP;
        SystemCall {
            task: Arc::new(self.processes[&pid].task.clone()),
            arch: X86_64,
            number: (0..500).find(|&number| syscall_name(X86_64, number) == Some(name)).unwrap(),
            entered: self.time,
            exited: self.time + 1000,
            args,
            result: Some(result).filter(|_| name != "exit_group"),
            descriptors: (0..).zip(objects.iter().map(|&object| Arc::new(object.clone()))).collect(),
            ..SystemCall::default()
        }
    }

    pub fn call(
        &mut self,
        pid: u32,
        name: &str,
        args: [u64; 4],
        result: i64,
        on: &[&Object],
        details: Vec<Detail>,
    ) {
        let call = SystemCall { details, ..self.make(pid, name, args, result, on) };
        self.give(&call, false);
    }

    /// As the real tracer does: a regular file behind a descriptor has no path until one is asked for.
    pub fn give(&mut self, call: &SystemCall, has_only_begun: bool) {
        let whole = SystemCall { result: call.result.filter(|_| !has_only_begun), ..call.clone() };
        let mut bare = whole.clone();
        for (_, object) in bare.descriptors.iter_mut().filter(|(_, object)| object.mode == 0o100644) {
            Arc::make_mut(object).path.clear();
            if let [Detail::Path { name, object: named, .. }] = &mut bare.details[..] {
                (*name, *named) = (Vec::new(), Some(object.clone()));
            }
        }
        for Tracer { managed, log, paths_built, .. } in self.tracers.iter_mut().filter(|_| self.is_watched) {
            let add_paths =
                &mut |call: &mut SystemCall| (*call, *paths_built) = (whole.clone(), *paths_built + 1);
            if has_only_begun {
                managed.began(bare.clone(), add_paths);
            } else {
                managed.call(bare.clone(), add_paths);
            }
            log.extend(managed.take_sealed());
        }
    }

    pub fn fork(&mut self, parent: u32) -> u32 {
        let pid = (2..).find(|pid| !self.processes.contains_key(pid)).unwrap();
        self.fork_as(parent, pid)
    }

    pub fn fork_as(&mut self, parent: u32, pid: u32) -> u32 {
        self.call(parent, "clone", [0; 4], pid.into(), &[], vec![Detail::Child { pid, tid: pid, flags: 0 }]);
        let mut child = Process { started: self.time, ..self.processes[&parent].clone() };
        (child.task.pid, child.task.tid, child.task.ppid) = (pid, pid, parent);
        self.processes.insert(pid, child);
        pid
    }

    pub fn exec(&mut self, pid: u32, name: &str, program: &Object) {
        let process = self.processes.get_mut(&pid).unwrap();
        (process.task.name, process.task.executable) = (name.into(), format!("/bin/{name}").into());
        process.mappings.clear();
        let path = named(program, str::from_utf8(&program.path).unwrap(), NameType::Normal);
        self.call(pid, "execve", [0; 4], 0, &[], vec![path]);
    }

    pub fn exit(&mut self, pid: u32) {
        self.call(pid, "exit_group", [0; 4], 0, &[], Vec::new());
        self.processes.remove(&pid);
        self.processes.values_mut().filter(|it| it.task.ppid == pid).for_each(|orphan| orphan.task.ppid = 1);
    }

    pub fn transfer(&mut self, pid: u32, name: &str, object: &Object) {
        self.call(pid, name, [0; 4], 9, &[object], Vec::new());
    }

    /// It takes the lowest inode that is free.
    pub fn create(&mut self, pid: u32, path: &str) -> Object {
        let mapped = self.processes.values().flat_map(|process| &process.mappings).map(|(it, _)| it.inode);
        let used: std::collections::HashSet<_> = self.names.values().copied().chain(mapped).collect();
        let made = file((1..).find(|inode| !used.contains(inode)).unwrap(), path);
        self.names.insert(path.into(), made.inode);
        self.call(pid, "openat", [0, 0, 0o101, 0], 0, &[&made], vec![named(&made, path, NameType::Create)]);
        made
    }

    pub fn rename(&mut self, pid: u32, old: &str, new: &str) {
        let (moved, replaced) = (self.at(old), self.names.get(new).map(|&inode| file(inode, new)));
        let mut details = vec![named(&moved, old, NameType::Delete)];
        details.extend(replaced.map(|replaced| named(&replaced, new, NameType::Delete)));
        details.push(named(&moved, new, NameType::Create));
        self.names.remove(old);
        self.names.insert(new.into(), moved.inode);
        self.call(pid, "rename", [0; 4], 0, &[], details);
    }

    pub fn unlink(&mut self, pid: u32, path: &str) {
        self.call(pid, "unlink", [0; 4], 0, &[], vec![named(&self.at(path), path, NameType::Delete)]);
        self.names.remove(path);
    }

    pub fn map(&mut self, pid: u32, object: &Object, writable: bool) {
        self.processes.get_mut(&pid).unwrap().mappings.push((object.clone(), writable));
        let (protection, mapping) =
            (if writable { 3 } else { 1 }, Detail::Mapping { descriptor: 0, flags: 1 });
        self.call(pid, "mmap", [0, 0, protection, 1], 4096, &[object], vec![mapping]);
    }

    /// The views of each secret, once it is asserted that both tracers and the graphs of both logs agree on them.
    pub fn agreed_views(&self, secrets: &[&str], context: &str) -> Vec<Views> {
        let [changes, all] = [0, 1].map(|which| Graph::of(&self.tracers[which].log));
        let agreed = |path: &&str| {
            let truth = all.views(path);
            let sealed = changes.views(path);
            if sealed != truth || Views::of_tracer(self.tracers[0].managed.set(), path) != truth {
                self.tracers.iter().for_each(|tracer| print(&tracer.log));
            }
            for tracer in &self.tracers {
                assert_eq!(
                    Views::of_tracer(tracer.managed.set(), path),
                    truth,
                    "the tracer's, {path}, {context}"
                );
            }
            assert_eq!(sealed, truth, "the sealed changes', {path}, {context}");
            truth
        };
        secrets.iter().map(agreed).collect()
    }
}
