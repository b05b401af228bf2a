//! The policy as TOML.

use std::fs;
use std::num::NonZeroU32;
use std::time::Duration;

use sealtrace_monitor_client::{Fields, Ops};
use serde::Deserialize;
use toml::Spanned;

use super::{DEFAULT_PATIENCE, Policy, Rights};

const VERSION: u32 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    version: Spanned<u32>,
    hold_seconds: Option<NonZeroU32>,
    default: Option<Spanned<Section>>,
    #[serde(default)]
    exception: Vec<Spanned<Section>>,
}

/// What it leaves out stays as it was.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Section {
    users: Vec<User>,
    groups: Vec<Group>,
    allow: Option<bool>,
    narrow: Option<bool>,
    only_descendants: Option<bool>,
    operations: Option<Vec<Operation>>,
    fields: Option<Vec<Field>>,
    synchronous: Option<bool>,
    reliable: Option<bool>,
    seal: Option<bool>,
    alert: Option<bool>,
    monitors: Option<u32>,
    rules: Option<u32>,
    buffer: Option<u32>,
    connections: Option<u32>,
    sealed_per_second: Option<u32>,
}

impl Policy {
    /// A fault comes with its line.
    pub fn parse(text: &str) -> Result<Self, String> {
        let at = |offset: usize, fault: &str| {
            let line = 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
            format!("line {line}: {fault}")
        };
        let file: File = toml::from_str(text)
            .map_err(|error| at(error.span().map_or(0, |span| span.start), error.message()))?;
        if *file.version.get_ref() != VERSION {
            return Err(at(file.version.span().start, &format!("this agent knows only version {VERSION}")));
        }
        if let Some(default) = file.default.as_ref().filter(|default| default.get_ref().names_someone()) {
            return Err(at(default.span().start, "`users` and `groups` belong in an [[exception]]"));
        }
        if let Some(exception) = file.exception.iter().find(|one| !one.get_ref().names_someone()) {
            return Err(at(exception.span().start, "this exception names no `users` and no `groups`"));
        }
        Ok(Self {
            patience: file
                .hold_seconds
                .map_or(DEFAULT_PATIENCE, |time| Duration::from_secs(time.get().into())),
            default: file.default.map(Spanned::into_inner).unwrap_or_default(),
            exceptions: file.exception.into_iter().map(Spanned::into_inner).collect(),
        })
    }
}

impl Section {
    fn names_someone(&self) -> bool {
        !(self.users.is_empty() && self.groups.is_empty())
    }

    pub fn is_for(&self, uid: u32, groups: &[u32]) -> bool {
        self.users.iter().any(|user| user.0 == uid)
            || self.groups.iter().any(|group| groups.contains(&group.0))
    }

    pub fn lay_over(&self, rights: &mut Rights) {
        macro_rules! copy {
            ($($key:ident)*) => { $(rights.$key = self.$key.unwrap_or(rights.$key);)* };
        }
        copy!(allow narrow only_descendants synchronous reliable seal alert);
        copy!(monitors rules buffer connections sealed_per_second);
        if let Some(operations) = &self.operations {
            rights.operations = operations.iter().fold(Ops::NONE, |all, one| all | one.0);
        }
        if let Some(fields) = &self.fields {
            rights.fields = fields.iter().fold(Fields::NONE, |all, one| all | one.0);
        }
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a name or a number")]
enum Account {
    Number(u32),
    Name(String),
}

impl Account {
    /// Reads the file itself, as a static binary has no name service.
    fn id(self, list: &str) -> Result<u32, String> {
        let name = match self {
            Self::Number(id) => return Ok(id),
            Self::Name(name) => name,
        };
        let accounts = fs::read(list).unwrap_or_default();
        let found = String::from_utf8_lossy(&accounts).lines().find_map(|line| {
            let mut parts = line.split(':');
            parts.next().filter(|&first| first == name).and(parts.nth(1))?.parse().ok()
        });
        found.ok_or_else(|| format!("{name:?} is not in {list} (a number also does)"))
    }
}

macro_rules! checked {
    ($name:ident($value:ty) from $raw:ty = $spelled:literal, $read:expr) => {
        #[derive(Clone, Debug, Deserialize)]
        #[serde(try_from = $spelled)]
        struct $name($value);

        impl TryFrom<$raw> for $name {
            type Error = String;
            fn try_from(raw: $raw) -> Result<Self, String> {
                $read(raw).map(Self)
            }
        }
    };
}

checked!(User(u32) from Account = "Account", |account: Account| account.id("/etc/passwd"));
checked!(Group(u32) from Account = "Account", |account: Account| account.id("/etc/group"));
checked!(Operation(Ops) from String = "String", operation);
checked!(Field(Fields) from String = "String", field);

fn operation(name: String) -> Result<Ops, String> {
    match name.as_str() {
        "file" => Ok(Ops::FILE),
        "socket" => Ok(Ops::SOCKET),
        "process" => Ok(Ops::PROCESS),
        _ => Ops::from_name(&name).ok_or_else(|| {
            let known: Vec<_> = (Ops::FILE | Ops::SOCKET | Ops::PROCESS).names().collect();
            format!("{name:?} is none of file, socket, process, {}", known.join(", "))
        }),
    }
}

fn field(name: String) -> Result<Fields, String> {
    Fields::from_name(&name).ok_or_else(|| {
        let known: Vec<_> = (Fields::USUAL | Fields::DATA).names().collect();
        format!("{name:?} is none of {}", known.join(", "))
    })
}
