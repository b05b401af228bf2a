//! Splits each thread's calls at its waits.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::AddAssign;

use super::census::shape;
use super::report::Omission;
use crate::limits::{LONGEST_DURATION, MOST_NAME_BYTES, MOST_STEPS};
use crate::observer::{Seen, ThreadKey, What};
use crate::template::{Name, Step, Template};

/// Past either bound, all threads start over at their next wait.
const MOST_THREADS: usize = 1 << 16;
const MOST_HELD_STEPS: usize = 1 << 18;
const LONGEST_CALL_NAME: usize = 32;

/// The threads that share a program and a name are one task.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TaskName {
    pub program: Vec<u8>,
    pub thread: Vec<u8>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Amount {
    pub instances: u64,
    pub events: u64,
    pub bytes: u64,
}

impl AddAssign for Amount {
    fn add_assign(&mut self, more: Self) {
        self.instances += more.instances;
        self.events += more.events;
        self.bytes = self.bytes.saturating_add(more.bytes);
    }
}

/// In nanoseconds.
#[derive(Clone, Copy)]
pub enum Times {
    Measured {
        duration: u64,
        interval: Option<u64>,
        is_coarse: bool,
    },
    /// A match shows only that its instances kept their template's limits.
    Within {
        duration: Option<u64>,
        interval: Option<u64>,
    },
}

/// One iteration of a loop, or all those of a match.
pub struct Instance<'a> {
    /// With the wait. They are incomplete if there is a fault.
    pub steps: &'a [Step],
    pub amount: Amount,
    pub times: Times,
    /// Equal for instances of one sequence.
    pub fingerprint: u64,
    pub fault: Option<(Omission, Option<&'a str>)>,
}

pub enum Finding<'a> {
    Instance(Instance<'a>),
    /// So many events are in no instance.
    Outside(u64),
}

pub type Sink<'s> = &'s mut dyn FnMut(&TaskName, Finding<'_>);

#[derive(Default)]
pub struct Splitter {
    threads: BTreeMap<ThreadKey, Thread>,
    held_steps: usize,
}

struct Thread {
    task: TaskName,
    has_waited: bool,
    previous_start: Option<i64>,
    open: Option<Open>,
}

#[derive(Default)]
struct Open {
    steps: Vec<Step>,
    amount: Amount,
    began: i64,
    last_exit: i64,
    hasher: DefaultHasher,
    fault: Option<(Omission, Option<String>)>,
}

/// What a match stands for.
pub struct Matched<'a> {
    pub template: &'a Template,
    pub amount: Amount,
    pub is_from_probe: bool,
}

impl Splitter {
    /// `bytes` is the size of the event's text. `matched` is given for a match of a known template.
    pub fn take(&mut self, seen: &Seen<'_>, bytes: u64, matched: Option<Matched<'_>>, sink: Sink<'_>) {
        if self.threads.len() >= MOST_THREADS || self.held_steps >= MOST_HELD_STEPS {
            self.end_all(sink);
        }
        let task = || TaskName { program: seen.context.program.clone(), thread: seen.context.comm.clone() };
        let new = || Thread { task: task(), has_waited: false, previous_start: None, open: None };
        let thread = self.threads.entry(seen.thread).or_insert_with(new);
        self.held_steps -= thread.held_steps();
        let event = Amount { instances: 0, events: 1, bytes };
        // The probe's match does not tell of the wait before it, so that is taken to follow the last call at once.
        let unlogged_wait =
            matched.as_ref().filter(|it| it.is_from_probe).and_then(|it| it.template.steps.last());
        if let Some((wait, entered)) = seen.after_wait.or(unlogged_wait.map(|step| (step.call, i64::MIN))) {
            thread.wait(wait, entered, None, sink);
        }
        if thread.task.program != seen.context.program || thread.task.thread != seen.context.comm {
            thread.abandon(sink);
            *thread = new();
        }
        match (&seen.what, matched) {
            (_, Some(matched)) => thread.repeat(&matched, sink),
            (What::Wait(name), _) => thread.wait(name, seen.entered, Some(event), sink),
            (What::Transfer(..) | What::Other(_), _) if thread.has_waited => thread.call(seen, event),
            _ => {
                thread.abandon(sink);
                sink(&thread.task, Finding::Outside(1));
            }
        }
        self.held_steps += thread.held_steps();
        if seen.what == What::End {
            self.threads.remove(&seen.thread);
        }
    }

