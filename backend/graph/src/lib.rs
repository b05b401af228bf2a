//! The provenance graph builder: events in, nodes and edges out; no I/O. Private to Sealtrace: its interface
//! may change in any release.
//!
//! [`Builder`] is a deterministic fold over one host's events, in serial order. It can be serialised between
//! any two events. `docs/graph.md` explains the rules.

mod builder;
mod calls;
mod census;
mod channels;
mod clock;
mod coverage;
mod descriptors;
mod edges;
mod facts;
mod files;
mod flows;
mod following;
mod lineage;
mod listeners;
mod matches;
mod notes;
mod pids;
mod process;
mod recent;
#[cfg(test)]
mod tests;

pub use builder::{Builder, Touched};
pub use coverage::Coverage;
pub use facts::{Action, Edge, End, Facts, Moment, Name, Node, NodeId, NodeKind};
pub use following::{KnownFile, Mapping};
pub use matches::MatchSpan;
pub use recent::Recent;
