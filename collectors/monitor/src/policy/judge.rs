//! Allows, narrows or refuses one request.

use std::mem;

use sealtrace_monitor_client::{Fields, Object, Processes, Rule, Scope, Spec};

use super::Rights;

/// What a user's monitors take up already.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    monitors: u64,
    rules: u64,
    buffer: u64,
}

impl Usage {
    pub fn and(self, spec: &Spec) -> Self {
        Self {
            monitors: self.monitors + 1,
            rules: self.rules + spec.rules.len() as u64,
            buffer: self.buffer + u64::from(spec.buffer),
        }
    }
}

impl Rights {
    pub const DENIAL: &str = "this host's policy allows you no monitors; ask its admin";

    /// Narrows `spec`, which comes from the process `pid`, and says how. Each rule keeps its place.
    pub fn judge(&self, spec: &mut Spec, pid: u32, used: Usage) -> Result<Vec<String>, String> {
        if !self.allow {
            return Err(Self::DENIAL.into());
        }
        let wanted = used.and(spec);
        let quotas = [
            (wanted.monitors, self.monitors, "monitors", "end one"),
            (wanted.rules, self.rules, "rules", "use fewer"),
            (wanted.buffer, self.buffer, "events of buffer", "ask for a smaller buffer"),
        ];
        if let Some((wanted, most, what, remedy)) = quotas.iter().find(|quota| quota.0 > quota.1.into()) {
            return Err(format!(
                "your quota of {what} is {most} in all, and this would make {wanted}; {remedy}, or ask the admin"
            ));
        }
        let cuts = self.cut(spec, pid);
        let is_void = spec.rules.iter().all(|rule| rule.ops.is_empty() || is_ignoring(rule));
        match cuts.first() {
            Some(cut) if !self.narrow || is_void => Err(format!(
                "this host's policy does not allow you {}; ask for less, or ask the admin",
                cut.forbidden
            )),
            _ => Ok(cuts
                .iter()
                .map(|cut| format!("the policy does not allow {}, so {}", cut.forbidden, cut.outcome))
                .collect()),
        }
    }

    fn cut(&self, spec: &mut Spec, pid: u32) -> Vec<Cut> {
        let mut cuts = Vec::new();
        let mut note = |forbidden: String, outcome: String| cuts.push(Cut { forbidden, outcome });
        for (place, rule) in spec.rules.iter_mut().enumerate().filter(|(_, rule)| !is_ignoring(rule)) {
            let (ops, fields) = (rule.ops - self.operations, rule.fields - self.fields);
            if !ops.is_empty() {
                note(format!("to watch {}", listed(ops.names())), format!("rule {place} leaves that out"));
            }
            if !fields.is_empty() {
                note(
                    format!("the field {}", listed(fields.names())),
                    format!("rule {place} leaves that out"),
                );
            }
            (rule.ops, rule.fields) = (rule.ops - ops, rule.fields - fields);
            if rule.synchronous && !self.synchronous {
                rule.synchronous = false;
                note("synchronous delivery".into(), format!("rule {place} is batched"));
            }
            if !rule.synchronous && !rule.droppable && !self.reliable {
                rule.droppable = true;
                note("reliable delivery".into(), format!("rule {place} is droppable"));
            }
        }
        let descendants = Processes::DescendantsOf(pid);
        if self.only_descendants && spec.processes != descendants {
            spec.processes = mem::replace(&mut spec.processes, Processes::All) & descendants;
            note("to watch running processes".into(), "only the monitor's descendants are watched".into());
        }
        if spec.seal && !(self.seal && self.sealed_per_second > 0) {
            (spec.seal, spec.alert) = (false, false);
            note("sealing".into(), "the events are not sealed and raise no alert".into());
        }
        if spec.alert && !self.alert {
            spec.alert = false;
            note("alerts".into(), "the events are sealed but raise none".into());
        }
        if spec.seal {
            // A sealed event without its process and path would be poor evidence.
            spec.rules.iter_mut().for_each(|rule| rule.fields |= Fields::USUAL & self.fields);
        }
        cuts
    }
}

struct Cut {
    forbidden: String,
    outcome: String,
}

fn is_ignoring(rule: &Rule) -> bool {
    matches!(rule.object, Object::File(_, Scope::Ignore))
}

fn listed(names: impl Iterator<Item = &'static str>) -> String {
    names.collect::<Vec<_>>().join(", ")
}
