//! Hands monitors' records to the agent, which seals them. No call waits, and what is dropped is counted.

mod budget;
mod outlet;
mod records;
#[cfg(test)]
mod tests;
mod users;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use budget::Budget;
use outlet::Outlet;
use sealtrace_events::monitor::{Report, Sealed, Specification, State};
use sealtrace_monitor_client::{Event, Spec};
use users::Users;

/// A monitor's counts are reported after a second at first, and then ever less often.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// So that pruning old blocks never leaves a running monitor unexplained.
const BETWEEN_SPECIFICATIONS: Duration = Duration::from_secs(24 * 3600);
/// A start pays for its end too, so that no monitor is left looking as if it ran on.
const END_BYTES: usize = 512;

/// As the kernel named the caller.
pub struct Owner {
    pub uid: u32,
    pub pid: u32,
    pub executable: PathBuf,
}

/// Totals so far.
#[derive(Clone, Copy)]
pub struct Counters {
    pub hits: u64,
    pub dropped: u64,
    pub enabled: bool,
}

pub struct Sealing {
    /// There is none where the broker runs alone.
    outlet: Option<Outlet>,
    /// Tells this broker's monitors from an earlier one's.
    epoch: i64,
    monitors: BTreeMap<u64, Tracked>,
    /// The latest of root's, and of the others', that ended before its start could be reported.
    untold: [Option<Tracked>; 2],
    /// The earlier ones.
    unlisted: u64,
    /// Apart, so that a monitor's hits cannot crowd out the report that counts their loss.
    for_hits: Budget,
    for_reports: Budget,
    users: Users,
    /// Nothing comes after the last reports, so they need no budget.
    is_closing: bool,
}

struct Tracked {
    report: Report,
    specification: Specification,
    specified_at: Option<Instant>,
    has_news: bool,
    due_at: Instant,
    pause: Duration,
}

impl Sealing {
    pub fn to(pipe: impl Write + Send + 'static) -> Self {
        Self::through(Some(Outlet::to(pipe)))
    }

    pub fn none() -> Self {
        Self::through(None)
    }

    fn through(outlet: Option<Outlet>) -> Self {
        let (monitors, untold, users) = Default::default();
        let (for_hits, for_reports) = (Budget::new(&budget::HITS), Budget::new(&budget::REPORTS));
        let epoch = records::micros(SystemTime::now());
        Self { outlet, epoch, monitors, untold, unlisted: 0, for_hits, for_reports, users, is_closing: false }
    }

    /// For every monitor, sealed or not. The paths in `spec` must be the kernel's, not the client's.
    pub fn created(&mut self, number: u64, owner: Owner, spec: &Spec) {
        if self.outlet.is_none() {
            return;
        }
        self.users.refresh();
        let (id, now) = (format!("{:x}-{number}", self.epoch / 1000), Instant::now());
        let mut tracked = Tracked {
            report: records::report(id, &owner, spec, &self.users),
            specification: records::specification(spec, &self.users),
            specified_at: None,
            has_news: true,
            due_at: now,
            pause: FIRST_PAUSE,
        };
        self.tell(&mut tracked, now);
        self.monitors.insert(number, tracked);
    }

    pub fn hit(&mut self, number: u64, event: &Event) {
        let Some(tracked) = self.monitors.get_mut(&number).filter(|it| it.report.seal) else { return };
        let (tag, now) = (&tracked.report.monitor, Instant::now());
        let is_sent = self.outlet.as_ref().is_some_and(|outlet| {
            let may_send = tracked.specified_at.is_some()
                && outlet.has_room_for_hit(tag.owner)
                && self.for_hits.allows(tag.owner, now);
            may_send && {
                let bytes = outlet.send(&Sealed::Hit(records::hit(tag, event, &self.users)));
                self.for_hits.spend(tag.owner, bytes);
                true
            }
        });
        if !is_sent {
            (tracked.report.unsealed, tracked.has_news) = (tracked.report.unsealed + 1, true);
        }
    }

