//! What the probe is asked to watch, and what it can.

use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    Host,
    /// A folder of the unified hierarchy, with those below it. A process that leaves is still followed.
    Cgroup(PathBuf),
    /// A process and its descendants, present and future.
    Tree(u32),
}

#[derive(Clone, Debug)]
pub struct Options {
    pub scope: Scope,
    /// Rounded up to a power of two.
    pub ring_bytes: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    /// The names of the calls that are logged, sorted.
    pub calls: Vec<&'static str>,
    /// The kernel functions that could not be hooked. The probe does without, as docs/probe.md describes.
    pub missing_hooks: Vec<&'static str>,
}
