//! Logs on disk: `evidence/<log id>/<first block>.seg`, where a segment is whole blocks, end to end.
//!
//! A log's [`Head`] is remembered elsewhere, by the caller. The order is: append, sync, commit the head,
//! acknowledge. So bytes past the head were never acknowledged, and any fault up to it is tampering or damage.
//!
//! A log has one writer at a time, which the caller ensures. Readers need no lock, since they stop at their
//! head. This crate's interface is private to Sealtrace.

mod accept;
mod cite;
pub mod durable;
mod error;
mod head;
mod reader;
mod recover;
mod segment;
mod stage;
mod verify;
mod writer;

pub use accept::{Outcome, accept};
pub use cite::CertifiedKeys;
pub use error::{Error, Result};
pub use head::Head;
pub use reader::LogReader;
pub use recover::recover;
pub use sealtrace_evidence::Block;
pub use stage::{StagedLog, discard, publish, staged};
pub use verify::{Conflict, Damage, Place, Problem, Report, SealedGap, verify};
