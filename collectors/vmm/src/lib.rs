//! Traces a QEMU guest from outside it. Private to Sealtrace.

pub mod kernel;
pub mod memory;
