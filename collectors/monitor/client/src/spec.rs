//! A monitor's whole specification.

use std::path::Path;
use std::time::Duration;

use crate::wire::{MAX_BUFFER, MAX_DEPTH, MAX_NAME, MAX_RULES, MAX_TERMS, MAX_TIMEOUT};
use crate::{Error, Object, Processes, Rule};

/// All that defines a monitor: which processes, which events, and what becomes of them.
///
/// ```
/// use sealtrace_monitor_client::{Ops, Processes, Rule, Spec};
///
/// let spec = Spec::new(Processes::All)
///     .name("pgp-key")
///     .rule(Rule::tree("/home/alice/.gnupg", Ops::READ))
///     .alert();
/// assert!(spec.check().is_ok() && spec.seal);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[must_use]
pub struct Spec {
    /// What the host's list of monitors and its alerts call it.
    pub name: String,
    /// Whose events are wanted.
    pub processes: Processes,
    /// Which events are wanted. An [`Event`](crate::Event) names its rule by its place here.
    pub rules: Vec<Rule>,
    /// How many events may await the monitor before they are dropped or their process is held.
    pub buffer: u32,
    /// How long an event may wait for its batch to fill.
    pub timeout: Duration,
    /// Whether the events are also sealed with the host's log, where its analysts can read them.
    pub seal: bool,
    /// Whether the events raise an alert on the server. They must be sealed for that.
    pub alert: bool,
}

impl Spec {
    /// A monitor of these processes, with no rule yet, a buffer of 4,096 and a timeout of 100 ms.
    pub fn new(processes: Processes) -> Self {
        Self {
            name: "monitor".into(),
            processes,
            rules: Vec::new(),
            buffer: 4096,
            timeout: Duration::from_millis(100),
            seal: false,
            alert: false,
        }
    }

    /// Names the monitor.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Adds a rule.
    pub fn rule(mut self, rule: Rule) -> Self {
        self.rules.push(rule);
        self
    }

    /// Sets how many events may await the monitor.
    pub fn buffer(self, buffer: u32) -> Self {
        Self { buffer, ..self }
    }

    /// Sets how long an event may wait for its batch to fill.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Has the events sealed with the host's log.
    pub fn seal(self) -> Self {
        Self { seal: true, ..self }
    }

    /// Has the events sealed, and raise an alert.
    pub fn alert(self) -> Self {
        Self { seal: true, alert: true, ..self }
    }

    /// Finds the mistakes that show without a broker. The admin's policy may refuse more.
    pub fn check(&self) -> Result<(), Error> {
        let of_rules = || {
            let mut rules = self.rules.iter().enumerate();
            rules.find_map(|(place, rule)| Some(format!("rule {place}: {}", rule.fault()?)))
        };
        self.fault()
            .map(|(_, reason)| reason)
            .or_else(of_rules)
            .map_or(Ok(()), |reason| Err(Error::invalid(reason)))
    }

    /// Each path, in the order of the descriptors that stand for them: executables, then rules.
    #[doc(hidden)]
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        let programs = self.processes.terms().filter_map(|term| match term {
            Processes::Executable(path) => Some(path.as_path()),
            _ => None,
        });
        programs.chain(self.rules.iter().filter_map(|rule| match &rule.object {
            Object::File(path, _) => Some(path.as_path()),
            _ => None,
        }))
    }

    /// The setting at fault, as TOML names it, and why.
    pub(crate) fn fault(&self) -> Option<(&'static str, String)> {
        let plain = |letter: char| letter.is_ascii_alphanumeric() || " ._-".contains(letter);
        Some(if !(1..=MAX_NAME).contains(&self.name.len()) || !self.name.chars().all(plain) {
            ("name", format!("give a name of 1 to {MAX_NAME} ASCII letters, digits, spaces or ._-"))
        } else if self.processes.terms().count() > MAX_TERMS {
            ("processes", format!("the choice of processes has over {MAX_TERMS} terms; shorten it"))
        } else if depth(&self.processes) > MAX_DEPTH {
            ("processes", format!("the choice of processes nests over {MAX_DEPTH} deep; flatten it"))
        } else if self.rules.is_empty() {
            ("", "the monitor watches nothing; add a file, socket or process rule".into())
        } else if self.rules.len() > MAX_RULES {
            ("", format!("the monitor has over {MAX_RULES} rules; watch whole folders instead"))
        } else if !(1..=MAX_BUFFER).contains(&self.buffer) {
            ("buffer", format!("give a buffer of 1 to {MAX_BUFFER} events"))
        } else if self.timeout > MAX_TIMEOUT {
            ("timeout_ms", format!("give a timeout of at most {} ms", MAX_TIMEOUT.as_millis()))
        } else if self.alert && !self.seal {
            ("alert", "only sealed events raise alerts; seal them too".into())
        } else {
            return None;
        })
    }
}

fn depth(processes: &Processes) -> usize {
    1 + processes.parts().iter().map(depth).max().unwrap_or(0)
}