    /// No instance reaches across this point.
    pub fn end_all(&mut self, sink: Sink<'_>) {
        std::mem::take(self).threads.into_values().for_each(|mut thread| thread.abandon(sink));
    }
}

impl Thread {
    fn held_steps(&self) -> usize {
        self.open.as_ref().map_or(0, |open| open.steps.len())
    }

    fn call(&mut self, seen: &Seen<'_>, event: Amount) {
        let open = self.open.get_or_insert_with(|| Open { began: seen.entered, ..Open::default() });
        open.amount += event;
        open.last_exit = seen.exited;
        let fault = match &seen.what {
            What::Transfer(step, _) => {
                shape(step).hash(&mut open.hasher);
                match &step.object {
                    Name::Path(path) if path.len() > MOST_NAME_BYTES => Some((Omission::Unnamed, None)),
                    _ if open.steps.len() + 1 == MOST_STEPS => Some((Omission::TooLong, None)),
                    _ if open.fault.is_some() => None,
                    _ => {
                        open.steps.push(step.clone());
                        None
                    }
                }
            }
            What::Other(name) => {
                name.hash(&mut open.hasher);
                let known = name.filter(|name| name.len() <= LONGEST_CALL_NAME && open.fault.is_none());
                Some((Omission::UnsafeCall, known.map(String::from)))
            }
            _ => None,
        };
        open.fault = seen.obstacle.map(|_| (Omission::Threaded, None)).or(open.fault.take()).or(fault);
    }

    /// The wait is an `event` only in auditd's text.
    fn wait(&mut self, name: &'static str, entered: i64, event: Option<Amount>, sink: Sink<'_>) {
        self.has_waited = true;
        let Some(mut open) = self.open.take() else {
            return event.into_iter().for_each(|event| sink(&self.task, Finding::Outside(event.events)));
        };
        let since = |earlier: i64, later: i64| later.saturating_sub(earlier).max(0).cast_unsigned();
        let wait = Step::wait(name);
        shape(&wait).hash(&mut open.hasher);
        open.steps.push(wait);
        open.amount += Amount { instances: 1, ..event.unwrap_or_default() };
        let duration = since(open.began, entered.max(open.last_exit));
        let is_slow = duration > LONGEST_DURATION;
        let fault = open.fault.as_ref().map(|(reason, detail)| (*reason, detail.as_deref()));
        let times = Times::Measured {
            duration,
            interval: self.previous_start.replace(open.began).map(|start| since(start, open.began)),
            is_coarse: event.is_some(),
        };
        let instance = Instance {
            steps: &open.steps,
            amount: open.amount,
            times,
            fingerprint: open.hasher.finish(),
            fault: fault.or(is_slow.then_some((Omission::TooSlow, None))),
        };
        sink(&self.task, Finding::Instance(instance));
    }

    fn repeat(&mut self, &Matched { template, amount, .. }: &Matched<'_>, sink: Sink<'_>) {
        self.abandon(sink);
        (self.has_waited, self.previous_start) = (true, None);
        let mut hasher = DefaultHasher::new();
        template.steps.iter().for_each(|step| shape(step).hash(&mut hasher));
        let times = Times::Within { duration: template.duration, interval: template.interval };
        let fingerprint = hasher.finish();
        sink(
            &self.task,
            Finding::Instance(Instance { steps: &template.steps, amount, times, fingerprint, fault: None }),
        );
    }

    fn abandon(&mut self, sink: Sink<'_>) {
        self.has_waited = false;
        if let Some(open) = self.open.take() {
            sink(&self.task, Finding::Outside(open.amount.events));
        }
    }
}
