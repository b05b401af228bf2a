//! Chooses the sequences that become templates.

use std::cmp::Reverse;

use super::Options;
use super::census::Census;
use super::instances::{Amount, TaskName};
use super::report::Omission;
use crate::limits::{LONGEST_DURATION, LONGEST_INTERVAL};
use crate::set::{Entry, Tally};
use crate::template::Template;

pub struct Chosen {
    pub task: TaskName,
    /// Without time limits.
    pub template: Template,
    pub amount: Amount,
}

/// Takes the sequences out of the census, best first, and notes there why each other one was left.
///
/// A sequence's events are I x probability x length, which makes tasks of different rates comparable.
pub fn choose(census: &mut Census, options: &Options) -> Vec<Chosen> {
    let mut candidates = Vec::new();
    for (name, task) in &mut census.tasks {
        candidates.extend(task.sequences.drain().map(|(_, sequence)| (name.clone(), sequence)));
    }
    candidates.sort_by_key(|(_, sequence)| (Reverse(sequence.amount.events), sequence.arrival));

    let (mut chosen, mut tally, mut memory_left) = (Vec::new(), Tally::default(), options.memory);
    for (task, sequence) in candidates {
        let template = Template {
            program: task.program.clone(),
            thread: Some(task.thread.clone()).filter(|name| !name.is_empty()),
            steps: sequence.steps,
            duration: None,
            interval: None,
        };
        let refusal = if sequence.amount.instances < options.min_instances {
            Some((Omission::TooRare, None))
        } else if template.memory() > memory_left {
            Some((Omission::OverBudget, None))
        } else {
            admit(&mut tally, &template).err().map(|limit| (Omission::OverLimit, Some(limit)))
        };
        match (refusal, census.tasks.get_mut(&task)) {
            (Some((reason, detail)), Some(known)) => known.leave_out(reason, detail, sequence.amount),
            _ => {
                memory_left -= template.memory();
                chosen.push(Chosen { task, template, amount: sequence.amount });
            }
        }
    }
    chosen
}

/// A template that is refused takes nothing of the limits.
fn admit(tally: &mut Tally, template: &Template) -> Result<(), String> {
    // The limits that are added later must not make its definition too long.
    let longest =
        Template { duration: Some(LONGEST_DURATION), interval: Some(LONGEST_INTERVAL), ..template.clone() };
    let mut with_it = tally.clone();
    with_it.admit(&Entry::new(longest, None)).map_err(|(_, reason)| {
        reason.trim_start_matches("this template passes ").trim_end_matches("; remove some").to_owned()
    })?;
    *tally = with_it;
    Ok(())
}
