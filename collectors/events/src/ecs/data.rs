//! The fields of any record that has no reader of its own. Nothing is dropped, and nothing can pose as a
//! field that the kernel logged about the call.

use std::collections::HashSet;

use super::entries::{Entries, Entry, field_key};
use super::identity::{self, Names};
use super::outcome;
use super::sink::{DATA, Sink};
use crate::vocabulary;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// The event has no call, and this record says who acted.
    Acting,
    /// The event's call, or another record, says who acted.
    Accompanying,
}

/// The `auditd.data` fields that hold a call's own numbers.
pub(super) fn is_call_number(key: &str) -> bool {
    matches!(key, "arch" | "syscall" | "per" | "exit" | "a0" | "a1" | "a2" | "a3")
}

pub(super) fn emit(entries: &Entries<'_>, role: Role, sink: &mut Sink<'_>) {
    let names = Names::of(entries.enriched);
    let result_key = outcome::stated(entries).filter(|_| role == Role::Acting).map(|(key, _)| key);
    let mut seen = HashSet::new();
    // In order of trust: the kernel's pairs, then the program's from the last, where libaudit puts its own.
    let logged = entries.list.iter().filter(|entry| !entry.claimed);
    let claimed = entries.list.iter().rev().filter(|entry| entry.claimed);
    for Entry { key, value, claimed } in logged.chain(claimed) {
        let is_first = seen.insert(&**key);
        if value.is_empty() || (is_first && result_key == Some(key)) {
            continue;
        }
        if *claimed && key != "text" && (!is_first || is_only_the_kernels(key)) {
            sink.joined(&[DATA, "msg_", key], value);
        } else if role == Role::Accompanying && (is_call_number(key) || key == "tty") {
            let kind = field_key(entries.kind.as_bytes()).to_ascii_lowercase();
            sink.joined(&[DATA, &kind, "_", key], value);
        } else {
            // The kernel does not log a sender's program, so its own word is all that there is.
            let describes_actor = !claimed || matches!(&**key, "comm" | "exe" | "cwd");
            if !(role == Role::Acting
                && is_first
                && describes_actor
                && identity::emit(key, value, &names, sink))
            {
                emit_plain(key, value, &names, sink);
            }
        }
    }
    if role == Role::Acting {
        identity::emit_lone_names(|key| seen.contains(key), &names, sink);
    }
}

fn is_only_the_kernels(key: &str) -> bool {
    is_call_number(key) || matches!(key, "pid" | "ppid" | "uid" | "auid" | "ses" | "subj")
}

fn emit_plain(key: &str, value: &str, names: &Names<'_>, sink: &mut Sink<'_>) {
    if key == "key" {
        return value.split('\x01').for_each(|part| sink.text("auditd.data.key", part));
    }
    sink.joined(&[DATA, key], value);
    if (key.ends_with("uid") || key.ends_with("gid"))
        && let Some(name) = names.get(key)
    {
        sink.joined(&[DATA, key, "_name"], &name);
    } else if key == "uring_op" {
        sink.optional(
            "auditd.data.uring_op_name",
            value.parse().ok().and_then(vocabulary::uring_operation_name),
        );
    }
}

/// The account or group that a program's message is about.
pub(super) fn emit_target(entries: &Entries<'_>, sink: &mut Sink<'_>) {
    let claim = |key| entries.claimed(key).filter(|value| !value.is_empty());
    let id_name = Names::of(entries.enriched).get("id");
    // sshd writes these in place of a name that it does not trust.
    let account = claim("acct")
        .or(claim("user"))
        .filter(|name| !matches!(*name, "(unknown)" | "(unknown user)" | "(invalid user)"));
    let is_about_group = entries.kind.ends_with("_GROUP") || entries.kind.starts_with("GRP_");
    let group = claim("grp");
    let prefix = if is_about_group && group.is_none() { "group." } else { "user.target." };
    sink.optional("group.name", group);
    if let Some(name) = account.or(id_name.as_deref()) {
        sink.joined(&[prefix, "name"], name);
    }
    match claim("id") {
        Some(id) if id.bytes().all(|byte| byte.is_ascii_digit()) => sink.joined(&[prefix, "id"], id),
        Some(name) if account.is_none() && id_name.is_none() => sink.joined(&[prefix, "name"], name),
        _ => {}
    }
}
