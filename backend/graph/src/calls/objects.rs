//! The probe's events. They name the kernel object behind each descriptor, which overrules the table.

use sealtrace_events::probe::{self, Object};
use sealtrace_events::text::lossless;
use sealtrace_events::{Call, Event, NameType, PathItem, Record, SocketAddress};

use super::Step;
use super::descriptors::{CLONE_FILES, O_CLOEXEC};
use super::names::{O_ACCMODE, O_WRONLY};
use super::programs::CLONE_THREAD;
use crate::builder::{Builder, TICKS_PER_MILLI, Touched};
use crate::channels::Role;
use crate::descriptors::{Descriptor, Direction, Target};
use crate::facts::{Action, Edge, Moment, Node};
use crate::files::{File, FileType, Inode, device_number};
use crate::process::container_of;

const S_IFMT: u32 = 0o170000;
const S_IFIFO: u32 = 0o010000;

impl<'s, 'e> Step<'s, 'e> {
    /// `None` unless the event is a snapshot of a process.
    pub fn snapshot(graph: &'s mut Builder, event: &'s Event<'e>) -> Option<Touched> {
        let (probed, record) = (graph.probed?, event.record(probe::PROCESS)?);
        let call = Call::parse(record);
        let started = record.value("started")?.decimal::<i64>()?.clamp(0, probed.thread.exited);
        let tick = (graph.now.tick - (probed.thread.exited - started)).max(0);
        let started = Moment { tick, millis: started / TICKS_PER_MILLI };
        let pid = call.pid?;
        let before = graph.processes.get(&pid).filter(|known| known.image.is_some()).map(|known| known.node);
        let process = graph.take_listed(pid, started, event, &call);
        let is_new = before != Some(process.node);
        let mut step = Self::new(graph, event, call, process);
        step.follow_container();
        if let Some(program) = event.paths().first().and_then(|item| step.resolve(item)) {
            step.touch(program.node(Direction::In));
            let edge =
                Edge::observed(program.node(Direction::In), step.process.node, Action::Load, step.graph.now);
            if is_new {
                step.graph.facts.edges.push(Edge { start: step.process.born, ..edge });
            }
        }
        for (number, object, flags) in probe::descriptors(event) {
            let (target, flags) = (step.target_of(&object, Role::Used), u64::from(flags.unwrap_or_default()));
            let (readable, writable) = (flags & O_ACCMODE != O_WRONLY, flags & O_ACCMODE != 0);
            if number < 0 {
                step.process.flows.map(&target, writable, step.graph.now);
            } else {
                let descriptor = step.new_descriptor(target, readable, writable, flags & O_CLOEXEC != 0);
                step.table().insert(number, descriptor);
            }
        }
        let Self { graph, mut process, mut touched, .. } = step;
        (touched.process, process.last) = (Some(process.node), graph.now);
        graph.keep(process);
        Some(touched)
    }

    /// A runtime moves a process into its container after the fork.
    pub(super) fn follow_container(&mut self) -> Option<()> {
        let cgroup = self.event.record(probe::TASK)?.value("cgroup_id")?.decimal();
        if std::mem::replace(&mut self.process.cgroup, cgroup) == cgroup {
            return None;
        }
        let (image, container) = (self.process.image.as_mut()?, container_of(self.event));
        if image.container != container {
            image.container = container;
            self.graph.facts.nodes.push(Node { at: self.graph.now, ..self.process.to_node() });
        }
        Some(())
    }

    pub(super) fn dispatch_probed(&mut self, name: &str) -> Option<()> {
        let objects: Vec<_> =
            probe::descriptors(self.event).map(|(number, object, _)| (number, object)).collect();
        let made = objects.last().filter(|(number, _)| Some(*number) == self.returned());
        match name {
            "fork" | "vfork" | "clone" | "clone3" => self.fork_probed(),
            "open" | "openat" | "openat2" | "creat" | "open_by_handle_at" => self.open_probed(name, made),
            "pipe" | "pipe2" => {
                let [read_end, _] = self.descriptor_pair()?;
                for (number, object) in &objects {
                    let target = self.target_of(object, Role::Used);
                    let reads = *number == read_end;
                    self.install(Some(*number), self.new_descriptor(target, reads, !reads, false));
                }
                Some(())
            }
            "memfd_create" => {
                let (number, object) = made?;
                let (id, now) = (self.graph.new_id("memory"), self.graph.now);
                self.graph.files.create(
                    id,
                    Inode::of_object(object),
                    FileType::Regular,
                    now,
                    &mut self.graph.facts,
                );
                self.bind_and_mention(*number, object, Role::Used)
            }
            "socket" | "bind" | "listen" => {
                self.bind_and_mention(objects.last()?.0, &objects.last()?.1, Role::Used)
            }
            "socketpair" => {
                objects.iter().try_for_each(|(number, it)| self.bind_and_mention(*number, it, Role::Paired))
            }
            "accept" | "accept4" => self.bind_and_mention(made?.0, &made?.1, Role::Accepted),
            "connect" => {
                let address = self.address().filter(|address| *address != SocketAddress::Other { family: 0 });
                let (number, object) = objects.last()?;
                let target = self.bind_object(*number, object, Role::Connected(address.as_ref()));
                self.act_on(target.node(Direction::Out), Action::Connect);
                Some(())
            }
            _ => self.dispatch_on(&objects, name),
        }
    }

