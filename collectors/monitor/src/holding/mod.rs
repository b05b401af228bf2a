//! Makes threads wait for a monitor.
//!
//! A hold is a `ptrace` stop: the parent is not told, SIGCONT does not end it, and the broker's death does.
//! Only the probe can stop a thread at an exact event, and only with SIGSTOP. If the thread was seized
//! before, that signal comes here and is swallowed. If not, its process really stops, until the thread is
//! seized and the stop undone. For that moment it is listed in [`Stops`], which the guardian outlives the
//! broker to read.
//!
//! Seizing waits for a target's `exec`, which a file system can make hang. So each user's processes have a
//! tracing thread of their own, a lane.

pub mod guardian;
mod lane;
mod ptrace;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

use rustix::process::{Signal, kill_process};

use crate::process::{Status, as_pid};
use lane::Lane;

/// Past this many, users share lanes.
const MOST_LANES: usize = 128;
/// A lane that is this far behind hangs, and is given no more threads.
const MOST_WAITING_ORDERS: usize = 1 << 16;
const REPORTS_A_TURN: usize = 64;

/// The threads that the probe has sent SIGSTOP, and that nobody has taken over yet. The probe takes an id off
/// the list when it goes to a new thread.
pub trait Stops: Send + Sync {
    fn contains(&self, tid: u32) -> bool;
    fn remove(&self, tid: u32);
    /// Each thread with its process.
    fn list(&self) -> Vec<(u32, u32)>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Claim {
    pub monitor: u64,
    pub owner: u32,
}

enum Order {
    Follow { pid: u32, claim: Claim, done: Sender<()> },
    Hold { tid: u32, claim: Claim },
    TakeOver { tid: u32, holders: Vec<Claim>, followers: Vec<Claim> },
    Release { tid: u32, monitor: u64 },
    Forget { monitor: u64 },
}

/// The lane of each seized thread.
#[derive(Clone, Default)]
struct Tracers(Arc<Mutex<HashMap<u32, u32>>>);

impl Tracers {
    fn lock(&self) -> MutexGuard<'_, HashMap<u32, u32>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// No call waits. Dropping it ends every `ptrace` stop.
pub struct Holder {
    stops: Arc<dyn Stops>,
    tracers: Tracers,
    lanes: HashMap<u32, Entrance>,
    /// For each monitor, the threads that it holds, and their lanes.
    held: HashMap<u64, HashMap<u32, u32>>,
    /// The monitors that can hold a thread whose user changes.
    roots: HashSet<u64>,
}

impl Holder {
    pub fn new(stops: Arc<dyn Stops>) -> Self {
        let (tracers, lanes, held, roots) = Default::default();
        Self { stops, tracers, lanes, held, roots }
    }

    /// Seizes a process and its future offspring, and lets them run. `done` is dropped once that is so.
    pub fn follow(&mut self, pid: u32, claim: Claim, done: Sender<()>) {
        self.order(pid, Order::Follow { pid, claim, done });
    }

    pub fn hold(&mut self, tid: u32, claim: Claim) {
        if !self.holds(claim.monitor, tid)
            && let Some(lane) = self.order(tid, Order::Hold { tid, claim })
        {
            self.note(claim, tid, lane);
        }
    }

    /// Turns the probe's stop into a hold, or with no `holders` ends it.
    pub fn take_over(&mut self, tid: u32, holders: Vec<Claim>, followers: Vec<Claim>) {
        let order = Order::TakeOver { tid, holders: holders.clone(), followers };
        let Some(lane) = self.order(tid, order) else { return resume(&*self.stops, tid) };
        for claim in holders {
            self.note(claim, tid, lane);
        }
    }

    fn note(&mut self, claim: Claim, tid: u32, lane: u32) {
        self.held.entry(claim.monitor).or_default().insert(tid, lane);
        self.roots.extend((claim.owner == 0).then_some(claim.monitor));
    }

    pub fn holds(&self, monitor: u64, tid: u32) -> bool {
        self.held.get(&monitor).is_some_and(|held| held.contains_key(&tid))
    }

    pub fn held_by(&self, monitor: u64) -> Vec<u32> {
        self.held.get(&monitor).into_iter().flat_map(HashMap::keys).copied().collect()
    }

    pub fn release(&mut self, tid: u32, monitor: u64) {
        if let Some(lane) = self.held.get_mut(&monitor).and_then(|held| held.remove(&tid)) {
            self.lanes[&lane].send(Order::Release { tid, monitor });
        }
    }

