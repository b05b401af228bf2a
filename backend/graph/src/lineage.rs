//! Works out which process made a call, where it came from, and when it ends.

use std::collections::VecDeque;

use sealtrace_events::{Call, Event};
use serde::{Deserialize, Serialize};

use crate::builder::Builder;
use crate::descriptors::{Direction, Table};
use crate::facts::{Action, Edge, End, Moment, NodeId};
use crate::flows::{Ending, Flows, Holder};
use crate::process::{EarlyChild, Image, Process};

/// `clone3` hides its flags, so each new thread waits here for an event that never comes.
const MOST_UNBORN: usize = 1024;
const MOST_EARLY_CHILDREN: usize = 16;
const MOST_DEPARTED: usize = 64;
/// A thread can still start a call for a moment after its process was told to end.
const DYING_MILLIS: i64 = 8;
/// Where exits are not logged, the longest-silent half is forgotten on reaching this.
const MOST_PROCESSES: usize = 1 << 17;
/// How long after a fork its child, in another pid namespace, is still taken for that child.
const NAMESPACE_MATCH_TICKS: i64 = 2_000_000_000;

/// A child whose fork was logged, and that has logged nothing yet.
///
/// It becomes a node only then, because the number that a fork returns may be a thread's, or a pid in
/// another namespace that means some other process in the log.
#[derive(Serialize, Deserialize)]
pub struct Unborn {
    child: Box<Process>,
    parent: NodeId,
    may_be_thread: bool,
}

pub type Nursery = VecDeque<Unborn>;

/// The latest processes to end, and when. The calls that their threads were in are logged afterwards.
pub type Departed = VecDeque<(Box<Process>, Moment)>;

impl Builder {
    /// Takes the caller out of the process table; `keep` puts it back.
    pub(crate) fn take_caller(&mut self, pid: u32, event: &Event<'_>, call: &Call<'_>) -> Box<Process> {
        let is_exec = matches!(call.name, Some("execve" | "execveat")) && !call.failed();
        let mut process = match self.processes.remove(&pid) {
            Some(known) if self.is_pid_reused(&known, call, is_exec) => {
                let last = known.last;
                self.end_process(known, last);
                self.first_sight(pid, event, call, is_exec)
            }
            Some(mut known) if known.image.is_none() => {
                if !is_exec {
                    known.image = Some(Image::of(event, call));
                    self.facts.nodes.push(known.to_node());
                }
                if let Some(parent) = self.unlogged_parent(pid, call) {
                    self.link_by_ppid(parent, &known);
                }
                known
            }
            Some(mut known) => {
                if !is_exec && known.runs_other_than(call) {
                    self.replace_image(&mut known, event, call, true);
                }
                known
            }
            None => self.first_sight(pid, event, call, is_exec),
        };
        process.ppid = call.ppid;
        process
    }

    pub(crate) fn keep(&mut self, process: Box<Process>) {
        if !process.flows.is_empty() {
            self.flowing.insert(process.pid);
        }
        self.processes.insert(process.pid, process);
        if self.processes.len() > MOST_PROCESSES {
            let mut by_silence: Vec<_> =
                self.processes.values().map(|known| (known.last.tick, known.pid)).collect();
            by_silence.sort_unstable();
            for (_, pid) in &by_silence[..MOST_PROCESSES / 2] {
                let process = self.processes.remove(pid).expect("the pid was just listed");
                self.release(&process, process.last);
            }
        }
    }

    fn is_pid_reused(&self, known: &Process, call: &Call<'_>, is_exec: bool) -> bool {
        let forked_again = |unborn: &Unborn| !unborn.may_be_thread && unborn.is_caller(known.pid, call);
        if self.reused_pids.contains(&known.pid) && self.nursery.iter().any(forked_again) {
            return true;
        }
        // An orphan gets a new parent too, but that is init or an ancestor, and it keeps its program.
        known.ppid.is_some()
            && known.ppid != call.ppid
            && call.ppid.is_some_and(|ppid| ppid != 1 && !self.is_ancestor(ppid, known))
            && ((is_exec && !self.coverage.exits) || (!is_exec && known.runs_other_than(call)))
    }

    fn is_ancestor(&self, pid: u32, of: &Process) -> bool {
        std::iter::successors(of.ppid, |ppid| self.processes.get(ppid)?.ppid).take(64).any(|ppid| ppid == pid)
    }

