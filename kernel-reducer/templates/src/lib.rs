//! Learns, matches and expands templates; no I/O. Private to Sealtrace: its interface may change in any release.

pub mod calls;
mod definition;
mod expansion;
mod file;
mod keys;
pub mod learn;
pub mod limits;
pub mod matcher;
mod observer;
mod reducer;
mod refusal;
mod safety;
mod set;
mod spelling;
mod template;
#[cfg(test)]
mod tests;

pub use expansion::expand;
pub use observer::{Context, Identity, Observer, Obstacle, Seen, ThreadKey, What};
pub use reducer::{Counts, Piece, Reducer};
pub use refusal::Refusal;
pub use set::{Entry, Learned, TemplateSet};
pub use template::{Name, Outcome, Step, Template};
