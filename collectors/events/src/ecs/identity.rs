//! Who acted: the fields of a process and its credentials.

use std::borrow::Cow;

use super::sink::Sink;
use crate::text::lossless;
use crate::{Fields, RawValue};

/// More than any record has ids.
const MOST_NAMES: usize = 32;

/// The names that auditd looked up on the source host. They are the only names that we ever show.
pub(super) struct Names<'a>(Vec<(&'a [u8], RawValue<'a>)>);

impl<'a> Names<'a> {
    pub fn of(enriched: &'a [u8]) -> Self {
        // A program can put the separator in its message. auditd's part is the last, and follows the quote
        // with which the kernel closes that message.
        let last = enriched.rsplit(|&byte| byte == 0x1d).next().filter(|last| !last.ends_with(b"'"));
        Self(Fields::new(last.unwrap_or_default()).take(MOST_NAMES).collect())
    }

    /// The name for the id logged as `key`.
    pub fn get(&self, key: &str) -> Option<Cow<'a, str>> {
        let (_, value) = self.0.iter().find(|(name, _)| name.eq_ignore_ascii_case(key.as_bytes()))?;
        let name = match value.string()? {
            Cow::Borrowed(bytes) => lossless(bytes),
            Cow::Owned(bytes) => lossless(&bytes).into_owned().into(),
        };
        (!name.is_empty() && name != "unset" && !name.starts_with("unknown(")).then_some(name)
    }
}

/// Gives the field for a pair that describes the acting process. `false` if `key` is not such a pair.
pub(super) fn emit(key: &str, value: &str, names: &Names<'_>, sink: &mut Sink<'_>) -> bool {
    match key {
        "pid" | "ppid" => match value.parse::<u32>() {
            Ok(pid) => sink.number(if key == "pid" { "process.pid" } else { "process.parent.pid" }, pid),
            Err(_) => return false,
        },
        "comm" => sink.text("process.name", value),
        "exe" => sink.text("process.executable", value),
        "cwd" => sink.text("process.working_directory", value),
        "ses" => sink.text("auditd.session", value),
        "subj" => sink.label("user.selinux.", value),
        "key" => value.split('\x01').filter(|tag| !tag.is_empty()).for_each(|tag| sink.text("tags", tag)),
        _ => {
            let Some(prefix) = credential(key) else { return false };
            // A log that was converted from `ausearch -i` may have only the name.
            if value.bytes().all(|byte| byte.is_ascii_digit()) {
                sink.joined(&[prefix, "id"], value);
                if let Some(name) = names.get(key) {
                    sink.joined(&[prefix, "name"], &name);
                }
            } else {
                sink.joined(&[prefix, "name"], value);
            }
        }
    }
    true
}

fn credential(key: &str) -> Option<&'static str> {
    Some(match key {
        "uid" => "user.",
        "gid" => "user.group.",
        "auid" => "user.audit.",
        "euid" => "user.effective.",
        "egid" => "user.effective.group.",
        "suid" => "user.saved.",
        "sgid" => "user.saved.group.",
        "fsuid" => "user.filesystem.",
        "fsgid" => "user.filesystem.group.",
        _ => return None,
    })
}

/// Names whose id the log does not give, as when it was converted from `ausearch -i`.
pub(super) fn emit_lone_names(has_id: impl Fn(&str) -> bool, names: &Names<'_>, sink: &mut Sink<'_>) {
    for key in ["uid", "gid", "auid", "euid", "egid", "suid", "sgid", "fsuid", "fsgid"] {
        if let Some(name) = names.get(key).filter(|_| !has_id(key))
            && let Some(prefix) = credential(key)
        {
            sink.joined(&[prefix, "name"], &name);
        }
    }
}
