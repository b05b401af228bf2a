//! One tracing thread's view of the threads that it holds or follows.

use std::collections::HashMap;
use std::sync::Arc;

use super::ptrace::{self, Pause, Report};
use super::{Claim, Order, Stops, Tracers, resume, undo_stop};
use crate::process::{self, Status};

pub struct Lane {
    number: u32,
    stops: Arc<dyn Stops>,
    tracers: Tracers,
    seized: HashMap<u32, Seized>,
    /// Threads that have another tracer, so that the probe's SIGSTOP is all that holds them.
    merely_stopped: HashMap<u32, Vec<Claim>>,
}

#[derive(Default)]
struct Seized {
    pid: u32,
    pause: Option<Pause>,
    holders: Vec<Claim>,
    /// Synchronous monitors, which keep it seized while it runs.
    followers: Vec<Claim>,
    /// The broker has read all that led to the probe's stop, which can now be taken back.
    is_taking_over: bool,
    /// The probe's SIGSTOP came before the seizure, and may have stopped the whole process.
    came_late: bool,
}

impl Seized {
    fn must_pause(&self) -> bool {
        self.is_taking_over || !self.holders.is_empty() || self.followers.is_empty()
    }
}

impl Lane {
    pub fn new(number: u32, stops: Arc<dyn Stops>, tracers: Tracers) -> Self {
        Self { number, stops, tracers, seized: HashMap::new(), merely_stopped: HashMap::new() }
    }

    pub fn obey(&mut self, order: Order) {
        match order {
            Order::Follow { pid, claim, done: _done } => {
                process::threads(pid).into_iter().for_each(|tid| self.claim(tid, &[], &[claim], false));
            }
            Order::Hold { tid, claim } => self.claim(tid, &[claim], &[], false),
            Order::TakeOver { tid, holders, followers } => self.claim(tid, &holders, &followers, true),
            Order::Release { tid, monitor } => self.release(tid, monitor, false),
            Order::Forget { monitor } => {
                let all: Vec<u32> = self.seized.keys().chain(self.merely_stopped.keys()).copied().collect();
                all.into_iter().for_each(|tid| self.release(tid, monitor, true));
            }
        }
    }

    /// Whether there was a report.
    pub fn attend(&mut self) -> bool {
        let Some((tid, report)) = ptrace::next_report() else { return false };
        let pause = match report {
            Report::Ended => {
                self.drop_thread(tid);
                self.stops.remove(tid);
                return true;
            }
            Report::Forked(child) => {
                let me = rustix::thread::gettid().as_raw_nonzero().get() as u32;
                if Status::of(child).is_some_and(|status| status.tracer == me) {
                    self.adopt(child);
                }
                Pause::Trap
            }
            Report::Executed { former_tid } => {
                if let Some(former) = self.drop_thread(former_tid) {
                    // Whoever holds it knows it by the old id, and could never release it.
                    let holders = if former_tid == tid { former.holders.clone() } else { Vec::new() };
                    self.add_thread(tid, Seized { holders, ..former });
                }
                Pause::Trap
            }
            Report::StoppedByProbe => {
                self.adopt(tid).came_late = false;
                Pause::Trap
            }
            Report::Paused(pause) => pause,
        };
        self.adopt(tid).pause = Some(pause);
        self.advance(tid);
        true
    }

    fn claim(&mut self, tid: u32, holders: &[Claim], followers: &[Claim], is_taking_over: bool) {
        let is_taking_over = is_taking_over && self.stops.contains(tid);
        if self.merely_stopped.contains_key(&tid) && !self.stops.contains(tid) {
            self.merely_stopped.remove(&tid);
        }
        // The id may have gone to another user's process since the event.
        let allowed = |claims: &[Claim], status: &Status| -> Vec<Claim> {
            claims.iter().copied().filter(|claim| status.may_be_held_by(claim.owner)).collect()
        };
        let Some(mut status) = Status::of(tid) else { return self.stops.remove(tid) };
        if !self.seized.contains_key(&tid) {
            let is_wanted = !(allowed(holders, &status).is_empty() && allowed(followers, &status).is_empty());
            if !is_wanted && !is_taking_over {
                return;
            }
            if self.merely_stopped.contains_key(&tid) || !ptrace::seize(tid) {
                if is_taking_over {
                    add(self.merely_stopped.entry(tid).or_default(), allowed(holders, &status));
                    self.resume_if_unclaimed(tid);
                }
                return;
            }
            status = Status::of(tid).unwrap_or(status);
            let came_late = self.stops.contains(tid);
            self.add_thread(tid, Seized { pid: status.pid, came_late, ..Seized::default() });
        }
        let thread = self.adopt(tid);
        add(&mut thread.holders, allowed(holders, &status));
        add(&mut thread.followers, allowed(followers, &status));
        thread.is_taking_over |= is_taking_over;
        self.advance(tid);
    }