    /// Counts an event that the policy's quota keeps from being sealed.
    pub fn withheld(&mut self, number: u64) {
        if let Some(tracked) = self.monitors.get_mut(&number) {
            (tracked.report.unsealed, tracked.has_news) = (tracked.report.unsealed + 1, true);
        }
    }

    pub fn counted(&mut self, number: u64, Counters { hits, dropped, enabled }: Counters) {
        let Some(Tracked { report, has_news, due_at, .. }) = self.monitors.get_mut(&number) else { return };
        if report.enabled != enabled {
            *due_at = Instant::now();
        }
        *has_news |= (report.hits, report.dropped, report.enabled) != (hits, dropped, enabled);
        (report.hits, report.dropped, report.enabled) = (hits, dropped, enabled);
    }

    /// `why` follows the word "as".
    pub fn ended(&mut self, number: u64, why: &str) {
        let Some(mut tracked) = self.monitors.remove(&number) else { return };
        let report = &mut tracked.report;
        (report.state, report.reason) = (State::Ended, Some(records::clipped(why.into(), 200)));
        report.time = records::micros(SystemTime::now());
        if !self.tell(&mut tracked, Instant::now()) {
            let place = usize::from(tracked.report.monitor.is_roots());
            self.unlisted += u64::from(self.untold[place].replace(tracked).is_some());
        }
    }

    /// At least once a second.
    pub fn tick(&mut self) {
        self.tick_at(Instant::now());
    }

    fn tick_at(&mut self, now: Instant) {
        let mut monitors = std::mem::take(&mut self.monitors);
        let is_due = |it: &&mut Tracked| it.has_news && it.due_at <= now || it.needs_specifying(now);
        monitors.values_mut().filter(is_due).for_each(|tracked| _ = self.tell(tracked, now));
        self.monitors = monitors;
        self.untold = std::mem::take(&mut self.untold)
            .map(|untold| untold.and_then(|mut tracked| (!self.tell(&mut tracked, now)).then_some(tracked)));
        self.for_hits.forget_idle(now);
        self.for_reports.forget_idle(now);
    }

    /// Whether the report was sent.
    fn tell(&mut self, tracked: &mut Tracked, now: Instant) -> bool {
        let Some(outlet) = &self.outlet else { return true };
        let (owner, is_first) = (tracked.report.monitor.owner, tracked.specified_at.is_none());
        let has_ended = tracked.report.state == State::Ended;
        let is_paid_for = has_ended && (!is_first || self.is_closing);
        if !(is_paid_for || outlet.has_room_for_report(owner) && self.for_reports.allows(owner, now)) {
            return false;
        }
        let mut report = Report { unlisted: std::mem::take(&mut self.unlisted), ..tracked.report.clone() };
        if !has_ended {
            report.time = records::micros(SystemTime::now());
            tracked.report.state = State::Running;
        }
        if tracked.needs_specifying(now) {
            (report.specification, tracked.specified_at) = (Some(tracked.specification.clone()), Some(now));
        }
        let bytes = outlet.send(&Sealed::Report(report));
        if !is_paid_for {
            self.for_reports.spend(owner, bytes + if is_first { END_BYTES } else { 0 });
        }
        (tracked.has_news, tracked.due_at) = (false, now + tracked.pause);
        tracked.pause = LONGEST_PAUSE.min(2 * tracked.pause);
        true
    }
}

impl Tracked {
    fn needs_specifying(&self, now: Instant) -> bool {
        self.specified_at.is_none_or(|at| now.duration_since(at) >= BETWEEN_SPECIFICATIONS)
    }
}

impl Drop for Sealing {
    fn drop(&mut self) {
        self.is_closing = true;
        while let Some(&number) = self.monitors.keys().next() {
            self.ended(number, "the broker stopped");
        }
        self.tick();
    }
}
