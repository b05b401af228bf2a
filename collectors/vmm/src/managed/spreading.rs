//! Spreads being managed along the builder's edges, and keeps each holder up to date with its other facts.

use sealtrace_graph::{Action, Edge, Facts, Mapping, Name, NodeId};

use super::bounds::MOST_CLASSIFIED;
use super::holder::{Holder, HolderKind, Inode, S_IFDIR, S_IFREG};
use super::{Managed, NANOS_PER_MILLI};

/// What one step did to the set.
#[derive(Default)]
pub struct Changes {
    /// Whether the log needs the step.
    pub is_any: bool,
    pub new: Vec<NodeId>,
    pub renamed: Vec<NodeId>,
    /// The files that the step made or emptied.
    pub born: Vec<NodeId>,
    /// The edges and the mappings that passed something on.
    pub crossed: Vec<Edge>,
    pub mappings: Vec<Mapping>,
    /// The processes that the log shows and that have ended, or become another program.
    pub ended_pids: Vec<u32>,
    /// Who wrote to a managed file, whether or not that changed anything.
    pub writer: Option<NodeId>,
    pub describes_socket: bool,
}

impl Managed {
    pub(super) fn absorb(&mut self, facts: Facts, may_map: bool) -> Changes {
        let mut changes = Changes::default();
        self.absorb_into(&mut changes, facts, may_map);
        changes
    }

    pub(super) fn absorb_into(&mut self, changes: &mut Changes, facts: Facts, may_map: bool) {
        facts.nodes.iter().for_each(|node| self.describe_channel(node, changes));
        for holder in facts.ends.iter().filter_map(|end| self.set.get(end.node)) {
            holder.paths.iter().for_each(|path| _ = self.found.remove(path));
        }
        facts.names.iter().for_each(|name| self.follow_name(name, changes));
        self.cross_all(&facts.edges, changes);
        for end in &facts.ends {
            if let Some(holder) = self.set.get_mut(end.node) {
                (holder.ended, changes.is_any) = (Some(self.time / NANOS_PER_MILLI), true);
            }
            changes.ended_pids.extend(self.memory.shown.remove(&end.node));
        }
        changes.is_any |= !changes.ended_pids.is_empty();
        if changes.is_any || may_map {
            self.cross_mappings(changes);
        }
    }

    fn follow_name(&mut self, name: &Name, changes: &mut Changes) {
        if name.removed {
            if self.found.remove(&*name.path) {
                self.compared = Default::default();
            }
        } else if self.set.covers(&name.path) {
            self.classify(name.node, &name.path, changes);
        }
        let Some(holder) = self.set.get_mut(name.node) else { return };
        if name.removed {
            holder.remove_path(&name.path);
        } else {
            holder.add_path(&name.path);
        }
        changes.renamed.push(name.node);
        changes.is_any = true;
    }

    /// Makes the file an original.
    pub(super) fn classify(&mut self, node: NodeId, path: &str, changes: &mut Changes) {
        if self.set.classified.len() > MOST_CLASSIFIED {
            // The set is given up after this step, which the log must have.
            changes.is_any = true;
            return;
        }
        let mode = self.memory.builder.file_of(node).map(|file| file.object.mode);
        if mode == Some(S_IFDIR) {
            return;
        }
        if mode == Some(S_IFREG) && self.set.is_registered(path) {
            self.found.insert(path.into());
        }
        let number = self.set.number_of(path);
        self.give(node, &[number], None, Action::Write, changes);
    }

    /// A call's edges come in no useful order.
    fn cross_all(&mut self, edges: &[Edge], changes: &mut Changes) {
        let made = edges.iter().filter(|edge| matches!(edge.action, Action::Create | Action::Truncate));
        changes.born.extend(made.map(|edge| edge.target));
        loop {
            let before = changes.crossed.len();
            for edge in edges.iter().filter(|edge| edge.action.carries_data()) {
                if self.cross(edge.source, edge.target, edge.end.tick, edge.action, changes) {
                    changes.crossed.push(*edge);
                }
                if edge.action == Action::Write && self.set.get(edge.target).is_some_and(Holder::holds) {
                    changes.writer = Some(edge.source);
                }
            }
            if changes.crossed.len() == before {
                return;
            }
        }
    }

    fn cross_mappings(&mut self, changes: &mut Changes) {
        let mappings = self.memory.builder.mappings();
        loop {
            let before = changes.mappings.len();
            for &mapping @ Mapping { process, file, sink, .. } in &mappings {
                let read = self.cross(file, process, i64::MAX, Action::Map, changes);
                if sink.is_some_and(|sink| self.cross(process, sink, i64::MAX, Action::Map, changes)) || read
                {
                    changes.mappings.push(mapping);
                }
            }
            if changes.mappings.len() == before {
                return;
            }
        }
    }

    /// Passes on what had arrived by the tick `until`. Says whether the target lacked any of that.
    fn cross(
        &mut self,
        source: NodeId,
        target: NodeId,
        until: i64,
        action: Action,
        changes: &mut Changes,
    ) -> bool {
        let now = self.memory.builder.tick();
        let Some(holder) = self.set.get_mut(source) else { return false };
        holder.used = now;
        let arrived = holder.arrivals.iter().filter(|&(_, &tick)| tick <= until);
        let numbers: Vec<_> = arrived.map(|(&number, _)| number).collect();
        !numbers.is_empty() && self.give(target, &numbers, Some(source), action, changes)
    }

    fn give(
        &mut self,
        node: NodeId,
        numbers: &[u32],
        from: Option<NodeId>,
        action: Action,
        changes: &mut Changes,
    ) -> bool {
        if self.set.get(node).is_none() {
            let holder = self.new_holder(node, from, action);
            self.set.add(holder);
            changes.new.push(node);
        }
        let (now, holder) = (self.memory.builder.tick(), self.set.get_mut(node).expect("it was just added"));
        let known = holder.arrivals.len();
        numbers.iter().for_each(|&number| _ = holder.arrivals.entry(number).or_insert(now));
        holder.used = now;
        changes.is_any |= holder.arrivals.len() > known;
        holder.arrivals.len() > known
    }

    fn new_holder(&mut self, node: NodeId, from: Option<NodeId>, action: Action) -> Holder {
        let millis = self.time / NANOS_PER_MILLI;
        let text = |text: Option<std::sync::Arc<str>>| text.as_deref().map(String::from);
        if let Some(process) = self.memory.builder.process_of(node) {
            let (command, executable) = (text(process.command), text(process.executable));
            let (pid, label) = (process.pid, text(process.label));
            return Holder {
                pid,
                command,
                executable,
                label,
                ..Holder::new(HolderKind::Process, node, millis)
            };
        }
        let mut holder = match self.memory.builder.file_of(node) {
            Some(file) => Holder {
                inode: Some(Inode::of(&file.object)),
                paths: file.names.iter().map(|name| name.to_string()).collect(),
                ended: file.is_deleted.then_some(millis),
                is_passage: file.object.mode != S_IFREG,
                ..Holder::new(HolderKind::File, node, millis)
            },
            None => self.memory.channels.holder(node, action, millis),
        };
        if let Some(writer) = from.and_then(|from| self.set.get(from)) {
            (holder.pid, holder.command) = (writer.pid, writer.command.clone());
            holder.executable.clone_from(&writer.executable);
        }
        holder
    }
}
