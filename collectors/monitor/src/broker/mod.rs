//! The broker's own thread. It waits for no client: it drains the ring, and writes only what a socket takes.

mod admission;
mod monitor;
mod queue;
#[cfg(test)]
mod tests;
mod upkeep;

use std::collections::BTreeMap;
use std::io;
use std::os::unix::net::UnixListener;
use std::sync::{Arc, RwLock};
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use sealtrace_monitor_client::wire::Reply;

use crate::door::{Door, Message};
use crate::holding::{Claim, Holder, Stops};
use crate::policy::Policy;
use crate::probe::{Hit, Item, Probe, Setting};
use crate::sealing::Sealing;
use monitor::{Monitor, Outcome};

pub const TICK: Duration = Duration::from_secs(1);
/// So that neither the ring nor the clients keep the other waiting.
const ITEMS_A_TURN: usize = 1024;
const MESSAGES_A_TURN: usize = 64;
/// An ending monitor's last events are looked for this far into the ring.
const LAST_TURNS: usize = 256;

pub struct Broker<P: Probe> {
    probe: P,
    door: Door<P::File>,
    policy: Arc<RwLock<Policy>>,
    sealing: Sealing,
    holder: Holder,
    stops: Arc<dyn Stops>,
    /// Processes that are never seized.
    spared: Vec<u32>,
    /// Oldest first.
    monitors: BTreeMap<u64, Monitor>,
    /// Every process in a monitor's circle.
    members: HashSet<u32>,
    must_replan: bool,
    /// The threads whose stop is yet to be read, and the synchronous monitors that it is for.
    stopping: HashMap<u32, Vec<Claim>>,
    /// Stopped at the last tick, with no word of it in the ring since.
    unannounced: HashSet<u32>,
    /// How many more events each user may have sealed before the next tick.
    seals_left: HashMap<u32, u32>,
    has_more: bool,
}

impl<P: Probe> Broker<P> {
    pub fn new(
        probe: P,
        stops: Arc<dyn Stops>,
        listener: UnixListener,
        policy: Arc<RwLock<Policy>>,
        sealing: Sealing,
        spared: Vec<u32>,
    ) -> io::Result<Self> {
        Ok(Self {
            door: Door::open(listener, probe.identifier(), policy.clone())?,
            holder: Holder::new(stops.clone()),
            probe,
            policy,
            sealing,
            stops,
            spared,
            monitors: BTreeMap::new(),
            members: HashSet::default(),
            must_replan: false,
            stopping: HashMap::default(),
            unannounced: HashSet::default(),
            seals_left: HashMap::default(),
            has_more: false,
        })
    }

    /// Waits for work, at most until `latest`, and does some. An error is the kernel's, and final.
    pub fn turn(&mut self, latest: Instant) -> Outcome {
        if !self.has_more {
            self.wait(latest);
        }
        let _ = rustix::io::read(&self.door.bell, &mut [0; 8]);
        let messages: Vec<_> = self.door.messages.try_iter().take(MESSAGES_A_TURN).collect();
        self.has_more = messages.len() == MESSAGES_A_TURN;
        for (id, message) in messages {
            self.hear(id, message)?;
        }
        self.has_more |= self.drain()?;
        if self.must_replan {
            self.replan()?;
        }
        let now = Instant::now();
        self.for_each(|monitor, probe, _| monitor.deliver(now, probe))
    }

    pub fn end_all(&mut self, why: &str) -> Outcome {
        self.for_each(|_, _, _| Err(why.into()))?;
        self.drain().map(drop)
    }

    fn wait(&self, latest: Instant) {
        let due = self.monitors.values().map(|monitor| monitor.due).fold(latest, Instant::min);
        let mut awaited =
            vec![PollFd::new(&self.probe, PollFlags::IN), PollFd::new(&self.door.bell, PollFlags::IN)];
        let writers = self.monitors.values().filter(|monitor| monitor.wants_to_write());
        awaited.extend(writers.map(|monitor| PollFd::new(monitor.line.socket(), PollFlags::OUT)));
        let patience = Timespec::try_from(due.saturating_duration_since(Instant::now())).unwrap_or_default();
        let _ = poll(&mut awaited, Some(&patience));
    }

