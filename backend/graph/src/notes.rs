//! A guest tracer's notes. Each stands in for calls that its log leaves out.

use sealtrace_events::probe::{self, SocketRole};
use sealtrace_events::text::lossless;
use sealtrace_events::{Call, Event, Record};

use crate::builder::{Builder, Touched};
use crate::channels::Role;
use crate::descriptors::{Table, Target};
use crate::facts::{Action, Edge, End, NodeId};
use crate::files::{FileRef, FileType, Inode};
use crate::flows::Flows;
use crate::process::{Image, Process};

impl Builder {
    /// `None` unless the event is such a note.
    pub(crate) fn apply_note(&mut self, event: &Event<'_>) -> Option<Touched> {
        let note = event.record(probe::GUEST)?;
        let (process, object) = match note.value("op")?.bytes {
            b"file" => (None, self.note_file(event, note)),
            b"socket" => (None, self.note_socket(event, note)),
            b"process" | b"mapping" => {
                self.note_process(event, note).map_or((None, None), |(own, file)| (Some(own), file))
            }
            b"gone" => (self.note_gone(note), None),
            _ => (None, None),
        };
        Some(Touched { tick: self.now.tick, process, objects: [object, None], ..Touched::default() })
    }

    fn note_file(&mut self, event: &Event<'_>, note: &Record<'_>) -> Option<NodeId> {
        let (items, now) = (event.paths(), self.now);
        let (inode, file_type) = (Inode::of(items.first()?)?, FileType::of(&items[0]));
        let known = self.files.at_inode(inode).filter(|known| known.file_type == file_type);
        let file = known.filter(|_| !is_set(note, "is_new")).unwrap_or_else(|| {
            let id = self.new_id("file");
            self.files.create(id, inode, file_type, now, &mut self.facts)
        });
        let names: Vec<_> = items.iter().filter_map(|item| Some(lossless(item.name.as_deref()?))).collect();
        for name in &names {
            self.files.add_name(inode, name, now, &mut self.facts);
        }
        if is_set(note, "is_deleted") {
            for name in &names {
                self.files.remove_name(inode, name, now, &mut self.facts);
            }
            if names.is_empty() {
                self.facts.ends.push(End { node: file.version, at: now });
            }
        }
        Some(file.version)
    }

    fn note_socket(&mut self, event: &Event<'_>, note: &Record<'_>) -> Option<NodeId> {
        let (_, object, _) = probe::descriptors(event).next()?;
        let made = note.value("made")?.bytes;
        let roles = [
            (SocketRole::Paired, Role::Paired),
            (SocketRole::Connected, Role::Connected(None)),
            (SocketRole::Accepted, Role::Accepted),
        ];
        let role = roles.iter().find(|(it, _)| it.name().as_bytes() == made).map_or(Role::Used, |it| it.1);
        self.listeners.namespace = note.value("net_ns")?.decimal()?;
        Some(self.socket_at(object.inode, object.socket.as_ref()?, role).node)
    }

    /// The process, and its program or the file that it has mapped.
    fn note_process(&mut self, event: &Event<'_>, note: &Record<'_>) -> Option<(NodeId, Option<NodeId>)> {
        let call = Call::parse(note);
        let (pid, is_mapping) = (call.pid?, note.value("op")?.bytes == b"mapping");
        let mut process = match self.processes.remove(&pid) {
            Some(mut known) if !is_mapping => {
                self.replace_image(&mut known, event, &call, true);
                known
            }
            Some(known) => known,
            None => self.introduce(pid, event, &call, is_set(note, "inherits")),
        };
        let (node, file) = (process.node, self.noted_file(event));
        match file {
            Some(file) if is_mapping => {
                process.flows.map(&Target::File(file), is_set(note, "writable"), self.now)
            }
            Some(file) => self.facts.edges.push(Edge::observed(file.version, node, Action::Load, self.now)),
            None => {}
        }
        (process.last, process.ppid) = (self.now, call.ppid);
        self.keep(process);
        Some((node, file.map(|file| file.version)))
    }

    fn noted_file(&self, event: &Event<'_>) -> Option<FileRef> {
        self.files.at_inode(Inode::of(event.paths().first()?)?)
    }

    fn introduce(&mut self, pid: u32, event: &Event<'_>, call: &Call<'_>, inherits: bool) -> Box<Process> {
        let (node, table) = (self.new_id("process"), self.tables.add(Table::new()));
        let mut process = Process::new(pid, node, table, Flows::default(), self.now);
        process.image = Some(Image::of(event, call));
        process.flows.trust_logging();
        self.facts.nodes.push(process.to_node());
        if let Some(parent) = call.ppid.filter(|_| inherits).and_then(|ppid| self.processes.get(&ppid)) {
            let edge = Edge::observed(parent.node, node, Action::Fork, self.now);
            self.facts.edges.push(Edge { inferred: true, ..edge });
        }
        process
    }

    fn note_gone(&mut self, note: &Record<'_>) -> Option<NodeId> {
        let process = self.processes.remove(&note.value("pid")?.decimal()?)?;
        let node = process.node;
        self.end_process(process, self.now);
        Some(node)
    }
}

fn is_set(note: &Record<'_>, key: &str) -> bool {
    note.value(key).is_some_and(|value| value.bytes == b"1")
}
