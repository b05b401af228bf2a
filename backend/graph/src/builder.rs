//! The fold: its state, its clock, and the step for one event.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use sealtrace_events::Event;
use sealtrace_events::ecs::{Derived, Parent};
use sealtrace_events::probe::{OBSERVER, TASK, Thread};
use serde::{Deserialize, Serialize};

use crate::calls::Step;
use crate::census::Census;
use crate::channels::Channels;
use crate::clock::Clock;
use crate::coverage::Coverage;
use crate::descriptors::Tables;
use crate::edges::EdgeMerger;
use crate::facts::{Action, Edge, Facts, Moment, NodeId};
use crate::files::Files;
use crate::flows::Ending;
use crate::lineage::{Departed, Nursery};
use crate::listeners::Listeners;
use crate::matches::Matches;
use crate::pids::Pids;
use crate::process::{Image, Process};

pub const TICKS_PER_MILLI: i64 = 1_000_000;
/// Open edges are closed this often, which bounds the state and the rows that are not final yet.
const EPOCH_TICKS: i64 = 60_000 * TICKS_PER_MILLI;

/// What the builder made of one event.
#[derive(Debug, Default)]
pub struct Touched {
    pub tick: i64,
    pub process: Option<NodeId>,
    pub objects: [Option<NodeId>; 2],
    /// The absolute path of a name that is relative to a directory descriptor.
    pub file_path: Option<String>,
    /// The same for the new name of a rename or a link.
    pub new_path: Option<String>,
    /// The path or address behind the call's descriptor.
    pub descriptor: Option<Arc<str>>,
    /// For an exec, what the caller's parent runs.
    pub(crate) parent: Option<Box<Image>>,
}

impl Touched {
    pub fn derived(&self) -> Derived<'_> {
        let (file_path, new_path) = (self.file_path.as_deref(), self.new_path.as_deref());
        let parent = self.parent.as_ref().map(|image| Parent {
            executable: image.executable.as_deref(),
            name: image.name.as_deref(),
            command_line: image.command.as_deref(),
        });
        Derived { file_path, new_path, descriptor: self.descriptor.as_deref(), parent }
    }
}

/// What the probe adds to the current event.
#[derive(Clone, Copy)]
pub struct Probed {
    pub thread: Thread,
    /// The tick of the call's entry.
    pub entered: i64,
    /// A guest's tracer saw it. That log has each fork that matters, and its silences are no steps of a clock.
    pub is_outside: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Builder {
    pub(crate) host: NodeId,
    pub(crate) now: Moment,
    serial: u32,
    /// The tick of the latest event that followed missing ones.
    pub(crate) last_gap: i64,
    pub(crate) coverage: Coverage,
    pub(crate) processes: HashMap<u32, Box<Process>>,
    /// The pids whose open flows may have grown since they were last emitted.
    pub(crate) flowing: HashSet<u32>,
    /// The pids that a fork returned while another process still had them.
    pub(crate) reused_pids: HashSet<u32>,
    pub(crate) pids: Pids,
    pub(crate) nursery: Nursery,
    pub(crate) departed: Departed,
    pub(crate) tables: Tables,
    pub(crate) files: Files,
    pub(crate) listeners: Listeners,
    pub(crate) merger: EdgeMerger,
    pub(crate) matches: Matches,
    pub(crate) channels: Channels,
    pub(crate) census: Census,
    clock: Clock,
    #[serde(skip)]
    pub(crate) probed: Option<Probed>,
    #[serde(skip)]
    pub(crate) facts: Facts,
    /// The current event's flows, while [`Self::follow`] wants them.
    #[serde(skip)]
    pub(crate) own_flows: Option<Vec<Edge>>,
}

impl Builder {
    /// Builders with different `host` parts share no node.
    pub fn new(host: &[&[u8]]) -> Self {
        Self::starting(NodeId(0).derive("host", host), Moment::default(), Files::default(), Facts::default())
    }

