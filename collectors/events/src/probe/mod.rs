//! The probe's entries: their model, their sealed binary form, and the audit lines that they are read as.

mod model;

pub use model::{
    Binding, Detail, Device, Entry, Match, Namespaces, Object, Snapshot, Socket, SystemCall, Task, UNSET,
};
