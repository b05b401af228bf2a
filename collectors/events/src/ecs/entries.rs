//! A record's pairs as decoded text, whichever of the many layouts its author chose.

use std::borrow::Cow;

use memchr::{memchr, memrchr};

use crate::text::{lossless, unhex, unsigned};
use crate::{Fields, RawValue, Record, vocabulary};

const LONGEST_KEY: usize = 64;

#[derive(Debug)]
pub(super) struct Entry<'a> {
    /// Only letters, digits, `_` and `-`, so it is one step of a field's name.
    pub key: Cow<'a, str>,
    pub value: Cow<'a, str>,
    /// It is from inside `msg='…'`, which a program wrote and the kernel did not check.
    pub claimed: bool,
}

pub(super) struct Entries<'a> {
    /// The record's type.
    pub kind: Cow<'a, str>,
    pub list: Vec<Entry<'a>>,
    pub enriched: &'a [u8],
}

impl<'a> Entries<'a> {
    pub fn of(record: &Record<'a>) -> Self {
        let mut entries =
            Self { kind: kind(record), list: Vec::with_capacity(20), enriched: record.enriched };
        entries.read(record.body, false);
        entries
    }

    /// A value that the record's own author logged.
    pub fn logged(&self, key: &str) -> Option<&str> {
        self.list.iter().find(|entry| !entry.claimed && entry.key == key).map(|entry| &*entry.value)
    }

    /// libaudit adds its own pairs after the program's text, which a remote user may have a hand in; so the
    /// last one counts.
    pub fn claimed(&self, key: &str) -> Option<&str> {
        self.list.iter().rfind(|entry| entry.claimed && entry.key == key).map(|entry| &*entry.value)
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.logged(key).or_else(|| self.claimed(key)).filter(|value| !value.is_empty())
    }

    fn read(&mut self, text: &'a [u8], claimed: bool) {
        let mut fields = Fields::new(text);
        // Old PAM messages end in `(hostname=a, addr=b, terminal=c res=d)`.
        let mut in_parentheses = false;
        let mut follows_op = false;
        loop {
            let before = fields.rest();
            let Some((mut key, mut value)) = fields.next() else {
                return self.read_prose(before.trim_ascii(), claimed, follows_op);
            };
            let prose = before[..key.as_ptr().addr() - before.as_ptr().addr()].trim_ascii();
            // Old kernels log `old auid=1 new auid=2` where later ones log `old-auid=1 auid=2`.
            let is_login_id = matches!(key, b"auid" | b"ses");
            match prose {
                b"old" if is_login_id => key = if key == b"ses" { b"old-ses" } else { b"old-auid" },
                b"new" if is_login_id => {}
                _ => self.read_prose(prose, claimed, follows_op),
            }
            follows_op = key == b"op" && !value.quoted;
            if let [b'(', inside @ ..] = key {
                (key, in_parentheses) = (inside, true);
            }
            if !value.quoted {
                if in_parentheses && let Some(last) = value.bytes.strip_suffix(b")") {
                    (value.bytes, in_parentheses) = (last, false);
                } else if claimed {
                    value.bytes = value.bytes.strip_suffix(b",").unwrap_or(value.bytes);
                }
            }
            if key == b"msg" && value.quoted && !claimed {
                self.read(value.bytes, true);
            } else {
                let value = self.decode(key, value, claimed);
                self.list.push(Entry { key: field_key(key), value, claimed });
            }
        }
    }

    /// Words between the pairs.
    fn read_prose(&mut self, prose: &'a [u8], claimed: bool, follows_op: bool) {
        if matches!(prose, b"" | b":" | b"user" | b"tty" | b"login") && !(follows_op && prose.len() > 1) {
            return;
        }
        let prose = lossless(prose);
        if follows_op && let Some(op) = self.list.last_mut() {
            // shadow-utils logs `op=adding user to group`.
            op.value.to_mut().extend([" ", &prose]);
            return;
        }
        let mut push = |key: &'static str, value| self.list.push(Entry { key: key.into(), value, claimed });
        if let Some((verdict, permissions)) = selinux_decision(&prose) {
            push("seresult", verdict.to_owned().into());
            push("seperms", permissions.into());
        } else if let Some(step) = prose.strip_prefix("PAM: ").or_else(|| prose.strip_prefix("PAM ")) {
            push("op", format!("PAM:{}", step.trim_end_matches(':').replace(' ', "_")).into());
        } else {
            push("text", prose);
        }
    }

