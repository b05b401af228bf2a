//! Tells, for each event of one host, which thread did what. Learning and reduction both see a log this way.

mod context;
mod serials;
mod table;
mod threads;

use std::fmt;
use std::sync::Arc;

pub use context::Context;
pub(crate) use context::split_key;
use sealtrace_events::probe::{self, INCOMPLETE, Thread};
use sealtrace_events::reduced::{MATCH, MatchRecord, TemplateId};
use sealtrace_events::vocabulary::syscall_name;
use sealtrace_events::{Call, Event, Fields, Stamp};
pub(crate) use serials::Place;
use serials::Serials;
use table::Table;
use threads::{State, Threads};

use crate::calls;
use crate::template::{Name, Outcome, Step};

pub(crate) const NANOS_PER_MILLI: i64 = 1_000_000;
/// A clock that is set back looks like overlapping calls too, so the suspicion passes.
const OVERLAP_COUNTS_FOR: i64 = 60_000 * NANOS_PER_MILLI;
/// From here on, numbers are those of the x32 interface.
const X32: u32 = 0x4000_0000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ThreadKey {
    /// Counts the boots that the observer has seen.
    pub boot: u32,
    pub pid: u32,
    /// The pid again, in auditd's text.
    pub tid: u32,
}

/// Tells apart objects that have the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Identity {
    Inode {
        device: u64,
        inode: u64,
    },
    /// Whatever the descriptor has stood for since the event of this number.
    Since(u64),
}

/// Why a process in auditd's text is not reduced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Obstacle {
    Threads,
    SharedTable,
    UnknownClone,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Threads => "it has several threads, which auditd's text does not tell apart",
            Self::SharedTable => "it shares its descriptors with another process",
            Self::UnknownClone => {
                "it may have several threads, since auditd does not log the flags of clone3"
            }
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum What<'a> {
    /// A foldable call, as an exact step.
    Transfer(Step, Identity),
    /// Only auditd logs one as an event.
    Wait(&'static str),
    Other(Option<&'a str>),
    End,
    Match {
        template: TemplateId,
        count: u32,
    },
}

/// Times are nanoseconds since 1970. auditd gives only the entry, which then stands for the exit too.
#[derive(Clone, Debug)]
pub struct Seen<'a> {
    pub thread: ThreadKey,
    pub context: Arc<Context>,
    /// The thread is new, or its program, name, title, parent or credentials are.
    pub is_new_context: bool,
    pub obstacle: Option<Obstacle>,
    /// From the probe: the wait that came before, and its entry.
    pub after_wait: Option<(&'static str, i64)>,
    pub entered: i64,
    pub exited: i64,
    pub what: What<'a>,
}

/// Takes one host's events in the order of their serials. Its memory is bounded.
#[derive(Default)]
pub struct Observer {
    serials: Serials,
    threads: Threads,
    events: u64,
    boot: u32,
    breaks: u64,
    /// No descriptor has been followed since the last break.
    is_blank: bool,
}

impl Observer {
    /// `None` for an event that is neither a call nor a match.
    pub fn observe<'a>(&mut self, event: &Event<'a>) -> Option<Seen<'a>> {
        if event.records.first()?.has_own_serial() {
            return None;
        }
        self.events += 1;
        let place = self.serials.take(event.stamp);
        match place {
            Place::Next | Place::Behind => {}
            Place::AfterGap => self.interrupt(),
            Place::NewBoot => {
                (self.threads, self.boot) = (Threads::default(), self.boot.wrapping_add(1));
                self.interrupt();
            }
        }
        let seen = match &event.call {
            Some(call) => self.call(event, call, place == Place::Behind),
            None => self.matched(event),
        };
        let had_call = event.call.is_some() || event.record("PROCTITLE").is_some();
        if seen.is_none() && had_call && event.record(probe::PROCESS).is_none() && place != Place::Behind {
            // Some process did something, and the record that says which is damaged.
            self.interrupt();
        }
        seen
    }

    /// Rises with each gap and each boot. No instance reaches across one.
    pub fn breaks(&self) -> u64 {
        self.breaks
    }

    /// Events are missing here, so no descriptor is known any more.
    pub fn interrupt(&mut self) {
        self.breaks += 1;
        if !std::mem::replace(&mut self.is_blank, true) {
            self.threads.forget_descriptors(self.events);
        }
    }

    pub(crate) fn place(&self, stamp: Stamp) -> Place {
        self.serials.place(stamp)
    }

    pub(crate) fn boot(&self) -> u32 {
        self.boot
    }

    fn call<'a>(&mut self, event: &Event<'a>, call: &Call<'a>, is_behind: bool) -> Option<Seen<'a>> {
        let (pid, probed, now) = (call.pid?, Thread::of(event), self.events);
        let (tid, entered, exited) = times(event, pid, probed);
        let state = self.threads.get(pid, tid, call.ppid.filter(|_| probed.is_none()), now);
        let is_new_context = !state.context.is_of(event, call);
        if is_new_context {
            state.context = Arc::new(Context::of(event, call));
        }
        let previous_exit = std::mem::replace(&mut state.exited, exited);
        let wait = probed
            .and_then(|thread| thread.after_wait)
            .and_then(|wait| Some((calls::canonical(syscall_name(call.arch, wait.number)?)?, wait.entered)));
        let what = match call.name {
            Some("exit" | "exit_group") => What::End,
            _ if is_behind => What::Other(call.name),
            _ => classify(event, call, probed.is_none().then_some(&state.table)),
        };
        let mut obstacle = None;
        if probed.is_none() {
            if entered < previous_exit {
                state.overlapped = Some(entered);
            }
            if let What::Other(_) = what {
                follow(state, event, call, is_behind, now);
                self.is_blank = false;
            }
            let overlaps = state.overlapped.is_some_and(|when| entered - when < OVERLAP_COUNTS_FOR);
            obstacle = state.obstacle.or(overlaps.then_some(Obstacle::Threads));
        }
        let context = state.context.clone();
        match what {
            // A plain `exit` ends only one of the threads that share the pid.
            What::End if obstacle.is_none() || call.name == Some("exit_group") => {
                self.threads.remove(pid, tid)
            }
            What::Other(_) if probed.is_none() => _ = self.threads.follow_fork(pid, call),
            _ => {}
        }
        let after_wait = wait.filter(|(name, _)| calls::is_wait(name));
        let thread = ThreadKey { boot: self.boot, pid, tid };
        Some(Seen { thread, context, is_new_context, obstacle, after_wait, entered, exited, what })
    }

    fn matched<'a>(&mut self, event: &Event<'a>) -> Option<Seen<'a>> {
        let matched = MatchRecord::parse(event.record(MATCH)?)?;
        if let Some(replaced) = matched.replaced {
            self.serials.hidden = self.serials.hidden.max(replaced.last_serial);
        }
        let pid = Fields::new(matched.caller).value("pid")?.decimal()?;
        let probed = Thread::of(event);
        let (tid, entered, _) = times(event, pid, probed);
        Some(Seen {
            thread: ThreadKey { boot: self.boot, pid, tid },
            context: Arc::new(Context::named(matched.caller)),
            is_new_context: false,
            obstacle: None,
            after_wait: None,
            entered,
            exited: probed.map_or(matched.end * NANOS_PER_MILLI, |thread| thread.exited),
            what: What::Match { template: matched.template, count: matched.count },
        })
    }
}

