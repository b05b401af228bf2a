//! Follows one guest through its stops, pauses and reboots.

mod inspection;
mod link;
mod model;
mod watch;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use link::{Link, Run};
pub use model::{Cause, Counters, Event, Notice, Options};
use sealtrace_events::probe::Object;
use watch::Watch;

use crate::calls::{Memo, now};
use crate::error::{Result, TraceError};
use crate::guardian::Orders;
use crate::intercept::Method;
use crate::memory::Error::NotBooted;
use crate::qemu::Qemu;

/// The longest that the monitor and the guardian go without attention.
const SLICE: Duration = Duration::from_millis(100);
const BETWEEN_SEARCHES: Duration = Duration::from_millis(250);
const MOST_FAILED_SEARCHES: u32 = 8;
const BETWEEN_CONFIRMATIONS: Duration = Duration::from_secs(5);

pub struct Tracer {
    method: Method,
    /// `None` once QEMU is gone.
    link: Option<Link>,
    /// `None` while the guest boots.
    watch: Option<Watch>,
    events: VecDeque<Event>,
    memo: Memo,
    counters: Counters,
    /// When to look for a kernel, or to confirm the one that is watched.
    due: Instant,
    migration_due: Instant,
    is_paused: bool,
    failed_searches: u32,
}

impl Tracer {
    /// The first event is `Watching`.
    pub fn attach(options: Options) -> Result<Self> {
        let qemu = Qemu::find(&options.target)?;
        let Options { method, guardian: arguments, hold_limit, .. } = options;
        let orders =
            Orders { arguments, qemu_pid: qemu.pid, monitor_path: qemu.monitor_path.clone(), hold_limit };
        let link = Some(Link::open(qemu, orders)?);
        let (events, memo, counters) = Default::default();
        let mut tracer = Self {
            method,
            link,
            watch: None,
            events,
            memo,
            counters,
            due: Instant::now(),
            migration_due: Instant::now(),
            is_paused: false,
            failed_searches: 0,
        };
        tracer.look_after().map(|()| tracer)
    }

    /// Lets the guest run until something happens, or for `patience`. After a call and after `Watching` it
    /// stays stopped until this is called again.
    ///
    /// The selective method leaves out a private mapping of a file for which `is_managed` is false.
    pub fn next(
        &mut self,
        patience: Duration,
        is_managed: &dyn Fn(&Object) -> bool,
    ) -> Result<Option<Event>> {
        let deadline = Instant::now() + patience;
        while self.events.is_empty() && self.link.is_some() {
            let left = deadline.saturating_duration_since(Instant::now());
            if let Err(error) = self.advance(left.min(SLICE), is_managed) {
                self.recover(error)?;
            }
            if left.is_zero() {
                break;
            }
        }
        if let Some(link) = &mut self.link {
            let resumed = if self.events.is_empty() { link.resume() } else { link.beat() };
            if std::mem::take(&mut link.has_new_guardian) {
                self.tell(Notice::GuardianReplaced);
            }
            // With an event in hand, the fault will show again at the next call.
            if let (Err(error), true) = (resumed, self.events.is_empty()) {
                self.recover(error)?;
            }
        }
        Ok(self.events.pop_front())
    }

    fn advance(&mut self, patience: Duration, is_managed: &dyn Fn(&Object) -> bool) -> Result<()> {
        self.give_way_to_migration()?;
        if Instant::now() >= self.due {
            self.look_after()?;
        }
        let Some(link) = self.link.as_mut().filter(|_| self.events.is_empty()) else { return Ok(()) };
        link.resume()?;
        let trapped = link.wait(patience)?;
        if let Some(cause) = ending(link)? {
            return self.unwatch(cause);
        }
        let Some(watch) = &mut self.watch else { return Ok(()) };
        let is_paused = matches!(link.run, Run::Left(_));
        if std::mem::replace(&mut self.is_paused, is_paused) != is_paused {
            let at = now();
            self.events.push_back(Event::Notice(if is_paused {
                Notice::Paused { at }
            } else {
                Notice::Resumed { at }
            }));
        }
        if let Some(cpu) = trapped {
            self.events.extend(watch.serve(link, cpu, (&mut self.memo, &mut self.counters), is_managed)?);
        }
        Ok(())
    }

