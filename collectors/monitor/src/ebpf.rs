//! The real probe.

use std::os::fd::{AsFd, BorrowedFd, RawFd};
use std::sync::Arc;

use foldhash::HashMap;
use sealtrace_monitor_client::Spec;

use crate::door::Caller;
use crate::holding::Stops;
use crate::kernel::{self, Kernel, Slot};
use crate::probe::{Counts, Hit, Identify, Item, Probe, Setting};

pub struct Ebpf {
    kernel: Kernel,
    slots: HashMap<u64, Slot>,
    monitors: HashMap<Slot, u64>,
}

impl Ebpf {
    pub fn new(kernel: Kernel) -> Self {
        Self { kernel, slots: HashMap::default(), monitors: HashMap::default() }
    }

    fn slot(&self, monitor: u64) -> Result<Slot, String> {
        self.slots.get(&monitor).copied().ok_or_else(|| format!("the kernel has no monitor {monitor}"))
    }
}

impl AsFd for Ebpf {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.kernel.as_fd()
    }
}

impl Probe for Ebpf {
    type File = kernel::Inode;

    fn identifier(&self) -> (Identify<Self::File>, Vec<RawFd>) {
        let identifier = self.kernel.identifier();
        let descriptors = identifier.descriptors.to_vec();
        (Arc::new(move |file| identifier.identify(file).map_err(worded)), descriptors)
    }

    fn add(
        &mut self,
        monitor: u64,
        owner: &Caller,
        spec: &Spec,
        files: &[Self::File],
        excluded: &[u32],
    ) -> Result<(), String> {
        let owner = kernel::Owner {
            uid: owner.uid,
            gid: owner.gid,
            groups: owner.groups.clone(),
            pid: owner.process.pid,
        };
        let slot = self.kernel.add(&owner, spec, files, excluded).map_err(worded)?;
        self.slots.insert(monitor, slot);
        self.monitors.insert(slot, monitor);
        Ok(())
    }

    fn remove(&mut self, monitor: u64) -> Result<(), String> {
        let slot = self.slot(monitor)?;
        self.slots.remove(&monitor);
        self.monitors.remove(&slot);
        self.kernel.remove(slot).map_err(worded)
    }

    fn set(&mut self, monitor: u64, setting: Setting<'_>) -> Result<(), String> {
        let slot = self.slot(monitor)?;
        match setting {
            Setting::Enabled(enabled) => self.kernel.set_enabled(slot, enabled),
            Setting::Holds(holds) => self.kernel.set_holds(slot, holds),
            Setting::Excluded(pids) => self.kernel.exclude(slot, pids),
            Setting::Allowed(total) => self.kernel.allow(slot, total),
        }
        .map_err(worded)
    }

    fn counts(&mut self, monitor: u64) -> Result<Counts, String> {
        let counts = self.kernel.counts(self.slot(monitor)?).map_err(worded)?;
        Ok(Counts { produced: counts.produced, dropped: counts.dropped })
    }

    fn next(&mut self) -> Result<Option<Item>, String> {
        // No monitor has the id 0, so the broker passes over what an ended one left in the ring.
        let id = |slot| self.monitors.get(&slot).copied().unwrap_or(0);
        Ok(self.kernel.next().map_err(worded)?.map(|item| match item {
            kernel::Item::Hit(hit) => Item::Hit(Hit {
                monitor: id(hit.slot),
                tid: hit.tid,
                pid: hit.pid,
                waits: hit.synchronous,
                event: hit.event,
            }),
            kernel::Item::Stopped { tid, .. } => Item::Stopped { tid },
            kernel::Item::RuleRemoved { slot, rule } => Item::RuleRemoved { monitor: id(slot), rule },
            kernel::Item::Notice { slot, text } => Item::Notice { monitor: id(slot), text },
        }))
    }
}

impl Stops for kernel::Stops {
    fn contains(&self, tid: u32) -> bool {
        kernel::Stops::contains(self, tid)
    }

    fn remove(&self, tid: u32) {
        kernel::Stops::remove(self, tid);
    }

    fn list(&self) -> Vec<(u32, u32)> {
        kernel::Stops::list(self)
    }
}

fn worded(error: kernel::Error) -> String {
    error.to_string()
}
