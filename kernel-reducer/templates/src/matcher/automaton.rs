//! A set of templates in the form that both matchers run.

use std::sync::Arc;

use foldhash::HashMap;

use super::Matcher;
use crate::limits::MOST_TEMPLATES_OF_A_PROGRAM;
use crate::set::TemplateSet;
use crate::template::{Step, Template};

/// Some of a program's templates. The lowest bit is its first.
pub type Mask = u32;

#[derive(Clone, Debug, Default)]
pub struct Automaton {
    programs: HashMap<Vec<u8>, Arc<Program>>,
}

/// The templates of one executable.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub members: Vec<Member>,
    /// For each depth, the different steps that stand there.
    pub levels: Vec<Vec<Choice>>,
}

/// What there is to a template besides its steps.
#[derive(Clone, Debug)]
pub struct Member {
    /// Its place in the set.
    pub index: usize,
    pub thread: Option<Vec<u8>>,
    pub duration: u64,
    pub interval: u64,
}

/// A step, once for all the templates that have it at one depth.
#[derive(Clone, Debug)]
pub struct Choice {
    pub step: Step,
    pub templates: Mask,
}

impl Automaton {
    /// The set must be within its limits, as each parsed one is.
    pub fn new(set: &TemplateSet) -> Self {
        let mut programs: HashMap<Vec<u8>, Arc<Program>> = HashMap::default();
        for (index, entry) in set.templates.iter().enumerate() {
            let program = programs.entry(entry.template.program.clone()).or_default();
            Arc::make_mut(program).add(index, &entry.template);
        }
        Self { programs }
    }

    /// For a thread with this executable and name. `None` if no template is for it.
    pub fn matcher<Identity>(&self, program: &[u8], thread: &[u8]) -> Option<Matcher<Identity>> {
        let program = self.programs.get(program)?;
        let own =
            program.select(Mask::MAX, |member| member.thread.as_ref().is_none_or(|name| name == thread));
        (own != 0).then(|| Matcher::new(program.clone(), own))
    }

    pub fn programs(&self) -> impl Iterator<Item = (&[u8], &Program)> {
        self.programs.iter().map(|(path, program)| (&path[..], &**program))
    }
}

impl Program {
    fn add(&mut self, index: usize, template: &Template) {
        assert!(self.members.len() < MOST_TEMPLATES_OF_A_PROGRAM, "the set was checked");
        let bit = 1 << self.members.len();
        self.members.push(Member {
            index,
            thread: template.thread.clone(),
            duration: template.duration_limit(),
            interval: template.interval.unwrap_or(u64::MAX),
        });
        self.levels.resize(self.levels.len().max(template.steps.len()), Vec::new());
        for (level, step) in self.levels.iter_mut().zip(&template.steps) {
            match level.iter_mut().find(|choice| choice.step == *step) {
                Some(choice) => choice.templates |= bit,
                None => level.push(Choice { step: step.clone(), templates: bit }),
            }
        }
    }

    /// Those among the given templates that pass a test.
    pub(super) fn select(&self, among: Mask, passes: impl Fn(&Member) -> bool) -> Mask {
        let passing = self.members.iter().enumerate().filter(|(_, member)| passes(member));
        among & passing.fold(0, |mask, (bit, _)| mask | 1 << bit)
    }

    /// Those among the given templates whose step at a depth passes a test.
    pub(super) fn select_at(&self, among: Mask, depth: u32, passes: impl Fn(&Step) -> bool) -> Mask {
        let choices = self.levels.get(depth as usize).into_iter().flatten();
        let passing = choices.filter(|choice| choice.templates & among != 0 && passes(&choice.step));
        among & passing.fold(0, |mask, choice| mask | choice.templates)
    }
}
