//! A specification in plain words.

use std::fmt;

use super::model::{Rule, Specification};

const OPS: [(&str, &str); 16] = [
    ("read", "reading"),
    ("write", "writing"),
    ("execute", "running"),
    ("metadata", "changing the metadata of"),
    ("directory", "creating, renaming or deleting"),
    ("open", "opening"),
    ("connect", "connecting to"),
    ("accept", "accepting from"),
    ("bind", "binding to"),
    ("send", "sending to"),
    ("receive", "receiving from"),
    ("fork", "starting a child"),
    ("exec", "running a program"),
    ("exit", "exiting"),
    ("signal", "sending a signal"),
    ("identity", "changing identity"),
];
const FILE_OPS: usize = 6;

impl Specification {
    /// A phrase for each rule, and one for those that were left out.
    pub fn phrases(&self) -> Vec<String> {
        let more = (self.more_rules > 0).then(|| format!("and {} more rules", self.more_rules));
        self.rules.iter().map(Rule::to_string).chain(more).collect()
    }
}

impl Rule {
    fn has_every_file_op(&self) -> bool {
        OPS[..FILE_OPS].iter().all(|(op, _)| self.ops.iter().any(|own| own == op))
    }

    fn deeds(&self) -> String {
        if self.ops.is_empty() {
            // A policy can take all of a rule's operations away.
            return "nothing of".into();
        } else if self.has_every_file_op() {
            return "any use of".into();
        }
        let known = |op: &str| OPS.iter().find(|(name, _)| *name == op).map(|(_, words)| *words);
        let deeds: Vec<_> = self.ops.iter().map(|op| known(op).unwrap_or(op)).collect();
        match &deeds[..] {
            [first @ .., last] if !first.is_empty() => format!("{} or {last}", first.join(", ")),
            deeds => deeds.concat(),
        }
    }

    fn object(&self) -> String {
        if let Some(path) = &self.path {
            return match self.scope.as_deref() {
                Some("below") => format!(" anything below {path}"),
                Some("tree" | "ignore") if path == "/" => " any file".into(),
                Some("tree" | "ignore") => format!(" {path} or anything below it"),
                _ => format!(" {path}"),
            };
        }
        let Some(network) = &self.network else { return String::new() };
        let network = if network == "::/0" { "any address" } else { network };
        match self.ports {
            None | Some([0, u16::MAX]) => format!(" {network}"),
            Some([first, last]) if first == last => format!(" {network}, port {first}"),
            Some([first, last]) => format!(" {network}, ports {first} to {last}"),
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.scope.as_deref() == Some("ignore") {
            let deeds = if self.has_every_file_op() { String::new() } else { format!(" {}", self.deeds()) };
            return write!(out, "but not{deeds}{}", self.object());
        }
        write!(out, "{}{}", self.deeds(), self.object())?;
        let ways =
            [(self.data, "with data"), (self.synchronous, "synchronous"), (self.droppable, "droppable")];
        let ways: Vec<_> = ways.into_iter().filter_map(|(is_so, way)| is_so.then_some(way)).collect();
        if ways.is_empty() { Ok(()) } else { write!(out, " ({})", ways.join(", ")) }
    }
}