/// The thread's id, the entry and the exit.
fn times(event: &Event<'_>, pid: u32, probed: Option<Thread>) -> (u32, i64, i64) {
    let stamped = event.stamp.millis.saturating_mul(NANOS_PER_MILLI);
    probed.map_or((pid, stamped, stamped), |thread| (thread.tid, thread.entered, thread.exited))
}

fn follow(state: &mut State, event: &Event<'_>, call: &Call<'_>, is_behind: bool, now: u64) {
    if is_behind || state.table.follow(event, call, now).is_none() {
        state.table = Table::unknown(now);
    }
    if matches!(call.name, Some("execve" | "execveat")) && !call.failed() && !is_behind {
        // The other threads are gone, and the table is its own, with whatever another process did to it.
        if state.obstacle.take() == Some(Obstacle::SharedTable) {
            state.table = Table::unknown(now);
        }
        (state.overlapped, state.has_executed) = (None, true);
    }
}

/// Without a `table`, the event is the probe's and describes its own object.
fn classify<'a>(event: &Event<'a>, call: &Call<'a>, table: Option<&Table>) -> What<'a> {
    // A match keeps only the call's name, from which expansion must find the same number again.
    let name = call.number.filter(|number| *number < X32).and_then(|number| syscall_name(call.arch, number));
    let known = || match name.and_then(calls::canonical)? {
        name if calls::is_foldable(name) => transfer(event, call, name, table),
        name if name.starts_with("futex") && !calls::futex_waits(call.args[1]?) => None,
        name => table.map(|_| What::Wait(name)),
    };
    known().unwrap_or(What::Other(call.name))
}

fn transfer<'a>(
    event: &Event<'_>,
    call: &Call<'_>,
    name: &'static str,
    table: Option<&Table>,
) -> Option<What<'a>> {
    let (number, result) = (call.int(0).filter(|number| *number >= 0)?, call.exit?);
    if call.success? != (result >= 0) || event.record("SOCKADDR").or(event.record(INCOMPLETE)).is_some() {
        return None;
    }
    let (object, identity) = match table {
        Some(table) => table.object(number),
        None => {
            let mut described = probe::descriptors(event);
            let (_, object, _) =
                described.next().filter(|first| first.0 == number && described.next().is_none())?;
            let device = u64::from(object.device.major) << 32 | u64::from(object.device.minor);
            let name = Some(Name::of(&object)).filter(|name| *name != Name::Unknown)?;
            (name, Identity::Inode { device, inode: object.inode })
        }
    };
    let size = call.args[2].filter(|_| calls::has_size(name));
    let step = Step { call: name, descriptor: Some(number), object, size, outcome: Outcome::Exactly(result) };
    Some(What::Transfer(step, identity))
}
