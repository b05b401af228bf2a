//! Stand-ins for the kernel's side, and real processes to hold.

use std::collections::{HashMap, VecDeque};
use std::fs;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd, RawFd};
use std::process::{Child, Command};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use rustix::event::{EventfdFlags, eventfd};
use rustix::process::{Pid, Signal, kill_process};
use sealtrace_monitor_client::{Action, Event, Spec};

use crate::door::Caller;
use crate::holding::Stops;
use crate::probe::{Counts, Hit, Identify, Item, Probe, Setting};

/// The deadline only guards against a hang.
#[track_caller]
pub fn until(mut is_so: impl FnMut() -> bool) {
    let since = Instant::now();
    while !is_so() {
        assert!(since.elapsed() < Duration::from_secs(60), "it never came about");
        thread::sleep(Duration::from_millis(2));
    }
}

pub struct Sleeper(Child);

impl Sleeper {
    pub fn start() -> Self {
        let sleeper = Self(Command::new("sleep").arg("600").spawn().unwrap());
        until(|| sleeper.runs_free());
        sleeper
    }

    pub fn pid(&self) -> u32 {
        self.0.id()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
    }

    pub fn shows(&self, text: &str) -> bool {
        fs::read_to_string(format!("/proc/{}/status", self.pid())).unwrap().contains(text)
    }

    pub fn is_held(&self) -> bool {
        self.shows("(tracing stop)")
    }

    pub fn runs_free(&self) -> bool {
        self.shows("(sleeping)") && self.shows("TracerPid:\t0\n")
    }
}

impl Drop for Sleeper {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[derive(Default)]
pub struct FakeStops(Mutex<Vec<u32>>);

impl FakeStops {
    /// As the probe does to a thread that nobody has seized.
    pub fn stop(&self, sleeper: &Sleeper) {
        self.0.lock().unwrap().push(sleeper.pid());
        sleeper.signal(Signal::STOP);
        until(|| sleeper.shows("T (stopped)"));
    }
}

impl Stops for FakeStops {
    fn contains(&self, tid: u32) -> bool {
        self.0.lock().unwrap().contains(&tid)
    }

    fn remove(&self, tid: u32) {
        self.0.lock().unwrap().retain(|&other| other != tid);
    }

    fn list(&self) -> Vec<(u32, u32)> {
        self.0.lock().unwrap().iter().map(|&tid| (tid, tid)).collect()
    }
}

pub struct Entry {
    pub spec: Spec,
    pub counts: Counts,
    pub enabled: bool,
    pub holds: bool,
    pub allowed: u64,
    pub excluded: Vec<u32>,
}

#[derive(Default)]
pub struct Tables {
    pub monitors: HashMap<u64, Entry>,
    ring: VecDeque<Item>,
}

#[derive(Clone)]
pub struct FakeProbe {
    tables: Arc<Mutex<Tables>>,
    bell: Arc<OwnedFd>,
}

impl FakeProbe {
    pub fn new() -> Self {
        Self { tables: Arc::default(), bell: Arc::new(eventfd(0, EventfdFlags::NONBLOCK).unwrap()) }
    }

    pub fn tables(&self) -> MutexGuard<'_, Tables> {
        self.tables.lock().unwrap()
    }

    /// An event of the first rule, with `number` as its size. Says whether it was within the credit.
    pub fn emit(&self, monitor: u64, pid: u32, number: u64) -> bool {
        let mut tables = self.tables();
        let entry = tables.monitors.get_mut(&monitor).unwrap();
        let (is_within, rule) = (entry.counts.produced < entry.allowed, &entry.spec.rules[0]);
        if !is_within && (rule.droppable || !entry.holds) {
            entry.counts.dropped += 1;
        } else if entry.enabled {
            entry.counts.produced += 1;
            let mut event = Event::new(Action::Read, 0);
            event.size = Some(number);
            let hit = Hit { monitor, tid: pid, pid, waits: rule.synchronous, event };
            drop(tables);
            self.push(Item::Hit(hit));
        }
        is_within
    }

    pub fn push(&self, item: Item) {
        let mut tables = self.tables();
        tables.ring.push_back(item);
        if tables.ring.len() == 1 {
            rustix::io::write(&self.bell, &1u64.to_ne_bytes()).unwrap();
        }
    }
}

impl AsFd for FakeProbe {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.bell.as_fd()
    }
}

impl Probe for FakeProbe {
    type File = ();

    fn identifier(&self) -> (Identify<()>, Vec<RawFd>) {
        (Arc::new(|_| Ok(())), Vec::new())
    }

    fn add(
        &mut self,
        monitor: u64,
        _: &Caller,
        spec: &Spec,
        _: &[()],
        excluded: &[u32],
    ) -> Result<(), String> {
        let (allowed, excluded, counts) = (spec.buffer.into(), excluded.to_vec(), Counts::default());
        let entry = Entry { spec: spec.clone(), counts, enabled: true, holds: true, allowed, excluded };
        self.tables().monitors.insert(monitor, entry);
        Ok(())
    }

    fn remove(&mut self, monitor: u64) -> Result<(), String> {
        self.tables().monitors.remove(&monitor).map(drop).ok_or("no such monitor".into())
    }

    fn set(&mut self, monitor: u64, setting: Setting<'_>) -> Result<(), String> {
        let mut tables = self.tables();
        let entry = tables.monitors.get_mut(&monitor).ok_or("no such monitor")?;
        match setting {
            Setting::Enabled(enabled) => entry.enabled = enabled,
            Setting::Holds(holds) => entry.holds = holds,
            Setting::Excluded(pids) => entry.excluded = pids.to_vec(),
            Setting::Allowed(total) => entry.allowed = total,
        }
        Ok(())
    }

    fn counts(&mut self, monitor: u64) -> Result<Counts, String> {
        Ok(self.tables().monitors.get(&monitor).ok_or("no such monitor")?.counts)
    }

    fn next(&mut self) -> Result<Option<Item>, String> {
        let mut tables = self.tables();
        if tables.ring.is_empty() {
            let _ = rustix::io::read(&self.bell, &mut [0; 8]);
        }
        Ok(tables.ring.pop_front())
    }
}
