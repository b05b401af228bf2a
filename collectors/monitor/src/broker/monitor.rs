//! One monitor: what it is sent, and whom it keeps waiting.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashSet;
use sealtrace_monitor_client::Spec;
use sealtrace_monitor_client::wire::{Reply, Request};

use super::queue::{MOST_BYTES, Queue};
use crate::cascade::Member;
use crate::door::{Caller, Line};
use crate::holding::{Claim, Holder};
use crate::probe::{Hit, Probe, Setting};
use crate::process::Pinned;
use crate::sealing::Counters;

/// The probe itself wakes the broker for a timeout of 0.
const SHORTEST_PERIOD: Duration = Duration::from_millis(2);
const MOST_UNANSWERED: usize = 1024;
/// Replies other than events have this much room beyond theirs.
const REPLY_BYTES: usize = 4 << 20;

/// An error ends the monitor, and says why.
pub type Outcome = Result<(), String>;

pub struct Monitor {
    pub claim: Claim,
    pub caller: Arc<Caller>,
    pub spec: Spec,
    pub line: Line,
    pub queue: Queue,
    pub circle: Vec<Member>,
    pins: Vec<Pinned>,
    /// Other monitors' processes that it has had events of, whatever the forecast was.
    pub seen: HashSet<u32>,
    pub excluded: Vec<u32>,
    /// The exclusions that it has been told of.
    pub told: HashSet<u32>,
    pub is_ready: bool,
    pub is_enabled: bool,
    /// It kept a process waiting without reading, and holds none until it reads again.
    pub has_lapsed: bool,
    pub dropped: u64,
    /// When the batch goes at the latest.
    pub due: Instant,
    /// Since when it has held a process and said nothing.
    silent_since: Option<Instant>,
    /// For each `Done` that is owed, how many events must leave the ring first.
    owed: VecDeque<u64>,
    allowed: u64,
}

impl Monitor {
    pub fn new(id: u64, caller: Arc<Caller>, spec: Spec, line: Line, circle: Vec<Member>) -> Self {
        Self {
            claim: Claim { monitor: id, owner: caller.uid },
            queue: Queue::new(&spec),
            due: Instant::now() + period(&spec),
            allowed: spec.buffer.into(),
            caller,
            spec,
            line,
            pins: pin(&circle),
            circle,
            seen: HashSet::default(),
            excluded: Vec::new(),
            told: HashSet::default(),
            is_ready: false,
            is_enabled: true,
            has_lapsed: false,
            dropped: 0,
            silent_since: None,
            owed: VecDeque::new(),
        }
    }

    pub fn id(&self) -> u64 {
        self.claim.monitor
    }

    pub fn set_circle(&mut self, circle: Vec<Member>) {
        (self.pins, self.circle) = (pin(&circle), circle);
    }

    /// Says whether any process of its circle had ended.
    pub fn prune_circle(&mut self) -> bool {
        let before = self.circle.len();
        self.pins.retain(Pinned::is_alive);
        self.circle.retain(|member| self.pins.iter().any(|pin| pin.pid == member.status.pid));
        self.circle.len() != before
    }

    pub fn counters(&self) -> Counters {
        Counters { hits: self.queue.accepted, dropped: self.dropped, enabled: self.is_enabled }
    }

    pub fn take(&mut self, hit: Hit, holder: &mut Holder) {
        let rule = self.spec.rules.get(hit.event.rule);
        let (is_synchronous, is_droppable) =
            rule.map_or((false, true), |rule| (rule.synchronous, rule.droppable));
        let is_accepted = self.queue.offer(hit.event, is_droppable);
        if is_synchronous {
            self.queue.end_batch();
        }
        if self.has_lapsed || is_droppable {
            return;
        }
        if hit.waits && is_accepted {
            self.queue.await_latest(hit.tid);
        } else if self.queue.is_full() && self.is_enabled {
            holder.hold(hit.tid, self.claim);
        }
    }

    pub fn keeps(&self, tid: u32, holder: &Holder) -> bool {
        self.queue.is_awaited_by(tid) || holder.holds(self.id(), tid)
    }

