//! The templates that are loaded together.

use std::collections::{HashMap, HashSet};

use sealtrace_events::reduced::TemplateId;
use serde::Deserialize;

use crate::limits::{
    MOST_DESCRIPTORS_OF_A_PROGRAM, MOST_STEPS_IN_ALL, MOST_TEMPLATES, MOST_TEMPLATES_OF_A_PROGRAM,
    STEP_BYTES, TEMPLATE_BYTES,
};
use crate::refusal::Refusal;
use crate::safety::Part;
use crate::template::Template;

/// Of two templates that fit an instance, the earlier one matches.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TemplateSet {
    pub templates: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub template: Template,
    pub id: TemplateId,
    pub learned: Option<Learned>,
}

impl Entry {
    pub fn new(template: Template, learned: Option<Learned>) -> Self {
        Self { id: template.definition().id, template, learned }
    }
}

/// What learning saw. It is for predictions: no part of the id, and no matter to matching.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table of `probability`, `instances` and `bytes`")]
pub struct Learned {
    /// The share of its task's instances that took this path.
    pub probability: f64,
    pub instances: u64,
    /// The mean size of one instance in the source.
    pub bytes: u64,
}

impl Template {
    /// The bytes that it takes in the kernel.
    pub fn memory(&self) -> usize {
        TEMPLATE_BYTES + STEP_BYTES * self.steps.len()
    }
}

impl TemplateSet {
    /// The bytes that it takes in the kernel, by formula 5 of the Ellipsis paper.
    pub fn memory(&self) -> usize {
        self.templates.iter().map(|entry| entry.template.memory()).sum()
    }

    /// For a set that was built rather than parsed.
    pub fn check(&self) -> Result<(), Refusal> {
        let mut tally = Tally::default();
        self.templates.iter().try_for_each(|entry| tally.admit(entry)).map_err(|(_, why)| Refusal::new(why))
    }
}

/// How much of each limit the templates so far have taken.
#[derive(Clone, Default)]
pub(crate) struct Tally {
    ids: HashSet<TemplateId>,
    steps: usize,
    /// The number of each program's templates, and their descriptors.
    programs: HashMap<Vec<u8>, (usize, HashSet<i32>)>,
}

impl Tally {
    pub fn admit(&mut self, Entry { template, id, learned }: &Entry) -> Result<(), (Part, String)> {
        template.find_fault()?;
        let (siblings, descriptors) = self.programs.entry(template.program.clone()).or_default();
        *siblings += 1;
        descriptors.extend(template.steps.iter().filter_map(|step| step.descriptor));
        self.steps += template.steps.len();
        if !self.ids.insert(*id) {
            return Err((Part::Whole, "this template repeats an earlier one; remove it".into()));
        }
        if learned.is_some_and(|learned| !(0.0..=1.0).contains(&learned.probability)) {
            return Err((Part::Whole, "this template's `probability` must be from 0 to 1".into()));
        }
        let taken = [
            (self.ids.len(), MOST_TEMPLATES, "templates"),
            (self.steps, MOST_STEPS_IN_ALL, "steps in all"),
            (*siblings, MOST_TEMPLATES_OF_A_PROGRAM, "templates for one program"),
            (descriptors.len(), MOST_DESCRIPTORS_OF_A_PROGRAM, "descriptors for one program"),
        ];
        match taken.into_iter().find(|(count, most, _)| count > most) {
            Some((_, most, what)) => {
                Err((Part::Whole, format!("this template passes the limit of {most} {what}; remove some")))
            }
            None => Ok(()),
        }
    }
}
