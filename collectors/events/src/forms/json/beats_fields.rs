//! Gathers a Beats document's fields under the kernel's names, and writes them in the kernel's order.

use std::borrow::Cow;

use super::is_field_key;
use super::value::Json;
use crate::forms::body::{Body, needs_hex};
use crate::forms::bytes::{is_among, position_in};
use crate::text::unhex;

/// The kernel's key, and where Auditbeat, Filebeat and go-libaudit put its value.
const MOVED: [(&str, &str); 6] = [
    ("ppid", "process.parent.pid process.ppid"),
    ("pid", "process.pid"),
    ("ses", "auditd.session session"),
    ("comm", "process.name"),
    ("exe", "process.executable process.exe"),
    ("cwd", "process.working_directory process.cwd"),
];

/// The kernel's key, and the ECS object that holds its `id` and `name`.
const USERS: [(&str, &str); 10] = [
    ("auid", "user.audit"),
    ("uid", "user"),
    ("gid", "user.group"),
    ("euid", "user.effective"),
    ("suid", "user.saved"),
    ("fsuid", "user.filesystem"),
    ("egid", "user.effective.group"),
    ("sgid", "user.saved.group"),
    ("fsgid", "user.filesystem.group"),
    ("old-auid", "user.old-auid"),
];

#[derive(Default)]
pub struct Gathered<'j> {
    values: Vec<(&'j str, Cow<'j, [u8]>)>,
    /// The names that the shipper looked up for ids.
    names: Vec<(&'j str, &'j [u8])>,
}

impl<'j> Gathered<'j> {
    pub fn below(json: &'j Json<'_>, path: &str) -> Self {
        let scalars = json.scalars_below(path).into_iter().filter(|(key, _)| is_field_key(key));
        Self { values: scalars.map(|(key, value)| (key, value.into())).collect(), names: Vec::new() }
    }

    pub fn add_process_and_user(&mut self, json: &'j Json<'_>) {
        for (key, paths) in MOVED {
            self.add(key, json.text(paths));
        }
        for (key, object) in USERS {
            self.add(key, json.text(&format!("user.ids.{key} {object}.id user.{key}")));
            let name = json.text(&format!("user.names.{key} user.name_map.{key} {object}.name"));
            self.names.extend(Some(key).zip(name));
        }
        let label = Self::below(json, "user.selinux").take_label("");
        self.add("subj", label);
    }

    /// Does nothing if the field has a value already.
    pub fn add(&mut self, key: &'j str, value: Option<impl Into<Cow<'j, [u8]>>>) {
        if let (None, Some(value)) = (self.get(key), value) {
            self.values.push((key, value.into()));
        }
    }

    pub fn get(&self, key: &str) -> Option<&[u8]> {
        self.values.iter().find(|(known, _)| *known == key).map(|(_, value)| &**value)
    }

    pub fn take(&mut self, key: &str) -> Option<Cow<'j, [u8]>> {
        self.names.retain(|(known, _)| *known != key);
        let at = self.values.iter().position(|(known, _)| *known == key)?;
        Some(self.values.remove(at).1)
    }

    /// Joins the parts of a security label again.
    pub fn take_label(&mut self, prefix: &str) -> Option<Vec<u8>> {
        let parts = ["user", "role", "domain", "level", "category"];
        let parts: Vec<_> = parts.iter().filter_map(|part| self.take(&format!("{prefix}{part}"))).collect();
        (!parts.is_empty()).then(|| parts.join(&b':'))
    }

    /// Moves out the fields with the space-separated `keys`.
    pub fn split_off(&mut self, keys: &str) -> Self {
        let values = self.values.extract_if(.., |(key, _)| is_among(keys, key.as_bytes())).collect();
        let names = self.names.extract_if(.., |(key, _)| is_among(keys, key.as_bytes())).collect();
        Self { values, names }
    }

    /// Writes the fields in the order of the space-separated `keys`, where `*` stands for all others.
    pub fn write(mut self, body: &mut Body, keys: &str) {
        let others = position_in(keys, b"*").unwrap_or(usize::MAX);
        self.values.sort_by_cached_key(|(key, _)| position_in(keys, key.as_bytes()).unwrap_or(others));
        for (key, value) in &self.values {
            match (*key, &**value) {
                ("key" | "name", b"(null)") | ("hostname" | "addr" | "terminal", b"?") => {
                    body.raw(key.as_bytes(), value)
                }
                ("comm" | "exe" | "acct" | "path", _) if is_still_hex(value) => {
                    body.raw(key.as_bytes(), value)
                }
                _ => body.value(key.as_bytes(), value),
            }
        }
        for (key, name) in self.names {
            body.name(key.as_bytes(), name);
        }
    }
}

/// go-libaudit leaves some fields as they were logged. The kernel uses hex only for text that needs it.
fn is_still_hex(value: &[u8]) -> bool {
    let text = unhex(value)
        .filter(|text| text.len() > 2 && needs_hex(text) && !value.iter().any(u8::is_ascii_lowercase));
    text.and_then(|text| String::from_utf8(text).ok()).is_some_and(|text| !text.contains(char::is_control))
}
