//! One thread that has templates: carries out its matcher's verdicts on the queue.

use std::sync::Arc;

use sealtrace_events::Event;

use super::queue::{Fate, Queue};
use super::run::{Instances, Run};
use crate::calls;
use crate::matcher::{Matcher, Verdict};
use crate::observer::{Context, Identity, Seen, ThreadKey, What};

/// An event whose lines are kept, unless its thread takes them.
pub(super) struct Offer<'a> {
    pub event: &'a Event<'a>,
    pub seen: &'a Seen<'a>,
    pub lines: &'a [u64],
    /// It cannot be lacking a record.
    pub is_sound: bool,
}

pub(super) struct Task {
    thread: ThreadKey,
    context: Arc<Context>,
    matcher: Matcher<Identity>,
    merges: bool,
    held: Instances,
    /// The line of its match that is still open.
    run: Option<u64>,
}

impl Task {
    pub fn new(seen: &Seen<'_>, matcher: Matcher<Identity>, merges: bool) -> Self {
        let (thread, context) = (seen.thread, seen.context.clone());
        Self { thread, context, matcher, merges, held: Instances::default(), run: None }
    }

    /// The probe tells of a wait only with the next call.
    pub fn take_wait(&mut self, seen: &Seen<'_>, queue: &mut Queue) {
        if let Some((wait, entered)) = seen.after_wait {
            // A match of auditd's events would claim one for this wait.
            if self.held.first.is_some() && !self.held.is_probed {
                self.interrupt(queue);
            }
            let verdict = self.matcher.wait(wait, entered);
            self.settle(verdict, queue);
        }
    }

    pub fn take(&mut self, &Offer { event, seen, lines, is_sound }: &Offer<'_>, queue: &mut Queue) {
        let can_hold = || is_sound && self.held.can_hold(event);
        let verdict = match &seen.what {
            What::Transfer(step, identity) if can_hold() => {
                self.matcher.call(step, *identity, seen.entered, seen.exited)
            }
            What::Wait(wait) => {
                // A match does not say how its wait ended, so only the usual end is folded.
                let is_usual =
                    event.call.is_some_and(|call| call.success == Some(!calls::always_fails(wait)));
                if !(is_usual && can_hold()) {
                    self.interrupt(queue);
                }
                self.matcher.wait(wait, seen.entered)
            }
            What::Other(_) => self.matcher.other(seen.entered, seen.exited),
            What::End => self.matcher.end(seen.entered),
            What::Transfer(..) | What::Match { .. } => self.matcher.interrupt(),
        };
        match verdict {
            Verdict::Hold | Verdict::Match { .. } => {
                self.held.hold(event, seen, lines);
                lines.iter().for_each(|&line| *queue.fate(line) = Fate::Held(self.thread));
            }
            Verdict::Flush(_) if self.held.first.is_none() => {
                self.held.first = lines.last().map(|&last| (event.stamp, last));
            }
            Verdict::Flush(_) => {}
            // No match reaches across an event of its own thread.
            Verdict::Pass => self.cut(queue),
        }
        self.settle(verdict, queue);
    }

    pub fn interrupt(&mut self, queue: &mut Queue) {
        let verdict = self.matcher.interrupt();
        self.settle(verdict, queue);
        self.cut(queue);
    }

    pub fn cut(&mut self, queue: &mut Queue) {
        self.matcher.cut();
        self.close_run(queue);
    }

    fn close_run(&mut self, queue: &mut Queue) {
        if let Some(Fate::Replaced(run)) = self.run.take().map(|line| queue.fate(line)) {
            run.is_open = false;
        }
    }

    fn settle(&mut self, verdict: Verdict, queue: &mut Queue) {
        match verdict {
            Verdict::Pass | Verdict::Hold => {}
            Verdict::Flush(departure) => {
                let held = std::mem::take(&mut self.held);
                self.close_run(queue);
                queue.keep(&held.lines);
                if let Some((departure, (stamp, line))) = departure.zip(held.first) {
                    *queue.fate(line) = Fate::Deviating(departure, self.thread.boot, stamp);
                }
            }
            Verdict::Match { template, continues } => self.fold(template, continues, queue),
        }
    }

    fn fold(&mut self, template: usize, continues: bool, queue: &mut Queue) {
        let mut instances = std::mem::take(&mut self.held);
        let lines = std::mem::take(&mut instances.lines);
        let Some((&first, (stamp, _))) = lines.iter().min().zip(instances.first) else { return };
        let joined = self.run.filter(|&line| {
            continues
                && line < first
                && matches!(queue.fate(line), Fate::Replaced(run) if run.can_take(&instances))
        });
        let bytes = queue.fold(&lines);
        if let Some(Fate::Replaced(run)) = joined.map(|line| queue.fate(line)) {
            return run.take(&instances, bytes);
        }
        self.close_run(queue);
        let (thread, context, is_open) = (self.thread, self.context.clone(), self.merges);
        let run = Run { thread, context, template, stamp, count: 1, bytes, is_open, instances };
        *queue.fate(first) = Fate::Replaced(Box::new(run));
        self.run = is_open.then_some(first);
    }
}
