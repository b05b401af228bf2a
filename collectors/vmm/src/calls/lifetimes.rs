//! Forks and ends.

use sealtrace_events::probe::{Detail, SystemCall};

use super::{Reading, Request, now};
use crate::kernel::{Kernel, TaskRef};
use crate::memory::{Error, Result};

/// Of the fields that only interception needs.
pub struct Offsets {
    pub parent: u64,
    numbers: u64,
    level: u64,
    first_number: u64,
    exit_code: u64,
    signal: u64,
    group_flags: u64,
    group_exit_code: u64,
}

impl Offsets {
    pub fn of(kernel: &Kernel) -> Result<Self> {
        let offset = |structure, field| {
            let lack = || Error::lacking(&format!("has no {structure}.{field}"), "from 5.10 on");
            kernel.offset(structure, field).ok_or_else(lack)
        };
        Ok(Self {
            parent: offset("task_struct", "real_parent")?,
            numbers: offset("task_struct", "thread_pid")?,
            level: offset("pid", "level")?,
            first_number: offset("pid", "numbers")?,
            exit_code: offset("task_struct", "exit_code")?,
            signal: offset("task_struct", "signal")?,
            group_flags: offset("signal_struct", "flags")?,
            group_exit_code: offset("signal_struct", "group_exit_code")?,
        })
    }
}

impl Reading<'_> {
    /// Made before the child has done anything, so perhaps long before the call returns.
    pub fn fork(&mut self, request: &Request, child: TaskRef, offsets: &Offsets) -> Result<SystemCall> {
        const EXIT_SIGNAL: u64 = 0xff;
        const CLONE_VM_AND_VFORK: u64 = 0x4100;
        const CLONE_THREAD: u64 = 0x1_0000;
        const UPID_BYTES: u64 = 16;
        let (view, mut call) = (self.view, self.outline(request, now())?);
        let ids = view.ids(child)?;
        let asked = match request.name {
            "vfork" => CLONE_VM_AND_VFORK,
            "clone" => request.args[0] & u64::from(u32::MAX) & !EXIT_SIGNAL,
            "clone3" => self.word(request.args[0], false).unwrap_or(0),
            _ => 0,
        };
        // Another thread can rewrite what `clone3` was given, and a child must not pass for a thread.
        let flags = if ids.pid == call.task.pid { asked | CLONE_THREAD } else { asked & !CLONE_THREAD };
        call.details.push(Detail::Child { pid: ids.pid, tid: ids.tid, flags });

        let numbers = |task: TaskRef| view.u64(task.0.wrapping_add(offsets.numbers));
        let level = u64::from(view.u32(numbers(self.task)?.wrapping_add(offsets.level))?);
        let as_caller_sees = numbers(child)?.wrapping_add(offsets.first_number + level * UPID_BYTES);
        call.result = Some(view.u32(as_caller_sees)?.into());
        Ok(call)
    }

    /// For the last thread of a process, however it ends.
    pub fn end(&mut self, offsets: &Offsets) -> Result<SystemCall> {
        const SIGNAL_GROUP_EXIT: u32 = 4;
        let group = self.view.u64(self.task.0.wrapping_add(offsets.signal))?;
        let status = match self.view.u32(group.wrapping_add(offsets.group_flags))? & SIGNAL_GROUP_EXIT {
            0 => self.task.0.wrapping_add(offsets.exit_code),
            _ => group.wrapping_add(offsets.group_exit_code),
        };
        self.outline(&Request::exit(self.view.u32(status)?), now())
    }
}
