//! A guest as a source for the sealing loop.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use sealtrace_events::probe::Entry;
use sealtrace_evidence::Gap;
use sealtrace_vmm::{Options, Tracer};

use super::saved::{Body, Saved};
use super::watching::{self, Desk, MOST_WAITING, Watch, now};
use crate::error::{Result, spawn, tell};
use crate::source::{GuestPosition, Item, Positions, Source, Start};
use crate::state::State;

/// Each batch costs a write of the managed set, so they are taken no oftener, and less often if the set is large.
const BETWEEN_BATCHES: Duration = Duration::from_millis(500);
const LONGEST_BETWEEN_BATCHES: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(10);

pub struct GuestSource {
    desk: Arc<Desk>,
    stop: Arc<AtomicBool>,
    state: State,
    rules: Vec<u8>,
    /// The entries that no durable block is known to hold, and how many came before them.
    unsealed: VecDeque<(Entry, u32)>,
    earlier: u64,
    gaps: VecDeque<Gap>,
    /// Of what has been given out.
    position: GuestPosition,
    /// The time up to which the batch in hand reaches.
    batch_until: Option<i64>,
    next_batch: Instant,
    /// The entries in the block that is being closed.
    noted: Cell<u64>,
    is_attached: bool,
    is_drained: bool,
    is_unsaved: bool,
}

impl GuestSource {
    /// `position` is that of the log's last block.
    pub fn new(
        desk: Arc<Desk>,
        stop: Arc<AtomicBool>,
        state: State,
        rules: Vec<u8>,
        saved: Saved,
        position: GuestPosition,
    ) -> Self {
        let (earlier, unsealed) = (saved.earlier, VecDeque::from(saved.entries));
        let entries = position.entries.clamp(earlier, earlier + unsealed.len() as u64);
        Self {
            desk,
            stop,
            state,
            rules,
            unsealed,
            earlier,
            gaps: VecDeque::new(),
            position: GuestPosition { entries, ..position },
            batch_until: position.watched_until,
            next_batch: Instant::now(),
            noted: Cell::new(entries),
            is_attached: false,
            is_drained: false,
            is_unsaved: false,
        }
    }

    /// Returns once the tracer is attached. The run stops when its thread ends.
    pub fn attach(&mut self, options: Options, classified: Vec<String>) -> Result<()> {
        /// Also after a panic, the sealing thread must learn that nothing is watched.
        struct EndOnExit(Arc<Desk>, Arc<AtomicBool>);
        impl Drop for EndOnExit {
            fn drop(&mut self) {
                let mut papers = self.0.papers();
                if papers.outcome.is_none() {
                    papers.give_up();
                    papers.outcome = Some(Err(watching::broken()));
                }
                self.1.store(true, Ordering::Relaxed);
            }
        }
        let (guard, (sender, attached)) = (EndOnExit(self.desk.clone(), self.stop.clone()), mpsc::channel());
        spawn("tracer", move || {
            let EndOnExit(desk, stop) = &guard;
            let outcome = Tracer::attach(options).map_err(Into::into).and_then(|tracer| {
                _ = sender.send(());
                watching::watch(tracer, desk, &classified, stop)
            });
            let mut papers = desk.papers();
            if outcome.is_err() {
                papers.give_up();
            }
            papers.outcome = Some(outcome);
        })?;
        self.is_attached = attached.recv().is_ok();
        if self.is_attached {
            return Ok(());
        }
        Err(self.desk.papers().outcome.clone().and_then(Result::err).unwrap_or_else(watching::broken))
    }

    fn take_batch(&mut self) {
        let began = Instant::now();
        let mut papers = self.desk.papers();
        let (entries, is_last) = (std::mem::take(&mut papers.entries), papers.outcome.is_some());
        papers.tell_of_open_gap(now());
        self.gaps.extend(papers.gaps.drain(..));
        self.batch_until = match papers.watch {
            Watch::NotYet => None,
            Watch::On { until } | Watch::Off { since: until, .. } => Some(until),
        };
        let has_news = !entries.is_empty() || !self.gaps.is_empty();
        let body = (is_last || self.is_unsaved || has_news).then(|| Body::of(&papers.managed));
        drop(papers);
        self.next_batch = began + (began.elapsed() * 20).clamp(BETWEEN_BATCHES, LONGEST_BETWEEN_BATCHES);
        self.is_drained = is_last;
        self.unsealed.extend(entries);
        let Some(body) = body else { return };
        let saved = body.save(&self.state, self.earlier, self.unsealed.iter());
        if let (Err(error), false) = (&saved, self.is_unsaved) {
            tell(format!(
                "The managed set is not saved, so a later run would lose track of new copies: {error}"
            ));
        }
        self.is_unsaved = saved.is_err();
    }

    fn in_hand(&self) -> Option<&(Entry, u32)> {
        self.unsealed.get((self.position.entries - self.earlier) as usize)
    }

    fn forget_below(&mut self, entries: u64) {
        let count = entries.saturating_sub(self.earlier);
        self.unsealed.drain(..count as usize);
        self.earlier += count;
    }
}