    fn starting(host: NodeId, now: Moment, files: Files, facts: Facts) -> Self {
        Self {
            host,
            now,
            serial: 0,
            last_gap: 0,
            coverage: Coverage::default(),
            processes: HashMap::default(),
            flowing: HashSet::default(),
            reused_pids: HashSet::default(),
            pids: Pids::default(),
            nursery: Nursery::new(),
            departed: Departed::new(),
            tables: Tables::default(),
            files,
            listeners: Listeners::default(),
            merger: EdgeMerger::default(),
            matches: Matches::default(),
            channels: Channels::default(),
            census: Census::default(),
            clock: Clock::default(),
            probed: None,
            facts,
            own_flows: None,
        }
    }

    pub fn apply(&mut self, event: &Event<'_>) -> Touched {
        self.advance(event, Thread::of(event));
        self.apply_now(event)
    }

    /// Makes the event the current one.
    pub(crate) fn advance(&mut self, event: &Event<'_>, thread: Option<Thread>) {
        if event.call.is_some() {
            self.end_census();
        }
        let ran = thread.map(|thread| self.clock.place(thread.entered, thread.exited, self.now.tick));
        self.end_matches_before(event.stamp.serial, ran.map(|ran| ran.exited));
        let tick = ran.map_or(event.stamp.millis * TICKS_PER_MILLI, |ran| ran.exited);
        self.move_to(Moment { tick: tick.max(self.now.tick + 1), millis: event.stamp.millis });
        self.serial = event.stamp.serial;
        let observer = (thread.is_some() || event.call.is_none()).then(|| event.record(OBSERVER)).flatten();
        let is_outside = observer.is_some();
        self.probed =
            thread.zip(ran).map(|(thread, ran)| Probed { thread, entered: ran.entered, is_outside });
        if let Some(observer) = observer {
            self.coverage = Coverage { outside: true, ..self.coverage.with_all_calls() };
            self.coverage.changes_only |= observer.value("logged").is_some_and(|it| it.bytes == b"changes");
        }
        let task = thread.and_then(|_| event.record(TASK));
        let namespace = |key| task.and_then(|task| task.value(key)?.decimal()).unwrap_or(0);
        (self.files.namespace, self.listeners.namespace) = (namespace("mnt_ns"), namespace("net_ns"));
        if thread.is_some() {
            self.coverage = self.coverage.with_all_calls();
        }
    }

    pub(crate) fn move_to(&mut self, moment: Moment) {
        if moment.tick / EPOCH_TICKS != self.now.tick / EPOCH_TICKS {
            self.end_epoch();
        }
        self.now = moment;
    }

    pub(crate) fn apply_now(&mut self, event: &Event<'_>) -> Touched {
        if changes_rules(event) {
            self.processes.values_mut().for_each(|process| process.flows.doubt_logging());
        }
        let known_edges = self.facts.edges.len();
        let touched = match event.call.and_then(|call| Some((call, call.pid?))) {
            Some((call, pid)) => Step::run(self, event, call, pid),
            None => Step::snapshot(self, event)
                .or_else(|| self.apply_note(event))
                .unwrap_or_else(|| self.apply_message(event)),
        };
        for edge in &self.facts.edges[known_edges..] {
            self.merger.note(edge.source, edge.target, edge.end.tick);
        }
        if self.merger.is_full() {
            self.merger.close_all(&mut self.facts.edges);
        }
        touched
    }

    /// A record that is no system call adds nothing to the graph, but may name a process in it.
    fn apply_message(&mut self, event: &Event<'_>) -> Touched {
        let pid = event.records[0].value("pid").and_then(|pid| pid.decimal::<u32>());
        let process = pid.and_then(|pid| self.processes.get(&pid)).map(|process| process.node);
        if event.records[0].is("ANOM_ABEND")
            && let Some(crashed) = pid.and_then(|pid| self.processes.remove(&pid))
        {
            self.exit(crashed);
        }
        Touched { tick: self.now.tick, process, ..Touched::default() }
    }

    /// Events are missing before the next one, so any descriptor may have changed unseen.
    pub fn gap(&mut self) {
        self.last_gap = self.now.tick + 1;
        self.census.gap();
    }

