//! Words one of the kernel's rules as `auditctl -l` does. In 32-bit numbers, a rule is:
//!
//! ```text
//! list | action | field count | calls (64, a bit each) | fields (64) | values (64) | operators (64) |
//! length of the texts | the texts, end to end, each as long as its field's value
//! ```

use sealtrace_events::vocabulary::{arch_name, arch_number, errno_name, record_type_name, syscall_name};

use super::netlink::word;

const SLOTS: usize = 64;
const CALLS_AT: usize = 3;
const FIELDS_AT: usize = CALLS_AT + SLOTS;
const TEXTS_AT_BYTE: usize = 4 * (FIELDS_AT + 3 * SLOTS + 1);
const PREPEND_FLAG: u32 = 0x10;
const WIDE_ARCH_FLAG: u32 = 0x8000_0000;
const KEY_SEPARATOR: char = '\x01';

const ACTIONS: [&str; 3] = ["never", "possible", "always"];
const LISTS: [&str; 8] = ["user", "task", "entry", "watch", "exit", "exclude", "filesystem", "io_uring"];

/// Runs of consecutive fields, each with its first number.
#[rustfmt::skip]
const FIELDS: [(u32, &[&str]); 4] = [
    (0, &[
        "pid", "uid", "euid", "suid", "fsuid", "gid", "egid", "sgid", "fsgid", "auid", "pers", "arch", "msgtype",
        "subj_user", "subj_role", "subj_type", "subj_sen", "subj_clr", "ppid", "obj_user", "obj_role", "obj_type",
        "obj_lev_low", "obj_lev_high", "loginuid_set", "sessionid", "fstype",
    ]),
    (100, &[
        "devmajor", "devminor", "inode", "exit", "success", "path", "perm", "dir", "filetype", "obj_uid",
        "obj_gid", "field_compare", "exe", "saddr_fam",
    ]),
    (200, &["a0", "a1", "a2", "a3"]),
    (210, &["key"]),
];

/// The two sides of each comparison, which are numbered from 1.
#[rustfmt::skip]
const COMPARISONS: [(&str, &str); 25] = [
    ("uid", "obj_uid"), ("gid", "obj_gid"), ("euid", "obj_uid"), ("egid", "obj_gid"), ("auid", "obj_uid"),
    ("suid", "obj_uid"), ("sgid", "obj_gid"), ("fsuid", "obj_uid"), ("fsgid", "obj_gid"), ("uid", "auid"),
    ("uid", "euid"), ("uid", "fsuid"), ("uid", "suid"), ("auid", "fsuid"), ("auid", "suid"), ("auid", "euid"),
    ("euid", "suid"), ("euid", "fsuid"), ("suid", "fsuid"), ("gid", "egid"), ("gid", "fsgid"), ("gid", "sgid"),
    ("egid", "fsgid"), ("egid", "sgid"), ("sgid", "fsgid"),
];

struct Field {
    name: String,
    operator: &'static str,
    value: u32,
    text: Option<String>,
}

/// `None` if the bytes are no rule.
pub fn render(rule: &[u8]) -> Option<String> {
    let fields = fields_of(rule)?;
    let (list, action) = (named(&LISTS, word(rule, 0)? & !PREPEND_FLAG), named(&ACTIONS, word(rule, 1)?));
    let has_call = |call: u32| {
        word(rule, CALLS_AT + call as usize / 32).is_some_and(|bits| bits >> (call % 32) & 1 == 1)
    };
    // The last bits stand for classes of calls, which the kernel has expanded and cleared.
    let has_all_calls = (0..32 * (SLOTS as u32 - 1)).all(has_call);

    let is_watch = (list == "exit" && action == "always" && has_all_calls)
        && fields.first().is_some_and(|field| matches!(&*field.name, "path" | "dir"))
        && fields.iter().any(|field| field.name == "perm")
        && fields
            .iter()
            .all(|field| matches!(&*field.name, "path" | "dir" | "perm" | "key") && field.operator == "=");
    if is_watch {
        return Some(fields.iter().map(Field::as_watch_option).collect::<Vec<_>>().join(" "));
    }

    let (arches, others): (Vec<_>, Vec<_>) = fields.iter().partition(|field| field.name == "arch");
    let mut words = vec![format!("-a {action},{list}")];
    words.extend(arches.iter().map(|field| field.as_option()));
    if matches!(&*list, "exit" | "entry" | "io_uring") {
        let arch = arches.last().map(|field| field.value).or_else(own_arch).filter(|_| list != "io_uring");
        let name =
            |call| arch.and_then(|arch| syscall_name(arch, call)).map_or(call.to_string(), str::to_owned);
        let calls =
            || (0..32 * SLOTS as u32).filter(|&call| has_call(call)).map(name).collect::<Vec<_>>().join(",");
        let calls = if has_all_calls { "all".into() } else { calls() };
        words.extend((!calls.is_empty()).then(|| format!("-S {calls}")));
    }
    words.extend(others.iter().map(|field| field.as_option()));
    Some(words.join(" "))
}

