//! Flows that last a while and that no single call shows: through a shared mapping, or through an open
//! descriptor where the log lacks reads and writes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::descriptors::{Descriptor, Direction, Target};
use crate::facts::{Action, Edge, Moment, NodeId};
use crate::files::{FileRef, Files};

/// Bounds what a long line of shells hands down to each child.
const MOST_UNNUMBERED: usize = 256;

/// What keeps a flow open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Holder {
    Descriptor(i32),
    /// A descriptor whose number is not known, so nothing can close it.
    Unnumbered(NodeId),
    Mapping(NodeId),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Flow {
    target: Target,
    reads: bool,
    writes: bool,
    since: Moment,
    witness: i64,
    /// An earlier stretch has been emitted already.
    continued: bool,
}

/// The open flows of one process.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Flows {
    open: BTreeMap<Holder, Flow>,
    // Judged for each program, since rules can log one user's reads and not another's.
    reads_are_logged: bool,
    writes_are_logged: bool,
    /// The probe has no rules that could leave a call out.
    all_is_logged: bool,
}

/// Whose flows end, and when.
#[derive(Clone, Copy)]
pub struct Ending<'a> {
    pub process: NodeId,
    pub at: Moment,
    pub files: &'a Files,
}

impl Flows {
    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    /// Assumes that the process uses the descriptor as its flags allow, unless its calls would show.
    pub fn assume(&mut self, holder: Holder, descriptor: &Descriptor, since: Moment) {
        if self.all_is_logged {
            return;
        }
        let reads = descriptor.readable && !self.reads_are_logged;
        let writes = descriptor.writable && !self.writes_are_logged;
        self.begin(holder, &descriptor.target, reads, writes, since, descriptor.opened);
    }

    pub fn map(&mut self, target: &Target, writable: bool, since: Moment) {
        self.begin(Holder::Mapping(target.node(Direction::In)), target, true, writable, since, since.tick);
    }

    /// Each with whether the process may write to it.
    pub fn mapped_files(&self) -> impl Iterator<Item = (FileRef, bool)> {
        self.open.iter().filter_map(|open| match open {
            (Holder::Mapping(_), Flow { target: Target::File(file), writes, .. }) => Some((*file, *writes)),
            _ => None,
        })
    }

    fn begin(
        &mut self,
        holder: Holder,
        target: &Target,
        reads: bool,
        writes: bool,
        since: Moment,
        witness: i64,
    ) {
        if (reads || writes) && target.holds_data() {
            let flow = Flow { target: target.clone(), reads, writes, since, witness, continued: false };
            let flow = self.open.entry(holder).or_insert(flow);
            flow.reads |= reads;
            flow.writes |= writes;
        }
    }

    /// A call moved data through this descriptor, so that direction needs no assuming.
    pub fn observed(&mut self, descriptor: i32, direction: Direction) {
        if let Some(flow) = self.open.get_mut(&Holder::Descriptor(descriptor)) {
            match direction {
                Direction::In => flow.reads = false,
                Direction::Out => flow.writes = false,
            }
        }
    }

    /// The process logged a plain `read` or `write`. Rules that log reads log writes too.
    pub fn plain_call_seen(&mut self, direction: Direction) {
        let reads = direction == Direction::In;
        if self.reads_are_logged || (self.writes_are_logged && !reads) {
            return;
        }
        (self.reads_are_logged, self.writes_are_logged) = (reads, true);
        self.open.retain(|holder, flow| {
            if !matches!(holder, Holder::Mapping(_)) {
                (flow.reads, flow.writes) = (flow.reads && !reads, false);
            }
            flow.reads || flow.writes
        });
    }

    pub fn trust_logging(&mut self) {
        self.all_is_logged = true;
    }

    pub fn doubt_logging(&mut self) {
        (self.reads_are_logged, self.writes_are_logged) = (false, false);
    }

    /// What a child or the next program starts with, besides its descriptors.
    pub fn inherited(&self, since: Moment, keep_mappings: bool) -> Self {
        let kept = self.open.iter().filter(|(holder, _)| match holder {
            Holder::Descriptor(_) => false,
            Holder::Unnumbered(_) => true,
            Holder::Mapping(_) => keep_mappings,
        });
        let restart =
            |(holder, flow): (&Holder, &Flow)| (*holder, Flow { since, continued: false, ..flow.clone() });
        Self { open: kept.rev().take(MOST_UNNUMBERED).map(restart).collect(), ..*self }
    }

    pub fn close(&mut self, descriptor: i32, ending: Ending<'_>, edges: &mut Vec<Edge>) {
        let holder = Holder::Descriptor(descriptor);
        if let Some(flow) = self.open.remove(&holder) {
            flow.emit(holder, ending, edges);
        }
    }

    /// Emits every flow as it stands.
    pub fn emit(&self, ending: Ending<'_>, edges: &mut Vec<Edge>) {
        for (holder, flow) in &self.open {
            flow.emit(*holder, ending, edges);
        }
    }

    pub fn close_all(&mut self, ending: Ending<'_>, edges: &mut Vec<Edge>) {
        self.emit(ending, edges);
        self.open.clear();
    }

    /// Emits every flow, and lets it go on from there.
    pub fn settle(&mut self, ending: Ending<'_>, edges: &mut Vec<Edge>) {
        self.emit(ending, edges);
        for flow in self.open.values_mut() {
            (flow.since, flow.continued) = (ending.at, true);
        }
    }
}

impl Flow {
    fn emit(&self, holder: Holder, Ending { process, at, files }: Ending<'_>, edges: &mut Vec<Edge>) {
        if self.continued && at.tick <= self.since.tick {
            return;
        }
        let end = if at.tick < self.since.tick { self.since } else { at };
        let mut truncations = match &self.target {
            Target::File(known) => Some(files.versions_after(known)),
            _ => None,
        }
        .into_iter()
        .flatten();
        // A descriptor follows its file through each truncation.
        let mut version = Some((self.target.clone(), self.since));
        while let Some((object, began)) = version {
            version = truncations.next().map(|(file, at)| (Target::File(file), at));
            let start = if began.tick > self.since.tick { began } else { self.since };
            let end = version.as_ref().map(|&(_, at)| at).filter(|at| at.tick < end.tick).unwrap_or(end);
            if start.tick > end.tick {
                continue;
            }
            for (flows, direction) in [(self.reads, Direction::In), (self.writes, Direction::Out)] {
                if !flows {
                    continue;
                }
                let mapped = matches!(holder, Holder::Mapping(_));
                let action = if mapped { Action::Map } else { object.action(direction) };
                let (source, target) = match direction {
                    Direction::In => (object.node(direction), process),
                    Direction::Out => (process, object.node(direction)),
                };
                let (witness, count) = (self.witness, u32::from(!self.continued));
                edges.push(Edge {
                    source,
                    target,
                    action,
                    start,
                    end,
                    witness,
                    count,
                    inferred: !mapped,
                    reconstructed: false,
                });
            }
        }
    }
}
