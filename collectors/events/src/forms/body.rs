//! Writes a record as the kernel would have, so that a copy in another form is seen to be the same record.

use super::bytes::{as_name, between, is_number};
use super::sequence::INEXACT;
use crate::line::OwnedRecord;
use crate::text::signed;
use crate::vocabulary::{arch_number, errno_number, syscall_number};

pub const UNSET: &str = "4294967295";

/// Joins the keys of the rules that an event matched.
pub const KEY_SEPARATOR: u8 = 1;

/// Whether the field holds hostile text, which is logged in quotes or in hex.
pub fn is_text_key(key: &[u8]) -> bool {
    #[rustfmt::skip]
    const KEYS: [&str; 35] = [
        "comm", "exe", "name", "cwd", "key", "proctitle", "path", "file", "watch", "cmd", "acct", "dir", "vm",
        "ocomm", "device", "cgroup", "grp", "new_group", "sw", "root_dir", "invalid_context", "apparmor",
        "operation", "profile", "info", "requested_mask", "denied_mask", "old-disk", "new-disk", "old-fs",
        "new-fs", "old-net", "new-net", "old-chardev", "new-chardev",
    ];
    KEYS.iter().any(|known| known.as_bytes() == key)
}

/// Whether the field holds the id of a user or a group.
pub fn is_id_key(key: &[u8]) -> bool {
    #[rustfmt::skip]
    const KEYS: [&str; 22] = [
        "auid", "uid", "gid", "euid", "suid", "fsuid", "egid", "sgid", "fsgid", "ouid", "ogid", "oauid",
        "old-auid", "iuid", "igid", "id", "inode_uid", "inode_gid", "sauid", "obj_uid", "obj_gid", "new_gid",
    ];
    KEYS.iter().any(|known| known.as_bytes() == key)
}

pub fn needs_hex(text: &[u8]) -> bool {
    text.iter().any(|&byte| byte == b'"' || !byte.is_ascii_graphic())
}

pub fn hex(bytes: &[u8]) -> Vec<u8> {
    const DIGITS: &[u8; 16] = b"0123456789ABCDEF";
    bytes.iter().flat_map(|byte| [DIGITS[usize::from(byte >> 4)], DIGITS[usize::from(byte & 15)]]).collect()
}

fn quoted(text: &[u8]) -> Vec<u8> {
    [b"\"", text, b"\""].concat()
}

fn encoded(text: &[u8]) -> Vec<u8> {
    if needs_hex(text) { hex(text) } else { quoted(text) }
}

#[derive(Default)]
pub struct Body {
    fields: Vec<u8>,
    enriched: Vec<u8>,
    arch: Option<u32>,
}

impl Body {
    /// Words that are no field, spaces included.
    pub fn prose(&mut self, text: &[u8]) {
        self.fields.extend_from_slice(text);
    }

    /// A value that is already spelled as the kernel spells it.
    pub fn raw(&mut self, key: &[u8], value: impl AsRef<[u8]>) {
        if !self.fields.is_empty() && !self.fields.ends_with(b"(") {
            self.fields.push(b' ');
        }
        for part in [key, b"=", value.as_ref()] {
            self.fields.extend_from_slice(part);
        }
    }

    /// Hostile text.
    pub fn text(&mut self, key: &[u8], text: &[u8]) {
        // AppArmor's explanations are the kernel's own words, which it quotes with their spaces.
        let is_explanation = key == b"info" && text.iter().all(|&byte| byte == b' ' || !needs_hex(&[byte]));
        self.raw(key, if is_explanation { quoted(text) } else { encoded(text) });
    }

