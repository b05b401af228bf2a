//! Stops at the return of a call, at a fork and at an exit.

use sealtrace_events::probe::SystemCall;
use sealtrace_probe::shared::{Kind, Role};

use super::Interceptor;
use super::entries::current_request;
use super::families::Until;
use crate::calls::{Reading, Request, Witnessed};
use crate::kernel::TaskRef;
use crate::memory::Result;
use crate::qemu::Registers;

const MOST_ANNOUNCED: usize = 1 << 16;

impl Interceptor {
    /// At a place where some call is awaited, though perhaps not this thread's.
    pub(super) fn returned(
        &mut self,
        reading: &mut Reading<'_>,
        cpu: &Registers,
    ) -> Result<Option<SystemCall>> {
        let is_awaited =
            self.pending.get(reading.task).is_some_and(|awaited| awaited.places.contains(&cpu.ip));
        let Some(awaited) = is_awaited.then(|| self.pending.remove(reading.task)).flatten() else {
            return Ok(None);
        };
        let result = match awaited.until {
            Until::Int => (cpu.result as i32).into(),
            Until::Long => cpu.result.cast_signed(),
            Until::End => reading.view.saved_registers(reading.task)?.ax.cast_signed(),
        };
        reading.finish(&awaited.begun, result).map(Some)
    }

    /// Where every call returns. With no breakpoint to spare for forks, one is reported at the parent's
    /// return or at the child's, whichever comes first.
    pub(super) fn ended(&mut self, reading: &mut Reading<'_>) -> Result<Option<SystemCall>> {
        let awaited = self.pending.remove(reading.task);
        let result = reading.view.saved_registers(reading.task)?.ax.cast_signed();
        let begun = match awaited {
            Some(awaited) => awaited.begun,
            None if self.announced.remove(&reading.task) => return Ok(None),
            None => match current_request(reading)? {
                Some(request) if request.plan.kind == Kind::Fork && result == 0 => {
                    return self.born(reading, &request);
                }
                // x32 has a dispatcher of its own, for which no breakpoint is left either.
                Some(request) if request.is_x32() && !can_clear(&request) => {
                    let mut begun = reading.begin(request, &Witnessed::default())?;
                    begun.is_entry_unseen = true;
                    begun
                }
                _ => return Ok(None),
            },
        };
        if begun.request.plan.kind == Kind::Fork
            && result > 0
            && let Some(child) = reading.view.task_by_pid(reading.task, result as u32)?
        {
            if self.announced.len() >= MOST_ANNOUNCED {
                self.announced.clear();
            }
            self.announced.insert(child);
            return reading.fork(&begun.request, child, &self.offsets).map(Some);
        }
        reading.finish(&begun, result).map(Some)
    }

    /// A child starts with its parent's registers.
    fn born(&mut self, reading: &mut Reading<'_>, request: &Request) -> Result<Option<SystemCall>> {
        let (view, child) = (reading.view, reading.task);
        let (named, pid) = (view.u64(child.0.wrapping_add(self.offsets.parent))?, view.ids(child)?.pid);
        // The kernel names the caller's parent instead for a thread, and with CLONE_PARENT.
        let closeness = |&task: &TaskRef| {
            let is_sibling = view.u64(task.0.wrapping_add(self.offsets.parent)) == Ok(named);
            (view.ids(task).is_ok_and(|ids| ids.pid == pid), task.0 == named, is_sibling)
        };
        let forking = self.pending.iter().filter(|(_, awaited)| awaited.begun.request.is_same(request));
        let Some(parent) = forking.map(|(task, _)| task).max_by_key(closeness) else { return Ok(None) };
        self.pending.remove(parent);
        Reading { view, task: parent, memo: reading.memo }.fork(request, child, &self.offsets).map(Some)
    }

    pub(super) fn forked(&mut self, reading: &mut Reading<'_>, child: TaskRef) -> Result<Option<SystemCall>> {
        // io_uring starts its workers within other calls.
        let request = current_request(reading)?.filter(|request| request.plan.kind == Kind::Fork);
        request.map(|request| reading.fork(&request, child, &self.offsets)).transpose()
    }

    pub(super) fn exited(&mut self, reading: &mut Reading<'_>, is_last: bool) -> Result<Option<SystemCall>> {
        self.pending.remove(reading.task);
        self.announced.remove(&reading.task);
        is_last.then(|| reading.end(&self.offsets)).transpose()
    }
}

/// Whether it can make a file count as deleted, emptied or new. A seccomp filter can fake a success, so
/// that is not believed of a call whose entry was not seen.
fn can_clear(request: &Request) -> bool {
    let has_names = request.plan.roles[0] != Role::None && request.plan.kind != Kind::Exec;
    has_names || matches!(request.name, "ftruncate" | "memfd_create")
}