    /// Releases all that the monitor holds or follows.
    pub fn forget(&mut self, monitor: u64) {
        self.held.remove(&monitor);
        self.roots.remove(&monitor);
        self.lanes.values().for_each(|lane| lane.send(Order::Forget { monitor }));
    }

    /// The lane that got it, unless the thread is gone, or its lane cannot be made or hangs.
    fn order(&mut self, tid: u32, order: Order) -> Option<u32> {
        let known = self.tracers.lock().get(&tid).copied();
        // A user's claim on an id that has been reused must not draw its new thread into that user's lane.
        let known = known.or_else(|| self.roots.iter().find_map(|id| self.held.get(id)?.get(&tid).copied()));
        let mut number = known.or_else(|| Some(Status::of(tid)?.uids[0]))?;
        if !self.lanes.contains_key(&number) && self.lanes.len() >= MOST_LANES {
            number = u32::MAX;
        }
        if !self.lanes.contains_key(&number) {
            let lane = Lane::new(number, self.stops.clone(), self.tracers.clone());
            self.lanes.insert(number, Entrance::open(lane).ok()?);
        }
        let lane = &self.lanes[&number];
        (lane.waiting.load(Ordering::Relaxed) < MOST_WAITING_ORDERS).then(|| lane.send(order))?;
        Some(number)
    }
}

struct Entrance {
    orders: Option<Sender<Order>>,
    waiting: Arc<AtomicUsize>,
    /// Rung for each order, and by each SIGCHLD.
    bell: UnixStream,
    ringer: signal_hook::SigId,
}

impl Entrance {
    fn open(lane: Lane) -> io::Result<Self> {
        let ((bell, ear), (orders, inbox)) = (UnixStream::pair()?, mpsc::channel());
        bell.set_nonblocking(true)?;
        let ringer = signal_hook::low_level::pipe::register(libc::SIGCHLD, bell.try_clone()?)?;
        let waiting = Arc::<AtomicUsize>::default();
        let entrance = Self { orders: Some(orders), waiting: waiting.clone(), bell, ringer };
        thread::Builder::new().name("holding".into()).spawn(move || serve(lane, &inbox, &waiting, ear))?;
        Ok(entrance)
    }

    fn send(&self, order: Order) {
        self.waiting.fetch_add(1, Ordering::Relaxed);
        let _ = self.orders.as_ref().map(|orders| orders.send(order));
        let _ = (&self.bell).write(&[0]);
    }
}

impl Drop for Entrance {
    fn drop(&mut self) {
        self.orders = None;
        signal_hook::low_level::unregister(self.ringer);
        let _ = (&self.bell).write(&[0]);
    }
}

fn serve(mut lane: Lane, orders: &Receiver<Order>, waiting: &AtomicUsize, mut ear: UnixStream) {
    loop {
        loop {
            match orders.try_recv() {
                Ok(order) => lane.obey(order),
                Err(TryRecvError::Empty) => break,
                Err(TryRecvError::Disconnected) => return,
            }
            waiting.fetch_sub(1, Ordering::Relaxed);
        }
        // A storm of signals to a followed process must not keep the orders waiting.
        if !(0..REPORTS_A_TURN).all(|_| lane.attend()) {
            let _ = ear.read(&mut [0; 256]);
        }
    }
}

/// Ends the probe's stop of a thread that is not seized. One that is off the list is another thread by now.
fn resume(stops: &dyn Stops, tid: u32) {
    let status = Status::of(tid).filter(|_| stops.contains(tid));
    // First, since the thread may be stopped anew as soon as it runs.
    stops.remove(tid);
    status.inspect(|status| _ = undo_stop(status));
}

/// Continues a process that the probe stopped, unless someone else has stopped it too. Says whether it did.
fn undo_stop(status: &Status) -> bool {
    // Another's SIGSTOP waits behind the probe's, or the probe's behind another's.
    if status.process_awaits(libc::SIGSTOP) || status.is_stopped && status.thread_awaits(libc::SIGSTOP) {
        return false;
    }
    let Some(pid) = as_pid(status.pid) else { return false };
    let _ = kill_process(pid, Signal::CONT);
    // SIGCONT has discarded these.
    for signal in [Signal::TSTP, Signal::TTIN, Signal::TTOU] {
        if status.process_awaits(signal.as_raw()) {
            let _ = kill_process(pid, signal);
        }
    }
    true
}
