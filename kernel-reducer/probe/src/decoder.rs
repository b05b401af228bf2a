//! Turns the ring's messages into calls.

use std::sync::Arc;

use sealtrace_events::probe::{Object, SystemCall, Task, Wait};

use crate::calls::{self, X32_BIT};
use crate::clock::Clock;
use crate::definitions::Definitions;
use crate::details::Details;
use crate::error::Result;
use crate::messages::{CallHead, ObjectMessage, Part, Reader, read_thread};
use crate::swaps::Swaps;

const DEFINITIONS_AN_EPOCH: usize = 16_384;
/// The matcher can cite a definition for as long as it holds an event, which is well within this.
const SHORTEST_EPOCH_NANOS: u64 = 5_000_000_000;
/// Bounds the memory in a flood of new names, when an epoch may be shorter than that.
const MOST_BYTES_AN_EPOCH: usize = 128 << 20;

#[derive(Clone, PartialEq)]
pub struct Defined {
    pub object: Arc<Object>,
    pub is_cut: bool,
    pub is_absent: bool,
}

pub type Objects = Definitions<u64, Defined>;

#[derive(Default)]
pub struct Decoder {
    pub clock: Clock,
    tasks: Definitions<u32, Arc<Task>>,
    objects: Objects,
    swaps: Swaps,
    epoch_began: u64,
    bytes_in_epoch: usize,
    latest_exit: u64,
}

impl Decoder {
    pub fn task(&self, tid: u32) -> Option<Arc<Task>> {
        self.tasks.get(&tid).cloned()
    }

    pub fn object(&self, id: u64) -> Option<Arc<Object>> {
        self.objects.get(&id).map(|defined| defined.object.clone())
    }

    pub fn time(&self, since_boot: u64) -> i64 {
        self.clock.wall(since_boot)
    }

    pub fn define_object(&mut self, message: &[u8]) -> Result<()> {
        let ObjectMessage { id, object, is_cut, is_absent } = ObjectMessage::read(message)?;
        self.bytes_in_epoch += message.len() + size_of::<Object>();
        self.objects.define(id, Defined { object: Arc::new(object), is_cut, is_absent });
        Ok(())
    }

    pub fn define_thread(&mut self, message: &[u8]) -> Result<()> {
        let (mut task, program) = read_thread(message)?;
        if let Some(program) = self.objects.get(&program) {
            task.executable.clone_from(&program.object.path);
        } else if let Some(earlier) = self.tasks.get(&task.pid) {
            // A process that is ending has no memory left to read these from.
            (task.executable, task.title) = (earlier.executable.clone(), earlier.title.clone());
        }
        self.bytes_in_epoch += message.len() + task.executable.len() + size_of::<Task>();
        self.remember(Arc::new(task));
        Ok(())
    }

    pub fn remember(&mut self, task: Arc<Task>) {
        self.tasks.define(task.tid, task);
    }

    /// `None` if its thread is not defined, which makes it a lost event.
    pub fn call(&mut self, message: &[u8]) -> Result<Option<SystemCall>> {
        let mut reader = Reader::new(message);
        let head = CallHead::read(&mut reader)?;
        self.latest_exit = head.exited;
        let Some(task) = self.task(head.tid) else { return Ok(None) };
        let mut call = SystemCall {
            task,
            arch: calls::arch(head.index),
            number: calls::number(head.index) | if head.has(CallHead::X32) { X32_BIT } else { 0 },
            entered: self.time(head.entered),
            exited: self.time(head.exited),
            args: head.args,
            result: (!head.has(CallHead::NO_RESULT)).then_some(head.result),
            after_wait: (head.after_wait)
                .map(|(index, entered)| Wait { number: calls::number(index), entered: self.time(entered) }),
            descriptors: Vec::new(),
            details: Vec::new(),
        };
        let mut details = Details::new(&head, &mut call, &self.objects, &mut self.swaps);
        while !reader.is_empty() {
            details.add(&Part::read(&mut reader)?)?;
        }
        details.finish();
        Ok(Some(call))
    }

    /// Measured in the ring's time, so that an epoch is not cut short while the reader is behind.
    pub fn wants_new_epoch(&self) -> bool {
        let is_old = self.latest_exit > self.epoch_began + SHORTEST_EPOCH_NANOS;
        self.objects.in_this_epoch() + self.tasks.in_this_epoch() > DEFINITIONS_AN_EPOCH
            && (is_old || self.bytes_in_epoch > MOST_BYTES_AN_EPOCH)
    }

    /// The kernel has been told to define everything anew from this time on.
    pub fn begin_epoch(&mut self, since_boot: u64) {
        (self.epoch_began, self.bytes_in_epoch) = (since_boot, 0);
        self.tasks.begin_epoch();
        self.objects.begin_epoch();
    }
}

#[cfg(test)]
mod tests;
