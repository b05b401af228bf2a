//! Traces a QEMU guest from outside it. Private to Sealtrace.

mod calls;
mod error;
mod guardian;
mod intercept;
pub mod kernel;
pub mod managed;
pub mod memory;
mod qemu;
mod tracer;

pub use error::TraceError;
pub use guardian::{Freed, free, guard};
pub use intercept::Method;
pub use qemu::Target;
pub use tracer::{Cause, Counters, Event, Notice, Options, Tracer};
