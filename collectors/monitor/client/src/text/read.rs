//! From TOML to a specification.

use std::ops::BitOr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::node::{self, Node};
use super::{IDS, SCOPES, VERSION, parse_ports};
use crate::{Error, Fields, Network, Object, Ops, Processes, Rule, Scope, Spec};

const SPEC_KEYS: &str = "version, name, processes, buffer, timeout_ms, seal, alert, file, socket, process";
const PROCESS_KEYS: &str =
    "uid, euid, suid, fsuid, gid, egid, sgid, fsgid, pid, descendants_of, executable, and, or, not";
const RULE_KEYS: &str = "on, fields, synchronous, droppable";

impl Spec {
    /// Reads a specification as `sealtrace-agent monitor --spec` does. An error names its line.
    ///
    /// A leading `~` in a path stands for `$HOME`. Names of users and groups are looked up in
    /// `/etc/passwd` and `/etc/group`.
    ///
    /// ```
    /// use sealtrace_monitor_client::{Ops, Processes, Rule, Spec};
    ///
    /// let spec = Spec::from_toml(r#"
    ///     processes = { descendants_of = 4010 }
    ///
    ///     [[file]]
    ///     path = "/etc"
    ///     on = ["write"]
    /// "#)?;
    /// assert_eq!(spec, Spec::new(Processes::DescendantsOf(4010)).rule(Rule::tree("/etc", Ops::WRITE)));
    /// # Ok::<(), sealtrace_monitor_client::Error>(())
    /// ```
    pub fn from_toml(text: &str) -> Result<Self, Error> {
        let document = node::parse(text)?;
        let entries = Node::root(text, &document).entries()?;
        let entry = |key: &str| entries.iter().copied().find(|entry| entry.key == key);
        if let Some(version) = entry("version")
            && version.number()? != VERSION
        {
            return Err(version.error(format!("only version {VERSION} is known here; upgrade Sealtrace")));
        }
        let (mut spec, mut rules) = (Self::new(Processes::All), Vec::new());
        for &node in &entries {
            match node.key {
                "version" => {}
                "name" => spec.name = node.text()?.into(),
                "processes" => spec.processes = processes(node)?,
                "buffer" => spec.buffer = node.number()?,
                "timeout_ms" => spec.timeout = Duration::from_millis(node.number()?.into()),
                "seal" => spec.seal = node.flag()?,
                "alert" => spec.alert = node.flag()?,
                "file" | "socket" | "process" => rules.extend(node.items()),
                _ => return Err(node.unknown(SPEC_KEYS)),
            }
        }
        spec.seal |= spec.alert && entry("seal").is_none();
        rules.sort_by_key(|rule| rule.offset);
        spec.rules = rules.into_iter().map(rule).collect::<Result<_, _>>()?;
        let Some((key, reason)) = spec.fault() else { return Ok(spec) };
        Err(match entry(key) {
            Some(node) => node.error(reason),
            None => Error::invalid(reason),
        })
    }
}

fn processes(node: Node) -> Result<Processes, Error> {
    if let Some(all) = node.value.as_bool() {
        return Ok(if all { Processes::All } else { !Processes::All });
    }
    let mut conditions = node.entries()?.into_iter().map(condition).collect::<Result<Vec<_>, _>>()?;
    match conditions.len() {
        0 => Err(node.expected("a condition, or true for all processes")),
        1 => Ok(conditions.remove(0)),
        _ => Ok(Processes::And(conditions)),
    }
}

fn condition(node: Node) -> Result<Processes, Error> {
    let parts = || node.items().into_iter().map(processes).collect::<Result<Vec<_>, _>>();
    let id = |suffix| IDS.iter().find(|(prefix, _)| node.key.strip_suffix(suffix) == Some(prefix));
    Ok(match (node.key, id("uid"), id("gid")) {
        (_, Some((_, id)), _) => Processes::User(*id, account(node, "/etc/passwd")?),
        (_, _, Some((_, id))) => Processes::Group(*id, account(node, "/etc/group")?),
        ("pid", ..) => Processes::Pid(node.number()?),
        ("descendants_of", ..) => Processes::DescendantsOf(node.number()?),
        ("executable", ..) => Processes::Executable(path(node)?),
        // A table's own keys are joined by "and", which `or = { a, b }` cannot have meant.
        ("and" | "or", ..) if !node.value.is_array() => return Err(node.expected("a list of conditions")),
        ("and", ..) => Processes::And(parts()?),
        ("or", ..) => Processes::Or(parts()?),
        ("not", ..) => !processes(node)?,
        _ => return Err(node.unknown(PROCESS_KEYS)),
    })
}

fn account(node: Node, list: &str) -> Result<u32, Error> {
    let Some(name) = node.value.as_str() else { return node.number() };
    let accounts = std::fs::read(list).unwrap_or_default();
    let id = String::from_utf8_lossy(&accounts).lines().find_map(|line| {
        let mut columns = line.split(':');
        (columns.next()? == name).then(|| columns.nth(1)?.parse().ok())?
    });
    id.ok_or_else(|| node.error(format!("{list} has no {name:?}; give its number instead")))
}

fn path(node: Node) -> Result<PathBuf, Error> {
    let path = Path::new(node.text()?);
    let Ok(within) = path.strip_prefix("~") else { return Ok(path.into()) };
    let home = std::env::var_os("HOME").filter(|home| !home.is_empty());
    Ok(Path::new(&home.ok_or_else(|| node.error("HOME is not set; write the path in full"))?).join(within))
}

fn set<T: Copy + Default + BitOr<Output = T>>(node: Node, members: &[(&str, T)]) -> Result<T, Error> {
    node.items().into_iter().try_fold(T::default(), |set, item| Ok(set | item.one_of(members)?))
}

fn rule(table: Node) -> Result<Rule, Error> {
    let entries = table.entries()?;
    let (mut rule, fitting, own_keys) = match table.key {
        "file" => (Rule::tree("", Ops::FILE), Ops::FILE, "path, scope, "),
        "socket" => (Rule::socket(Network::ANY, 0..=u16::MAX, Ops::CONNECT), Ops::SOCKET, "network, ports, "),
        _ => (Rule::process(Ops::PROCESS), Ops::PROCESS, ""),
    };
    let ops: Vec<_> = Ops::NAMED.iter().copied().filter(|(_, op)| fitting.contains(*op)).collect();
    for node in entries {
        match (node.key, &mut rule.object) {
            ("path", Object::File(file, _)) => *file = path(node)?,
            ("scope", Object::File(_, scope)) => *scope = node.one_of::<Scope>(&SCOPES)?,
            ("network", Object::Socket(network, _)) => {
                *network = node.text()?.parse().map_err(|error: Error| node.error(error.to_string()))?;
            }
            ("ports", Object::Socket(_, ports)) => {
                let text =
                    if node.value.is_integer() { node.number()?.to_string() } else { node.text()?.into() };
                *ports = parse_ports(&text).map_err(|reason| node.error(reason))?;
            }
            ("on", _) => rule.ops = set(node, &ops)?,
            ("fields", _) => rule.fields = set(node, Fields::NAMED)?,
            ("synchronous", _) => rule.synchronous = node.flag()?,
            ("droppable", _) => rule.droppable = node.flag()?,
            _ => return Err(node.unknown(&format!("{own_keys}{RULE_KEYS}"))),
        }
    }
    if matches!(&rule.object, Object::File(path, _) if path.as_os_str().is_empty()) {
        return Err(table.error("the file rule has no path; add one"));
    }
    rule.fault().map_or(Ok(rule), |reason| Err(table.error(reason)))
}
