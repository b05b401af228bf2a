//! PATH records, and what their names are relative to.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::call::Call;
use crate::line::Record;
use crate::text::unsigned;

const AT_FDCWD: i32 = -100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum NameType {
    Normal,
    Parent,
    Create,
    Delete,
    /// The lookup failed, or the kernel is too old to say.
    Unknown,
}

#[derive(Clone, Debug)]
pub struct PathItem<'a> {
    pub record: Record<'a>,
    pub name: Option<Cow<'a, [u8]>>,
    /// The major number in the upper half, the minor in the lower.
    pub device: Option<u64>,
    pub inode: Option<u64>,
    pub mode: Option<u32>,
    /// For a device file, the device that it stands for.
    pub special_device: Option<u64>,
    pub name_type: NameType,
}

impl<'a> PathItem<'a> {
    pub fn parse(record: &Record<'a>) -> Self {
        let (name, device, inode, mode, special_device) = Default::default();
        let mut item =
            Self { record: *record, name, device, inode, mode, special_device, name_type: NameType::Unknown };
        for (key, value) in record.fields() {
            match key {
                b"name" => item.name = value.string(),
                b"inode" => item.inode = unsigned(value.bytes, 10),
                b"dev" => item.device = device_number(value.bytes),
                b"rdev" => item.special_device = device_number(value.bytes),
                b"mode" => item.mode = unsigned(value.bytes, 8).and_then(|mode| mode.try_into().ok()),
                b"nametype" | b"objtype" => {
                    item.name_type = match value.bytes {
                        b"NORMAL" => NameType::Normal,
                        b"PARENT" => NameType::Parent,
                        b"CREATE" => NameType::Create,
                        b"DELETE" => NameType::Delete,
                        _ => NameType::Unknown,
                    };
                }
                b"cap_fp" if item.name_type != NameType::Unknown => break,
                _ => {}
            }
        }
        item
    }

    /// The `S_IFMT` bits of the mode.
    pub fn file_type(&self) -> Option<u32> {
        self.mode.map(|mode| mode & 0o170000)
    }

    pub fn is_directory(&self) -> bool {
        self.file_type() == Some(0o040000)
    }
}

pub(crate) fn device_number(text: &[u8]) -> Option<u64> {
    let colon = memchr::memchr(b':', text)?;
    let half = |digits| u32::try_from(unsigned(digits, 16)?).ok().map(u64::from);
    Some(half(&text[..colon])? << 32 | half(&text[colon + 1..])?)
}

/// The item that a call is about, out of all that it looked up on the way.
pub(crate) fn subject<'a>(items: &[PathItem<'a>], call_name: Option<&str>) -> Option<PathItem<'a>> {
    let operands = || items.iter().filter(|item| item.name_type != NameType::Parent);
    let chosen = match call_name {
        // The link's text is logged as an item too.
        Some("symlink" | "symlinkat") => operands().find(|item| item.name_type == NameType::Create),
        // Old kernels do not mark the parent, and give it the whole name.
        _ => operands().find(|item| item.name_type != NameType::Unknown || !item.is_directory()),
    };
    let mut subject = chosen.or_else(|| operands().next()).or(items.first())?.clone();
    if subject.name.is_none() {
        subject.name = operands().find_map(|item| item.name.clone());
    }
    Some(subject)
}

/// Which of a call's two names is meant: `rename` and `link` have a second one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    First,
    Second,
}

/// What a relative name starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    WorkingDirectory,
    Descriptor(i32),
    Unknown,
}

impl Base {
    pub fn of(call: &Call<'_>, operand: Operand) -> Self {
        let Some(name) = call.name else { return Self::Unknown };
        let argument = match name {
            "renameat" | "renameat2" | "linkat" | "move_mount" if operand == Operand::Second => 2,
            "symlinkat" => 1,
            "fanotify_mark" => 3,
            "openat" | "openat2" | "unlinkat" | "renameat" | "renameat2" | "linkat" | "mkdirat"
            | "mknodat" | "fchmodat" | "fchmodat2" | "fchownat" | "faccessat" | "faccessat2"
            | "readlinkat" | "execveat" | "newfstatat" | "fstatat" | "fstatat64" | "statx" | "utimensat"
            | "utimensat_time64" | "futimesat" | "name_to_handle_at" | "open_tree" | "open_tree_attr"
            | "move_mount" | "fspick" | "mount_setattr" | "setxattrat" | "getxattrat" | "listxattrat"
            | "removexattrat" | "file_getattr" | "file_setattr" => 0,
            "io_uring_enter" | "mq_open" | "mq_unlink" => return Self::Unknown,
            _ => return Self::WorkingDirectory,
        };
        match call.int(argument) {
            Some(AT_FDCWD) => Self::WorkingDirectory,
            Some(descriptor) => Self::Descriptor(descriptor),
            None => Self::Unknown,
        }
    }
}

/// Makes `name` absolute and drops its `.`, `..` and doubled slashes. `None` if it is relative and no
/// absolute `directory` is known. Symbolic links are not in the log, so `..` is taken literally.
pub fn join_path<'a>(directory: Option<&[u8]>, name: &'a [u8]) -> Option<Cow<'a, [u8]>> {
    let parts = |path: &'a [u8]| path.split(|&byte| byte == b'/');
    let directory = match name {
        [b'/', rest @ ..] if !parts(rest).any(|part| matches!(part, b"" | b"." | b"..")) => {
            return Some(Cow::Borrowed(name));
        }
        [b'/', ..] => &[],
        _ => directory.filter(|directory| directory.starts_with(b"/"))?,
    };
    let mut path = Vec::with_capacity(directory.len() + name.len() + 1);
    for part in directory.split(|&byte| byte == b'/').chain(parts(name)) {
        match part {
            b"" | b"." => {}
            b".." => path.truncate(memchr::memrchr(b'/', &path).unwrap_or(0)),
            _ => {
                path.push(b'/');
                path.extend_from_slice(part);
            }
        }
    }
    if path.is_empty() {
        path.push(b'/');
    }
    Some(Cow::Owned(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_made_absolute_only_from_a_known_base() {
        for (directory, name, expected) in [
            (Some("/srv/a"), ".././b c//d", Some("/srv/b c/d")),
            (Some("/"), "../../x/", Some("/x")),
            (None, "/a/./b", Some("/a/b")),
            (None, "/", Some("/")),
            (None, "x", None),
            (Some("(unreachable)/a"), "x", None),
        ] {
            let joined = join_path(directory.map(str::as_bytes), name.as_bytes());
            assert_eq!(joined.as_deref(), expected.map(str::as_bytes), "{name}");
        }
    }

    #[test]
    fn an_old_kernels_unnamed_item_takes_the_name_of_its_parent_entry() {
        let items = ["name=\"/w/log\" inode=1 mode=040755", "name=(null) inode=3 mode=0100644"]
            .map(|body| PathItem::parse(&Record::new(b"PATH", body.as_bytes())));
        let subject = subject(&items, Some("open")).unwrap();
        assert_eq!((subject.name.as_deref(), subject.inode), (Some(&b"/w/log"[..]), Some(3)));
    }
}