    /// Empty for a value that says "none".
    fn decode(&self, key: &[u8], value: RawValue<'a>, claimed: bool) -> Cow<'a, str> {
        match value.bytes {
            b"?" if claimed || !value.quoted => return "".into(),
            b"(null)" if !value.quoted => return "".into(),
            b"4294967295" | b"-1" | b"unset" if is_id(key) => return "".into(),
            bytes if value.quoted => return lossless(bytes),
            _ => {}
        }
        let is_encoded = is_untrusted_string(key) || (key == b"data" && self.kind.ends_with("TTY"));
        if is_encoded && let Some(bytes) = unhex_string(value.bytes, claimed && key != b"data") {
            return lossless(&bytes).into_owned().into();
        }
        self.name_of_number(key, value).map_or_else(|| lossless(value.bytes), Cow::Borrowed)
    }

    fn name_of_number(&self, key: &[u8], value: RawValue<'_>) -> Option<&'static str> {
        match key {
            b"arch" => vocabulary::arch_name(value.hex()?.try_into().ok()?),
            b"syscall" => {
                let arch = self.list.iter().rev().take(4).find(|entry| entry.key == "arch")?;
                let arch = vocabulary::arch_number(&arch.value)?;
                Some(vocabulary::logged_syscall_name(arch, vocabulary::syscall_name(arch, value.decimal()?)?))
            }
            b"exit" => vocabulary::errno_name(value.decimal::<i64>()?.checked_neg()?.try_into().ok()?),
            b"sig" if self.kind == "SECCOMP" => vocabulary::signal_name(value.decimal()?),
            _ => None,
        }
    }
}

/// The record's type, also where an auditd older than the kernel wrote `UNKNOWN[1327]`.
pub(super) fn kind<'a>(record: &Record<'a>) -> Cow<'a, str> {
    let known = || {
        let digits = record.kind.strip_prefix(b"UNKNOWN[")?.strip_suffix(b"]")?;
        vocabulary::record_type_name(unsigned(digits, 10)?.try_into().ok()?)
    };
    known().map_or_else(|| lossless(record.kind), Cow::Borrowed)
}

/// A logged key as one step of a field's name.
pub(super) fn field_key(key: &[u8]) -> Cow<'_, str> {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    match &key[..key.len().min(LONGEST_KEY)] {
        b"" => "_".into(),
        // `auditd.data.socket` is an object.
        b"socket" => "socket_".into(),
        key if key.iter().all(is_plain) => String::from_utf8_lossy(key),
        key => key.iter().map(|byte| if is_plain(byte) { char::from(*byte) } else { '_' }).collect(),
    }
}

fn is_id(key: &[u8]) -> bool {
    key == b"id" || [b"uid", b"gid", b"ses"].iter().any(|suffix| key.ends_with(*suffix))
}

/// The keys whose values are quoted if they are plain, and in hex otherwise.
#[rustfmt::skip]
fn is_untrusted_string(key: &[u8]) -> bool {
    matches!(
        key,
        b"acct" | b"cmd" | b"cmdline" | b"comm" | b"cwd" | b"device" | b"dir" | b"exe" | b"file" | b"grp"
            | b"invalid_context" | b"key" | b"name" | b"new-chardev" | b"new-disk" | b"new-fs" | b"new_group"
            | b"ocomm" | b"old-chardev" | b"old-disk" | b"old-fs" | b"path" | b"peer" | b"profile"
            | b"root_dir" | b"srcname" | b"sw" | b"target" | b"vm" | b"watch"
    )
}

/// Old programs leave plain values unquoted, so an account named `1234` looks like hex. With `doubtful`, it is
/// taken as hex only if libaudit would have had to encode the result.
pub(super) fn unhex_string(digits: &[u8], doubtful: bool) -> Option<Vec<u8>> {
    let bytes = unhex(digits)?;
    let needed_encoding = || bytes.iter().any(|&byte| byte == b'"' || !byte.is_ascii_graphic());
    let is_plausible = || {
        let is_number = digits.iter().all(u8::is_ascii_digit) && bytes.iter().any(u8::is_ascii_control);
        let is_word = digits.iter().any(u8::is_ascii_lowercase);
        needed_encoding() && memchr(0, &bytes).is_none() && !is_word && !(is_number && digits.len() <= 10)
    };
    (!doubtful || is_plausible()).then_some(bytes)
}

/// `avc:  denied  { read write } for` is `denied` and `read,write`.
fn selinux_decision(prose: &str) -> Option<(&str, String)> {
    let (verdict, rest) = prose.strip_prefix("avc:")?.split_once('{')?;
    let permissions = &rest[..memrchr(b'}', rest.as_bytes())?];
    Some((verdict.trim(), permissions.split_whitespace().collect::<Vec<_>>().join(",")))
}
