//! The first pass: counts each task's sequences, in bounded memory.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::instances::{Amount, Finding, Instance, TaskName};
use super::report::Omission;
use crate::template::{Name, Outcome, Step};

const MOST_TASKS: usize = 16_384;
const MOST_FINGERPRINTS: usize = 1 << 18;
/// Past this many steps, the rarer half of the sequences is forgotten.
const MOST_KEPT_STEPS: usize = 1 << 17;

#[derive(Default)]
pub struct Census {
    pub tasks: BTreeMap<TaskName, Task>,
    /// Of the whole log, with the events that belong to no task.
    pub total: Amount,
    /// Whether a bound was reached, so that some counts are too low.
    pub overflowed: bool,
    fingerprints: usize,
    kept_steps: usize,
    sequences_met: u64,
}

#[derive(Default)]
pub struct Task {
    /// By their shape.
    pub sequences: HashMap<Vec<Step>, Sequence>,
    /// One for each distinct sequence, whether or not it can be a template.
    pub fingerprints: HashSet<u64>,
    pub left_out: BTreeMap<(Omission, Option<String>), Amount>,
    pub looped: Amount,
    pub other_events: u64,
}

pub struct Sequence {
    /// As exact as all its instances allow.
    pub steps: Vec<Step>,
    pub amount: Amount,
    /// Breaks ties, so that the result does not depend on a hash table's order.
    pub arrival: u64,
}

impl Task {
    pub fn leave_out(&mut self, reason: Omission, detail: Option<String>, amount: Amount) {
        *self.left_out.entry((reason, detail)).or_default() += amount;
    }
}

impl Census {
    pub fn count(&mut self, name: &TaskName, finding: Finding<'_>) {
        if !self.tasks.contains_key(name) {
            if self.tasks.len() == MOST_TASKS {
                self.tasks.retain(|_, task| task.looped.instances > 0);
                self.overflowed |= self.tasks.len() > MOST_TASKS / 2;
                self.forget_idlest_tasks();
            }
            self.tasks.insert(name.clone(), Task::default());
        }
        let task = self.tasks.get_mut(name).expect("it was just put there");
        let Instance { steps, amount, fingerprint, fault, .. } = match finding {
            Finding::Outside(events) => return task.other_events += events,
            Finding::Instance(instance) => instance,
        };
        task.looped += amount;
        if self.fingerprints < MOST_FINGERPRINTS {
            self.fingerprints += usize::from(task.fingerprints.insert(fingerprint));
        } else {
            self.overflowed = true;
        }
        if let Some((reason, detail)) = fault {
            return task.leave_out(reason, detail.map(String::from), amount);
        }
        let sequence = task.sequences.entry(steps.iter().map(shape).collect()).or_insert_with(|| {
            self.kept_steps += steps.len();
            self.sequences_met += 1;
            Sequence { steps: steps.to_vec(), amount: Amount::default(), arrival: self.sequences_met }
        });
        sequence.amount += amount;
        sequence.steps.iter_mut().zip(steps).for_each(|(known, seen)| widen(known, seen));
        if self.kept_steps > MOST_KEPT_STEPS {
            self.forget_rarest_sequences();
        }
    }

    fn forget_idlest_tasks(&mut self) {
        let mut ranks: Vec<_> =
            self.tasks.iter().map(|(name, task)| (task.looped.events, name.clone())).collect();
        ranks.sort_unstable();
        for (_, name) in ranks.iter().rev().skip(MOST_TASKS / 2) {
            self.tasks.remove(name);
        }
    }

    fn forget_rarest_sequences(&mut self) {
        let rank = |sequence: &Sequence| (sequence.amount.instances, sequence.arrival);
        let mut ranks: Vec<_> =
            self.tasks.values().flat_map(|task| task.sequences.values()).map(rank).collect();
        ranks.sort_unstable();
        let median = ranks[ranks.len() / 2];
        (self.kept_steps, self.overflowed) = (0, true);
        for task in self.tasks.values_mut() {
            let rare: Vec<_> = task.sequences.extract_if(|_, sequence| rank(sequence) < median).collect();
            rare.into_iter()
                .for_each(|(_, sequence)| task.leave_out(Omission::TooRare, None, sequence.amount));
            task.sequences.shrink_to_fit();
            self.kept_steps += task.sequences.keys().map(Vec::len).sum::<usize>();
        }
    }
}

/// A step without what may vary within one sequence. An error or an end of file makes another sequence.
pub fn shape(step: &Step) -> Step {
    let object = if matches!(step.object, Name::Peer(_)) { Name::Socket } else { step.object.clone() };
    let outcome = if Outcome::Positive.allows(step.outcome) { Outcome::Positive } else { step.outcome };
    Step { object, size: None, outcome, ..*step }
}

/// Lets go of each argument in which two steps of one shape differ.
fn widen(known: &mut Step, seen: &Step) {
    if known.size != seen.size {
        known.size = None;
    }
    if known.outcome != seen.outcome {
        known.outcome = Outcome::Positive;
    }
    if known.object != seen.object {
        known.object = Name::Socket;
    }
}
