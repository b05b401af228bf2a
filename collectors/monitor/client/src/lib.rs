//! Watch your own processes and files, without root.

#![warn(missing_docs)]

mod error;
mod event;
mod network;
mod processes;
mod rule;
mod sets;
mod spec;
#[doc(hidden)]
pub mod wire;

pub use error::Error;
pub use event::{Action, Event, FileId, Ids};
pub use network::Network;
pub use processes::{Id, Processes};
pub use rule::{Object, Rule, Scope};
pub use sets::{Fields, Ops};
pub use spec::Spec;

/// Where the broker listens, unless `SEALTRACE_MONITOR_SOCKET` says otherwise.
pub const DEFAULT_SOCKET: &str = "/run/sealtrace/monitor.sock";