    fn first_sight(&mut self, pid: u32, event: &Event<'_>, call: &Call<'_>, is_exec: bool) -> Box<Process> {
        self.reused_pids.remove(&pid);
        self.pids.note(pid);
        if let Some(Unborn { mut child, parent, .. }) = self.claim_unborn(pid, call) {
            child.pid = pid;
            self.facts.edges.push(Edge::observed(parent, child.node, Action::Fork, child.born));
            self.assume_descriptor_flows(&mut child);
            self.facts.nodes.push(child.to_node());
            if !is_exec && child.runs_other_than(call) {
                self.replace_image(&mut child, event, call, true);
            }
            return child;
        }
        let (node, now) = (self.new_id("process"), self.now);
        let parent = self.unlogged_parent(pid, call);
        let mut child = match parent.map(|ppid| &self.processes[&ppid]) {
            Some(parent) => Process::new(
                pid,
                node,
                self.tables.copy(parent.table),
                parent.flows.inherited(now, true),
                now,
            ),
            None => Process::new(pid, node, self.tables.add(Table::new()), Flows::default(), now),
        };
        if let Some(parent) = parent {
            self.link_by_ppid(parent, &child);
        }
        // Nothing is known of the time before an exec, so that gets no node of its own.
        if !is_exec {
            child.image = Some(Image::of(event, call));
            self.assume_descriptor_flows(&mut child);
            self.facts.nodes.push(child.to_node());
        }
        child
    }

    fn claim_unborn(&mut self, pid: u32, call: &Call<'_>) -> Option<Unborn> {
        let is_orphan = |unborn: &Unborn| {
            // A parent can end unseen, and `CLONE_PARENT` makes a sibling. A lower pid may be a namespace's.
            let has_adopted = |parent: &Process| {
                parent.pid < pid && call.ppid.is_some_and(|ppid| ppid == 1 || self.is_ancestor(ppid, parent))
            };
            unborn.child.pid == pid
                && unborn
                    .child
                    .ppid
                    .is_some_and(|ppid| self.processes.get(&ppid).is_none_or(|p| has_adopted(p)))
        };
        // Inside a pid namespace, a fork returns a number far below the parent's own in the log.
        let is_in_namespace = |unborn: &Unborn| {
            !unborn.may_be_thread
                && unborn.child.ppid == call.ppid
                && call.ppid.is_some_and(|ppid| unborn.child.pid < ppid && ppid < pid)
                && self.now.tick - unborn.child.born.tick < NAMESPACE_MATCH_TICKS
        };
        let at = (self.nursery.iter().rposition(|unborn| unborn.is_caller(pid, call)))
            .or_else(|| self.nursery.iter().rposition(is_orphan))
            .or_else(|| self.nursery.iter().position(is_in_namespace))?;
        self.nursery.remove(at)
    }

    /// A guest's tracer leaves out only the forks that passed nothing on, so none is made up for it.
    fn unlogged_parent(&mut self, pid: u32, call: &Call<'_>) -> Option<u32> {
        if self.probed.is_some_and(|probed| probed.is_outside) { None } else { self.parent_of(pid, call) }
    }

    /// The caller's parent, which is in the process table afterwards, if only as a pid.
    pub(crate) fn parent_of(&mut self, pid: u32, call: &Call<'_>) -> Option<u32> {
        let ppid = call.ppid.filter(|&ppid| ppid != 0 && ppid != pid)?;
        if !self.processes.contains_key(&ppid) {
            let silent_child = self.nursery.iter().rposition(|unborn| unborn.child.pid == ppid);
            let parent = match silent_child.and_then(|at| self.nursery.remove(at)) {
                Some(Unborn { child, parent, .. }) => {
                    self.facts.edges.push(Edge::observed(parent, child.node, Action::Fork, child.born));
                    child
                }
                None => {
                    let (node, table) = (self.new_id("parent"), self.tables.add(Table::new()));
                    Process::new(ppid, node, table, Flows::default(), self.now)
                }
            };
            self.pids.note(ppid);
            self.facts.nodes.push(parent.to_node());
            self.processes.insert(ppid, parent);
        }
        Some(ppid)
    }

    fn link_by_ppid(&mut self, ppid: u32, child: &Process) {
        let parent = self.processes.get_mut(&ppid).expect("parent_of put it there");
        let edge = Edge::observed(parent.node, child.node, Action::Fork, child.born);
        self.facts.edges.push(Edge { inferred: true, witness: self.now.tick, ..edge });
        if parent.early_children.len() == MOST_EARLY_CHILDREN {
            parent.early_children.remove(0);
        }
        parent.early_children.push(EarlyChild { pid: child.pid, node: child.node, at: child.born });
        if !self.coverage.forks {
            // The fork that the log lacks shows that the parent was still alive.
            parent.last = self.now;
            self.flowing.insert(ppid);
        }
    }

