//! Turns evidence into index rows. Private to Sealtrace: its interface may change in any release.
//!
//! The rows are a function of the evidence alone, not of the order or the portions in which it arrived:
//!
//! 1. `scan` reads the stamps of new blocks, and cuts each source into *runs* of consistent serials.
//! 2. `boots` sorts a host's runs, from all logs, into boots.
//! 3. `plan` lists the blocks to read in serial order. If anything new falls before what is already
//!    indexed, it goes back to a mark, or to the start of that boot.
//! 4. `fold` joins records into events, and `folding` builds the graph and fills the rows. A match stays one row.

mod boots;
mod catalog;
mod citation;
mod definitions;
mod document;
mod early_scan;
pub mod elastic;
mod error;
mod fold;
mod folding;
mod hidden;
mod indexer;
mod matched;
mod numbers;
mod plan;
mod prefetch;
mod records;
pub mod replay;
mod rows;
mod runs;
mod scan;
mod stream;
mod tables;
mod terms;

pub use catalog::{Catalog, CoreRun, LogInfo};
pub use citation::cited_records;
pub use document::{EventRow, Renderer};
pub use early_scan::{EarlyScan, ScanningSealer};
pub use error::{Error, Result};
pub use indexer::{Changes, Indexer, Output, Reach};
pub use records::Records;

/// Raise this with any change to the rows or to the saved state. An index of another version is rebuilt.
pub const INDEX_VERSION: u32 = 6;
