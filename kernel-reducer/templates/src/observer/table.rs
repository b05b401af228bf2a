//! A process's descriptors, as far as auditd's text shows them.

use std::sync::Arc;

use foldhash::HashMap;
use sealtrace_events::{Base, Call, Event, Operand, SocketAddress, join_path};

use super::Identity;
use crate::limits::MOST_NAME_BYTES;
use crate::template::Name;

const MOST_DESCRIPTORS: usize = 256;
/// Also `SOCK_CLOEXEC`, and the like for each call that takes one.
const O_CLOEXEC: u64 = 0o2000000;
const EINPROGRESS: u32 = 115;

#[derive(Clone)]
struct Open {
    name: Arc<Name>,
    identity: Identity,
    /// The event that gave the name.
    named: u64,
    closes_on_exec: bool,
}

#[derive(Clone, Default)]
pub(super) struct Table {
    /// A child shares its parent's until either changes it.
    open: Arc<HashMap<i32, Open>>,
    /// The event since which nothing has happened to the descriptors that are not listed.
    since: u64,
    /// Names given before this event are the parent's, and no fork has shown that they were inherited.
    doubted_before: u64,
}

impl Table {
    pub fn unknown(since: u64) -> Self {
        Self { since, ..Self::default() }
    }

    /// For a process that is first seen now. It may be a new child whose fork is yet to be logged, or an old one.
    pub fn perhaps_inherited(&self, now: u64) -> Self {
        Self { doubted_before: now, ..self.clone() }
    }

    pub fn confirm_inherited(&mut self, parent: &Self) {
        self.doubted_before = parent.doubted_before;
    }

    pub fn object(&self, number: i32) -> (Name, Identity) {
        match self.open.get(&number) {
            Some(open) if open.named < self.doubted_before => (Name::Unknown, open.identity),
            Some(open) => (Name::clone(&open.name), open.identity),
            None => (Name::Unknown, Identity::Since(self.since)),
        }
    }

