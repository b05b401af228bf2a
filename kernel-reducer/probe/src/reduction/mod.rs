//! The user-space half of the kernel's matcher: it loads the templates, sweeps, and restores the order.

mod holds;
mod tables;

use aya::programs::RawTracePoint;
use aya::{Ebpf, RawTracePointRunOptions, TestRun};
use sealtrace_events::probe::{Entry, SystemCall};
use sealtrace_events::vocabulary::syscall_name;
use sealtrace_templates::TemplateSet;

use self::holds::Holds;
use self::tables::Tables;
use crate::clock::since_boot;
use crate::decoder::Decoder;
use crate::error::{Error, Result};
use crate::messages::CallHead;
use crate::ordering::Ordering;
use crate::probe::Item;
use crate::urgency::is_urgent_call;

const SWEEP: &str = "sweep_holds";
/// While anything is held, overdue instances are looked for this often.
const SWEEP_NANOS: u64 = 50_000_000;
/// If no block closes, a run still ends after this long, before the definitions that it cites are forgotten.
const LONGEST_RUN_NANOS: u64 = 3_000_000_000;
/// A sweep passes over a hold whose thread is in the matcher at that instant.
const ATTEMPTS: usize = 8;
const MESSAGES_BETWEEN_CHECKS: u32 = 1024;

pub struct Reduction {
    tables: Tables,
    holds: Holds,
    ordering: Ordering,
    swept: u64,
    /// A sweep that was to end the runs did not get through.
    owes_sweep: bool,
    /// An urgent call may be waiting behind a run.
    is_hurried: bool,
    is_stopped: bool,
    messages: u32,
}

impl Reduction {
    /// Only this needs privileges.
    pub fn new(ebpf: &mut Ebpf) -> Result<Self> {
        let program = ebpf.program_mut(SWEEP).expect("the object has this program");
        <&mut RawTracePoint>::try_from(program)
            .and_then(RawTracePoint::load)
            .map_err(Error::refused(SWEEP))?;
        Ok(Self {
            tables: Tables::take(ebpf)?,
            holds: Holds::default(),
            ordering: Ordering::default(),
            swept: 0,
            owes_sweep: false,
            is_hurried: false,
            is_stopped: false,
            messages: 0,
        })
    }

    /// Whatever the earlier set holds is flushed. The set must be within its limits, as each parsed one is.
    pub fn set_templates(&mut self, ebpf: &Ebpf, set: Option<&TemplateSet>, merge: bool) -> Result<()> {
        self.tables.withdraw()?;
        self.run_sweep(ebpf, true, 0)?;
        if let Some(set) = set {
            self.holds.add_set(self.tables.load(set, merge)?);
        }
        Ok(())
    }

    pub fn sweep(&mut self, ebpf: &Ebpf) -> Result<()> {
        if self.holds.may_exist() { self.run_sweep(ebpf, true, 0) } else { Ok(()) }
    }

    pub fn stop(&mut self, ebpf: &Ebpf) -> Result<()> {
        self.is_stopped = true;
        self.set_templates(ebpf, None, false)
    }

    pub fn receive(&mut self, message: &[u8], decoder: &mut Decoder) -> Result<()> {
        self.holds.receive(message, decoder, &mut self.ordering)
    }

    /// A call that was not held. `None` if it cannot be decoded.
    pub fn push_call(&mut self, head: &CallHead, call: Option<SystemCall>) {
        let item = call.map_or(Item::Lost(1), |mut call| {
            self.holds.add_deviation(head, &mut call, 0);
            self.is_hurried |= self.holds.earliest().is_some()
                && syscall_name(call.arch, call.number).is_some_and(is_urgent_call);
            Item::Entry(Entry::Call(call))
        });
        self.ordering.push(head.exited, item);
    }

    pub fn push(&mut self, lost: Item) {
        self.ordering.push(0, lost);
    }

    pub fn pop(&mut self) -> Option<Item> {
        self.ordering.pop()
    }

    /// After each message. If too much waits behind the earliest hold, its calls are logged in full.
    pub fn relieve(&mut self, ebpf: &Ebpf) -> Result<()> {
        if !self.ordering.is_crowded() {
            self.messages = 0;
            return Ok(());
        }
        self.messages = self.messages % MESSAGES_BETWEEN_CHECKS + 1;
        match (self.messages == 1).then(|| self.holds.earliest()).flatten() {
            Some((opened, _)) => self.run_sweep(ebpf, false, opened),
            None => Ok(()),
        }
    }

    /// The ring was just seen empty. True if it must be read again before the reader may rest.
    pub fn drained(&mut self, ebpf: &Ebpf) -> Result<bool> {
        self.holds.forget_old_sets();
        let Some((_, since)) = self.holds.earliest() else {
            (self.owes_sweep, self.is_hurried) = (false, false);
            return Ok(false);
        };
        let now = since_boot();
        let is_owed = std::mem::take(&mut self.owes_sweep);
        if !is_owed && !self.is_stopped && now < self.swept.max(since) + SWEEP_NANOS {
            return Ok(false);
        }
        let is_hurried = std::mem::take(&mut self.is_hurried);
        self.run_sweep(ebpf, is_owed || is_hurried || now > since + LONGEST_RUN_NANOS, 0)?;
        Ok(self.is_stopped || !self.owes_sweep)
    }

    /// It also releases each hold that was opened by `forced_until`.
    fn run_sweep(&mut self, ebpf: &Ebpf, ends_runs: bool, forced_until: u64) -> Result<()> {
        let program = ebpf.program(SWEEP).expect("the object has this program");
        let program: &RawTracePoint = program.try_into().map_err(Error::refused(SWEEP))?;
        let mut is_done = false;
        for _ in 0..ATTEMPTS {
            let mut options = RawTracePointRunOptions::new();
            options.args[..2].copy_from_slice(&[ends_runs.into(), forced_until]);
            is_done = program.test_run(options).map_err(Error::refused(SWEEP))?.return_value != 0;
            if is_done {
                break;
            }
        }
        self.owes_sweep |= ends_runs && !is_done;
        self.swept = since_boot();
        Ok(())
    }
}
