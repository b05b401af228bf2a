//! Turns a thread's call into the entry that the eBPF probe would give, by the probe's own plans.

mod descriptors;
mod lifetimes;
mod names;
mod particulars;
mod reading;
mod request;

use std::time::{SystemTime, UNIX_EPOCH};

use descriptors::Bound;
pub use lifetimes::Offsets;
use names::Name;
pub use reading::{Memo, Reading, is_regular};
pub use request::Request;
use sealtrace_events::probe::{Object, SystemCall};
use sealtrace_probe::shared::{Kind, incomplete};

use crate::kernel::{FileRef, Place};
use crate::memory::Result;

/// What the kernel itself has made of the arguments. Unlike those, no other thread can change it.
#[derive(Default)]
pub struct Witnessed {
    pub files: [Option<FileRef>; 2],
    pub names: [Option<Place>; 2],
}

/// A call that is under way, with what will be gone when it returns.
pub struct Begun {
    pub request: Request,
    /// It began before the tracer came, or where no breakpoint was.
    pub is_entry_unseen: bool,
    entered: i64,
    bound: Vec<Bound>,
    names: [Option<Name>; 2],
    target: Option<u32>,
}

impl Begun {
    /// The file of a mapping that only reads, since it is private.
    pub fn privately_mapped(&self) -> Option<&Object> {
        const MAP_SHARED: u64 = 1;
        let is_private = self.request.plan.kind == Kind::Map && self.request.args[3] & MAP_SHARED == 0;
        self.bound.first().filter(|_| is_private).map(Bound::object)
    }
}

impl Reading<'_> {
    pub fn begin(&mut self, request: Request, witnessed: &Witnessed) -> Result<Begun> {
        Ok(Begun {
            is_entry_unseen: false,
            entered: now(),
            bound: self.bind(&request, witnessed.files)?,
            names: [self.name(&request, 0, witnessed.names[0])?, self.name(&request, 1, witnessed.names[1])?],
            target: self.target(&request)?,
            request,
        })
    }

    /// The call as it stands at its entry.
    pub fn so_far(&mut self, begun: &Begun) -> Result<SystemCall> {
        let mut call = self.outline(&begun.request, begun.entered)?;
        call.descriptors = begun.bound.iter().map(|bound| self.binding(bound)).collect();
        self.add_particulars(&mut call, begun)?;
        Ok(call)
    }

    pub fn finish(&mut self, begun: &Begun, result: i64) -> Result<SystemCall> {
        const EINTR: i64 = 4;
        /// The kernel's own errors, for a call that a signal has interrupted.
        const RESTARTS: std::ops::RangeInclusive<i64> = -516..=-512;
        // The kernel has paged the arguments in by now.
        if begun.request.lacks_descriptor()
            && let Some(request) = Request::of(self.view, self.task, &self.view.saved_registers(self.task)?)?
            && !request.lacks_descriptor()
        {
            let late = self.begin(request, &Witnessed::default())?;
            return self.finish(&Begun { entered: begun.entered, is_entry_unseen: true, ..late }, result);
        }
        let mut call = self.outline(&begun.request, begun.entered)?;
        call.result = Some(if RESTARTS.contains(&result) { -EINTR } else { result });
        call.exited = now().max(call.entered);
        self.add_descriptors(&mut call, begun)?;
        self.add_particulars(&mut call, begun)?;
        let made = self.add_made(&mut call, &begun.request)?;
        self.add_names(&mut call, begun, made)?;
        if begun.is_entry_unseen {
            incomplete(&mut call, "entry");
        }
        Ok(call)
    }

    fn outline(&mut self, request: &Request, entered: i64) -> Result<SystemCall> {
        self.memo.unnamed.clear();
        let [a0, a1, a2, a3, ..] = request.registers;
        Ok(SystemCall {
            task: self.caller()?,
            arch: request.arch(),
            number: request.number,
            entered,
            exited: entered,
            args: [a0, a1, a2, a3],
            ..SystemCall::default()
        })
    }
}

/// Nanoseconds since 1970, by the hypervisor's clock: the guest's own is its root's to set.
pub fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_nanos() as i64)
}