    /// `now` numbers the event. `None` if the event lacks something that it should have.
    pub fn follow(&mut self, event: &Event<'_>, call: &Call<'_>, now: u64) -> Option<()> {
        let name = call.name?;
        let connects = name == "connect" && call.errno() == Some(EINPROGRESS);
        if call.failed() && !connects && name != "close" {
            return Some(());
        }
        let result = || i32::try_from(call.exit?).ok();
        let flag = |index: usize| call.args[index].is_some_and(|flags| flags & O_CLOEXEC != 0);
        let made = |name, closes_on_exec| Open {
            name: Arc::new(name),
            identity: Identity::Since(now),
            named: now,
            closes_on_exec,
        };
        let anonymous = |word: &str, closes| made(Name::Path(word.into()), closes);
        let (number, open) = match name {
            "open" | "openat" | "openat2" | "creat" => {
                let how = || event.record("OPENAT2")?.value("oflag");
                let how = || sealtrace_events::text::unsigned(how()?.bytes, 8);
                let closes = match name {
                    "open" => flag(1),
                    "openat" => flag(2),
                    _ => how().is_some_and(|flags| flags & O_CLOEXEC != 0),
                };
                let open = match self.opened(event, call) {
                    Some((name, identity)) => Open { identity, ..made(name, closes) },
                    None => made(Name::Unknown, closes),
                };
                (result()?, open)
            }
            "socket" => (result()?, made(Name::Socket, flag(1))),
            "accept" | "accept4" => (result()?, made(Name::Socket, name == "accept4" && flag(3))),
            "connect" => {
                let peer = match event.socket_address() {
                    Some(SocketAddress::Inet(peer)) => Name::Peer(peer),
                    _ => Name::Socket,
                };
                let earlier = self.open.get(&call.int(0)?).cloned();
                let open = made(peer, earlier.as_ref().is_some_and(|open| open.closes_on_exec));
                // Its duplicates lead to the new peer too.
                for copy in Arc::make_mut(&mut self.open).values_mut() {
                    if earlier.as_ref().is_some_and(|earlier| earlier.identity == copy.identity) {
                        *copy = Open { closes_on_exec: copy.closes_on_exec, ..open.clone() };
                    }
                }
                (call.int(0)?, open)
            }
            "pipe" | "pipe2" | "socketpair" => {
                let kind = if name == "socketpair" { Name::Socket } else { Name::Pipe };
                let (pair, open) = (event.record("FD_PAIR")?, made(kind, name != "pipe" && flag(1)));
                self.set(pair.value("fd0")?.decimal()?, open.clone(), now);
                (pair.value("fd1")?.decimal()?, open)
            }
            "eventfd" | "eventfd2" => (result()?, anonymous("[eventfd]", name == "eventfd2" && flag(1))),
            "timerfd_create" => (result()?, anonymous("[timerfd]", flag(1))),
            "dup" | "dup2" | "dup3" => (result()?, self.copy(call.int(0)?, name == "dup3" && flag(2), now)),
            "fcntl" | "fcntl64" => match call.int(1)? {
                command @ (F_DUPFD | F_DUPFD_CLOEXEC) => {
                    (result()?, self.copy(call.int(0)?, command == F_DUPFD_CLOEXEC, now))
                }
                F_SETFD if self.open.contains_key(&call.int(0)?) => {
                    (call.int(0)?, self.copy(call.int(0)?, call.int(2)? & 1 != 0, now))
                }
                _ => return Some(()),
            },
            // The number may come back by a call that is not logged, and is then another object.
            "close" if call.int(0)? >= 0 => (call.int(0)?, made(Name::Unknown, false)),
            "close_range" => {
                let range = call.int(0)?.cast_unsigned()..=call.int(1)?.cast_unsigned();
                self.retain(now, |number, _| !range.contains(&number.cast_unsigned()));
                return Some(());
            }
            "execve" | "execveat" => {
                self.retain(now, |_, open| !open.closes_on_exec);
                return Some(());
            }
            _ => return Some(()),
        };
        self.set(number, open, now);
        Some(())
    }

    fn opened(&self, event: &Event<'_>, call: &Call<'_>) -> Option<(Name, Identity)> {
        let item = event.subject(&event.paths())?;
        let directory = match Base::of(call, Operand::First) {
            Base::WorkingDirectory => event.working_directory().map(Vec::from),
            Base::Descriptor(number) => match self.object(number).0 {
                Name::Path(path) => Some(path),
                _ => None,
            },
            Base::Unknown => None,
        };
        let path = join_path(directory.as_deref(), item.name.as_deref()?)?;
        let identity = Identity::Inode { device: item.device?, inode: item.inode? };
        (path.len() <= MOST_NAME_BYTES).then(|| (Name::Path(path.into()), identity))
    }

    fn copy(&self, number: i32, closes_on_exec: bool, now: u64) -> Open {
        match self.open.get(&number) {
            Some(open) if *open.name != Name::Unknown => Open { closes_on_exec, ..open.clone() },
            _ => Open {
                name: Arc::new(Name::Unknown),
                identity: Identity::Since(now),
                named: now,
                closes_on_exec,
            },
        }
    }

    fn set(&mut self, number: i32, open: Open, now: u64) {
        if self.open.len() < MOST_DESCRIPTORS || self.open.contains_key(&number) {
            Arc::make_mut(&mut self.open).insert(number, open);
        } else {
            self.since = now;
        }
    }

    fn retain(&mut self, now: u64, keeps: impl Fn(i32, &Open) -> bool) {
        Arc::make_mut(&mut self.open).retain(|number, open| keeps(*number, open));
        self.since = now;
    }
}

const F_DUPFD: i32 = 0;
const F_SETFD: i32 = 2;
const F_DUPFD_CLOEXEC: i32 = 1030;
