//! The whole broker and the real client, over a real socket, with a stand-in for eBPF.

mod delivery;
mod hostile;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};

use sealtrace_monitor_client::{self as client, Ops, Processes, Report, Rule, Spec};
use tempfile::TempDir;

use super::*;
use crate::testing::{FakeProbe, FakeStops, Sleeper, until};

/// No process has it.
const NOBODY: u32 = 1 << 30;

struct Rig {
    probe: FakeProbe,
    stops: Arc<FakeStops>,
    folder: TempDir,
    stop: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Rig {
    /// `rights` are the test's own user's.
    fn start(rights: &str) -> Self {
        Self::sealing(rights, Sealing::none())
    }

    fn sealing(rights: &str, sealing: Sealing) -> Self {
        let uid = rustix::process::geteuid().as_raw();
        Self::with(
            Policy::parse(&format!("version = 1\n[[exception]]\nusers = [{uid}]\n{rights}")).unwrap(),
            sealing,
        )
    }

    fn with(policy: Policy, sealing: Sealing) -> Self {
        let (folder, stop) = (TempDir::new().unwrap(), Arc::default());
        let mut rig = Self { probe: FakeProbe::new(), stops: Arc::default(), folder, stop, thread: None };
        let (listener, policy) = (UnixListener::bind(rig.socket()).unwrap(), Arc::new(RwLock::new(policy)));
        let mut broker =
            Broker::new(rig.probe.clone(), rig.stops.clone(), listener, policy, sealing, Vec::new()).unwrap();
        let stop = rig.stop.clone();
        rig.thread = Some(thread::spawn(move || {
            let mut next_tick = Instant::now();
            while !stop.load(Ordering::Relaxed) {
                broker.turn(next_tick).unwrap();
                if Instant::now() >= next_tick {
                    broker.tick(next_tick).unwrap();
                    next_tick = Instant::now() + TICK / 20;
                }
            }
            broker.end_all("the broker stopped").unwrap();
        }));
        rig
    }

    fn socket(&self) -> PathBuf {
        self.folder.path().join("socket")
    }

    fn monitor(&self, spec: &Spec) -> client::Monitor {
        client::Monitor::create_at(self.socket(), spec).unwrap()
    }

    fn assert_serves(&self) {
        let mut monitor = self.monitor(&watching(reads()));
        self.probe.emit(monitor.id(), NOBODY, 7);
        assert_eq!(flushed(&mut monitor), (vec![7], 0));
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
        let has_survived = self.thread.take().is_some_and(|thread| thread.join().is_ok());
        assert!(has_survived || thread::panicking());
    }
}

fn reads() -> Rule {
    Rule::file("/", Ops::READ)
}

fn watching(rule: Rule) -> Spec {
    Spec::new(Processes::Pid(NOBODY)).rule(rule).timeout(Duration::from_secs(3600))
}

/// The numbers of the events so far, and how many were dropped.
fn flushed(monitor: &mut client::Monitor) -> (Vec<u64>, u64) {
    monitor.flush().unwrap();
    let (mut numbers, mut dropped) = (Vec::new(), 0);
    while monitor.pending() > 0 {
        match monitor.receive().unwrap() {
            Report::Event(event) => numbers.extend(event.size),
            Report::Dropped(count) => dropped += count,
            _ => {}
        }
    }
    (numbers, dropped)
}
