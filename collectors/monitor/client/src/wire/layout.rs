//! How specifications, events and messages are laid out: a code for the variant, if there is a
//! choice, and then the parts in the order written here.

use std::net::Ipv6Addr;

use super::codec::{UNKNOWN, laid_out_as, put_list, take_list};
use super::{MAX_BUFFER, MAX_DEPTH, MAX_RULES, MAX_TERMS, VERSION};
use super::{Malformed, Reply, Request, Wire};
use crate::{Action, Event, Fields, FileId, Id, Ids, Network, Object, Ops};
use crate::{Processes, Rule, Scope, Spec};

const IDS: [Id; 4] = [Id::Real, Id::Effective, Id::Saved, Id::FileSystem];
const SCOPES: [Scope; 4] = [Scope::Itself, Scope::Below, Scope::Tree, Scope::Ignore];

laid_out_as!(Ops, u32, |ops| ops.bits(), |bits| Ops::from_bits(bits));
laid_out_as!(Fields, u32, |fields| fields.bits(), |bits| Fields::from_bits(bits));
laid_out_as!(Action, u8, |action| (*action as u8), |code| Action::from_code(code));
laid_out_as!(Id, u8, |id| (*id as u8), |code| IDS.get(usize::from(code)).copied());
laid_out_as!(Scope, u8, |scope| (*scope as u8), |code| SCOPES.get(usize::from(code)).copied());

macro_rules! put {
    ($out:ident: $($part:expr),*) => {{ $($part.put($out);)* }};
}

macro_rules! record {
    ($type:ty: $($field:ident),*) => {
        impl Wire for $type {
            #[inline]
            fn put(&self, out: &mut Vec<u8>) {
                $(self.$field.put(out);)*
            }
            #[inline]
            fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
                Ok(Self { $($field: Wire::take(input)?),* })
            }
        }
    };
}

record!(FileId: device, inode);
record!(Ids: real, effective, saved, file_system);
record!(Rule: object, ops, fields, synchronous, droppable);

impl Wire for Object {
    fn put(&self, out: &mut Vec<u8>) {
        match self {
            Self::File(path, scope) => put!(out: 0u8, path, scope),
            Self::Socket(network, ports) => {
                let (first, prefix) = network.mapped();
                put!(out: 1u8, first.to_bits(), prefix, ports.start(), ports.end());
            }
            Self::Process => put!(out: 2u8),
        }
    }

    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        Ok(match u8::take(input)? {
            0 => Self::File(Wire::take(input)?, Wire::take(input)?),
            1 => {
                let first = Ipv6Addr::from(u128::take(input)?);
                let network = Network::new(first.into(), u8::take(input)?).ok_or(UNKNOWN)?;
                Self::Socket(network, u16::take(input)?..=u16::take(input)?)
            }
            2 => Self::Process,
            _ => return Err(UNKNOWN),
        })
    }
}

impl Wire for Processes {
    fn put(&self, out: &mut Vec<u8>) {
        match self {
            Self::All => put!(out: 0u8),
            Self::User(id, user) => put!(out: 1u8, id, user),
            Self::Group(id, group) => put!(out: 2u8, id, group),
            Self::Pid(pid) => put!(out: 3u8, pid),
            Self::DescendantsOf(pid) => put!(out: 4u8, pid),
            Self::Executable(path) => put!(out: 5u8, path),
            Self::And(parts) | Self::Or(parts) => {
                out.push(if matches!(self, Self::And(_)) { 6 } else { 7 });
                put_list(parts, out);
            }
            Self::Not(part) => put!(out: 8u8, part),
        }
    }

    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        take_term(input, MAX_DEPTH, &mut { MAX_TERMS })
    }
}

fn take_term(input: &mut &[u8], depth: usize, terms: &mut usize) -> Result<Processes, Malformed> {
    let too_large = Malformed::Because("the choice of processes is too long or too deep");
    let depth = depth.checked_sub(1).ok_or(too_large)?;
    *terms = terms.checked_sub(1).ok_or(too_large)?;
    let mut part = |input: &mut &[u8]| take_term(input, depth, terms);
    Ok(match u8::take(input)? {
        0 => Processes::All,
        1 => Processes::User(Wire::take(input)?, Wire::take(input)?),
        2 => Processes::Group(Wire::take(input)?, Wire::take(input)?),
        3 => Processes::Pid(Wire::take(input)?),
        4 => Processes::DescendantsOf(Wire::take(input)?),
        5 => Processes::Executable(Wire::take(input)?),
        6 => Processes::And(take_list(input, MAX_TERMS, part)?),
        7 => Processes::Or(take_list(input, MAX_TERMS, part)?),
        8 => !part(input)?,
        _ => return Err(UNKNOWN),
    })
}

