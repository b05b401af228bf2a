//! The running probe.

use std::collections::VecDeque;
use std::time::Duration;

use aya::maps::{Array, MapData, RingBuf};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use sealtrace_events::probe::{Entry, Snapshot};
use sealtrace_templates::TemplateSet;

use crate::calls;
use crate::clock::since_boot;
use crate::decoder::Decoder;
use crate::error::{Error, Result};
use crate::messages::{CallHead, Reader, kind};
use crate::options::{Coverage, Options, Scope};
use crate::programs::{NAME_HOOKS, Programs};
use crate::reduction::Reduction;
use crate::snapshot::snapshots;

/// While the ring never runs empty, the clock and the epoch are still looked at this often.
const MESSAGES_A_ROUND: u32 = 4096;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Item {
    Entry(Entry),
    /// This many events did not fit in the ring.
    Lost(u64),
    /// Many messages have been read, and none gave an event yet. The caller may have other duties.
    Busy,
}

pub struct Probe {
    programs: Programs,
    ring: RingBuf<MapData>,
    epoch: Array<MapData, u64>,
    losses: Losses,
    snapshots: VecDeque<Snapshot>,
    decoder: Decoder,
    reduction: Reduction,
    coverage: Coverage,
    messages_in_round: u32,
}

impl Probe {
    /// Only this needs privileges. The probe never logs this process, nor its children but for a tree's root.
    pub fn start(options: Options) -> Result<Self> {
        let mut programs = Programs::load(&options)?;
        let reduction = Reduction::new(&mut programs.ebpf)?;
        let missing_hooks = programs.attach_hooks();
        let has_name_hooks = !NAME_HOOKS.iter().any(|hook| missing_hooks.contains(hook));
        let mut switch: Array<MapData, u64> = programs.take_map("has_name_hooks")?;
        switch.set(0, u64::from(has_name_hooks), 0).map_err(Error::refused("settings"))?;

        // The processes are listed once their calls are being logged, so nothing falls between the two.
        let began = since_boot();
        programs.attach()?;
        let mut decoder = Decoder::default();
        decoder.clock.follow();
        let snapshots = snapshots(&programs.list_processes()?, &decoder.clock, began)?;
        if let (Scope::Tree(pid), true) = (options.scope, snapshots.is_empty()) {
            return Err(Error::NoProcess(pid));
        }
        snapshots.iter().for_each(|process| decoder.remember(process.task.clone()));
        Ok(Self {
            ring: programs.take_map("ring")?,
            epoch: programs.take_map("epoch")?,
            losses: Losses { counter: programs.take_map("lost_events")?, reported: 0 },
            programs,
            snapshots: snapshots.into(),
            decoder,
            reduction,
            coverage: Coverage { calls: calls::logged(), missing_hooks },
            messages_in_round: 0,
        })
    }

    pub fn coverage(&self) -> &Coverage {
        &self.coverage
    }

    /// The snapshots, and then the rest in order. It never waits.
    #[expect(clippy::should_implement_trait, reason = "more can follow a None, unlike in an iterator")]
    pub fn next(&mut self) -> Result<Option<Item>> {
        if let Some(process) = self.snapshots.pop_front() {
            return Ok(Some(Item::Entry(Entry::Snapshot(process))));
        }
        for _ in 0..MESSAGES_A_ROUND {
            if let Some(item) = self.reduction.pop() {
                return Ok(Some(item));
            }
            if self.messages_in_round == 0 {
                self.begin_round()?;
            }
            if !self.receive()? && !self.end_round()? {
                return Ok(self.reduction.pop());
            }
        }
        Ok(Some(Item::Busy))
    }

    /// Sleeps, unless there is something to read. It returns early if the ring starts to fill.
    pub fn wait(&self, longest: Duration) {
        let timeout = Timespec::try_from(longest).ok();
        // A signal ends the wait too, and the caller looks again either way.
        let _ = poll(&mut [PollFd::new(&self.ring, PollFlags::IN)], timeout.as_ref());
    }

    /// A block is about to close: ends merged matches, and flushes instances that are past their limit.
    pub fn sweep(&mut self) -> Result<()> {
        self.reduction.sweep(&self.programs.ebpf)
    }

    pub fn set_templates(&mut self, templates: Option<&TemplateSet>, merge: bool) -> Result<()> {
        self.reduction.set_templates(&self.programs.ebpf, templates, merge)?;
        // Names are matched when objects are defined.
        self.raise_epoch()
    }

    /// Detaches and flushes everything, which `next` then gives.
    pub fn stop(&mut self) -> Result<()> {
        self.programs.detach();
        self.reduction.stop(&self.programs.ebpf)
    }

    fn raise_epoch(&mut self) -> Result<()> {
        let raised = self.epoch.get(&0, 0).and_then(|epoch| self.epoch.set(0, epoch + 1, 0));
        raised.map_err(Error::refused("epoch"))
    }

    fn begin_round(&mut self) -> Result<()> {
        self.decoder.clock.follow();
        if self.decoder.wants_new_epoch() {
            self.raise_epoch()?;
            self.decoder.begin_epoch(since_boot());
        }
        Ok(())
    }

    /// Reports the losses that no call has followed. True if more has arrived, which may precede them.
    fn end_round(&mut self) -> Result<bool> {
        let total = self.losses.counter.get(&0, 0).map_err(Error::refused("count of lost events"))?;
        if total > self.losses.reported && self.receive()? {
            return Ok(true);
        }
        self.losses.reach(total).into_iter().for_each(|lost| self.reduction.push(lost));
        self.messages_in_round = 0;
        self.reduction.drained(&self.programs.ebpf)
    }

    /// False if the ring is empty.
    fn receive(&mut self) -> Result<bool> {
        let Some(message) = self.ring.next() else { return Ok(false) };
        self.messages_in_round = (self.messages_in_round + 1) % MESSAGES_A_ROUND;
        match *message.first().ok_or(Error::Malformed)? {
            kind::CALL => {
                let head = CallHead::read(&mut Reader::new(&message))?;
                if let Some(lost) = self.losses.before(head.lost) {
                    self.reduction.push(lost);
                }
                self.reduction.push_call(&head, self.decoder.call(&message)?);
            }
            kind::THREAD => self.decoder.define_thread(&message)?,
            kind::OBJECT => self.decoder.define_object(&message)?,
            kind::MATCHER.. => self.reduction.receive(&message, &mut self.decoder)?,
            _ => return Err(Error::Malformed),
        }
        drop(message);
        self.reduction.relieve(&self.programs.ebpf)?;
        Ok(true)
    }
}

struct Losses {
    counter: Array<MapData, u64>,
    reported: u64,
}

impl Losses {
    /// A call carries the low bits of the total, which may be behind that of another CPU's call.
    fn before(&mut self, low_bits: u32) -> Option<Item> {
        let more = u64::try_from(low_bits.wrapping_sub(self.reported as u32).cast_signed()).ok()?;
        self.reach(self.reported + more)
    }

    fn reach(&mut self, total: u64) -> Option<Item> {
        let more = total.checked_sub(self.reported).filter(|&more| more > 0)?;
        self.reported = total;
        Some(Item::Lost(more))
    }
}