    /// Where a sibling thread raced the call, it is applied to each object that it may have met.
    fn dispatch_on(&mut self, objects: &[(i32, Object)], name: &str) -> Option<()> {
        let is_about_descriptor = |record: &Record<'_>| {
            record.is(probe::INCOMPLETE)
                && record.value("what").and_then(|what| what.string()).as_deref() == Some(b"descriptor")
        };
        self.is_contested =
            self.event.records.iter().any(is_about_descriptor) && self.event.record("PATH").is_none();
        for (index, (number, object)) in objects.iter().enumerate().rev() {
            if !self.is_contested || objects[..index].iter().all(|(earlier, _)| earlier != number) {
                self.bind_object(*number, object, Role::Used);
            }
        }
        let result = self.dispatch(name);
        if self.is_contested {
            for (index, (number, object)) in objects.iter().enumerate() {
                if objects[..index].iter().any(|(earlier, _)| earlier == number) {
                    self.bind_object(*number, object, Role::Used);
                    self.dispatch(name);
                }
            }
        }
        result
    }

    fn fork_probed(&mut self) -> Option<()> {
        let child = self.event.record(probe::CHILD)?;
        let (pid, flags) = (child.value("pid")?.decimal()?, child.value("flags")?.hex()?);
        if flags & CLONE_THREAD == 0 && pid != self.process.pid {
            let entered = self.graph.entry().tick;
            let child = self.graph.fork_exactly(&self.process, pid, flags & CLONE_FILES != 0, entered);
            self.touch(child);
        }
        Some(())
    }

    /// `/proc/PID/fd` and its like can lead to what has no path.
    fn open_probed(&mut self, name: &str, made: Option<&(i32, Object)>) -> Option<()> {
        let Some((number, object)) = made else { return self.open(name) };
        if is_file(object) {
            self.open(name);
        }
        self.bind_and_mention(*number, object, Role::Used)
    }

    fn bind_and_mention(&mut self, number: i32, object: &Object, role: Role<'_>) -> Option<()> {
        let target = self.bind_object(number, object, role);
        self.touch(target.node(Direction::In));
        Some(())
    }

    /// Makes the table agree with the kernel. The flags stay if it did so already.
    fn bind_object(&mut self, number: i32, object: &Object, role: Role<'_>) -> Target {
        let target = self.target_of(object, role);
        let is_same = |known: &&Descriptor| {
            known.target.refreshed(&self.graph.files).node(Direction::In) == target.node(Direction::In)
        };
        let descriptor = match self.known_descriptor(number).filter(is_same) {
            Some(known) => {
                self.new_descriptor(target.clone(), known.readable, known.writable, known.close_on_exec)
            }
            None => self.new_descriptor(target.clone(), true, true, false),
        };
        self.table().insert(number, descriptor);
        target
    }

    fn target_of(&mut self, object: &Object, role: Role<'_>) -> Target {
        if let Some(socket) = &object.socket {
            return Target::Socket(self.graph.socket_at(object.inode, socket, role));
        }
        if is_pipe(object) {
            return Target::Pipe(self.graph.pipe_at(object.inode));
        }
        let name = lossless(&object.path);
        if !is_file(object) {
            // Every eventfd, timerfd and the like has the same inode, which must not join their users.
            let [source, sink] =
                ["source", "sink"].map(|role| self.process.node.derive(role, &[&object.path]));
            if !self.graph.merger.has_seen(source) && !self.graph.merger.has_seen(sink) {
                self.announce_unknown([source, sink], format!("{name} of pid {}", self.process.pid).into());
            }
            return Target::Unknown { source, sink };
        }
        let file_type =
            FileType::of_mode(Some(object.mode & S_IFMT), Some(device_number(object.special_device)));
        let inode = Inode::of_object(object);
        let file = match self.graph.files.at_inode(inode) {
            Some(known) if known.file_type == file_type => known,
            Some(_) => self.new_file(inode, file_type),
            None => self.first_sight(inode, file_type),
        };
        // A call that overlaps a rename or an unlink still has the old name, which must not come back.
        let is_snapshot = self.event.call.is_none();
        let takes_name = |file: &File| !file.is_deleted && (is_snapshot || file.name().is_none());
        if !name.is_empty() && self.graph.files.get(&file).is_some_and(takes_name) {
            self.graph.files.add_name(inode, &name, self.graph.now, &mut self.graph.facts);
        }
        Target::File(file)
    }

    /// The probe can miss what a name led to. Its names are absolute, so the name tells.
    pub(super) fn inode_by_name(&self, item: &PathItem<'_>) -> Option<Inode> {
        if self.graph.probed.is_none() || self.call.failed() || item.name_type == NameType::Create {
            return None;
        }
        self.graph.files.at_path(&lossless(item.name.as_deref()?))
    }
}

/// Its path may be only the end of one that was too long, and so begin with anything.
fn is_in_a_folder(object: &Object) -> bool {
    object.path.contains(&b'/')
}

fn is_pipe(object: &Object) -> bool {
    object.mode & S_IFMT == S_IFIFO && !is_in_a_folder(object)
}

fn is_file(object: &Object) -> bool {
    let is_anonymous = object.path.starts_with(b"[") && !is_in_a_folder(object);
    object.socket.is_none() && !is_pipe(object) && object.mode & S_IFMT != 0 && !is_anonymous
}
