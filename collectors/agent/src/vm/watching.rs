//! The thread that holds the guest. The guest waits for it, so it never touches the disk or the network.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use sealtrace_events::probe::Entry;
use sealtrace_evidence::{Gap, GapCause};
use sealtrace_vmm::managed::Managed;
use sealtrace_vmm::{Counters, Event, Notice, Tracer};

use super::control::sentence;
use crate::error::{Error, Result, tell};

const PATIENCE: Duration = Duration::from_millis(100);
/// The sealing thread takes them twice a second, unless it is stuck.
pub const MOST_WAITING: usize = 1 << 16;
/// Of a guest that is not watched again, in nanoseconds. Most reboots take less, and so make one gap.
pub const LONGEST_UNTOLD: i64 = 60_000_000_000;
pub const NOT_ATTACHED: &str = "no tracer was attached";

/// What the two threads share.
pub struct Desk(Mutex<Papers>);

pub struct Papers {
    pub managed: Managed,
    pub entries: Vec<(Entry, u32)>,
    pub gaps: Vec<Gap>,
    pub watch: Watch,
    /// Set once the guest has been let go.
    pub outcome: Option<Result<Counters>>,
}

/// Times are nanoseconds since 1970.
pub enum Watch {
    NotYet,
    /// The tracer vouches for the time up to then. It may have hung since.
    On {
        until: i64,
    },
    /// From `due` on, the log must tell of it without waiting for its end.
    Off {
        since: i64,
        cause: String,
        due: Option<i64>,
    },
}

impl Desk {
    pub fn new(managed: Managed, watch: Watch) -> Self {
        Self(Mutex::new(Papers { managed, entries: Vec::new(), gaps: Vec::new(), watch, outcome: None }))
    }

    pub fn papers(&self) -> MutexGuard<'_, Papers> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub fn now() -> i64 {
    sealtrace_signer::now_micros() * 1000
}

pub fn shown_time(nanos: i64) -> String {
    format!("{:.3}", Timestamp::from_microsecond(nanos / 1000).unwrap_or_default())
}

/// Until told to stop, or until the guest has ended.
pub fn watch(mut tracer: Tracer, desk: &Desk, classified: &[String], stop: &AtomicBool) -> Result<Counters> {
    loop {
        // One more round shows whether the guardian has freed the guest meanwhile.
        let is_last = stop.load(Ordering::Relaxed);
        let patience = if is_last { Duration::ZERO } else { PATIENCE };
        let (asked, event) =
            (now(), tracer.next(patience, &|object| desk.papers().managed.may_matter(object))?);
        let mut papers = desk.papers();
        let goes_on = event.is_none_or(|event| papers.take(event, &mut tracer, classified));
        papers.collect();
        if let (Watch::On { until }, Some(confirmed)) = (&mut papers.watch, tracer.watched_until()) {
            *until = confirmed;
            if is_last {
                papers.watch = Watch::Off { since: asked, cause: NOT_ATTACHED.into(), due: None };
            }
        }
        if is_last && goes_on {
            papers.give_up();
        }
        if is_last || !goes_on {
            break;
        }
    }
    let counters = tracer.counters();
    tracer.detach()?;
    Ok(counters)
}

impl Papers {
    /// Says whether the guest is still there.
    fn take(&mut self, event: Event, tracer: &mut Tracer, classified: &[String]) -> bool {
        let managed = &mut self.managed;
        let was_abandoned = managed.set().is_abandoned;
        match event {
            Event::Began(call) => {
                managed.search(&call, &|path| tracer.used_at(path).unwrap_or_default());
                managed.began(call, &mut |call| tracer.add_paths(call));
            }
            Event::Call(call) => {
                managed.search(&call, &|path| tracer.used_at(path).unwrap_or_default());
                managed.call(call, &mut |call| tracer.add_paths(call));
            }
            // The sealing thread tells of it, as a gap.
            Event::Notice(Notice::Unreadable { reason, .. }) => {
                self.lose(GapCause::GUEST_UNREAD, Some(1), reason)
            }
            Event::Notice(notice) => {
                self.heed(&notice, tracer, classified);
                tell(sentence(&notice));
                return !matches!(notice, Notice::Ended { .. });
            }
        }
        if self.managed.set().is_abandoned && !was_abandoned {
            tell(super::lists::ABANDONED);
        }
        true
    }