    fn hear(&mut self, id: u64, message: Message<P::File>) -> Outcome {
        let outcome = match (message, self.monitors.get_mut(&id)) {
            (Message::Create(application, line), _) => return self.create(id, *application, line),
            (_, None) => Ok(()),
            (Message::Gone(why), _) => Err(why),
            (Message::Request(request), Some(monitor)) => {
                monitor.obey(&request, &mut self.probe, &mut self.holder)
            }
            (Message::Ready, Some(monitor)) => {
                monitor.is_ready = true;
                Ok(())
            }
            (Message::Circle(circle), Some(monitor)) => {
                monitor.set_circle(circle);
                self.must_replan = true;
                Ok(())
            }
        };
        outcome.or_else(|why| self.end(id, &why))
    }

    /// Says whether the ring may hold more.
    fn drain(&mut self) -> Result<bool, String> {
        for _ in 0..ITEMS_A_TURN {
            match self.probe.next()? {
                None => return Ok(false),
                Some(Item::Hit(hit)) => self.take(hit),
                Some(Item::Stopped { tid }) => self.take_over(tid),
                Some(Item::RuleRemoved { monitor, rule }) => self.tell(monitor, &Reply::RuleRemoved(rule)),
                Some(Item::Notice { monitor, text }) => self.tell(monitor, &Reply::Notice(text.into())),
            }
        }
        Ok(true)
    }

    fn take(&mut self, hit: Hit) {
        let Some(monitor) = self.monitors.get_mut(&hit.monitor) else { return };
        self.must_replan |= self.members.contains(&hit.pid) && monitor.seen.insert(hit.pid);
        if monitor.spec.seal {
            match self.seals_left.get_mut(&monitor.caller.uid) {
                Some(left @ 1..) => {
                    *left -= 1;
                    self.sealing.hit(hit.monitor, &hit.event);
                }
                _ => self.sealing.withheld(hit.monitor),
            }
        }
        if hit.waits {
            let claims = self.stopping.entry(hit.tid).or_default();
            if !claims.contains(&monitor.claim) {
                claims.push(monitor.claim);
            }
        }
        monitor.take(hit, &mut self.holder);
    }

    fn take_over(&mut self, tid: u32) {
        self.unannounced.remove(&tid);
        let keeping = self.monitors.values().filter(|monitor| monitor.keeps(tid, &self.holder));
        let holders = keeping.map(|monitor| monitor.claim).collect();
        // It stays seized, so that its next synchronous event is a quiet one.
        let mut followers = self.stopping.remove(&tid).unwrap_or_default();
        followers.retain(|claim| self.monitors.contains_key(&claim.monitor));
        self.holder.take_over(tid, holders, followers);
    }

    fn tell(&mut self, id: u64, reply: &Reply) {
        if let Some(monitor) = self.monitors.get_mut(&id) {
            monitor.queue.say(reply);
        }
    }

    /// Ends each monitor for which `work` fails.
    fn for_each(&mut self, mut work: impl FnMut(&mut Monitor, &mut P, &mut Holder) -> Outcome) -> Outcome {
        let (probe, holder) = (&mut self.probe, &mut self.holder);
        let failed: Vec<_> = self
            .monitors
            .iter_mut()
            .filter_map(|(&id, one)| Some((id, work(one, probe, holder).err()?)))
            .collect();
        failed.into_iter().try_for_each(|(id, why)| self.end(id, &why))
    }

    fn end(&mut self, id: u64, why: &str) -> Outcome {
        self.probe.set(id, Setting::Enabled(false))?;
        let produced = self.probe.counts(id)?.produced;
        for _ in 0..LAST_TURNS {
            if self.monitors.get(&id).is_none_or(|one| one.queue.received >= produced) || !self.drain()? {
                break;
            }
        }
        let Some(mut monitor) = self.monitors.remove(&id) else { return Ok(()) };
        self.holder.forget(id);
        monitor.report_drops(&mut self.probe)?;
        self.probe.remove(id)?;
        self.sealing.counted(id, monitor.counters());
        self.sealing.ended(id, why);
        monitor.queue.say(&Reply::Ended(why.into()));
        monitor.line.close(monitor.queue.into_unsent());
        (self.must_replan, self.has_more) = (true, true);
        Ok(())
    }
}
