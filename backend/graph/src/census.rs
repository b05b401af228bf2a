//! Processes as the probe reports them: by the host's pids, at each fork and in a snapshot at its start.

use foldhash::HashSet;
use sealtrace_events::{Call, Event};
use serde::{Deserialize, Serialize};

use crate::builder::{Builder, TICKS_PER_MILLI};
use crate::descriptors::Table;
use crate::facts::{Action, Edge, Moment, NodeId};
use crate::flows::Flows;
use crate::process::{Image, Process};

/// Two readings of one start time differ by less.
const START_JITTER_TICKS: i64 = 10 * TICKS_PER_MILLI;

/// The run of snapshots that is being read.
#[derive(Default, Serialize, Deserialize)]
pub struct Census {
    listed: HashSet<u32>,
    has_gap: bool,
}

impl Census {
    pub fn gap(&mut self) {
        self.has_gap = !self.listed.is_empty();
    }
}

impl Builder {
    /// Takes the process of a snapshot out of the table, as `take_caller` does for a call.
    pub(crate) fn take_listed(
        &mut self,
        pid: u32,
        started: Moment,
        event: &Event<'_>,
        call: &Call<'_>,
    ) -> Box<Process> {
        self.census.listed.insert(pid);
        let (mut known, mut lookalike) = (self.processes.remove(&pid), None);
        if let Some(old) = known.take_if(|old| started.tick > old.last.tick + START_JITTER_TICKS) {
            // A clock that was set forward makes the same process look younger.
            lookalike = (old.ppid == call.ppid && !old.runs_other_than(call)).then_some(old.node);
            self.end_process(old, self.now);
        }
        let mut process = known.unwrap_or_else(|| {
            self.pids.note(pid);
            let (node, table) = (self.new_id("process"), self.tables.add(Table::new()));
            Process::new(pid, node, table, Flows::default(), self.now)
        });
        process.flows.trust_logging();
        if process.image.is_none() {
            (process.image, process.born) = (Some(Image::of(event, call)), started);
            self.facts.nodes.push(process.to_node());
            let parent = self.parent_of(pid, call).map(|ppid| self.processes[&ppid].node);
            for source in parent.into_iter().chain(lookalike) {
                let edge = Edge::observed(source, process.node, Action::Fork, self.now);
                self.facts.edges.push(Edge { start: started, inferred: true, ..edge });
            }
        } else if process.runs_other_than(call) {
            self.replace_image(&mut process, event, call, true);
        }
        process.ppid = call.ppid;
        process
    }

    /// Ends the processes that the snapshots would have listed if they were alive. A scope takes in the
    /// children of what it holds, and one that holds pid 1 is the whole host.
    pub(crate) fn end_census(&mut self) {
        if self.census.listed.is_empty() {
            return;
        }
        let Census { listed, has_gap } = std::mem::take(&mut self.census);
        if has_gap {
            return;
        }
        let is_in_scope = |process: &Process| {
            let mut ancestors =
                std::iter::successors(process.ppid, |ppid| self.processes.get(ppid)?.ppid).take(64);
            listed.contains(&1) || ancestors.any(|ppid| listed.contains(&ppid))
        };
        let mut gone: Vec<_> = (self.processes.values())
            .filter(|process| {
                process.image.is_some() && !listed.contains(&process.pid) && is_in_scope(process)
            })
            .map(|process| process.pid)
            .collect();
        gone.sort_unstable();
        for pid in gone {
            let process = self.processes.remove(&pid).expect("the pid was just listed");
            self.exit(process);
        }
    }

    /// The probe logs a fork before its child runs, and gives the host's pid. Returns the child's node.
    pub(crate) fn fork_exactly(
        &mut self,
        parent: &Process,
        pid: u32,
        shares_table: bool,
        entered: i64,
    ) -> NodeId {
        let mut known = self.processes.remove(&pid);
        // A snapshot can already show the child of a call that is logged after it.
        if let Some(old) =
            known.take_if(|old| old.last_thread.is_some() || old.born.tick + START_JITTER_TICKS < entered)
        {
            self.end_process(old, self.now);
        }
        let child = known.unwrap_or_else(|| {
            self.pids.note(pid);
            let table =
                if shares_table { self.tables.share(parent.table) } else { self.tables.copy(parent.table) };
            let flows = parent.flows.inherited(self.now, true);
            let mut child = Process::new(pid, self.new_id("child"), table, flows, self.now);
            (child.ppid, child.image) = (Some(parent.pid), parent.image.clone());
            self.facts.nodes.push(child.to_node());
            child
        });
        let node = child.node;
        self.facts.edges.push(Edge::observed(parent.node, node, Action::Fork, self.now));
        self.keep(child);
        node
    }
}