    fn heed(&mut self, notice: &Notice, tracer: &Tracer, classified: &[String]) {
        match *notice {
            Notice::Watching { at, ref release, boot, cpus } => {
                self.managed.attached(at, boot, release, cpus as u32);
                self.begin(at, tracer, classified);
            }
            Notice::Unwatched { ref cause, .. } => self.stop_watching(cause),
            Notice::Ended { at } => {
                self.managed.ended(at);
                self.stop_watching("the guest was switched off");
            }
            _ => {}
        }
    }

    fn begin(&mut self, at: i64, tracer: &Tracer, classified: &[String]) {
        if let Watch::Off { since, cause, .. } = std::mem::replace(&mut self.watch, Watch::On { until: at }) {
            let detail = format!(
                "the guest was not watched from {} to {}: {cause}",
                shown_time(since),
                shown_time(at)
            );
            self.add_gap(GapCause::GUEST_UNWATCHED, None, &detail);
        }
        let mut paths = self.managed.registered();
        for path in classified.iter().map(|path| path.as_bytes().to_vec()) {
            if !paths.contains(&path) {
                paths.push(path);
            }
        }
        for path in paths {
            let found = tracer.look_up(&path).ok().flatten();
            if found.is_none() {
                let path = String::from_utf8_lossy(&path);
                tell(format!(
                    "{path} is not in the guest's caches; it is followed from its first use, if it exists."
                ));
            }
            self.managed.register(&path, found.as_ref());
        }
        match tracer.snapshots() {
            Ok(snapshots) => {
                let is_whole = snapshots.unread == 0;
                if !is_whole {
                    let detail = format!("{} running processes could not be read in full", snapshots.unread);
                    self.lose(GapCause::GUEST_UNREAD, None, detail);
                }
                self.managed.census(snapshots.list, is_whole);
            }
            Err(error) => self.lose(GapCause::GUEST_UNREAD, None, error.to_string()),
        }
    }

    fn stop_watching(&mut self, cause: impl ToString) {
        if let Watch::On { until: since } = self.watch {
            self.watch = Watch::Off { since, cause: cause.to_string(), due: Some(since + LONGEST_UNTOLD) };
        }
    }

    /// The run ends while the guest goes on, and no later run may come.
    pub fn give_up(&mut self) {
        self.stop_watching("the tracer failed");
        self.tell_of_open_gap(i64::MAX);
    }

    /// A guest can come back with a kernel that cannot be found. Its log must not go on as if all were well.
    pub fn tell_of_open_gap(&mut self, now: i64) {
        if let Watch::Off { since, cause, due } = &mut self.watch
            && due.take_if(|due| *due <= now).is_some()
        {
            let detail = format!("the guest has not been watched since {}: {cause}", shown_time(*since));
            self.add_gap(GapCause::GUEST_UNWATCHED, None, &detail);
        }
    }

    fn collect(&mut self) {
        let sealed = self.managed.take_sealed();
        if self.entries.len() < MOST_WAITING {
            self.entries.extend(sealed);
        } else if !sealed.is_empty() {
            let detail = "changes came faster than the agent sealed them".into();
            self.lose(GapCause::PROBE_SPOOL_FULL, Some(sealed.len() as u64), detail);
        }
    }

    /// One gap stands for all like losses until it is taken, so a guest cannot flood the log with them.
    fn lose(&mut self, cause: GapCause, lost: Option<u64>, detail: String) {
        match self.gaps.iter_mut().find(|gap| gap.cause == cause) {
            Some(gap) => gap.lost = gap.lost.zip(lost).map(|(earlier, lost)| earlier + lost),
            None => self.add_gap(cause, lost, &detail),
        }
    }

    fn add_gap(&mut self, cause: GapCause, lost: Option<u64>, detail: &str) {
        self.managed.count_gap();
        self.gaps.push(Gap { cause, lost, detail: detail.trim_end_matches('.').into() });
    }
}

/// For the thread's guard, if it ends by a panic.
pub fn broken() -> Error {
    Error::new("The tracer failed, and has let the guest go; start it again.")
}