impl Source for GuestSource {
    fn next(&mut self) -> Result<Item<'_>> {
        if self.gaps.is_empty() && self.in_hand().is_none() {
            self.position.watched_until = self.batch_until;
            if !self.is_drained && Instant::now() >= self.next_batch {
                // While the spool is full, no block closes.
                self.forget_below(self.position.entries.saturating_sub(MOST_WAITING as u64));
                self.take_batch();
            }
        }
        if let Some(gap) = self.gaps.pop_front() {
            return Ok(Item::Gap(gap));
        }
        let Some((entry, serial)) = self.in_hand().cloned() else {
            self.position.watched_until = self.batch_until;
            return Ok(Item::End);
        };
        self.position.entries += 1;
        Ok(Item::Entry(entry, serial))
    }

    fn note_position(&self, positions: &mut Positions) {
        self.noted.set(self.position.entries);
        positions.guest = Some(self.position);
    }

    fn can_wait(&self) -> bool {
        false
    }

    fn watch(&mut self) -> Result<()> {
        Ok(())
    }

    fn block_is_durable(&mut self) {
        self.forget_below(self.noted.get());
    }

    fn start(&self) -> Option<Start> {
        let unwatched = match self.position.watched_until {
            Some(until) => format!("the guest was last watched at {}", watching::shown_time(until)),
            None => "no tracer has watched this guest before".into(),
        };
        Some(Start { unwatched, rules: self.rules.clone() })
    }

    fn detach(&mut self) -> Result<bool> {
        self.stop.store(true, Ordering::Relaxed);
        while self.desk.papers().outcome.is_none() {
            std::thread::sleep(POLL);
        }
        self.next_batch = Instant::now();
        Ok(!self.is_drained || !self.gaps.is_empty() || self.in_hand().is_some())
    }
}

/// A run that fails lets the guest go before it exits.
impl Drop for GuestSource {
    fn drop(&mut self) {
        if self.is_attached {
            _ = self.detach();
        }
    }
}

#[cfg(test)]
mod tests {
    use sealtrace_vmm::managed::{Logging, Managed};

    use super::*;

    fn source(state: &State, position: GuestPosition) -> GuestSource {
        let mut saved = Saved::read(state).unwrap().unwrap_or_default();
        let (set, memory) = (std::mem::take(&mut saved.set), saved.memory.take());
        let desk = Desk::new(
            Managed::new(set, memory.as_deref(), "hv", Logging::Changes, now()),
            Watch::On { until: 7 },
        );
        GuestSource::new(Arc::new(desk), Arc::default(), state.clone(), Vec::new(), saved, position)
    }

    fn register(source: &GuestSource, paths: &[&str]) {
        let mut papers = source.desk.papers();
        paths.iter().for_each(|path| papers.managed.register(path.as_bytes(), None));
        papers.entries = papers.managed.take_sealed();
    }

    fn serial(source: &mut GuestSource) -> Option<u32> {
        match source.next().unwrap() {
            Item::Entry(_, serial) => Some(serial),
            _ => None,
        }
    }

    #[test]
    fn time_that_the_tracer_has_not_vouched_for_is_a_gap_even_if_it_never_watches_again() {
        let folder = tempfile::tempdir().unwrap();
        let (state, _lock) = State::create(&folder.path().join("state")).unwrap();
        let mut source = source(&state, GuestPosition::default());
        assert_eq!((serial(&mut source), source.position.watched_until), (None, Some(7)));

        let due = Some(7 + watching::LONGEST_UNTOLD);
        source.desk.papers().watch = Watch::Off { since: 7, cause: "the guest rebooted".into(), due };
        source.desk.papers().tell_of_open_gap(8);
        assert!(source.desk.papers().gaps.is_empty());
        source.take_batch();
        source.take_batch();
        let details: Vec<_> = source.gaps.iter().map(|gap| gap.detail.as_str()).collect();
        assert_eq!(
            details,
            ["the guest has not been watched since 1970-01-01T00:00:00.000Z: the guest rebooted"]
        );
        assert_eq!(Saved::read(&state).unwrap().unwrap().set.gaps, 1);
    }

    #[test]
    fn what_was_saved_and_not_sealed_is_given_again_after_a_crash_and_nothing_twice() {
        let folder = tempfile::tempdir().unwrap();
        let (state, _lock) = State::create(&folder.path().join("state")).unwrap();
        let (mut first, mut sealed) = (source(&state, GuestPosition::default()), Positions::default());
        register(&first, &["/a", "/b", "/c"]);
        assert_eq!(serial(&mut first), Some(1));
        first.note_position(&mut sealed);
        first.block_is_durable();
        assert_eq!(serial(&mut first), Some(2));

        let mut second = source(&state, sealed.guest.unwrap());
        register(&second, &["/d"]);
        assert_eq!(std::iter::from_fn(|| serial(&mut second)).collect::<Vec<_>>(), [2, 3, 4]);
        assert_eq!(second.desk.papers().managed.set().registered.len(), 4);
    }
}
