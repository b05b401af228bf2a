//! Learns templates from a log, in the Ellipsis paper's steps.
//!
//! 1. `instances` splits each thread at its waits, and `census` counts the sequences.
//! 2. `choice` takes those that stand for the most events, within the budget and the limits.
//! 3. A second pass matches the log against them, and `timing` turns what it measures into limits.

mod census;
mod choice;
mod instances;
mod reading;
mod report;
#[cfg(test)]
mod tests;
mod timing;

use census::Census;
use choice::Chosen;
use instances::{Finding, Instance, Sink, TaskName};
use reading::Reading;
pub use report::{LeftOut, Omission, Prediction, Report, TaskReport};
use sealtrace_events::Event;
use serde::Deserialize;
use timing::Profile;
pub use timing::Timing;

use crate::matcher::{Automaton, Verdict};
use crate::set::{Entry, Learned, TemplateSet};

#[derive(Clone, Debug, Deserialize)]
pub struct Options {
    /// Paths or file names; empty for all.
    pub programs: Vec<String>,
    /// In bytes, by the paper's formula 5.
    pub memory: usize,
    pub min_instances: u64,
    pub timing: Timing,
    pub deviations: f64,
    /// A percentage that is added to each time limit.
    pub headroom: u32,
}

/// Takes a log's events: host by host, in the order of their serials.
pub struct Pass<'a> {
    reading: &'a mut Reading,
    sink: Sink<'a>,
}

impl Pass<'_> {
    pub fn event(&mut self, event: &Event<'_>) {
        self.reading.take(event, true, self.sink);
    }

    /// An event from before the period that is learned from. It shows what descriptors stand for.
    pub fn earlier_event(&mut self, event: &Event<'_>) {
        self.reading.take(event, false, self.sink);
    }

    pub fn end_host(&mut self) {
        self.reading.end_host(self.sink);
    }
}

/// `read` gives the whole log each time that it is called, which is at most twice.
pub fn learn<Error>(
    options: &Options,
    mut read: impl FnMut(&mut Pass<'_>) -> Result<(), Error>,
) -> Result<(TemplateSet, Report), Error> {
    let mut pass = |sink: Sink<'_>| {
        let mut reading = Reading::new(&options.programs);
        let mut pass = Pass { reading: &mut reading, sink };
        read(&mut pass)?;
        pass.end_host();
        Ok(reading)
    };
    let mut census = Census::default();
    let Reading { total, has_calls, has_transfers, has_waits, .. } =
        pass(&mut |task, finding| census.count(task, finding))?;
    census.total = total;
    let mut chosen = choice::choose(&mut census, options);

    if options.timing != Timing::None && !chosen.is_empty() {
        let automaton = Automaton::new(&as_set(&chosen, &census));
        let mut profiles = vec![Profile::default(); chosen.len()];
        pass(&mut |task, finding| {
            if let Finding::Instance(instance @ Instance { fault: None, .. }) = finding
                && let Some(index) = template_of(&automaton, task, &instance)
            {
                profiles[index].add(instance.times);
            }
        })?;
        profiles.iter().zip(&mut chosen).for_each(|(profile, it)| profile.apply(&mut it.template, options));
    }

    let set = as_set(&chosen, &census);
    let (tasks, predicted) = (report::tasks(&census, &chosen, &set), Prediction::of(&census, &chosen));
    Ok((set, Report { tasks, predicted, overflowed: census.overflowed, has_calls, has_transfers, has_waits }))
}

fn template_of(automaton: &Automaton, task: &TaskName, instance: &Instance<'_>) -> Option<usize> {
    let mut matcher = automaton.matcher(&task.program, &task.thread)?;
    let (wait, calls) = instance.steps.split_last()?;
    _ = matcher.wait(wait.call, 0);
    calls.iter().all(|step| matcher.call(step, (), 0, 0) == Verdict::Hold).then_some(())?;
    match matcher.wait(wait.call, 0) {
        Verdict::Match { template, .. } => Some(template),
        _ => None,
    }
}

fn as_set(chosen: &[Chosen], census: &Census) -> TemplateSet {
    let entry = |Chosen { task, template, amount }: &Chosen| {
        let share = amount.instances as f64 / census.tasks[task].looped.instances as f64;
        let probability = (share * 1e6).round() / 1e6;
        let learned =
            Learned { probability, instances: amount.instances, bytes: amount.bytes / amount.instances };
        Entry::new(template.clone(), Some(learned))
    };
    TemplateSet { templates: chosen.iter().map(entry).collect() }
}
