//! Watch your own processes and files, without root.
//!
//! A [`Spec`] says which [`Processes`] to watch, and its [`Rule`]s say which of their events. A
//! [`Monitor`] hands that to the broker of the host's Sealtrace agent, and receives the events.
//!
//! ```no_run
//! use sealtrace_monitor_client::{Monitor, Ops, Processes, Report, Rule, Spec};
//!
//! let keys = Rule::tree("/home/alice/.gnupg", Ops::READ);
//! let mut monitor = Monitor::create(&Spec::new(Processes::All).rule(keys))?;
//! loop {
//!     if let Report::Event(event) = monitor.receive()? {
//!         println!("{:?} read {:?}", event.command, event.path);
//!     }
//! }
//! # Ok::<(), sealtrace_monitor_client::Error>(())
//! ```
//!
//! A monitor sees only what its owner could already see, and ends when it is dropped.

#![warn(missing_docs)]

mod error;
mod event;
mod files;
mod json;
mod monitor;
mod network;
mod processes;
mod rule;
mod sets;
mod spec;
mod text;
#[doc(hidden)]
pub mod wire;

pub use error::Error;
pub use event::{Action, Event, FileId, Ids};
pub use monitor::{Monitor, Report};
pub use network::Network;
pub use processes::{Id, Processes};
pub use rule::{Object, Rule, Scope};
pub use sets::{Fields, Ops};
pub use spec::Spec;
#[doc(hidden)]
pub use text::parse_ports;

/// Where the broker listens, unless `SEALTRACE_MONITOR_SOCKET` says otherwise.
pub const DEFAULT_SOCKET: &str = "/run/sealtrace/monitor.sock";
