//! The process behind a system call.

use memchr::memchr;

use super::entries::Entries;
use super::identity::{self, Names};
use super::sink::{DATA, Sink};
use super::{Value, data, probe};
use crate::probe::TASK;
use crate::text::lossless;
use crate::{Event, Record};

/// The credentials, program, title and rule keys of a call. Without a SYSCALL record it has no fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Actor<'a> {
    context: &'a [u8],
    names: &'a [u8],
    title: &'a [u8],
    /// The probe's cgroup and namespaces.
    task: &'a [u8],
}

impl<'a> Actor<'a> {
    #[inline]
    pub fn of(event: &Event<'a>) -> Self {
        let Some(call) = &event.call else { return Self::default() };
        Self {
            context: call.context,
            names: without_pair(without_pair(call.enriched, b"ARCH="), b"SYSCALL="),
            title: event.records.iter().rfind(|record| is_title(record)).map_or(&[], |record| record.body),
            task: event.record(TASK).map_or(&[], |record| record.body),
        }
    }

    pub fn fields(&self, sink: &mut impl FnMut(&str, Value<'_>)) {
        self.emit(&mut Sink::new(sink));
    }

    fn emit(&self, sink: &mut Sink<'_>) {
        let entries = Entries::of(&Record { kind: b"SYSCALL", body: self.context, enriched: self.names });
        let names = Names::of(self.names);
        for entry in entries.list.iter().filter(|entry| !entry.value.is_empty()) {
            let (key, value) = (&*entry.key, &*entry.value);
            // These are here only if a converter reordered the record, and the call has read them.
            if data::is_call_number(key) || matches!(key, "success" | "items" | "pid" | "ppid") {
                continue;
            }
            if entry.claimed {
                sink.joined(&[DATA, "msg_", key], value);
            } else if !identity::emit(key, value, &names, sink) {
                sink.joined(&[DATA, key], value);
            }
        }
        identity::emit_lone_names(|key| entries.logged(key).is_some(), &names, sink);
        emit_title(self.title, sink);
        probe::emit_task(self.task, sink);
    }
}

#[inline]
pub(super) fn is_title(record: &Record<'_>) -> bool {
    record.is("PROCTITLE") || record.is("UNKNOWN[1327]")
}

pub(super) fn emit_title(body: &[u8], sink: &mut Sink<'_>) {
    let record = Record { kind: b"PROCTITLE", body, enriched: &[] };
    if let Some(title) = super::activity::view(&[record]).title().filter(|title| !title.is_empty()) {
        sink.text("process.title", &lossless(&title));
    }
}

/// auditd puts the call's name ahead of the users' names, and it would make each call a new actor.
#[inline]
fn without_pair<'a>(text: &'a [u8], key: &[u8]) -> &'a [u8] {
    match text.strip_prefix(key) {
        Some(rest) => memchr(b' ', rest).map_or(&[], |space| &rest[space + 1..]),
        None => text,
    }
}
