//! Stores the fields that events share once.
//!
//! An event's fields fall into four sets, each of which repeats far more often than the whole event does.
//! A row names its sets by number. The caches here only save work and space: a miss makes another set.

use std::fmt::Write;
use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::RandomState;
use sealtrace_events::ecs::{Activity, Actor, Value};
use sealtrace_events::reduced::TemplateId;

use crate::catalog::{CoreRun, LogInfo};
use crate::rows::{Rows, StepRow};

const MOST_CACHED: usize = 400_000;

/// The numbers of the sets `who`, `program`, `action` and `detail`. The empty set is 0.
pub type Sets = [u32; 4];

#[derive(Clone, Copy)]
pub struct Provenance<'a> {
    pub boot: u32,
    pub log: &'a LogInfo,
    pub run: Option<&'a CoreRun>,
    pub host: &'a str,
    /// Set if the event is reconstructed.
    pub template: Option<TemplateId>,
}

#[derive(Default)]
pub struct Terms {
    pub sets_numbered: u32,
    /// Seeded at random, so a log cannot be written to make one event pass for another.
    hasher: RandomState,
    actors: HashMap<u64, [u32; 2]>,
    activities: HashMap<u64, [u32; 2]>,
    sets: HashMap<u64, u32>,
    shapes: HashMap<u64, u32>,
    drafts: [Draft; 2],
}

/// A set's names and values, end to end.
#[derive(Default, Hash)]
struct Draft {
    text: String,
    ends: Vec<(u32, u32)>,
}

impl Draft {
    fn push(&mut self, name: &str, value: Value<'_>) {
        self.text.push_str(name);
        let name_end = self.text.len() as u32;
        match value {
            Value::Text(text) => self.text.push_str(text),
            other => write!(self.text, "{other}").expect("writing to a string cannot fail"),
        }
        self.ends.push((name_end, self.text.len() as u32));
    }
}

impl Terms {
    pub fn sets(
        &mut self,
        from: Provenance<'_>,
        actor: &Actor<'_>,
        activity: &Activity<'_>,
        rows: &mut Rows,
    ) -> Sets {
        let run = from.run.map(|run| (run.records.start, &run.assurance));
        let key = self.hasher.hash_one((from.boot, from.log.number, run, actor));
        let [who, program] = self.actors.get(&key).copied().unwrap_or_else(|| {
            of_actor(from, actor, |set, name, value| self.drafts[set].push(name, value));
            let sets = self.number_drafts(from.boot, rows);
            remember(&mut self.actors, key, sets)
        });
        let key = self.hasher.hash_one((from.boot, from.template, activity));
        let [action, detail] = self.activities.get(&key).copied().unwrap_or_else(|| {
            of_activity(from, activity, |set, name, value| self.drafts[set].push(name, value));
            let sets = self.number_drafts(from.boot, rows);
            remember(&mut self.activities, key, sets)
        });
        [who, program, action, detail]
    }

    /// The number that matches with these steps share. It is drawn from those of the sets.
    pub fn shape(&mut self, boot: u32, steps: &[StepRow], rows: &mut Rows) -> u32 {
        let key = self.hasher.hash_one((boot, steps));
        self.shapes.get(&key).copied().unwrap_or_else(|| {
            self.sets_numbered += 1;
            rows.add_shape(boot, self.sets_numbered, steps);
            remember(&mut self.shapes, key, self.sets_numbered)
        })
    }

    fn number_drafts(&mut self, boot: u32, rows: &mut Rows) -> [u32; 2] {
        self.drafts.each_mut().map(|draft| {
            if draft.ends.is_empty() {
                return 0;
            }
            let key = self.hasher.hash_one((boot, &draft));
            let number = self.sets.get(&key).copied().unwrap_or_else(|| {
                self.sets_numbered += 1;
                let mut start = 0;
                for &(name_end, end) in &draft.ends {
                    let (name_end, end) = (name_end as usize, end as usize);
                    rows.add_term(
                        boot,
                        self.sets_numbered,
                        &draft.text[start..name_end],
                        &draft.text[name_end..end],
                    );
                    start = end;
                }
                remember(&mut self.sets, key, self.sets_numbered)
            });
            draft.text.clear();
            draft.ends.clear();
            number
        })
    }
}

/// The terms of the sets `who` (0) and `program` (1).
pub fn of_actor(from: Provenance<'_>, actor: &Actor<'_>, mut add: impl FnMut(usize, &str, Value<'_>)) {
    let assurance = from.run.map_or(&from.log.assurance, |run| &run.assurance);
    add(0, "host.name", Value::Text(from.host));
    add(0, "sealtrace.assurance", Value::Text(assurance));
    add(0, "sealtrace.log", Value::Text(&from.log.id.to_string()));
    if let Some(run) = from.run {
        add(0, "sealtrace.run", Value::Text(&run.id));
    }
    actor.fields(&mut |name, value| add(name.starts_with("process.").into(), name, value));
}

/// The terms of the sets `action` (0) and `detail` (1).
pub fn of_activity(
    from: Provenance<'_>,
    activity: &Activity<'_>,
    mut add: impl FnMut(usize, &str, Value<'_>),
) {
    activity.fields(&mut |name, value| add((!is_about_the_action(name)).into(), name, value));
    if let Some(template) = from.template {
        add(0, "sealtrace.reconstructed", Value::Bool(true));
        add(0, "sealtrace.template", Value::Text(&template.to_string()));
    }
}

/// The kind of call, and the kind of file: these take few values, while `detail` is often new.
/// `sealtrace/search/sets.py` counts on this.
fn is_about_the_action(name: &str) -> bool {
    if let Some(key) = name.strip_prefix("auditd.paths.") {
        return !matches!(key, "name" | "inode");
    }
    name.starts_with("event.")
        || matches!(name, "auditd.data.syscall" | "auditd.data.arch")
        || matches!(name, "auditd.result" | "auditd.message_type" | "auditd.record_types")
        || matches!(name, "file.type" | "file.mode" | "file.device")
        || matches!(name, "file.uid" | "file.gid" | "file.owner" | "file.group")
}

fn remember<T: Copy>(cache: &mut HashMap<u64, T>, key: u64, value: T) -> T {
    if cache.len() == MOST_CACHED {
        cache.clear();
    }
    cache.insert(key, value);
    value
}
