//! What comes out of the ring.

use std::time::{Duration, Instant, SystemTime};

use sealtrace_monitor_client::Event;

use super::error::{Error, Result};
use super::layout::{HitHead, Notice, message, split, verdict};
use super::tables::since_boot;
use super::{Kernel, Slot, decode};

const CHORES_EVERY: Duration = Duration::from_secs(5);

const OVERFLOW: &str = "too many files have left the watched folders, or have names outside them; \
                        further ones are watched only under their names inside";
const MISSED: &str = "the kernel skipped a hook, for want of memory or because it had preempted it; \
                      an event may be missing";

#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "nearly every item is a hit")]
pub enum Item {
    Hit(Hit),
    /// The thread has been sent a stop, and is in [`Stops`](super::Stops).
    Stopped {
        tid: u32,
        pid: u32,
    },
    /// The rule's file has been deleted, or its filesystem unmounted.
    RuleRemoved {
        slot: Slot,
        rule: usize,
    },
    Notice {
        slot: Slot,
        text: &'static str,
    },
}

#[derive(Debug)]
pub struct Hit {
    pub slot: Slot,
    pub tid: u32,
    pub pid: u32,
    /// A stop follows at the end of the call, if the thread can be stopped.
    pub synchronous: bool,
    pub event: Event,
}

impl Kernel {
    /// It never waits, and gives nothing of a monitor that has been removed.
    #[expect(clippy::should_implement_trait, reason = "more can follow a None, unlike in an iterator")]
    pub fn next(&mut self) -> Result<Option<Item>> {
        loop {
            if let Some(item) = self.pending.pop_front() {
                return Ok(Some(item));
            }
            let Some(bytes) = self.ring.next() else { break };
            let (notice, _) = split::<Notice>(&bytes).ok_or(Error::Malformed)?;
            let slot = Slot { index: notice.slot, serial: notice.serial };
            let live = self.monitors.get(slot.index as usize).and_then(Option::as_ref);
            let item = match (notice.kind, live.filter(|live| live.slot == slot)) {
                (message::STOPPED, _) => Item::Stopped { tid: notice.tid, pid: notice.pid },
                (_, None) => continue,
                (message::HIT, _) => {
                    let booted = *self.booted.get_or_insert_with(|| SystemTime::now() - since_boot());
                    Item::Hit(hit(slot, &bytes, booted).ok_or(Error::Malformed)?)
                }
                (message::GONE, Some(live)) => {
                    let places = live.files.get(&notice.inode).into_iter().flat_map(|file| &file.places);
                    self.pending.extend(places.map(|&rule| Item::RuleRemoved { slot, rule }));
                    continue;
                }
                (message::OVERFLOW, _) => Item::Notice { slot, text: OVERFLOW },
                _ => return Err(Error::Malformed),
            };
            return Ok(Some(item));
        }
        if self.last_chores.elapsed() >= CHORES_EVERY {
            self.do_chores()?;
        }
        Ok(self.pending.pop_front())
    }

    fn do_chores(&mut self) -> Result<()> {
        self.last_chores = Instant::now();
        // The wall clock may have been set.
        self.booted = None;
        let misses = self.tables.misses.get(0)? + self.identifier.programs().skips();
        if misses > std::mem::replace(&mut self.misses, misses) {
            let slots = self.monitors.iter().flatten().map(|live| live.slot);
            self.pending.extend(slots.map(|slot| Item::Notice { slot, text: MISSED }));
        }
        self.identifier.programs().provide(self.needs())
    }
}

fn hit(slot: Slot, bytes: &[u8], booted: SystemTime) -> Option<Hit> {
    let (head, tail) = split::<HitHead>(bytes)?;
    let synchronous = head.verdict & verdict::SYNCHRONOUS != 0;
    Some(Hit { slot, tid: head.tid, pid: head.pid, synchronous, event: decode::event(&head, tail, booted)? })
}
