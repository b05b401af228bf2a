//! Follows the kernel's holds, and turns their messages into entries. `bpf/matcher_holds.h` has the layouts.

use std::sync::Arc;

use foldhash::HashMap;
use sealtrace_events::probe::{Detail, Entry, Match, SystemCall, Task};
use sealtrace_events::reduced::Reason;

use super::tables::Loaded;
use crate::calls;
use crate::decoder::Decoder;
use crate::error::{Error, Result};
use crate::messages::{CallHead, Reader, kind};
use crate::ordering::{Ordering, Place};
use crate::probe::Item;

const HOLD: u8 = kind::MATCHER;
const FLUSHED: u8 = kind::MATCHER + 1;
const REPORT: u8 = kind::MATCHER + 2;
const RELEASE: u8 = kind::MATCHER + 3;

struct Hold {
    /// As it was then. A flush by the sweep can come after the news of another context.
    task: Option<Arc<Task>>,
    set: Option<Arc<Loaded>>,
    arch: u32,
    opened: u64,
    /// The kernel's count at the last report, and the place and the entry of the first call since.
    matched: u64,
    place: Place,
    entered: u64,
    flushed: Vec<(CallHead, Option<SystemCall>)>,
}

#[derive(Default)]
pub struct Holds {
    by_slot: HashMap<u8, Hold>,
    /// The sets that a message may still cite, oldest first.
    sets: Vec<Arc<Loaded>>,
}

impl Holds {
    pub fn add_set(&mut self, set: Loaded) {
        self.sets.push(Arc::new(set));
    }

    /// For when the ring is empty. A thread that was just then deciding can still cite the set before the last.
    pub fn forget_old_sets(&mut self) {
        if self.by_slot.is_empty() {
            self.sets.drain(..self.sets.len().saturating_sub(2));
        }
    }

    /// False until a set is loaded.
    pub fn may_exist(&self) -> bool {
        !self.sets.is_empty()
    }

    /// When the hold was opened that keeps the earliest place, and since when it has reported nothing.
    pub fn earliest(&self) -> Option<(u64, u64)> {
        self.by_slot.values().min_by_key(|hold| hold.place).map(|hold| (hold.opened, hold.entered))
    }

    pub fn receive(&mut self, message: &[u8], decoder: &mut Decoder, ordering: &mut Ordering) -> Result<()> {
        let mut reader = Reader::new(message);
        match (reader.u8()?, reader.u8()?) {
            (HOLD, slot) => self.open(slot, &mut reader, decoder, ordering),
            (FLUSHED, _) => {
                let head = CallHead::read(&mut Reader::new(message))?;
                let hold = self.by_slot.get_mut(&(head.lost as u8)).ok_or(Error::Malformed)?;
                hold.flushed.push((head, decoder.call(message)?));
                Ok(())
            }
            // The sweep's report can come after the thread's release.
            (REPORT, slot) => {
                self.by_slot.get_mut(&slot).map_or(Ok(()), |hold| hold.report(&mut reader, decoder, ordering))
            }
            (RELEASE, slot) => {
                let mut hold = self.by_slot.remove(&slot).ok_or(Error::Malformed)?;
                hold.report(&mut reader, decoder, ordering)?;
                self.flush(hold, ordering);
                Ok(())
            }
            _ => Err(Error::Malformed),
        }
    }

    /// `step` is how many calls were held when the instance that began with this one left its templates.
    pub fn add_deviation(&self, head: &CallHead, call: &mut SystemCall, step: usize) {
        let (member, reason, low_bits) =
            (head.deviation & 0xff, head.deviation >> 8 & 7, head.deviation >> 11);
        let Some(&reason) = reason.checked_sub(1).and_then(|index| Reason::ALL.get(usize::from(index)))
        else {
            return;
        };
        let set = self.sets.iter().rfind(|set| set.generation % 32 == u32::from(low_bits));
        if let Some(known) = set.and_then(|set| set.members.get(usize::from(member))) {
            call.details.push(Detail::Deviation {
                template: known.definition.clone(),
                step: step as u32,
                reason,
            });
        }
    }

    fn open(
        &mut self,
        slot: u8,
        reader: &mut Reader<'_>,
        decoder: &Decoder,
        ordering: &mut Ordering,
    ) -> Result<()> {
        let (call, tid, generation, _unused) = (reader.u16()?, reader.u32()?, reader.u32()?, reader.u32()?);
        let (matched, entered, exited) = (reader.u64()?, reader.u64()?, reader.u64()?);
        let hold = Hold {
            task: decoder.task(tid),
            set: self.sets.iter().rfind(|set| set.generation == generation).cloned(),
            arch: calls::arch(call),
            opened: exited,
            matched,
            place: ordering.keep(exited),
            entered,
            flushed: Vec::new(),
        };
        self.by_slot.insert(slot, hold).map_or(Ok(()), |_| Err(Error::Malformed))
    }

    fn flush(&self, hold: Hold, ordering: &mut Ordering) {
        let step = hold.flushed.len();
        for (head, call) in hold.flushed {
            let item = call.zip(hold.task.clone()).map_or(Item::Lost(1), |(mut call, task)| {
                call.task = task;
                self.add_deviation(&head, &mut call, step);
                Item::Entry(Entry::Call(call))
            });
            ordering.insert(hold.place.or_later(head.exited), item);
        }
        ordering.free(hold.place);
    }
}

impl Hold {
    fn report(&mut self, reader: &mut Reader<'_>, decoder: &Decoder, ordering: &mut Ordering) -> Result<()> {
        let (member, _unused, matched) = (reader.u16()?, reader.u32()?, reader.u64()?);
        let (ended, entered, exited) = (reader.u64()?, reader.u64()?, reader.u64()?);
        if matched <= self.matched {
            return Ok(());
        }
        let count = u32::try_from(matched - self.matched).map_err(|_| Error::Malformed)?;
        let known =
            self.set.as_ref().and_then(|set| set.members.get(usize::from(member))).ok_or(Error::Malformed)?;
        let objects: Vec<_> = std::iter::from_fn(|| reader.u64().ok()).collect();
        let bound =
            |&(number, binding): &(i32, usize)| Some((number, decoder.object(*objects.get(binding)?)?));
        let item = self.task.clone().map_or(Item::Lost(u64::from(count) * u64::from(known.calls)), |task| {
            Item::Entry(Entry::Match(Match {
                task,
                arch: self.arch,
                template: known.definition.clone(),
                count,
                calls: known.calls,
                began: decoder.time(self.entered),
                ended: decoder.time(ended),
                descriptors: known.descriptors.iter().filter_map(bound).collect(),
            }))
        });
        ordering.insert(self.place, item);
        ordering.shift(&mut self.place, exited);
        (self.matched, self.entered) = (matched, entered);
        Ok(())
    }
}