    /// The copy would keep KVM's breakpoints, and to resume the original at the end would run the guest twice.
    fn give_way_to_migration(&mut self) -> Result<()> {
        let is_due = Instant::now() >= self.migration_due.min(self.due);
        let Some(link) = self.link.as_mut().filter(|_| is_due) else { return Ok(()) };
        self.migration_due = Instant::now() + SLICE;
        if !link.monitor.is_migrating()? {
            return Ok(());
        }
        if self.watch.is_some() {
            link.hold()?;
            link.reach_kernel()?;
        }
        self.unwatch(Cause::Migration)
    }

    /// Looks for a kernel, or makes sure that the one that is watched still runs.
    fn look_after(&mut self) -> Result<()> {
        let Some(link) = &mut self.link else { return Ok(()) };
        match &mut self.watch {
            Some(watch) if link.run == Run::Running || link.is_held() => {
                link.hold()?;
                if !watch.confirm(link)? {
                    return Err(NotBooted.into());
                }
            }
            Some(watch) => {
                let at = now();
                link.settle()?;
                watch.confirmed = at;
            }
            None => {
                let (watch, notices) = Watch::start(link, self.method, &mut self.memo)?;
                self.counters.most_breakpoints =
                    self.counters.most_breakpoints.max(watch.interceptor.wanted().len());
                (self.watch, self.failed_searches) = (Some(watch), 0);
                self.events.extend(notices.into_iter().map(Event::Notice));
            }
        }
        self.due = Instant::now() + BETWEEN_CONFIRMATIONS;
        Ok(())
    }

    fn unwatch(&mut self, cause: Cause) -> Result<()> {
        self.due = Instant::now() + BETWEEN_SEARCHES;
        let Some(watch) = self.watch.take() else { return Ok(()) };
        self.tell(Notice::Unwatched { since: watch.confirmed, cause });
        let Some(link) = &mut self.link else { return Ok(()) };
        link.hold()?;
        link.stub.clear_breakpoints()?;
        link.resume()
    }

    /// Whatever has gone wrong between the tracer and QEMU, the guest is freed and then attached to afresh.
    fn recover(&mut self, error: TraceError) -> Result<()> {
        let cause = match error {
            TraceError::Memory(NotBooted) => {
                return self.unwatch(Cause::Reboot).or_else(|error| self.recover(error));
            }
            TraceError::Link(_) => Cause::Hung,
            TraceError::Disturbed => Cause::Disturbed,
            _ if self.watch.is_some() => Cause::Disturbed,
            // The kernel may be just coming, or have gone while it was being read.
            _ if self.failed_searches < MOST_FAILED_SEARCHES => {
                self.failed_searches += 1;
                self.due = Instant::now() + BETWEEN_SEARCHES;
                return Ok(());
            }
            _ => return Err(error),
        };
        let Some(mut link) = self.link.take() else { return Ok(()) };
        let (ending, orders) = (ending(&mut link).ok().flatten(), link.orders.clone());
        // A packet that is sent to a running guest pauses it.
        link.is_pausing |= matches!(error, TraceError::Disturbed);
        self.counters.held += link.held;
        let found = link.close().and_then(|()| Link::find_again(&orders));
        // QEMU may have been about to end.
        let found = found.or_else(|_| Link::find_again(&orders));
        let is_gone = matches!(found, Ok(None));
        if let Some(cause) = ending.or((!is_gone).then_some(cause)) {
            self.unwatch(cause)?;
        }
        (self.watch, self.due, self.link) = (None, Instant::now(), found?);
        match &mut self.link {
            // A failure will show again at the next call.
            Some(link) => _ = link.resume(),
            None => self.tell(Notice::Ended { at: now() }),
        }
        Ok(())
    }

    fn tell(&mut self, notice: Notice) {
        self.events.push_back(Event::Notice(notice));
    }

    /// Up to when no call was missed. `None` while nothing is watched.
    pub fn watched_until(&self) -> Option<i64> {
        self.watch.as_ref().map(|watch| watch.confirmed)
    }

    pub fn counters(&self) -> Counters {
        let held = self.counters.held + self.link.as_ref().map_or(Duration::ZERO, |link| link.held);
        Counters { paths: self.memo.paths, held, ..self.counters }
    }

    pub fn detach(mut self) -> Result<()> {
        self.link.take().map_or(Ok(()), Link::close)
    }
}

impl Drop for Tracer {
    fn drop(&mut self) {
        let _ = self.link.take().map(Link::close);
    }
}

/// What has put an end to the kernel, if QEMU has told of anything.
fn ending(link: &mut Link) -> Result<Option<Cause>> {
    let news = link.monitor.news()?;
    Ok(news.was_shut_down.then_some(Cause::Shutdown).or(news.was_reset.then_some(Cause::Reboot)))
}