impl Wire for Spec {
    fn put(&self, out: &mut Vec<u8>) {
        put!(out: self.name, self.processes);
        put_list(&self.rules, out);
        put!(out: self.buffer, self.timeout, self.seal, self.alert);
    }

    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        Ok(Self {
            name: Wire::take(input)?,
            processes: Wire::take(input)?,
            rules: take_list(input, MAX_RULES, Rule::take)?,
            buffer: Wire::take(input)?,
            timeout: Wire::take(input)?,
            seal: Wire::take(input)?,
            alert: Wire::take(input)?,
        })
    }
}

/// After the fixed part, a `u32` has a bit for each optional field that follows.
macro_rules! event {
    ($($bit:literal $field:ident),*) => {
        impl Wire for Event {
            fn put(&self, out: &mut Vec<u8>) {
                let present = 0 $(| u32::from(self.$field.is_some()) << $bit)*;
                put!(out: self.action, self.rule, self.ops, self.truncated, self.withheld, present);
                $(if let Some(value) = &self.$field {
                    value.put(out);
                })*
            }

            fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
                let (action, rule) = (Wire::take(input)?, Wire::take(input)?);
                let (ops, truncated) = (Wire::take(input)?, Wire::take(input)?);
                let (withheld, present) = (Wire::take(input)?, u32::take(input)?);
                if present & !(0 $(| 1 << $bit)*) != 0 {
                    return Err(UNKNOWN);
                }
                Ok(Self {
                    action, rule, ops, truncated, withheld,
                    $($field: if present & 1 << $bit == 0 { None } else { Some(Wire::take(input)?) }),*
                })
            }
        }
    };
}

event!(
    0 time, 1 pid, 2 tid, 3 user, 4 group, 5 command, 6 program, 7 file, 8 path, 9 new_path,
    10 size, 11 data, 12 mode, 13 address, 14 protocol, 15 other_pid, 16 signal, 17 exit_code
);

impl Wire for Request {
    fn put(&self, out: &mut Vec<u8>) {
        match self {
            Self::Create(spec) => put!(out: 0u8, VERSION, spec),
            Self::Handled(events) => put!(out: 1u8, events),
            Self::Enable => put!(out: 2u8),
            Self::Disable => put!(out: 3u8),
            Self::Flush => put!(out: 4u8),
        }
    }

    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        Ok(match u8::take(input)? {
            0 => match u16::take(input)? {
                VERSION => Self::Create(Wire::take(input)?),
                other => return Err(Malformed::Version(other)),
            },
            1 => Self::Handled(Wire::take(input)?),
            2 => Self::Enable,
            3 => Self::Disable,
            4 => Self::Flush,
            _ => return Err(UNKNOWN),
        })
    }
}

impl Wire for Reply {
    fn put(&self, out: &mut Vec<u8>) {
        match self {
            Self::Refused(reason) => put!(out: 0u8, reason),
            Self::Created { id, narrowed } => {
                put!(out: 1u8, id);
                put_list(narrowed, out);
            }
            Self::Events(events) => {
                put!(out: 2u8);
                put_list(events, out);
            }
            Self::Dropped(events) => put!(out: 3u8, events),
            Self::RuleRemoved(rule) => put!(out: 4u8, rule),
            Self::Done => put!(out: 5u8),
            Self::Ended(reason) => put!(out: 6u8, reason),
            Self::Notice(text) => put!(out: 7u8, text),
        }
    }

    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        Ok(match u8::take(input)? {
            0 => Self::Refused(Wire::take(input)?),
            1 => Self::Created {
                id: Wire::take(input)?,
                narrowed: take_list(input, 8 * MAX_RULES, String::take)?,
            },
            2 => Self::Events(take_list(input, MAX_BUFFER as usize, Event::take)?),
            3 => Self::Dropped(Wire::take(input)?),
            4 => Self::RuleRemoved(Wire::take(input)?),
            5 => Self::Done,
            6 => Self::Ended(Wire::take(input)?),
            7 => Self::Notice(Wire::take(input)?),
            _ => return Err(UNKNOWN),
        })
    }
}