    /// Ends every process. Files outlive the boot, so a trace can follow them into the next.
    pub fn reboot(&mut self) {
        self.end_all_matches();
        self.end_epoch();
        for (_, process) in std::mem::take(&mut self.processes) {
            let at = self.alive_until(&process);
            self.end_process(process, at);
        }
        *self = Self::starting(self.host, self.now, std::mem::take(&mut self.files), self.take_facts());
    }

    fn end_epoch(&mut self) {
        self.merger.close_all(&mut self.facts.edges);
        if self.coverage.exits {
            return;
        }
        for pid in self.flowing.drain() {
            if let Some(process) = self.processes.get_mut(&pid) {
                let ending = Ending { process: process.node, at: process.last, files: &self.files };
                process.flows.settle(ending, &mut self.facts.edges);
            }
        }
    }

    /// Where exits are not logged, a process counts as alive only up to its last sign of life.
    fn alive_until(&self, process: &Process) -> Moment {
        if self.coverage.exits { self.now } else { process.last }
    }

    /// The facts that are final and have not been taken yet.
    pub fn take_facts(&mut self) -> Facts {
        std::mem::take(&mut self.facts)
    }

    /// The edges that later events may still extend, as they stand now.
    pub fn open_edges(&self) -> Vec<Edge> {
        let mut edges: Vec<_> = self.merger.open_edges().chain(self.matches.open_edges(self.now)).collect();
        let lives: HashMap<_, _> = self.matches.lives(self.now).collect();
        for process in self.flowing.iter().filter_map(|pid| self.processes.get(pid)) {
            let at = lives.get(&process.node).copied().unwrap_or_else(|| self.alive_until(process));
            let ending = Ending { process: process.node, at, files: &self.files };
            process.flows.emit(ending, &mut edges);
        }
        edges
    }

    pub fn coverage(&self) -> Coverage {
        self.coverage
    }

    /// How many of this boot's processes had the pid of an earlier one.
    pub fn pid_reuses(&self) -> u64 {
        self.pids.reused
    }

    /// The id of the node that plays `role` in the current event.
    pub(crate) fn new_id(&self, role: &str) -> NodeId {
        self.host.derive(role, &[&self.now.millis.to_le_bytes(), &self.serial.to_le_bytes()])
    }

    /// When the current call began, where the probe tells. Otherwise a call is taken to last no time.
    pub(crate) fn entry(&self) -> Moment {
        Moment { tick: self.probed.map_or(self.now.tick, |probed| probed.entered), ..self.now }
    }

    /// A flow that lasts as long as the current call.
    pub(crate) fn during_call(&self, source: NodeId, target: NodeId, action: Action) -> Edge {
        let millis = self.probed.map_or(self.now.millis, |probed| probed.thread.exited / TICKS_PER_MILLI);
        Edge { start: self.entry(), ..Edge::observed(source, target, action, Moment { millis, ..self.now }) }
    }

    /// The earliest that the current call can have begun, given its caller's previous event.
    pub(crate) fn call_began(&self, caller: &Process) -> Moment {
        let previous = caller.last;
        if let Some(Probed { thread, entered, is_outside }) = self.probed {
            if is_outside {
                return self.entry();
            }
            let bound = if caller.last_thread == Some(thread.tid) { previous.tick.min(entered) } else { 0 };
            return Moment { tick: self.clock.before_leap(entered).max(bound), ..self.now };
        }
        // A stamp before the previous event's means that that one was another thread's.
        let tick =
            if self.now.millis < previous.millis { self.now.millis * TICKS_PER_MILLI } else { previous.tick };
        Moment { tick, millis: self.now.millis }
    }
}

fn changes_rules(event: &Event<'_>) -> bool {
    let operation = event.record("CONFIG_CHANGE").and_then(|record| record.value("op"));
    operation.is_some_and(|operation| {
        operation.bytes.starts_with(b"remove") || operation.bytes.starts_with(b"add")
    })
}
