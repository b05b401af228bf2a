//! Matches of templates. Each step may have happened at any time in its match, so its flow stays open until
//! the log has passed the match's end.

use std::collections::VecDeque;

use sealtrace_events::Event;
use sealtrace_events::probe::Thread;
use serde::{Deserialize, Serialize};

use crate::builder::{Builder, TICKS_PER_MILLI, Touched};
use crate::clock;
use crate::descriptors::Direction;
use crate::facts::{Edge, Moment, NodeId};

const MOST_OPEN: usize = 16_384;

/// How far a match reaches. It begins at the stamp of its steps.
#[derive(Clone, Copy, Debug)]
pub struct MatchSpan {
    /// Its instances.
    pub count: u32,
    pub end_millis: i64,
    /// That of the last event that it replaced in auditd's text.
    pub last_serial: Option<u32>,
    /// From the probe, in nanoseconds.
    pub ended: Option<i64>,
}

#[derive(Serialize, Deserialize)]
struct OpenMatch {
    pid: Option<u32>,
    process: Option<NodeId>,
    count: u32,
    /// It lasts until both this serial and this tick have passed.
    last_serial: Option<u32>,
    last_tick: Option<i64>,
    end_millis: i64,
    flows: Vec<StepFlow>,
}

#[derive(Serialize, Deserialize)]
struct StepFlow {
    edge: Edge,
    fed_unseen: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Matches {
    /// In the order in which they end.
    open: VecDeque<OpenMatch>,
    /// The one whose steps are being applied.
    #[serde(skip)]
    beginning: Option<OpenMatch>,
}

impl OpenMatch {
    fn is_over(&self, serial: u32, tick: Option<i64>) -> bool {
        self.last_serial.is_none_or(|last| is_later(serial, last))
            && self.last_tick.zip(tick).is_none_or(|(last, tick)| tick > last)
    }

    fn ends_after(&self, other: &Self) -> bool {
        match (self.last_serial, other.last_serial) {
            (Some(own), Some(others)) => is_later(own, others),
            _ => self.last_tick > other.last_tick,
        }
    }

    /// Where its last event would stand, if that came next.
    fn end(&self, now: Moment) -> Moment {
        let tick = self.last_tick.unwrap_or(self.end_millis.saturating_mul(TICKS_PER_MILLI));
        Moment { tick: tick.max(now.tick + 1), millis: self.end_millis }
    }

    fn edges(&self, now: Moment) -> impl Iterator<Item = Edge> {
        self.flows.iter().map(move |flow| Edge { end: self.end(now), ..flow.edge })
    }
}

/// Serials wrap around.
fn is_later(serial: u32, than: u32) -> bool {
    serial.wrapping_sub(than).cast_signed() > 0
}

impl Matches {
    pub fn open_edges(&self, now: Moment) -> impl Iterator<Item = Edge> {
        self.open.iter().flat_map(move |open| open.edges(now))
    }

    /// The processes that are known to live on past `now`, and until when.
    pub fn lives(&self, now: Moment) -> impl Iterator<Item = (NodeId, Moment)> {
        self.open.iter().filter_map(move |open| Some((open.process?, open.end(now))))
    }

    /// A descriptor follows its file through a truncation. How the calls divide between the two versions is
    /// not known, so the first keeps the count.
    pub fn follow_truncation(
        &mut self,
        old: NodeId,
        new: NodeId,
        during: [Moment; 2],
        closed: &mut Vec<Edge>,
    ) {
        for StepFlow { edge, .. } in self.open.iter_mut().flat_map(|open| &mut open.flows) {
            let direction = match (edge.source == old, edge.target == old) {
                (true, _) => Direction::In,
                (_, true) => Direction::Out,
                _ => continue,
            };
            closed.push(Edge { end: during[1], ..*edge });
            match direction {
                Direction::In => edge.source = new,
                Direction::Out => edge.target = new,
            }
            if during[0].tick > edge.start.tick {
                edge.start = during[0];
            }
            edge.count = 0;
        }
    }
}

impl Builder {
    /// `steps` are the events of one instance, with the match's stamp. They all get one tick.
    pub fn apply_match(&mut self, span: MatchSpan, steps: &[Event<'_>]) -> Vec<Touched> {
        let Some(first) = steps.first() else { return Vec::new() };
        let thread = Thread::of(first);
        self.advance(first, thread.map(|thread| Thread { exited: thread.entered, ..thread }));
        let last_tick = thread
            .map(|thread| clock::after(self.now.tick, thread.entered, span.ended.unwrap_or(thread.exited)));
        self.matches.beginning = Some(OpenMatch {
            pid: first.call.and_then(|call| call.pid),
            process: None,
            count: span.count,
            // The probe's times are exact, whichever serials its match hides.
            last_serial: span.last_serial.filter(|_| thread.is_none()),
            last_tick,
            end_millis: span.end_millis.max(first.stamp.millis),
            flows: Vec::new(),
        });
        let touched: Vec<_> = steps.iter().map(|step| self.apply_now(step)).collect();
        let mut begun = self.matches.beginning.take().expect("only this function takes it");
        begun.process = touched[0].process;
        let open = &mut self.matches.open;
        open.insert(open.partition_point(|other| !other.ends_after(&begun)), begun);
        if open.len() > MOST_OPEN
            && let Some(soonest) = open.pop_front()
        {
            self.facts.edges.extend(soonest.edges(self.now));
        }
        touched
    }

    /// Adds a flow that the current call shows, or that the current step stands for.
    pub(crate) fn add_flow(&mut self, edge: Edge, fed_unseen: bool) {
        if let Some(own) = &mut self.own_flows {
            own.push(edge);
        }
        let Some(OpenMatch { flows, count, .. }) = &mut self.matches.beginning else {
            return self.merger.add(edge, fed_unseen, &mut self.facts.edges);
        };
        let edge = Edge { count: edge.count.saturating_mul(*count), reconstructed: true, ..edge };
        match flows.iter_mut().find(|flow| flow.edge.kind() == edge.kind()) {
            Some(flow) => flow.edge.count = flow.edge.count.saturating_add(edge.count),
            None => {
                self.merger.note(edge.source, edge.target, self.now.tick);
                flows.push(StepFlow { edge, fed_unseen });
            }
        }
    }

    /// Ends the matches that lie wholly before an event. Only the probe's events know their tick beforehand.
    pub(crate) fn end_matches_before(&mut self, serial: u32, tick: Option<i64>) {
        while let Some(over) = self.matches.open.pop_front_if(|open| open.is_over(serial, tick)) {
            self.end_match(over);
        }
    }

    pub(crate) fn end_all_matches(&mut self) {
        while let Some(over) = self.matches.open.pop_front() {
            self.end_match(over);
        }
    }

    fn end_match(&mut self, over: OpenMatch) {
        self.move_to(over.end(self.now));
        for StepFlow { edge, fed_unseen } in over.flows {
            self.merger.add(Edge { end: self.now, ..edge }, fed_unseen, &mut self.facts.edges);
        }
        let process = over.pid.and_then(|pid| self.processes.get_mut(&pid));
        if let Some(process) = process.filter(|process| Some(process.node) == over.process) {
            (process.last, process.last_thread) = (self.now, None);
            if !process.flows.is_empty() {
                self.flowing.insert(process.pid);
            }
        }
    }
}
