//! Decides, call by call, whether a thread follows its templates. The probe's `bpf/matcher.h` decides the same.
//!
//! It holds no events: its verdicts tell the caller what to do with them. Times are nanoseconds.

mod automaton;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use automaton::{Automaton, Choice, Mask, Member, Program};
use sealtrace_events::reduced::{MOST_INSTANCES, Reason};

use crate::template::Step;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Verdict {
    /// Nothing is held, and this event is logged as it is.
    Pass,
    /// Hold this event too.
    Hold,
    /// Log the held events, if any, and then this one. A departure joins the first of them all.
    Flush(Option<Departure>),
    /// The held events and this wait are an instance of the set's template at this index. It `continues` if it
    /// may be merged with the thread's previous match.
    Match { template: usize, continues: bool },
}

/// Where an instance left the nearest template, which is an index into the set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Departure {
    pub template: usize,
    pub step: u32,
    pub reason: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    /// Nothing can match before the next wait.
    Astray,
    /// The next call begins an instance.
    Rested,
    /// Calls are held.
    Within,
}

/// One thread in one context. `Identity` tells kernel objects apart.
#[derive(Clone, Debug)]
pub struct Matcher<Identity> {
    program: Arc<Program>,
    /// The templates for a thread of this name.
    own: Mask,
    phase: Phase,
    alive: Mask,
    depth: u32,
    /// The first call's entry in the latest instance, and the time from that of the one before.
    began: Option<i64>,
    interval: u64,
    last_matched: Mask,
    /// How many instances in a row have matched that one.
    run: u32,
    bindings: Vec<(i32, Identity)>,
}

impl<Identity> Matcher<Identity> {
    fn new(program: Arc<Program>, own: Mask) -> Self {
        Self {
            program,
            own,
            phase: Phase::Astray,
            alive: 0,
            depth: 0,
            began: None,
            interval: 0,
            last_matched: 0,
            run: 0,
            bindings: Vec::new(),
        }
    }

    /// A foldable call has returned. `seen` is its exact step.
    pub fn call(&mut self, seen: &Step, identity: Identity, entered: i64, exited: i64) -> Verdict
    where
        Identity: PartialEq,
    {
        if !self.enter(entered) {
            return Verdict::Pass;
        }
        let allowing = self.program.select_at(self.alive, self.depth, |step| step.allows(seen));
        let kept = self.timely(allowing, exited);
        let Some(descriptor) = seen.descriptor.filter(|_| kept != 0) else {
            return self.refuse(allowing, Reason::Call, exited);
        };
        if !self.bind(descriptor, identity) {
            return self.depart(kept, Reason::Object);
        }
        (self.phase, self.alive, self.depth) = (Phase::Within, kept, self.depth + 1);
        Verdict::Hold
    }

    /// Any other logged call has returned.
    pub fn other(&mut self, entered: i64, exited: i64) -> Verdict {
        if self.enter(entered) { self.refuse(0, Reason::Call, exited) } else { Verdict::Pass }
    }

    /// The thread enters a wait.
    pub fn wait(&mut self, call: &str, entered: i64) -> Verdict {
        let verdict = if self.is_holding() { self.conclude(call, entered) } else { Verdict::Pass };
        self.phase = Phase::Rested;
        verdict
    }

    /// The thread ends.
    pub fn end(&mut self, now: i64) -> Verdict {
        if self.is_holding() { self.refuse(0, Reason::Unfinished, now) } else { Verdict::Pass }
    }

    /// Gives up an instance that is past all its limits. Otherwise the verdict is `Hold`, or `Pass` without one.
    pub fn expire(&mut self, now: i64) -> Verdict {
        match self.phase {
            Phase::Within if self.is_overdue(now) => self.depart(self.alive, Reason::Slow),
            Phase::Within => Verdict::Hold,
            _ => Verdict::Pass,
        }
    }

    /// Gives up the instance for a cause that is not the thread's doing, and so without a departure.
    /// After a change of its context or of the templates, the thread needs a new matcher too.
    pub fn interrupt(&mut self) -> Verdict {
        let verdict = if self.is_holding() { Verdict::Flush(None) } else { Verdict::Pass };
        (self.phase, self.run) = (Phase::Astray, 0);
        verdict
    }

    /// The next match continues no earlier one.
    pub fn cut(&mut self) {
        self.run = 0;
    }

    pub fn is_holding(&self) -> bool {
        self.phase == Phase::Within
    }

    /// False if the call is in no instance.
    fn enter(&mut self, entered: i64) -> bool {
        if self.phase == Phase::Rested {
            self.interval = self.elapsed(entered);
            (self.began, self.alive, self.depth) = (Some(entered), self.own, 0);
        }
        self.phase != Phase::Astray
    }

    fn elapsed(&self, now: i64) -> u64 {
        self.began.map_or(0, |began| now.saturating_sub(began).max(0).cast_unsigned())
    }

    fn timely(&self, among: Mask, now: i64) -> Mask {
        let elapsed = self.elapsed(now);
        self.program.select(among, |member| elapsed <= member.duration)
    }

    fn is_overdue(&self, now: i64) -> bool {
        self.is_holding() && self.timely(self.alive, now) == 0
    }

    /// False if the descriptor stood for another object.
    fn bind(&mut self, descriptor: i32, identity: Identity) -> bool
    where
        Identity: PartialEq,
    {
        let Some((_, bound)) = self.bindings.iter_mut().find(|(number, _)| *number == descriptor) else {
            self.bindings.push((descriptor, identity));
            return true;
        };
        let is_same = *bound == identity;
        *bound = identity;
        is_same
    }

    fn conclude(&mut self, call: &str, entered: i64) -> Verdict {
        let ending = |passes: &dyn Fn(&Step) -> bool| {
            self.program.select_at(self.alive, self.depth, |step| step.descriptor.is_none() && passes(step))
        };
        let complete = ending(&|step| step.call == call);
        let timely = self.timely(complete, entered);
        if timely == 0 {
            let reason = if ending(&|_| true) == 0 { Reason::Unfinished } else { Reason::Call };
            return self.refuse(complete, reason, entered);
        }
        let punctual = self.program.select(timely, |member| self.interval <= member.interval);
        if punctual == 0 {
            return self.depart(timely, Reason::Late);
        }
        let first = 1 << punctual.trailing_zeros();
        let continues = first == self.last_matched && (1..MOST_INSTANCES).contains(&self.run);
        (self.last_matched, self.run) = (first, if continues { self.run + 1 } else { 1 });
        Verdict::Match { template: self.index_of(first), continues }
    }

    /// No template is left. Those that are `allowing` would have taken the event in time.
    ///
    /// Being overdue comes first, so that the departure is the same whether or not `expire` saw it earlier.
    fn refuse(&mut self, allowing: Mask, reason: Reason, now: i64) -> Verdict {
        if self.is_overdue(now) {
            self.depart(self.alive, Reason::Slow)
        } else if allowing != 0 {
            self.depart(allowing, Reason::Slow)
        } else {
            self.depart(self.alive, reason)
        }
    }

    /// The nearest of several templates is the one that matched last, or else the first.
    fn depart(&mut self, nearest: Mask, reason: Reason) -> Verdict {
        (self.phase, self.run) = (Phase::Astray, 0);
        let nearest = if nearest & self.last_matched != 0 { self.last_matched } else { nearest };
        let departure = Departure { template: self.index_of(nearest), step: self.depth, reason };
        Verdict::Flush((self.last_matched != 0).then_some(departure))
    }

    fn index_of(&self, templates: Mask) -> usize {
        self.program.members[templates.trailing_zeros() as usize].index
    }
}
