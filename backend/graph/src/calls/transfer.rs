//! Calls that move data.

use sealtrace_events::probe;

use super::Step;
use crate::descriptors::{Descriptor, Direction, Target};
use crate::facts::{Action, Edge};

impl Step<'_, '_> {
    pub(super) fn plain_transfer(&mut self, direction: Direction) -> Option<()> {
        match direction {
            Direction::In => self.graph.coverage.reads = true,
            Direction::Out => self.graph.coverage.writes = true,
        }
        self.process.flows.plain_call_seen(direction);
        self.counted_transfer(self.call.int(0)?, direction)
    }

    /// For calls that return how much they moved, which may be nothing.
    pub(super) fn counted_transfer(&mut self, number: i32, direction: Direction) -> Option<()> {
        if self.call.exit != Some(0) {
            return self.transfer(number, direction);
        }
        let target = self.known_descriptor(number)?.target.refreshed(&self.graph.files);
        self.mention(&target, direction);
        Some(())
    }

    pub(super) fn transfer(&mut self, number: i32, direction: Direction) -> Option<()> {
        let descriptor = self.descriptor(number);
        self.process.flows.observed(number, direction);
        self.flow(&descriptor, direction, descriptor.target.action(direction));
        Some(())
    }

    pub(super) fn flow(
        &mut self,
        Descriptor { target: object, opened, .. }: &Descriptor,
        direction: Direction,
        action: Action,
    ) {
        self.mention(object, direction);
        if !object.holds_data() {
            return;
        }
        let process = self.process.node;
        let mut edge = match direction {
            Direction::In => self.graph.during_call(object.node(direction), process, action),
            Direction::Out => self.graph.during_call(process, object.node(direction), action),
        };
        edge.inferred = match self.graph.probed {
            // The table is only a guess where the event itself lacks the object.
            Some(_) => self.is_contested || *opened < self.graph.now.tick,
            None => *opened < self.graph.last_gap,
        };
        if object.is_channel() && direction == Direction::Out {
            edge.start = self.graph.call_began(&self.process);
        }
        let fed_unseen = object.is_channel() && direction == Direction::In;
        self.graph.add_flow(edge, fed_unseen);
        if let (Target::File(file), Direction::In, Some(_)) = (object, direction, self.graph.probed) {
            // A read that overlaps a truncation may have come first.
            let emptied: Vec<_> = self.graph.files.versions_ended_since(file, edge.start.tick).collect();
            for source in emptied {
                self.graph.add_flow(Edge { source, count: 0, inferred: true, ..edge }, false);
            }
        }
    }

    /// The kernel copies between two descriptors. The data is shown as passing through the caller.
    pub(super) fn copy(&mut self, from: usize, to: usize) -> Option<()> {
        let (from, to) = (self.call.int(from)?, self.call.int(to)?);
        self.counted_transfer(from, Direction::In);
        if self.call.exit != Some(0) && self.descriptor(to).target.is_channel() {
            // The reader at the far end can return first, so the input has to be as early as the output.
            let source = self.descriptor(from).target;
            if source.holds_data() {
                let (node, action) = (source.node(Direction::In), source.action(Direction::In));
                let edge = self.graph.during_call(node, self.process.node, action);
                let start = self.graph.call_began(&self.process);
                self.graph.add_flow(Edge { start, count: 0, ..edge }, true);
            }
        }
        self.counted_transfer(to, Direction::Out)
    }

    pub(super) fn vmsplice(&mut self) -> Option<()> {
        let number = self.call.int(0)?;
        let Descriptor { readable, writable, .. } = self.descriptor(number);
        if readable && writable && self.graph.probed.is_some() {
            // The probe does not say which end of a pipe a descriptor is.
            self.is_contested = true;
            self.counted_transfer(number, Direction::Out);
        }
        self.counted_transfer(number, if readable { Direction::In } else { Direction::Out })
    }

    pub(super) fn ioctl(&mut self) -> Option<()> {
        const KEEP_ON_EXEC: u32 = 0x5450;
        const CLOSE_ON_EXEC: u32 = 0x5451;
        // PowerPC sets other direction bits.
        const FICLONE: u32 = 0x4004_9409;
        const FICLONE_POWERPC: u32 = 0x8004_9409;
        const FICLONERANGE: u32 = 0x4020_940d;
        let number = self.call.int(0)?;
        match self.call.int(1)? as u32 {
            KEEP_ON_EXEC => self.set_close_on_exec(number, false),
            CLOSE_ON_EXEC => self.set_close_on_exec(number, true),
            FICLONE | FICLONE_POWERPC => {
                self.transfer(self.call.int(2)?, Direction::In);
                self.transfer(number, Direction::Out)
            }
            // The source is in memory, so only the probe knows it.
            FICLONERANGE => {
                let mut given = probe::descriptors(self.event).map(|(given, ..)| given);
                self.transfer(given.find(|&given| given != number)?, Direction::In);
                self.transfer(number, Direction::Out)
            }
            _ => None,
        }
    }

    /// The descriptor is the fifth argument, so it comes in a record of its own.
    pub(super) fn map(&mut self) -> Option<()> {
        const SHARED: u64 = 1;
        const PROT_WRITE: i32 = 2;
        let record = self.event.record("MMAP")?;
        let descriptor = self.descriptor(record.value("fd")?.decimal().filter(|&number| number >= 0)?);
        let flags = record.value("flags")?.bytes;
        let flags = sealtrace_events::text::unsigned(flags.strip_prefix(b"0x").unwrap_or(flags), 16)?;
        if flags & SHARED == 0 || matches!(descriptor.target, Target::Unknown { .. }) {
            self.flow(&descriptor, Direction::In, Action::Map);
        } else {
            self.mention(&descriptor.target, Direction::In);
            let writable = self.call.int(2)? & PROT_WRITE != 0;
            self.process.flows.map(&descriptor.target, writable, self.graph.now);
        }
        Some(())
    }
}
