//! Calls that make, copy and close descriptors.

use std::sync::Arc;

use super::Step;
use crate::builder::TICKS_PER_MILLI;
use crate::descriptors::{Descriptor, Direction, Table, Target};
use crate::facts::{Node, NodeId, NodeKind};
use crate::flows::{Ending, Holder};

pub const O_CLOEXEC: u64 = 0o2000000;
pub const CLONE_FILES: u64 = 0x400;

impl Step<'_, '_> {
    pub(super) fn has_cloexec(&self, argument: usize) -> bool {
        self.call.args[argument].is_some_and(|flags| flags & O_CLOEXEC != 0)
    }

    pub(super) fn table(&mut self) -> &mut Table {
        self.graph.tables.get_mut(self.process.table)
    }

    pub(super) fn known_descriptor(&self, number: i32) -> Option<&Descriptor> {
        self.graph.tables.get(self.process.table).get(&number)
    }

    /// The descriptor, with a stand-in for its target if the log does not show where it came from.
    pub(super) fn descriptor(&mut self, number: i32) -> Descriptor {
        if let Some(known) = self.known_descriptor(number) {
            return Descriptor { target: known.target.refreshed(&self.graph.files), ..*known };
        }
        let [source, sink] =
            ["source", "sink"].map(|role| self.graph.new_id(role).derive("", &[&number.to_le_bytes()]));
        self.announce_unknown(
            [source, sink],
            format!("descriptor {number} of pid {}", self.process.pid).into(),
        );
        let descriptor = self.new_descriptor(Target::Unknown { source, sink }, false, false, false);
        self.table().insert(number, descriptor.clone());
        descriptor
    }

    pub(super) fn announce_unknown(&mut self, ids: [NodeId; 2], label: Arc<str>) {
        for id in ids {
            let node = Node::new(id, NodeKind::File, self.graph.now);
            self.graph.facts.nodes.push(Node {
                variety: Some("unknown"),
                label: Some(label.clone()),
                ..node
            });
        }
    }

    pub(super) fn new_descriptor(
        &self,
        target: Target,
        readable: bool,
        writable: bool,
        close_on_exec: bool,
    ) -> Descriptor {
        let opened = self.graph.now.tick;
        Descriptor { target, readable, writable, close_on_exec, opened, overtook_close: false }
    }

    /// Puts a descriptor in the table. Whatever had its number has been closed, logged or not.
    pub(super) fn install(&mut self, number: Option<i32>, mut descriptor: Descriptor) {
        let node = descriptor.target.node(if descriptor.readable { Direction::In } else { Direction::Out });
        self.touch(node);
        let Some(number) = number else {
            return self.process.flows.assume(Holder::Unnumbered(node), &descriptor, self.graph.now);
        };
        let caller_chose_number = matches!(self.call.name, Some("dup2" | "dup3" | "bind" | "connect"));
        descriptor.overtook_close =
            self.remove(number).is_some() && !caller_chose_number && self.graph.probed.is_none();
        self.process.flows.assume(Holder::Descriptor(number), &descriptor, self.graph.now);
        self.table().insert(number, descriptor);
    }

    /// A shell opens each of a command's redirections at the same number, and moves it away at once. Where
    /// that is not logged, the outputs just before this open are kept under numbers that no call can name.
    pub(super) fn keep_redirection(&mut self, number: i32) {
        const OLDER: i32 = -2;
        const NEWER: i32 = -1;
        let previous_event = self.process.last.tick;
        let newer = self.remove(NEWER);
        self.remove(OLDER);
        let table = self.table();
        let Some(moved) = table.get(&number).filter(|old| old.opened == previous_event).cloned() else {
            return;
        };
        table.extend(newer.map(|descriptor| (OLDER, descriptor)));
        if moved.writable && !moved.close_on_exec {
            table.insert(NEWER, moved);
        }
    }

    fn remove(&mut self, number: i32) -> Option<Descriptor> {
        let ending = Ending { process: self.process.node, at: self.graph.now, files: &self.graph.files };
        self.process.flows.close(number, ending, &mut self.graph.facts.edges);
        self.table().remove(&number)
    }

