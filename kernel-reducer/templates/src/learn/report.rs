//! What was learned and what was not, with the savings that the Ellipsis paper's formulas predict.

use std::cmp::Reverse;

use sealtrace_events::text::lossless;
use serde::Serialize;

use super::census::Census;
use super::choice::Chosen;
use crate::set::TemplateSet;

/// The report lists only the tasks with the most events in loops, and those with templates.
const MOST_LISTED_TASKS: usize = 100;
/// About how much longer a match's text is than that of one call.
const MATCH_EXCESS: u64 = 25;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Omission {
    UnsafeCall,
    TooLong,
    TooSlow,
    TooRare,
    /// auditd's text does not say which thread made a call.
    Threaded,
    OverBudget,
    OverLimit,
    /// An object has no name that the kernel could match.
    Unnamed,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Report {
    pub tasks: Vec<TaskReport>,
    pub predicted: Prediction,
    /// The log had more variety than learning remembers, so some counts are too low.
    pub overflowed: bool,
    pub has_calls: bool,
    pub has_transfers: bool,
    pub has_waits: bool,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct TaskReport {
    pub program: String,
    pub thread: String,
    /// The paper's N.
    pub sequences: usize,
    /// The paper's I.
    pub iterations: u64,
    /// The paper's f.
    pub other_events: u64,
    pub events: u64,
    pub templates: Vec<String>,
    pub left_out: Vec<LeftOut>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct LeftOut {
    pub reason: Omission,
    pub detail: Option<String>,
    pub instances: u64,
    pub events: u64,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Prediction {
    /// Formula 1.
    pub events: u64,
    /// Formula 2.
    pub records: u64,
    /// Formula 6.
    pub records_merged: u64,
    /// Formula 3.
    pub events_saved: u64,
    pub bytes: u64,
    /// Formula 4.
    pub bytes_saved: u64,
}

impl Prediction {
    /// A sequence's instances are I x p, and its events I x p x len.
    pub(super) fn of(census: &Census, chosen: &[Chosen]) -> Self {
        let amounts = || chosen.iter().map(|chosen| chosen.amount);
        let instances: u64 = amounts().map(|amount| amount.instances).sum();
        let folded: u64 = amounts().map(|amount| amount.events).sum();
        let unfolded = census.total.events - folded;
        let bytes_saved = amounts().map(|amount| {
            let match_bytes = amount.bytes / amount.events + MATCH_EXCESS;
            amount.bytes.saturating_sub(amount.instances.saturating_mul(match_bytes))
        });
        Self {
            events: census.total.events,
            records: unfolded + instances,
            records_merged: unfolded + chosen.len() as u64,
            events_saved: folded - instances,
            bytes: census.total.bytes,
            bytes_saved: bytes_saved.fold(0, u64::saturating_add),
        }
    }
}

/// `set` has an entry for each of `chosen`.
pub(super) fn tasks(census: &Census, chosen: &[Chosen], set: &TemplateSet) -> Vec<TaskReport> {
    let mut looping: Vec<_> = census.tasks.iter().filter(|(_, task)| task.looped.instances > 0).collect();
    looping.sort_by_key(|(_, task)| Reverse(task.looped.events));
    let reports = looping.into_iter().map(|(name, task)| {
        let own = chosen.iter().zip(&set.templates).filter(|(chosen, _)| chosen.task == *name);
        let mut left_out: Vec<_> = (task.left_out.iter())
            .map(|((reason, detail), amount)| LeftOut {
                reason: *reason,
                detail: detail.clone(),
                instances: amount.instances,
                events: amount.events,
            })
            .collect();
        left_out.sort_by_key(|left| Reverse(left.events));
        TaskReport {
            program: lossless(&name.program).into(),
            thread: lossless(&name.thread).into(),
            sequences: task.fingerprints.len(),
            iterations: task.looped.instances,
            other_events: task.other_events,
            events: task.looped.events + task.other_events,
            templates: own.map(|(_, entry)| entry.id.to_string()).collect(),
            left_out,
        }
    });
    let listed =
        reports.enumerate().filter(|(rank, task)| *rank < MOST_LISTED_TASKS || !task.templates.is_empty());
    listed.map(|(_, task)| task).collect()
}