    pub fn obey(&mut self, request: &Request, probe: &mut impl Probe, holder: &mut Holder) -> Outcome {
        match request {
            Request::Create(_) => return Err("a second specification came; connect anew for each".into()),
            Request::Handled(events) => {
                if !self.queue.handle(*events) {
                    return Err("it claimed to have handled events that it was not sent".into());
                }
                self.silent_since = None;
                if std::mem::take(&mut self.has_lapsed) {
                    probe.set(self.id(), Setting::Holds(true))?;
                }
                // First, or a released thread would be stopped again at once.
                self.extend_credit(probe)?;
                self.release(holder);
                return Ok(());
            }
            Request::Enable | Request::Disable => {
                self.is_enabled = *request == Request::Enable;
                probe.set(self.id(), Setting::Enabled(self.is_enabled))?;
                self.release(holder);
            }
            Request::Flush => {}
        }
        self.owed.push_back(probe.counts(self.id())?.produced);
        Ok(())
    }

    fn release(&self, holder: &mut Holder) {
        if !(self.queue.is_full() && self.is_enabled) {
            let free = holder.held_by(self.id()).into_iter().filter(|&tid| !self.queue.is_awaited_by(tid));
            free.for_each(|tid| holder.release(tid, self.id()));
        }
    }

    /// After each reading of the ring.
    pub fn deliver(&mut self, now: Instant, probe: &mut impl Probe) -> Outcome {
        if self.owed.len() > MOST_UNANSWERED || self.queue.bytes() > MOST_BYTES + REPLY_BYTES {
            return Err("it kept asking without reading the answers".into());
        }
        if now >= self.due || self.spec.timeout.is_zero() {
            self.due = now + period(&self.spec);
            self.queue.end_batch();
        }
        // The probe's count is too high while it drops an event, so it may since have fallen.
        let has_all = !self.owed.is_empty() && probe.counts(self.id())?.produced <= self.queue.received;
        while self.owed.pop_front_if(|events| has_all || *events <= self.queue.received).is_some() {
            self.report_drops(probe)?;
            self.queue.say(&Reply::Done);
        }
        while self.wants_to_write() {
            match self.line.write(self.queue.unsent()).ok_or("its owner closed it")? {
                0 => break,
                bytes => self.queue.sent(bytes),
            }
        }
        self.extend_credit(probe)
    }

    pub fn wants_to_write(&self) -> bool {
        self.is_ready && !self.queue.unsent().is_empty()
    }

    /// About once a second.
    pub fn check(
        &mut self,
        now: Instant,
        patience: Duration,
        probe: &mut impl Probe,
        holder: &mut Holder,
    ) -> Outcome {
        // Its socket may live on in a child.
        if !self.caller.process.is_alive() {
            return Err("its process ended".into());
        }
        self.report_drops(probe)?;
        let is_holding = !holder.held_by(self.id()).is_empty();
        self.silent_since = is_holding.then(|| self.silent_since.unwrap_or(now));
        if self.silent_since.is_some_and(|since| now - since >= patience) {
            self.has_lapsed = true;
            probe.set(self.id(), Setting::Holds(false))?;
            self.queue.forget_waiting();
            holder.held_by(self.id()).into_iter().for_each(|tid| holder.release(tid, self.id()));
            self.queue.say(&Reply::Notice(format!(
                "the monitor read nothing for {} s, so its processes ran on without waiting for it",
                patience.as_secs()
            )));
        }
        Ok(())
    }

    pub fn report_drops(&mut self, probe: &mut impl Probe) -> Outcome {
        let dropped = probe.counts(self.id())?.dropped + self.queue.received - self.queue.accepted;
        if dropped > self.dropped {
            self.queue.say(&Reply::Dropped(dropped - self.dropped));
            self.dropped = dropped;
        }
        Ok(())
    }

    fn extend_credit(&mut self, probe: &mut impl Probe) -> Outcome {
        let allowed = self.queue.allowed();
        if std::mem::replace(&mut self.allowed, allowed) == allowed {
            return Ok(());
        }
        probe.set(self.id(), Setting::Allowed(allowed))
    }
}

fn pin(circle: &[Member]) -> Vec<Pinned> {
    circle.iter().filter_map(|member| Pinned::new(member.status.pid)).collect()
}

fn period(spec: &Spec) -> Duration {
    if spec.timeout.is_zero() { super::TICK } else { spec.timeout.max(SHORTEST_PERIOD) }
}
