//! A call's names, with the roles that the kernel's audit gives them in PATH records.

use std::sync::Arc;

use sealtrace_events::NameType;
use sealtrace_events::probe::{Detail, Object, SystemCall};

use crate::decoder::Defined;
use crate::details::incomplete;
use crate::plan::Role;

/// What a call has done with its names.
#[derive(Clone, Copy)]
pub struct Naming {
    pub roles: [Role; 2],
    pub succeeded: bool,
    pub created: bool,
    pub exchanged: bool,
}

#[derive(Default)]
pub struct Operand<'a> {
    pub given: &'a [u8],
    /// The folder that a relative name starts from.
    pub base: Option<&'a Defined>,
    pub found: Option<&'a Defined>,
    /// What a rename's new name leads to afterwards.
    pub after: Option<&'a Defined>,
}

impl Operand<'_> {
    /// The resolved name, or else the given one. Its `..` stay, since a link may come before them.
    fn name(&self) -> Vec<u8> {
        let resolved = self.found.or(self.after).map(|found| &found.object.path);
        if let Some(path) = resolved.filter(|path| path.starts_with(b"/")) {
            return path.clone();
        }
        let Some(base) = self.base.map(|base| &base.object.path).filter(|path| path.starts_with(b"/")) else {
            return self.given.into();
        };
        let parts = self.given.split(|&byte| byte == b'/').filter(|part| !matches!(*part, b"" | b"."));
        let mut name = base.clone();
        for part in parts {
            if name.len() > 1 {
                name.push(b'/');
            }
            name.extend(part);
        }
        name
    }
}

fn present(defined: Option<&Defined>) -> Option<Arc<Object>> {
    defined.filter(|defined| !defined.is_absent).map(|defined| defined.object.clone())
}

pub fn add_paths(
    call: &mut SystemCall,
    naming: Naming,
    operands: &[Option<Operand<'_>>; 2],
    programs: &[&Defined],
) {
    let Naming { roles, succeeded, created, exchanged } = naming;
    if let ([_, Role::Replace], [Some(old), Some(new)], true) = (roles, operands, succeeded) {
        return add_rename(call, exchanged, old, new);
    }
    for (role, operand) in roles.into_iter().zip(operands) {
        let Some(operand) = operand else { continue };
        let object = present(operand.found);
        let role = match role {
            Role::Text => NameType::Unknown,
            _ if !succeeded && object.is_none() => NameType::Unknown,
            Role::Delete if succeeded => NameType::Delete,
            Role::Create if succeeded => NameType::Create,
            Role::Open if created => NameType::Create,
            _ => NameType::Normal,
        };
        add_path(call, operand.name(), role, object);
    }
    for program in programs {
        add_path(call, program.object.path.clone(), NameType::Normal, present(Some(program)));
    }
}

fn add_rename(call: &mut SystemCall, exchanged: bool, old: &Operand<'_>, new: &Operand<'_>) {
    let (moved, replaced) = (present(old.found).or_else(|| present(new.after)), present(new.found));
    let identity = |object: &Option<Arc<Object>>| object.as_ref().map(|object| (object.device, object.inode));
    // Between two names of one file, a rename does nothing.
    if moved.is_some() && identity(&moved) == identity(&replaced) {
        add_path(call, old.name(), NameType::Normal, moved);
        return add_path(call, new.name(), NameType::Normal, replaced);
    }
    add_path(call, old.name(), NameType::Delete, moved.clone());
    if replaced.is_some() {
        add_path(call, new.name(), NameType::Delete, replaced.clone());
    }
    add_path(call, new.name(), NameType::Create, moved);
    if exchanged {
        add_path(call, old.name(), NameType::Create, replaced);
    }
}

fn add_path(call: &mut SystemCall, name: Vec<u8>, role: NameType, object: Option<Arc<Object>>) {
    if object.is_none() && role != NameType::Unknown {
        incomplete(call, "inode");
    }
    call.details.push(Detail::Path { name, role, object });
}