    /// A decoded value of any field. It cannot spill into the next one.
    pub fn value(&mut self, key: &[u8], value: &[u8]) {
        let has_only_spaces = || value.iter().all(|&byte| byte == b' ' || !needs_hex(&[byte]));
        match key {
            b"arch" => self.arch(value),
            b"syscall" => self.call(value),
            b"exit" => self.exit(value),
            b"ses" | b"old-ses" if value == b"unset" => self.raw(key, UNSET),
            b"data" => self.text(key, value),
            _ if is_text_key(key) => self.text(key, value),
            _ if is_id_key(key) => self.id(key, value),
            _ if !needs_hex(value) && !value.starts_with(b"'") && value != b"{" => self.raw(key, value),
            // An AppArmor label is followed by its mode: `subj=cupsd (enforce)`.
            b"subj" if has_only_spaces() && value.ends_with(b")") && !value.contains(&b'=') => {
                self.raw(key, value)
            }
            _ => self.raw(key, if has_only_spaces() { quoted(value) } else { hex(value) }),
        }
    }

    /// A number, or a name. Only the names that auditd itself makes up say which number they stand for.
    pub fn id(&mut self, key: &[u8], value: &[u8]) {
        if signed(value).is_some() {
            return self.raw(key, value);
        }
        if let Some(id) = id_of_name(value) {
            self.raw(key, id.to_string());
        }
        if !value.starts_with(b"unknown(") {
            self.name(key, value);
        }
    }

    /// The name that goes with a field, or stands for it, as auditd adds it: `UID="alice"`.
    pub fn name(&mut self, key: &[u8], name: &[u8]) {
        self.addition(key, &encoded(name));
    }

    pub fn addition(&mut self, key: &[u8], value: &[u8]) {
        if !self.enriched.is_empty() {
            self.enriched.push(b' ');
        }
        self.enriched.extend([&key.to_ascii_uppercase()[..], b"=", value].concat());
    }

    fn arch(&mut self, value: &[u8]) {
        let digits = between(value, "unknown-elf-type(", ")").unwrap_or(value);
        self.arch = arch_number(as_name(value)).or_else(|| u32::from_str_radix(as_name(digits), 16).ok());
        match self.arch {
            Some(arch) => self.raw(b"arch", format!("{arch:x}")),
            None => self.name(b"arch", value),
        }
    }

    fn call(&mut self, value: &[u8]) {
        let digits = between(value, "unknown-syscall(", ")").unwrap_or(value);
        if is_number(digits) {
            return self.raw(b"syscall", digits);
        }
        // A multiplexed call is shown as `socketcall(connect)`.
        let name = value.split(|&byte| byte == b'(').next().unwrap_or(value);
        match self.arch.and_then(|arch| syscall_number(arch, as_name(name))) {
            Some(number) => self.raw(b"syscall", number.to_string()),
            None => self.name(b"syscall", name),
        }
    }

    /// Takes `-2`, `ENOENT`, `ENOENT(No such file or directory)` and `-2(No such file or directory)`.
    fn exit(&mut self, value: &[u8]) {
        let head = value.split(|&byte| byte == b'(').next().unwrap_or(value);
        let unnamed = || signed(between(value, "(null)(Unknown error ", ")")?)?.checked_neg();
        match signed(head)
            .or_else(|| errno_number(as_name(head)).map(|errno| -i64::from(errno)))
            .or_else(unnamed)
        {
            Some(exit) => self.raw(b"exit", exit.to_string()),
            None => self.name(b"exit", value),
        }
    }

    /// Adds a program's message, `msg='…'`.
    pub fn message(&mut self, indent: &[u8], inner: Self) {
        self.raw(b"msg", [b"'", indent, &inner.fields, b"'"].concat());
        if !self.enriched.is_empty() && !inner.enriched.is_empty() {
            self.enriched.push(b' ');
        }
        self.enriched.extend(inner.enriched);
    }

    pub fn finish(self, kind: impl Into<Vec<u8>>) -> OwnedRecord {
        let enriched = [INEXACT, &self.enriched].join(&b' ').trim_ascii_end().into();
        OwnedRecord { kind: kind.into(), body: self.fields, enriched }
    }
}

pub fn id_of_name(name: &[u8]) -> Option<u32> {
    match name {
        b"root" => Some(0),
        b"unset" => Some(u32::MAX),
        // Large ids are printed as negative numbers.
        _ => signed(between(name, "unknown(", ")")?).map(|id| id as u32),
    }
}
