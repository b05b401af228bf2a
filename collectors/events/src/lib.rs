//! The event model and its parsers; no I/O. Private to Sealtrace: its interface may change in any release.
//!
//! A sealed record passes through [`forms::unwrap`] (any log form to audit lines), the [`Assembler`]
//! (interleaved lines to events) and [`ecs`] (an event to named fields).

mod address;
mod arguments;
mod assemble;
mod call;
pub mod ecs;
mod event;
mod fields;
pub mod forms;
mod line;
pub mod monitor;
mod paths;
pub mod probe;
pub mod reduced;
pub mod text;
pub mod vocabulary;

pub use address::SocketAddress;
pub use assemble::{Assembler, Joined, Piece};
pub use call::Call;
pub use event::Event;
pub use fields::{Fields, RawValue};
pub use line::{Line, OwnedLine, OwnedRecord, Record, Stamp};
pub use paths::{Base, NameType, Operand, PathItem, join_path};
