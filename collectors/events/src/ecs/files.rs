//! `file.*` and `auditd.paths`, from PATH records.

use std::borrow::Cow;

use super::entries::field_key;
use super::identity::Names;
use super::sink::Sink;
use crate::text::lossless;
use crate::{Event, NameType, PathItem, Record, join_path, paths};

pub(super) const PATHS: &str = "auditd.paths.";

/// What it takes to turn an event's names into paths.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Bases<'a> {
    pub first_is_working_directory: bool,
    pub second_is_working_directory: bool,
    /// The first name's absolute form, if it is known from elsewhere.
    pub resolved: Option<&'a str>,
    pub second_resolved: Option<&'a str>,
}

/// In the kernel's order, which `ausearch` reverses.
pub(super) fn items<'a>(event: &Event<'a>) -> Vec<PathItem<'a>> {
    let mut items = event.paths();
    items.sort_by_key(|item| item.record.value("item").and_then(|number| number.decimal::<u32>()));
    items
}

pub(super) fn emit(event: &Event<'_>, call: Option<&str>, bases: Bases<'_>, sink: &mut Sink<'_>) {
    let directory = event.working_directory();
    if let Some(directory) = &directory {
        sink.text("process.working_directory", &lossless(directory));
    }
    let items = items(event);
    for item in &items {
        emit_item(&item.record, sink);
    }
    let Some(subject) = paths::subject(&items, call) else { return };
    let base = |is_working_directory: bool| directory.as_deref().filter(|_| is_working_directory);
    match (bases.resolved, path(&subject, base(bases.first_is_working_directory))) {
        (_, Some(path)) if path.starts_with(b"/") => sink.text("file.path", &lossless(&path)),
        (Some(resolved), _) => sink.text("file.path", resolved),
        (None, Some(relative)) => sink.text("file.path", &lossless(&relative)),
        (None, None) => {}
    }
    emit_attributes(&subject, sink);
    if matches!(call, Some("rename" | "renameat" | "renameat2" | "link" | "linkat"))
        && let Some(new) = items.iter().find(|item| item.name_type == NameType::Create)
        && let Some(path) = path(new, base(bases.second_is_working_directory))
    {
        sink.text("sealtrace.new_path", bases.second_resolved.unwrap_or(&lossless(&path)));
    }
}

fn path<'i>(item: &'i PathItem<'_>, base: Option<&[u8]>) -> Option<Cow<'i, [u8]>> {
    let name = item.name.as_deref().filter(|name| !name.is_empty())?;
    Some(join_path(base, name).unwrap_or(Cow::Borrowed(name)))
}

/// One element of `auditd.paths`.
pub(super) fn emit_item(record: &Record<'_>, sink: &mut Sink<'_>) {
    for (key, value) in record.fields() {
        match key {
            b"name" => {
                if let Some(name) = value.string().filter(|name| !name.is_empty()) {
                    sink.text("auditd.paths.name", &lossless(&name));
                }
            }
            _ if value.bytes.is_empty() => {}
            b"obj" => sink.label("auditd.paths.obj_", &lossless(value.bytes)),
            // Some kernels' word for the same thing.
            b"objtype" => sink.text("auditd.paths.nametype", &lossless(value.bytes)),
            _ => sink.joined(&[PATHS, &field_key(key)], &lossless(value.bytes)),
        }
    }
}

fn emit_attributes(item: &PathItem<'_>, sink: &mut Sink<'_>) {
    for (key, value) in item.record.fields() {
        let field = match key {
            b"inode" => "file.inode",
            b"rdev" => "file.device",
            b"ouid" => "file.uid",
            b"ogid" => "file.gid",
            b"obj" => {
                sink.label("file.selinux.", &lossless(value.bytes));
                continue;
            }
            _ => continue,
        };
        sink.text(field, &lossless(value.bytes));
    }
    if let Some(mode) = item.mode {
        sink.text("file.mode", &format!("{:04o}", mode & 0o7777));
    }
    sink.optional("file.type", item.file_type().and_then(type_name));
    let names = Names::of(item.record.enriched);
    sink.optional("file.owner", names.get("ouid").as_deref());
    sink.optional("file.group", names.get("ogid").as_deref());
}

pub(super) fn type_name(bits: u32) -> Option<&'static str> {
    Some(match bits {
        0o010000 => "fifo",
        0o020000 => "character-device",
        0o040000 => "dir",
        0o060000 => "block-device",
        0o100000 => "file",
        0o120000 => "symlink",
        0o140000 => "socket",
        _ => return None,
    })
}