    /// Returns the child's node.
    pub(crate) fn fork(
        &mut self,
        parent: &mut Process,
        pid: u32,
        shares_table: bool,
        may_be_thread: bool,
    ) -> NodeId {
        let began = parent.last.tick;
        let is_child = |child: &EarlyChild| child.pid == pid;
        // The numbers differ across pid namespaces; a child that appeared during this very call is its child.
        let appeared_meanwhile =
            |child: &EarlyChild| pid < parent.pid && !may_be_thread && child.at.tick > began;
        let early = parent.early_children.iter();
        if let Some(at) =
            early.clone().rposition(is_child).or_else(|| early.clone().rposition(appeared_meanwhile))
        {
            let child = parent.early_children.remove(at);
            let edge = Edge::observed(parent.node, child.node, Action::Fork, child.at);
            self.facts.edges.push(Edge { witness: self.now.tick, count: 0, ..edge });
            return child.node;
        }
        let table =
            if shares_table { self.tables.share(parent.table) } else { self.tables.copy(parent.table) };
        let node = self.new_id("child");
        self.merger.note(parent.node, node, self.now.tick);
        let mut child = Process::new(pid, node, table, parent.flows.inherited(self.now, true), self.now);
        (child.ppid, child.image) = (Some(parent.pid), parent.image.clone());
        if self.processes.contains_key(&pid) {
            self.reused_pids.insert(pid);
        }
        if self.nursery.len() == MOST_UNBORN {
            // Giving up a likely thread first keeps a burst of them from costing a real child its descriptors.
            let oldest = self.nursery.iter().position(|unborn| unborn.may_be_thread).unwrap_or(0);
            let stale = self.nursery.remove(oldest).expect("the nursery is full");
            self.reused_pids.remove(&stale.child.pid);
            self.tables.release(stale.child.table);
        }
        self.nursery.push_back(Unborn { child, parent: parent.node, may_be_thread });
        node
    }

    /// Makes `process` the node of the program that the call names.
    pub(crate) fn replace_image(
        &mut self,
        process: &mut Process,
        event: &Event<'_>,
        call: &Call<'_>,
        inferred: bool,
    ) {
        let now = self.now;
        if process.born != now || process.image.is_some() {
            let old = std::mem::replace(&mut process.node, self.new_id("program"));
            process.flows.emit(Ending { process: old, at: now, files: &self.files }, &mut self.facts.edges);
            self.facts.edges.push(Edge { inferred, ..Edge::observed(old, process.node, Action::Exec, now) });
            self.facts.ends.push(End { node: old, at: now });
        }
        (process.image, process.born) = (Some(Image::of(event, call)), now);
        self.facts.nodes.push(process.to_node());

        process.table = self.tables.unshare(process.table);
        let table = self.tables.get_mut(process.table);
        table.retain(|_, descriptor| !descriptor.close_on_exec);
        process.flows = process.flows.inherited(now, false);
        process.flows.doubt_logging();
        if self.coverage.dups {
            self.assume_descriptor_flows(process);
            return;
        }
        // A shell's redirection has moved the file to a number that the log does not show.
        for descriptor in table.values() {
            let holder = Holder::Unnumbered(descriptor.target.node(Direction::In));
            process.flows.assume(holder, descriptor, now);
        }
    }

    fn assume_descriptor_flows(&self, process: &mut Process) {
        for (&number, descriptor) in self.tables.get(process.table) {
            process.flows.assume(Holder::Descriptor(number), descriptor, process.born);
        }
    }

    /// Ends a process by the current event.
    pub(crate) fn exit(&mut self, process: Box<Process>) {
        self.facts.ends.push(End { node: process.node, at: self.now });
        self.flowing.remove(&process.pid);
        self.keep_departed(process, self.now);
    }

    pub(crate) fn keep_departed(&mut self, mut process: Box<Process>, at: Moment) {
        let ending = Ending { process: process.node, at: self.now, files: &self.files };
        process.flows.close_all(ending, &mut self.facts.edges);
        self.departed.push_back((process, at));
        if self.departed.len() > MOST_DEPARTED
            && let Some((oldest, _)) = self.departed.pop_front()
        {
            self.tables.release(oldest.table);
        }
    }

    /// The process with this pid that has ended, if the current call began before it did.
    pub(crate) fn take_departed(&mut self, pid: u32) -> Option<(Box<Process>, Moment)> {
        if self.processes.contains_key(&pid) {
            return None;
        }
        let began = self.now.millis - DYING_MILLIS;
        let at =
            self.departed.iter().rposition(|(process, end)| process.pid == pid && began <= end.millis)?;
        let ended = self.departed[at].1.tick;
        if self.nursery.iter().any(|unborn| unborn.child.pid == pid && unborn.child.born.tick > ended) {
            return None;
        }
        self.departed.remove(at)
    }

    pub(crate) fn end_process(&mut self, process: Box<Process>, at: Moment) {
        self.release(&process, at);
        self.facts.ends.push(End { node: process.node, at });
    }

    fn release(&mut self, process: &Process, at: Moment) {
        process.flows.emit(Ending { process: process.node, at, files: &self.files }, &mut self.facts.edges);
        self.flowing.remove(&process.pid);
        self.tables.release(process.table);
    }
}

impl Unborn {
    fn is_caller(&self, pid: u32, call: &Call<'_>) -> bool {
        self.child.pid == pid && self.child.ppid == call.ppid
    }
}
