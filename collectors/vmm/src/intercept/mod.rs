//! Decides where the guest stops, and makes calls of the stops.

mod breakpoints;
mod code;
mod entries;
mod families;
mod pending;
mod returns;
mod sites;

use std::collections::BTreeSet;

pub use breakpoints::Breakpoints;
use foldhash::HashSet;
use pending::Pending;
use sealtrace_events::probe::{Object, SystemCall};
use sites::{Site, Sites};

use crate::calls::{Memo, Offsets, Reading};
use crate::kernel::{Kernel, TaskRef};
use crate::memory::Result;
use crate::qemu::{Registers, Trap};
use crate::tracer::Event;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Stops at the entry and the return of every call, with four hardware breakpoints.
    Hardware,
    /// Stops only in the calls that can spread data or change the managed set, with software breakpoints.
    Selective,
}

impl Method {
    pub(crate) fn trap(self) -> Trap {
        match self {
            Self::Hardware => Trap::Hardware,
            Self::Selective => Trap::Software,
        }
    }
}

pub struct Interceptor {
    method: Method,
    sites: Sites,
    offsets: Offsets,
    pending: Pending,
    /// The children whose fork has been reported, until they first run.
    announced: HashSet<TaskRef>,
    /// Whose call the latest event is about.
    latest: Option<TaskRef>,
}

impl Interceptor {
    /// The guest may run meanwhile.
    pub fn new(kernel: &Kernel, method: Method) -> Result<Self> {
        let (sites, offsets) = (Sites::of(kernel, method)?, Offsets::of(kernel)?);
        Ok(Self {
            method,
            sites,
            offsets,
            pending: Pending::default(),
            announced: HashSet::default(),
            latest: None,
        })
    }

    pub fn wanted(&self) -> BTreeSet<u64> {
        self.sites.fixed.keys().copied().chain(self.pending.places()).collect()
    }

    /// For a vCPU that has met a breakpoint.
    pub fn hit(
        &mut self,
        kernel: &Kernel,
        memo: &mut Memo,
        cpu: &Registers,
        is_managed: &dyn Fn(&Object) -> bool,
    ) -> Result<Option<Event>> {
        // A process that jumps to a breakpoint meets it before it faults, with registers of its own choosing.
        if !cpu.is_in_kernel() {
            return Ok(None);
        }
        let site = self.sites.fixed.get(&cpu.ip).copied();
        if site.is_none() && !self.pending.places().any(|place| place == cpu.ip) {
            return Ok(None);
        }
        let view = kernel.view();
        let task = view.current_task(cpu.gs_base)?;
        if view.is_kernel_thread(task)? {
            return Ok(None);
        }
        self.latest = Some(task);
        let reading = &mut Reading { view: &view, task, memo };
        Ok(match site {
            Some(Site::Dispatch) => self.dispatched(reading, cpu)?,
            Some(Site::Entry { family, until, witness }) => {
                self.entered(reading, cpu, (family, until, witness), is_managed)?
            }
            Some(Site::Fork) => self.forked(reading, TaskRef(cpu.arguments[0]))?.map(Event::Call),
            Some(Site::Exit) => self.exited(reading, cpu.arguments[1] as u32 != 0)?.map(Event::Call),
            Some(Site::End) => self.ended(reading)?.map(Event::Call),
            None => self.returned(reading, cpu)?.map(Event::Call),
        })
    }

    pub fn add_paths(&self, kernel: &Kernel, memo: &mut Memo, call: &mut SystemCall) {
        if let Some(task) = self.latest {
            Reading { view: &kernel.view(), task, memo }.add_paths(call);
        }
    }
}
