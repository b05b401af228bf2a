//! What the broker needs of the kernel, so that its tests can stand in for eBPF.

use std::os::fd::{AsFd, BorrowedFd, RawFd};
use std::sync::Arc;

use sealtrace_monitor_client::{Event, Spec};

use crate::door::Caller;

pub type Identify<File> = Arc<dyn Fn(BorrowedFd<'_>) -> Result<File, String> + Send + Sync>;

pub struct Hit {
    pub monitor: u64,
    pub tid: u32,
    pub pid: u32,
    /// The probe stops the thread when its call ends.
    pub waits: bool,
    pub event: Event,
}

#[expect(clippy::large_enum_variant, reason = "nearly every item is a hit")]
pub enum Item {
    Hit(Hit),
    Stopped { tid: u32 },
    RuleRemoved { monitor: u64, rule: usize },
    Notice { monitor: u64, text: &'static str },
}

#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub produced: u64,
    pub dropped: u64,
}

/// How a monitor is to behave from now on.
#[derive(Clone, Copy, Debug)]
pub enum Setting<'a> {
    Enabled(bool),
    /// Whether threads may be stopped for it.
    Holds(bool),
    Excluded(&'a [u32]),
    /// How many events it may have had, since its start, before the probe drops or stops.
    Allowed(u64),
}

/// Its descriptor is readable when `next` should be called at once. Errors are sentences.
pub trait Probe: AsFd {
    type File: Send + 'static;

    /// With the descriptors that it uses, and keeps open. It opens no others.
    fn identifier(&self) -> (Identify<Self::File>, Vec<RawFd>);
    fn add(
        &mut self,
        monitor: u64,
        owner: &Caller,
        spec: &Spec,
        files: &[Self::File],
        excluded: &[u32],
    ) -> Result<(), String>;
    fn remove(&mut self, monitor: u64) -> Result<(), String>;
    fn set(&mut self, monitor: u64, setting: Setting<'_>) -> Result<(), String>;
    fn counts(&mut self, monitor: u64) -> Result<Counts, String>;
    /// It does not wait.
    fn next(&mut self) -> Result<Option<Item>, String>;
}
