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

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

use rustix::process::{Signal, kill_process};

use crate::process::{Status, as_pid};
use lane::Lane;

/// Past this many, users share lanes.
const MOST_LANES: usize = 128;
const REPORTS_A_TURN: usize = 64;

/// The threads that the probe has sent SIGSTOP, and that nobody has taken over yet.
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
}

impl Holder {
    pub fn new(stops: Arc<dyn Stops>) -> Self {
        Self { stops, tracers: Tracers::default(), lanes: HashMap::new(), held: HashMap::new() }
    }

    /// Seizes a process and its future offspring, and lets them run. `done` is dropped once that is so.
    pub fn follow(&mut self, pid: u32, claim: Claim, done: Sender<()>) {
        self.order(pid, Order::Follow { pid, claim, done });
    }

    pub fn hold(&mut self, tid: u32, claim: Claim) {
        if !self.holds(claim.monitor, tid)
            && let Some(lane) = self.order(tid, Order::Hold { tid, claim })
        {
            self.held.entry(claim.monitor).or_default().insert(tid, lane);
        }
    }

    /// Turns the probe's stop into a hold, or with no `holders` ends it.
    pub fn take_over(&mut self, tid: u32, holders: Vec<Claim>, followers: Vec<Claim>) {
        let order = Order::TakeOver { tid, holders: holders.clone(), followers };
        let Some(lane) = self.order(tid, order) else {
            self.stops.remove(tid);
            Status::of(tid).inspect(|status| _ = undo_stop(status));
            return;
        };
        for claim in holders {
            self.held.entry(claim.monitor).or_default().insert(tid, lane);
        }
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
        self.lanes.values().for_each(|lane| lane.send(Order::Forget { monitor }));
    }

    /// The lane that got it, unless the thread is gone or no lane can be made.
    fn order(&mut self, tid: u32, order: Order) -> Option<u32> {
        let known = self.tracers.lock().get(&tid).copied();
        let known = known.or_else(|| self.held.values().find_map(|held| held.get(&tid).copied()));
        let mut number = known.or_else(|| Some(Status::of(tid)?.uids[0]))?;
        if !self.lanes.contains_key(&number) && self.lanes.len() >= MOST_LANES {
            number = u32::MAX;
        }
        if !self.lanes.contains_key(&number) {
            let lane = Lane::new(number, self.stops.clone(), self.tracers.clone());
            self.lanes.insert(number, Entrance::open(lane).ok()?);
        }
        self.lanes[&number].send(order);
        Some(number)
    }
}

struct Entrance {
    orders: Option<Sender<Order>>,
    /// Rung for each order, and by each SIGCHLD.
    bell: UnixStream,
    ringer: signal_hook::SigId,
}

impl Entrance {
    fn open(lane: Lane) -> io::Result<Self> {
        let ((bell, ear), (orders, inbox)) = (UnixStream::pair()?, mpsc::channel());
        bell.set_nonblocking(true)?;
        let ringer = signal_hook::low_level::pipe::register(libc::SIGCHLD, bell.try_clone()?)?;
        let entrance = Self { orders: Some(orders), bell, ringer };
        thread::Builder::new().name("holding".into()).spawn(move || serve(lane, &inbox, ear))?;
        Ok(entrance)
    }

    fn send(&self, order: Order) {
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

fn serve(mut lane: Lane, orders: &Receiver<Order>, mut ear: UnixStream) {
    loop {
        loop {
            match orders.try_recv() {
                Ok(order) => lane.obey(order),
                Err(TryRecvError::Empty) => break,
                Err(TryRecvError::Disconnected) => return,
            }
        }
        // A storm of signals to a followed process must not keep the orders waiting.
        if !(0..REPORTS_A_TURN).all(|_| lane.attend()) {
            let _ = ear.read(&mut [0; 256]);
        }
    }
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