    /// Notes that the event is about what this descriptor stands for.
    pub(super) fn mention(&mut self, target: &Target, direction: Direction) {
        self.touch(target.node(direction));
        if self.touched.descriptor.is_none() {
            self.touched.descriptor = target.describe(&self.graph.files);
        }
    }

    pub(super) fn close(&mut self) -> Option<()> {
        self.graph.coverage.closes = true;
        let (number, began) = (self.call.int(0)?, self.graph.now.millis);
        let known = self.table().get_mut(&number)?;
        if std::mem::take(&mut known.overtook_close) && began <= known.opened / TICKS_PER_MILLI {
            return None;
        }
        let closed = self.remove(number)?;
        self.mention(&closed.target.refreshed(&self.graph.files), Direction::In);
        Some(())
    }

    pub(super) fn close_range(&mut self) -> Option<()> {
        const UNSHARE: i32 = 2;
        const ON_EXEC: i32 = 4;
        // The bounds are unsigned, so "up to the last" arrives here as -1.
        let [first, last] =
            [self.call.int(0)?, self.call.int(1)?].map(|bound| if bound < 0 { i32::MAX } else { bound });
        let flags = self.call.int(2)?;
        if flags & UNSHARE != 0 {
            self.process.table = self.graph.tables.unshare(self.process.table);
        }
        let numbers: Vec<_> =
            self.table().range(first..=last.max(first)).map(|(&number, _)| number).collect();
        for number in numbers {
            if flags & ON_EXEC != 0 {
                self.set_close_on_exec(number, true);
            } else {
                self.remove(number);
            }
        }
        Some(())
    }

    pub(super) fn duplicate(&mut self, close_on_exec: bool) -> Option<()> {
        self.graph.coverage.dups |= self.call.name.is_some_and(|name| name.starts_with("dup"));
        let (old, new) = (self.call.int(0)?, self.returned()?);
        if old != new {
            let descriptor = self.descriptor(old);
            self.mention(&descriptor.target, Direction::In);
            self.install(Some(new), Descriptor { close_on_exec, ..descriptor });
        }
        Some(())
    }

    pub(super) fn fcntl(&mut self) -> Option<()> {
        const DUPFD: i32 = 0;
        const SETFD: i32 = 2;
        const DUPFD_CLOEXEC: i32 = 1030;
        match self.call.int(1)? {
            DUPFD => self.duplicate(false),
            DUPFD_CLOEXEC => self.duplicate(true),
            SETFD => self.set_close_on_exec(self.call.int(0)?, self.call.int(2)? & 1 != 0),
            _ => None,
        }
    }

    pub(super) fn set_close_on_exec(&mut self, number: i32, close_on_exec: bool) -> Option<()> {
        self.table().get_mut(&number)?.close_on_exec = close_on_exec;
        Some(())
    }

    pub(super) fn descriptor_pair(&self) -> Option<[i32; 2]> {
        let pair = self.event.record("FD_PAIR")?;
        Some([pair.value("fd0")?.decimal()?, pair.value("fd1")?.decimal()?])
    }

    pub(super) fn pipe(&mut self, close_on_exec: bool) -> Option<()> {
        let [read_end, write_end] = self.descriptor_pair()?;
        let id = self.graph.new_id("pipe");
        self.graph.facts.nodes.push(Node::new(id, NodeKind::Pipe, self.graph.now));
        self.install(Some(read_end), self.new_descriptor(Target::Pipe(id), true, false, close_on_exec));
        self.install(Some(write_end), self.new_descriptor(Target::Pipe(id), false, true, close_on_exec));
        Some(())
    }

    pub(super) fn memory_file(&mut self) -> Option<()> {
        let id = self.graph.new_id("memory");
        let node = Node::new(id, NodeKind::File, self.graph.now);
        self.graph.facts.nodes.push(Node {
            variety: Some("memory"),
            label: Some("file in memory".into()),
            ..node
        });
        let close_on_exec = self.call.int(1)? & 1 != 0;
        self.install(self.returned(), self.new_descriptor(Target::Memory(id), true, true, close_on_exec));
        Some(())
    }

    pub(super) fn unshare(&mut self) -> Option<()> {
        if self.call.args[0]? & CLONE_FILES != 0 {
            self.process.table = self.graph.tables.unshare(self.process.table);
        }
        Some(())
    }
}
