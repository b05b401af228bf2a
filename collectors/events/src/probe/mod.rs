//! The probe's entries: their model, their sealed binary form, and the audit lines that they are read as.

mod containers;
mod decoder;
mod encoder;
mod guest;
mod lines;
mod model;
#[cfg(test)]
mod tests;
mod views;
mod wire;

pub use containers::{Container, container};
pub use decoder::{Decoder, is_entry, observer_of_task};
pub use encoder::Encoder;
pub use guest::{Fact, Note, Observer, SocketRole};
pub use lines::{lines, lines_defining};
pub use model::{
    Binding, Detail, Device, Entry, Match, Namespaces, Object, Snapshot, Socket, SystemCall, Task, UNSET,
    Wait,
};
pub use views::{Thread, descriptors};
pub use wire::{MOST_REFERENCES, kind};

/// The types of the records that the kernel's audit has no match for.
pub const THREAD: &str = "SEALTRACE_THREAD";
pub const TASK: &str = "SEALTRACE_TASK";
pub const OBJECT: &str = "SEALTRACE_OBJECT";
pub const CHILD: &str = "SEALTRACE_CHILD";
pub const INCOMPLETE: &str = "SEALTRACE_INCOMPLETE";
pub const PROCESS: &str = "SEALTRACE_PROCESS";
pub const OBSERVER: &str = "SEALTRACE_OBSERVER";
pub const GUEST: &str = "SEALTRACE_GUEST";
pub const LISTED: &str = "SEALTRACE_LISTED";

const NANOS_PER_MILLI: i64 = 1_000_000;
