//! Merges repeated flows into one edge wherever no trace can tell the difference.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::facts::{Edge, EdgeKind, NodeId};

const MOST_OPEN: usize = 8192;

#[derive(Default, Serialize, Deserialize)]
pub struct EdgeMerger {
    open: HashMap<EdgeKind, Edge>,
    activity: HashMap<NodeId, Activity>,
}

/// The ticks at which information last entered and left a node.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Activity {
    entered: i64,
    left: i64,
}

impl EdgeMerger {
    /// Joining two flows claims that information could cross in between. That opens a new path only if
    /// the source took something in and the target gave something out in that time.
    ///
    /// `fed_unseen` is for pipes and sockets, whose input can be logged after it was read.
    pub fn add(&mut self, edge: Edge, fed_unseen: bool, closed: &mut Vec<Edge>) {
        let source = self.activity.entry(edge.source).or_default();
        source.left = edge.end.tick;
        let entered = source.entered;
        let target = self.activity.entry(edge.target).or_default();
        target.entered = edge.end.tick;
        let left = target.left;
        self.open
            .entry(edge.kind())
            .and_modify(|open| {
                let since = open.end.tick;
                if (fed_unseen || entered > since) && left > since {
                    closed.push(std::mem::replace(open, edge));
                } else {
                    open.start.tick = open.start.tick.min(edge.start.tick);
                    open.start.millis = open.start.millis.min(edge.start.millis);
                    open.end = edge.end;
                    open.count = open.count.saturating_add(edge.count);
                }
            })
            .or_insert(edge);
    }

    /// Takes account of an edge that is not merged.
    pub fn note(&mut self, source: NodeId, target: NodeId, tick: i64) {
        let source = self.activity.entry(source).or_default();
        source.left = source.left.max(tick);
        let target = self.activity.entry(target).or_default();
        target.entered = target.entered.max(tick);
    }

    /// The open edges that entered a node at `tick` or later, in a fixed order.
    pub fn entering_since(&self, node: NodeId, tick: i64) -> Vec<Edge> {
        if self.activity.get(&node).is_none_or(|activity| activity.entered < tick) {
            return Vec::new();
        }
        let mut edges: Vec<_> =
            self.open_edges().filter(|edge| edge.target == node && edge.end.tick >= tick).collect();
        edges.sort_unstable_by_key(|edge| (edge.witness, edge.source));
        edges
    }

    pub fn is_full(&self) -> bool {
        self.open.len().max(self.activity.len()) > MOST_OPEN
    }

    pub fn has_seen(&self, node: NodeId) -> bool {
        self.activity.contains_key(&node)
    }

    pub fn open_edges(&self) -> impl Iterator<Item = Edge> {
        self.open.values().copied()
    }

    pub fn close_all(&mut self, closed: &mut Vec<Edge>) {
        closed.extend(self.open.drain().map(|(_, edge)| edge));
        self.activity.clear();
    }
}
