//! The eBPF probe and its loader. Private to Sealtrace: its interface may change in any release.

mod calls;
mod clock;
mod decoder;
mod definitions;
mod details;
mod error;
mod messages;
mod names;
mod options;
mod ordering;
mod plan;
mod probe;
mod programs;
mod reduction;
mod requirements;
mod snapshot;
mod swaps;
mod urgency;

pub use error::{Error, Result};
pub use options::{Coverage, Options, Scope};
pub use probe::{Item, Probe};
pub use urgency::is_urgent_call;

/// For the tracer of guests, whose entries must be the same as the probe's.
pub mod shared {
    pub use crate::calls::{X32_BIT, plan_named, socket_operation};
    pub use crate::decoder::Defined;
    pub use crate::details::incomplete;
    pub use crate::names::{Naming, Operand, add_paths};
    pub use crate::plan::{Kind, MAKES, MANY, Plan, Role, Use};
}
