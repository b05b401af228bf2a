//! Stops at the entry of a call.

use sealtrace_events::probe::Object;
use sealtrace_probe::shared::{Kind, Role};

use super::families::{Family, Until, Witness};
use super::pending::Awaited;
use super::{Interceptor, Method};
use crate::calls::{Memo, Reading, Request, Witnessed};
use crate::kernel::{FileRef, Kernel, Place, View};
use crate::memory::{Error, Result};
use crate::qemu::Registers;
use crate::tracer::Event;

const MOST_THREADS: usize = 1 << 17;

impl Interceptor {
    pub(super) fn dispatched(&mut self, reading: &mut Reading<'_>, cpu: &Registers) -> Result<Option<Event>> {
        self.pending.remove(reading.task);
        let Some(request) = current_request(reading)? else { return Ok(None) };
        let begun = reading.begin(request, &Witnessed::default())?;
        let (places, until) = self.sites.end.clone();
        self.keep(reading, Awaited { begun, places, until, stack: cpu.sp })
    }

    pub(super) fn entered(
        &mut self,
        reading: &mut Reading<'_>,
        cpu: &Registers,
        (family, until, witness): (&Family, Until, Witness),
        is_managed: &dyn Fn(&Object) -> bool,
    ) -> Result<Option<Event>> {
        // The function may be serving some other call too.
        let Some(request) = current_request(reading)?.filter(|request| family.names.contains(&request.name))
        else {
            return Ok(None);
        };
        let is_outer = |outer: &Awaited| cpu.sp < outer.stack && outer.begun.request.is_same(&request);
        if self.pending.get(reading.task).is_some_and(is_outer) {
            return Ok(None);
        }
        self.pending.remove(reading.task);
        let begun = reading.begin(request, &witnessed(reading.view, cpu, witness)?)?;
        // Loading libraries makes most of a short program's stops.
        if begun.privately_mapped().is_some_and(|file| !is_managed(file)) {
            return Ok(None);
        }
        let caller = reading.view.u64(cpu.sp)?;
        let is_usable = self.sites.text.contains(&caller) && self.pending.has_room_for(caller);
        let (places, until) =
            if until != Until::End && is_usable { (vec![caller], until) } else { self.sites.end.clone() };
        self.keep(reading, Awaited { begun, places, until, stack: cpu.sp })
    }

    fn keep(&mut self, reading: &mut Reading<'_>, awaited: Awaited) -> Result<Option<Event>> {
        let began = awaited.begun.request.writes().then(|| reading.so_far(&awaited.begun));
        self.pending.insert(reading.task, awaited)?;
        Ok(began.transpose()?.map(Event::Began))
    }

    /// Awaits the calls that began before the breakpoints were set, such as a server's `read`. Returns why
    /// each thread that could not be read was left out.
    pub fn adopt_sleepers(&mut self, kernel: &Kernel, memo: &mut Memo, beat: &mut dyn FnMut()) -> Vec<Error> {
        let (mut faults, mut threads) = (Vec::new(), Vec::new());
        let view = kernel.view();
        for process in view.processes().map_err(|fault| faults.push(fault)).unwrap_or_default() {
            match view.threads(process) {
                Ok(more) if threads.len() + more.len() <= MOST_THREADS => threads.extend(more),
                other => {
                    faults.push(other.err().unwrap_or(Error::Damaged("there are too many threads")));
                    break;
                }
            }
        }
        for task in threads {
            beat();
            faults.extend(self.adopt(&mut Reading { view: &kernel.view(), task, memo }).err());
        }
        faults
    }

    fn adopt(&mut self, reading: &mut Reading<'_>) -> Result<()> {
        /// What the kernel keeps in place of the result meanwhile.
        const ENOSYS: i64 = 38;
        // A thread that has ended has no stack any more.
        let Ok(saved) = reading.view.saved_registers(reading.task) else { return Ok(()) };
        let Some(request) = Request::of(reading.view, reading.task, &saved)? else { return Ok(()) };
        // The child of a fork may be in a snapshot already.
        if saved.ax.cast_signed() != -ENOSYS || request.plan.kind == Kind::Fork {
            return Ok(());
        }
        let awaited = match self.method {
            Method::Hardware => Some(self.sites.end.clone()),
            // Only a FIFO keeps an open waiting, and then nothing is made or emptied.
            Method::Selective if request.plan.roles[0] == Role::Open => None,
            Method::Selective => self.sites.awaited(request.name),
        };
        let Some((places, until)) = awaited else { return Ok(()) };

        let mut begun = reading.begin(request, &Witnessed::default())?;
        begun.is_entry_unseen = true;
        self.pending.insert(reading.task, Awaited { begun, places, until, stack: 0 })
    }
}

pub(super) fn current_request(reading: &Reading<'_>) -> Result<Option<Request>> {
    Request::of(reading.view, reading.task, &reading.view.saved_registers(reading.task)?)
}

fn witnessed(view: &View<'_>, cpu: &Registers, witness: Witness) -> Result<Witnessed> {
    let mut witnessed = Witnessed::default();
    match witness {
        Witness::None => {}
        Witness::Files(positions) => {
            for (file, &position) in witnessed.files.iter_mut().zip(positions) {
                *file = Some(FileRef(cpu.arguments[position]));
            }
        }
        Witness::Path => witnessed.names[0] = Some(view.place_at(cpu.arguments[0])?),
        Witness::Names(count) => {
            for (name, pair) in witnessed.names.iter_mut().zip(cpu.arguments.chunks(2)).take(count) {
                *name = Some(Place { dentry: pair[1], ..view.place_at(pair[0])? });
            }
        }
    }
    Ok(witnessed)
}
