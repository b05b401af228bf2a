//! One boot of the guest, from finding its kernel on.

use std::sync::Arc;

use sealtrace_events::probe::Object;

use super::link::{Link, Run};
use super::{Counters, Event, Notice};
use crate::calls::{Memo, now};
use crate::error::{Result, TraceError};
use crate::intercept::{Breakpoints, Interceptor, Method};
use crate::kernel::{Image, Kernel};
use crate::memory::{self, Ram};
use crate::qemu::{Cpu, Status, Stop};

pub struct Watch {
    pub kernel: Kernel,
    pub interceptor: Interceptor,
    breakpoints: Breakpoints,
    /// When the kernel was last known to be running, with the breakpoints in. It is read off the clock before
    /// QEMU is asked, since the tracer may hang just after the answer.
    pub confirmed: i64,
}

impl Watch {
    /// Leaves the guest stopped, and returns the notices that begin the watch.
    pub fn start(link: &mut Link, method: Method, memo: &mut Memo) -> Result<(Self, Vec<Notice>)> {
        let ram = Arc::new(Ram::of_qemu(link.orders.qemu_pid, &mut |command| link.monitor.human(command))?);
        let image = locate(link, &ram)?;
        link.resume()?;
        link.guardian.stand_at_ease();
        let kernel = Kernel::read(ram, image)?;
        let interceptor = Interceptor::new(&kernel, method)?;
        let mut watch =
            Self { kernel, interceptor, breakpoints: Breakpoints::new(method.trap()), confirmed: 0 };
        link.beat()?;
        link.hold()?;
        link.reach_kernel()?;
        if !watch.confirm(link)? {
            return Err(memory::Error::NotBooted.into());
        }
        let beat = &mut || _ = link.guardian.beat(link.is_pausing);
        let faults = watch.interceptor.adopt_sleepers(&watch.kernel, memo, beat);
        let at = now();
        link.stub.choose_cpu_in_kernel(false)?;
        watch.breakpoints.make(&mut link.stub, watch.interceptor.wanted())?;
        let (release, boot) = (watch.kernel.release().into(), watch.kernel.boot());
        watch.confirmed = at;
        let watching = Notice::Watching { at, release, boot, cpus: link.stub.cpus() };
        Ok((watch, [watching].into_iter().chain(faults.iter().map(unreadable)).collect()))
    }

    /// Whether the stopped guest still runs this kernel. QEMU knows nothing of a kexec.
    pub fn confirm(&mut self, link: &mut Link) -> Result<bool> {
        let at = now();
        if !link.stub.has_same_cpus()? {
            return Err(TraceError::Disturbed);
        }
        for cpu in 0..link.stub.cpus() {
            if self.kernel.is_running(link.stub.registers(cpu)?.paging()) {
                self.confirmed = at;
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Deals with a vCPU at a breakpoint, and leaves it ready to go on. `NotBooted` if the kernel is another.
    pub fn serve(
        &mut self,
        link: &mut Link,
        cpu: Cpu,
        (memo, counters): (&mut Memo, &mut Counters),
        is_managed: &dyn Fn(&Object) -> bool,
    ) -> Result<Option<Event>> {
        let (at, registers) = (now(), link.stub.registers(cpu)?);
        counters.stops += 1;
        let event = match self.interceptor.hit(&self.kernel, memo, &registers, is_managed) {
            Ok(event) => event,
            Err(fault) if self.kernel.is_running(registers.paging()) => {
                Some(Event::Notice(unreadable(&fault)))
            }
            Err(_) => return Err(memory::Error::NotBooted.into()),
        };
        self.breakpoints.make(&mut link.stub, self.interceptor.wanted())?;
        counters.most_breakpoints = counters.most_breakpoints.max(self.breakpoints.count());
        if !self.breakpoints.skip(&mut link.stub, cpu, registers.ip)? {
            counters.steps += 1;
            link.announce_pause()?;
            if self.breakpoints.step_over(&mut link.stub, cpu, registers.ip)? == Stop::Other {
                link.leave()?;
            }
        }
        counters.calls += u64::from(matches!(event, Some(Event::Call(_))));
        self.confirmed = at;
        Ok(event)
    }
}

fn locate(link: &mut Link, ram: &Ram) -> Result<Image> {
    link.hold()?;
    // A kernel that has shut down is still in memory.
    if link.run != Run::Left(Status::Halted) {
        for cpu in 0..link.stub.cpus() {
            if let Ok(image) = Image::locate(ram, link.stub.registers(cpu)?.paging()) {
                return Ok(image);
            }
        }
    }
    Err(memory::Error::NotBooted.into())
}

fn unreadable(fault: &memory::Error) -> Notice {
    Notice::Unreadable { at: now(), reason: fault.to_string() }
}