    fn release(&mut self, tid: u32, monitor: u64, for_good: bool) {
        if let Some(holders) = self.merely_stopped.get_mut(&tid) {
            holders.retain(|claim| claim.monitor != monitor);
            self.resume_if_unclaimed(tid);
        } else if let Some(thread) = self.seized.get_mut(&tid) {
            thread.holders.retain(|claim| claim.monitor != monitor);
            thread.followers.retain(|claim| !for_good || claim.monitor != monitor);
            self.advance(tid);
        }
    }

    fn resume_if_unclaimed(&mut self, tid: u32) {
        if self.merely_stopped.get(&tid).is_some_and(Vec::is_empty) {
            self.merely_stopped.remove(&tid);
            resume(&*self.stops, tid);
        }
    }

    /// Takes the one step that the thread's claims call for.
    fn advance(&mut self, tid: u32) {
        let Some(thread) = self.seized.get_mut(&tid) else { return };
        let mut pause = match thread.pause {
            Some(pause @ (Pause::Trap | Pause::JobControl)) => pause,
            running_or_signalled => {
                if thread.must_pause() {
                    ptrace::interrupt(tid);
                }
                // At once: a signal that waited here would be lost with the broker.
                if let Some(Pause::Signal(signal)) = running_or_signalled {
                    thread.pause = None;
                    // A tracee is woken even by a signal that it ignores.
                    ptrace::hide_interruption(tid);
                    ptrace::go_on(tid, signal);
                }
                return;
            }
        };
        // It may have gained rights, or become another user's, since it was claimed.
        let status = Status::of(tid).unwrap_or_default();
        thread.holders.retain(|claim| status.may_be_held_by(claim.owner));
        thread.followers.retain(|claim| status.may_be_held_by(claim.owner));
        if thread.is_taking_over {
            if pause == Pause::Trap && status.thread_awaits(libc::SIGSTOP) {
                // It comes back with that signal before it runs an instruction.
                thread.pause = None;
                return ptrace::go_on(tid, 0);
            }
            let is_probes_doing = thread.came_late && !status.thread_awaits(libc::SIGSTOP);
            if pause == Pause::JobControl && is_probes_doing && undo_stop(&status) {
                pause = Pause::Trap;
                thread.pause = Some(pause);
            }
            self.stops.remove(tid);
            (thread.is_taking_over, thread.came_late) = (false, false);
        } else if self.stops.contains(tid) {
            // The broker has yet to read why.
            return;
        }
        if pause == Pause::Trap {
            ptrace::hide_interruption(tid);
        }
        if !thread.holders.is_empty() {
            return;
        }
        thread.pause = None;
        if thread.followers.is_empty() {
            if ptrace::detach(tid) {
                self.drop_thread(tid);
            }
        } else if pause == Pause::JobControl {
            ptrace::listen(tid);
        } else {
            ptrace::go_on(tid, 0);
        }
    }

    /// The kernel seizes a seized thread's offspring, which may report before their parent does.
    fn adopt(&mut self, tid: u32) -> &mut Seized {
        if !self.seized.contains_key(&tid) {
            let status = Status::of(tid).unwrap_or_default();
            let maker = if status.pid == tid { status.parent } else { status.pid };
            let maker = self.seized.get(&maker).or_else(|| self.seized.values().find(|one| one.pid == maker));
            let followers = maker.map(|maker| maker.followers.clone()).unwrap_or_default();
            self.add_thread(tid, Seized { pid: status.pid, followers, ..Seized::default() });
        }
        self.seized.entry(tid).or_default()
    }

    fn add_thread(&mut self, tid: u32, thread: Seized) {
        self.tracers.lock().insert(tid, self.number);
        self.seized.insert(tid, thread);
    }

    fn drop_thread(&mut self, tid: u32) -> Option<Seized> {
        self.tracers.lock().remove(&tid);
        self.seized.remove(&tid)
    }
}

fn add(claims: &mut Vec<Claim>, more: Vec<Claim>) {
    for claim in more {
        if !claims.contains(&claim) {
            claims.push(claim);
        }
    }
}