fn fields_of(rule: &[u8]) -> Option<Vec<Field>> {
    let (count, mut texts) = (word(rule, 2)? as usize, rule.get(TEXTS_AT_BYTE..)?);
    let field = |index: usize| {
        let [number, value, operator] = [0, 1, 2].map(|table| word(rule, FIELDS_AT + table * SLOTS + index));
        let (number, value) = (number?, value?);
        let name = FIELDS.iter().find_map(|(first, names)| names.get(number.checked_sub(*first)? as usize));
        let text = match number {
            13..=17 | 19..=23 | 105 | 107 | 112 | 210 => Some(texts.split_off(..value as usize)?),
            _ => None,
        };
        Some(Field {
            name: name.map_or_else(|| format!("f{number}"), |&name| name.into()),
            operator: operator_symbol(operator?),
            value,
            text: text.map(|text| String::from_utf8_lossy(text).into_owned()),
        })
    };
    (count <= SLOTS).then(|| (0..count).map(field).collect())?
}

impl Field {
    fn as_option(&self) -> String {
        let Self { name, operator, value, .. } = self;
        match (&**name, COMPARISONS.get((*value as usize).wrapping_sub(1))) {
            ("key", _) => self.each_key(&format!("-F key{operator}")),
            ("field_compare", Some((left, right))) => format!("-C {left}{operator}{right}"),
            _ => format!("-F {name}{operator}{}", self.shown_value()),
        }
    }

    fn as_watch_option(&self) -> String {
        match &*self.name {
            "key" => self.each_key("-k "),
            "perm" => format!("-p {}", self.shown_value()),
            _ => format!("-w {}", self.shown_value()),
        }
    }

    fn each_key(&self, prefix: &str) -> String {
        self.shown_value()
            .split(KEY_SEPARATOR)
            .map(|key| format!("{prefix}{key}"))
            .collect::<Vec<_>>()
            .join(" ")
    }

    fn shown_value(&self) -> String {
        let (value, signed) = (self.value, self.value.cast_signed());
        let shown = match &*self.name {
            "arch" if arch_name(value).is_none() => Some(format!("0x{value:X}")),
            "arch" => Some(if value & WIDE_ARCH_FLAG == 0 { "b32" } else { "b64" }.into()),
            "a0" | "a1" | "a2" | "a3" => Some(format!("0x{value:X}")),
            "inode" => Some(value.to_string()),
            "msgtype" => record_type_name(value).map(Into::into),
            "exit" if signed < 0 => errno_name(signed.unsigned_abs()).map(|name| format!("-{name}")),
            "fstype" if value == 0x7472_6163 => Some("tracefs".into()),
            "fstype" if value == 0x6462_6720 => Some("debugfs".into()),
            "perm" => {
                let letters = [(4, 'r'), (2, 'w'), (1, 'x'), (8, 'a')].into_iter();
                Some(letters.filter(|(bit, _)| value & bit != 0).map(|(_, letter)| letter).collect())
            }
            _ => self.text.clone(),
        };
        shown.unwrap_or_else(|| signed.to_string())
    }
}

fn operator_symbol(bits: u32) -> &'static str {
    match bits >> 24 {
        0x08 => "&",
        0x10 => "<",
        0x20 => ">",
        0x30 => "!=",
        0x40 => "=",
        0x48 => "&=",
        0x50 => "<=",
        0x60 => ">=",
        _ => "?",
    }
}

fn named(names: &[&str], number: u32) -> String {
    names.get(number as usize).map_or_else(|| number.to_string(), |&name| name.into())
}

/// A rule without an `arch` field was written with this machine's names for calls.
fn own_arch() -> Option<u32> {
    arch_number(&rustix::system::uname().machine().to_string_lossy())
}
