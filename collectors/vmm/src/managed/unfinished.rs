//! Writes that have begun and not returned. What they wrote can be read before they do.

use std::collections::BTreeMap;

use sealtrace_events::probe::{Object, SystemCall};

use super::calls::name_of;
use super::holder::Inode;

pub const MOST_UNFINISHED: usize = 4096;
const AF_UNIX: u16 = 1;

/// By thread.
#[derive(Default)]
pub struct Unfinished(BTreeMap<u32, SystemCall>);

impl Unfinished {
    /// Gives the call back if there is no room for it.
    pub fn begin(&mut self, call: SystemCall) -> Option<SystemCall> {
        if self.0.len() == MOST_UNFINISHED {
            return Some(call);
        }
        self.0.insert(call.task.tid, call);
        None
    }

    pub fn end(&mut self, call: &SystemCall) {
        self.0.remove(&call.task.tid);
        if matches!(name_of(call), "exit_group" | "execve" | "execveat") && call.result.unwrap_or(0) >= 0 {
            self.0.retain(|_, write| write.task.pid != call.task.pid);
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &SystemCall> {
        self.0.values()
    }

    /// Those that may have fed this call, directly or through each other; the furthest first.
    pub fn feeding(&self, call: &SystemCall) -> Vec<SystemCall> {
        let (mut chain, mut next) = (vec![call], 0);
        // Each is taken once: a user can have thousands of threads wait on one pipe.
        let mut others: Vec<_> = self.all().collect();
        while let Some(&reader) = chain.get(next) {
            next += 1;
            if reads(reader) {
                chain.extend(others.extract_if(.., |write| shares_object(write, reader)));
            }
        }
        chain[1..].iter().rev().map(|&write| write.clone()).collect()
    }
}

fn reads(call: &SystemCall) -> bool {
    let name = name_of(call);
    let is_reading =
        ["read", "pread", "recv", "sendfile", "mmap"].iter().any(|start| name.starts_with(start))
            || matches!(name, "copy_file_range" | "splice" | "tee" | "vmsplice" | "ioctl");
    is_reading && !call.result.is_some_and(|result| (-4095..0).contains(&result))
}

fn shares_object(write: &SystemCall, read: &SystemCall) -> bool {
    write.descriptors.iter().any(|(_, into)| read.descriptors.iter().any(|(_, from)| may_reach(into, from)))
}

/// This only chooses what the builder is shown early. Whether two sockets are joined is for it to say.
fn may_reach(into: &Object, from: &Object) -> bool {
    match (&into.socket, &from.socket) {
        (Some(sender), Some(receiver)) if sender.family == AF_UNIX => {
            receiver.family == AF_UNIX && [0, from.inode].contains(&sender.peer)
        }
        (Some(sender), Some(receiver)) => match sender.remote.get(2..4) {
            None | Some([0, 0]) => receiver.family != AF_UNIX,
            port => port == receiver.local.get(2..4),
        },
        _ => Inode::of(into) == Inode::of(from),
    }
}
