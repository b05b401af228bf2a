//! One monitor's events, from the ring to its word that it has handled them. No I/O, and no clock.

use std::collections::VecDeque;
use std::mem;

use foldhash::HashMap;
use sealtrace_monitor_client::wire::{self, Reply};
use sealtrace_monitor_client::{Event, Spec};

/// How far past its buffer a reliable monitor may fall before the probe stops a process visibly. The quiet
/// hold begins at the buffer, and this is the time that it gets.
const HEADROOM: u64 = 32_768;
const EVENTS_A_FRAME: usize = 64;
/// A batch goes at this size, whatever its timeout.
const LARGEST_BATCH: usize = 256 << 10;
/// Unsent bytes count like a full buffer from here on.
const FULL_BYTES: usize = 8 << 20;
/// Only a process that escapes every hold gets this far.
pub const MOST_BYTES: usize = 32 << 20;

#[derive(Default)]
pub struct Queue {
    buffer: u64,
    headroom: u64,
    /// Out of the ring; of those, accepted; of those, handled.
    pub received: u64,
    pub accepted: u64,
    handled: u64,
    /// Each waiting thread, and how many events must be handled before it may go on.
    waiting: HashMap<u32, u64>,
    is_full: bool,
    unframed: Vec<Event>,
    batch: Vec<u8>,
    batched: u64,
    outbox: VecDeque<u8>,
}

impl Queue {
    pub fn new(spec: &Spec) -> Self {
        let headroom = if spec.rules.iter().all(|rule| rule.droppable) { 0 } else { HEADROOM };
        Self { buffer: spec.buffer.into(), headroom, ..Self::default() }
    }

    /// A refused event is counted, in `received - accepted`.
    pub fn offer(&mut self, event: Event, is_droppable: bool) -> bool {
        self.received += 1;
        if self.bytes() >= MOST_BYTES || is_droppable && self.has_no_room() {
            return false;
        }
        self.accepted += 1;
        self.batched += 1;
        self.unframed.push(event);
        if self.unframed.len() >= EVENTS_A_FRAME {
            self.frame_events();
        }
        self.is_full |= self.has_no_room();
        if self.batched >= self.buffer.div_ceil(2) || self.batch.len() >= LARGEST_BATCH {
            self.end_batch();
        }
        true
    }

    /// The thread waits for the latest event.
    pub fn await_latest(&mut self, tid: u32) {
        self.waiting.insert(tid, self.accepted);
    }

    pub fn end_batch(&mut self) {
        self.frame_events();
        self.outbox.extend(&self.batch);
        self.batch.clear();
        self.batched = 0;
    }

    /// After all events so far.
    pub fn say(&mut self, reply: &Reply) {
        self.frame_events();
        wire::frame(reply, &mut self.batch);
        self.end_batch();
    }

    /// Fails if that is more than the monitor was sent.
    pub fn handle(&mut self, events: u32) -> bool {
        let handled = self.handled + u64::from(events);
        if handled > self.accepted - self.batched {
            return false;
        }
        self.handled = handled;
        self.waiting.retain(|_, needed| *needed > handled);
        // Not at the first free place, or each event would cost a hold.
        self.is_full &= self.backlog() > self.buffer / 2 || self.bytes() > FULL_BYTES / 2;
        true
    }

    /// Whether whoever adds a reliable event is to be held.
    pub fn is_full(&self) -> bool {
        self.is_full
    }

    pub fn is_awaited_by(&self, tid: u32) -> bool {
        self.waiting.contains_key(&tid)
    }

    pub fn forget_waiting(&mut self) {
        self.waiting.clear();
    }

    /// How many events the probe may have produced in all.
    pub fn allowed(&self) -> u64 {
        let room = if self.bytes() >= FULL_BYTES { 0 } else { self.buffer + self.headroom };
        self.received - self.backlog() + room
    }

    pub fn bytes(&self) -> usize {
        self.outbox.len() + self.batch.len()
    }

    pub fn unsent(&self) -> &[u8] {
        self.outbox.as_slices().0
    }

    pub fn sent(&mut self, bytes: usize) {
        self.outbox.drain(..bytes);
        if self.outbox.is_empty() {
            self.outbox.shrink_to(2 * LARGEST_BATCH);
        }
    }

    pub fn into_unsent(self) -> Vec<u8> {
        self.outbox.into()
    }

    fn backlog(&self) -> u64 {
        self.accepted - self.handled
    }

    fn has_no_room(&self) -> bool {
        self.backlog() >= self.buffer || self.bytes() >= FULL_BYTES
    }

    fn frame_events(&mut self) {
        if !self.unframed.is_empty() {
            wire::frame(&Reply::Events(mem::take(&mut self.unframed)), &mut self.batch);
        }
    }
}
