//! What each system call and record type means: its ECS classes and its [sentence](super::template).
//!
//! An entry of the tables beside this file is two lines:
//!
//! ```text
//! NAME...; ACTION; CATEGORY...; TYPE...
//!     SENTENCE
//! ```
//!
//! `*` stands for any other name, and `NAME/variant` for one of the things that a record type is used for.
//! Where Auditbeat has an action, a category or a type, ours is the same, so that its users' searches work.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::entries::Entries;

#[derive(Clone, Debug)]
pub(super) struct Meaning {
    pub action: &'static str,
    pub categories: Vec<&'static str>,
    pub types: Vec<&'static str>,
    pub sentence: &'static str,
}

type Table = HashMap<&'static str, Meaning>;

pub(super) static CALLS: LazyLock<Table> = LazyLock::new(|| table(&[include_str!("calls.txt")]));
pub(super) static RECORDS: LazyLock<Table> = LazyLock::new(|| {
    table(&[
        include_str!("accounts.txt"),
        include_str!("monitors.txt"),
        include_str!("policy.txt"),
        include_str!("system.txt"),
    ])
});

fn table(texts: &[&'static str]) -> Table {
    let mut table = Table::new();
    let mut lines =
        texts.iter().flat_map(|text| text.lines()).filter(|line| !line.is_empty() && !line.starts_with('#'));
    while let (Some(heading), Some(sentence)) = (lines.next(), lines.next()) {
        let [names, action, categories, types] = heading.split("; ").collect::<Vec<_>>()[..] else {
            panic!("a built-in table has a malformed entry: {heading}");
        };
        let (categories, types) = (categories.split(' ').collect(), types.split(' ').collect());
        let meaning = Meaning { action, categories, types, sentence: sentence.trim_start() };
        for name in names.split(' ') {
            assert!(table.insert(name, meaning.clone()).is_none(), "a built-in table has {name} twice");
        }
    }
    table
}

pub(super) fn of_call(name: Option<&str>) -> &'static Meaning {
    name.and_then(|name| CALLS.get(name)).unwrap_or_else(|| &CALLS["*"])
}

pub(super) fn of_record(entries: Option<&Entries<'_>>) -> &'static Meaning {
    let known = entries.and_then(|entries| {
        if matches!(&*entries.kind, "CWD" | "EXECVE" | "PATH" | "PROCTITLE" | "SOCKADDR") {
            return RECORDS.get("SYSCALL/missing");
        }
        let special =
            variant(entries).and_then(|variant| RECORDS.get(&*format!("{}/{variant}", family(entries))));
        special.or_else(|| RECORDS.get(&*entries.kind))
    });
    known.unwrap_or_else(|| &RECORDS["*"])
}

/// Whether a record of this type is what its event is about, rather than a detail of the call.
pub(super) fn leads(kind: &str) -> bool {
    !matches!(kind, "KERN_MODULE" | "TIME_INJOFFSET" | "TIME_ADJNTPVAL" | "*") && RECORDS.contains_key(kind)
}

/// AppArmor's records come as AVC, or under types of their own.
fn family<'e>(entries: &'e Entries<'_>) -> &'e str {
    if entries.get("apparmor").is_some() { "APPARMOR" } else { &entries.kind }
}

fn variant<'e>(entries: &'e Entries<'_>) -> Option<&'e str> {
    match &*entries.kind {
        kind if kind.ends_with("AVC") || kind.starts_with("APPARMOR") => {
            match (entries.get("apparmor"), entries.get("seresult"), entries.get("permissive")) {
                (None, Some("denied"), Some("1")) => Some("permissive"),
                (apparmor, selinux, _) => apparmor.or(selinux),
            }
        }
        "CONFIG_CHANGE" if entries.list.iter().any(|entry| entry.key.starts_with("audit_")) => Some("set"),
        "CONFIG_CHANGE" | "BPF" | "SEALTRACE_GUEST" | crate::monitor::REPORT | crate::monitor::HIT => {
            entries.get("op")
        }
        "MAC_STATUS" => entries.get("enforcing"),
        "ANOM_PROMISCUOUS" => entries.get("prom"),
        _ => None,
    }
}
