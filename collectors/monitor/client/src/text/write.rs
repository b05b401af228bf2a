//! From a specification to TOML.

use std::path::Path;

use super::{IDS, SCOPES, VERSION};
use crate::{Object, Processes, Rule, Spec};

impl Spec {
    /// The specification as [`from_toml`](Self::from_toml) reads it, in printable ASCII lines.
    ///
    /// TOML cannot hold a path that is not UTF-8, so such a path is only approximate.
    pub fn to_toml(&self) -> String {
        let Self { buffer, seal, alert, .. } = self;
        let (name, processes) = (quoted(&self.name), condition(&self.processes));
        let timeout = self.timeout.as_millis();
        let rules: String = self.rules.iter().map(rule).collect();
        format!(
            "version = {VERSION}\nname = {name}\nprocesses = {processes}\nbuffer = {buffer}\n\
             timeout_ms = {timeout}\nseal = {seal}\nalert = {alert}\n{rules}"
        )
    }
}

fn condition(processes: &Processes) -> String {
    let parts = || list(processes.parts().iter().map(condition));
    let entry = match processes {
        Processes::All => return "true".into(),
        Processes::User(id, user) => format!("{}uid = {user}", name_of(&IDS, id)),
        Processes::Group(id, group) => format!("{}gid = {group}", name_of(&IDS, id)),
        Processes::Pid(pid) => format!("pid = {pid}"),
        Processes::DescendantsOf(pid) => format!("descendants_of = {pid}"),
        Processes::Executable(program) => format!("executable = {}", path(program)),
        Processes::And(_) => format!("and = {}", parts()),
        Processes::Or(_) => format!("or = {}", parts()),
        Processes::Not(part) => format!("not = {}", condition(part)),
    };
    format!("{{ {entry} }}")
}

fn rule(rule: &Rule) -> String {
    let object = match &rule.object {
        Object::File(file, scope) => {
            format!("[[file]]\npath = {}\nscope = \"{}\"", path(file), name_of(&SCOPES, scope))
        }
        Object::Socket(network, ports) => {
            format!("[[socket]]\nnetwork = \"{network}\"\nports = \"{}-{}\"", ports.start(), ports.end())
        }
        Object::Process => "[[process]]".into(),
    };
    let (on, fields) = (list(rule.ops.names().map(quoted)), list(rule.fields.names().map(quoted)));
    let synchronous = if rule.synchronous { "synchronous = true\n" } else { "" };
    let droppable = if rule.droppable { "droppable = true\n" } else { "" };
    format!("\n{object}\non = {on}\nfields = {fields}\n{synchronous}{droppable}")
}

fn name_of<T: PartialEq>(names: &[(&'static str, T)], value: &T) -> &'static str {
    names.iter().find(|(_, named)| named == value).expect("each variant has a name").0
}

fn list(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", items.collect::<Vec<_>>().join(", "))
}

fn path(path: &Path) -> String {
    let not_home = if path.starts_with("~") { "./" } else { "" };
    quoted(&format!("{not_home}{}", path.display()))
}

fn quoted(text: &str) -> String {
    let mut out = String::from('"');
    for letter in text.chars() {
        match letter {
            '"' | '\\' => out.extend(['\\', letter]),
            ' '..='~' => out.push(letter),
            ..='\u{ffff}' => out += &format!("\\u{:04x}", u32::from(letter)),
            _ => out += &format!("\\U{:08x}", u32::from(letter)),
        }
    }
    out + "\""
}
