//! What the broker does once a second.

use std::sync::PoisonError;
use std::time::Instant;

use super::Broker;
use super::monitor::Outcome;
use crate::probe::Probe;
use crate::process::Status;
use crate::status::MonitorStatus;

impl<P: Probe> Broker<P> {
    pub fn tick(&mut self, now: Instant) -> Outcome {
        let patience = self.policy.read().unwrap_or_else(PoisonError::into_inner).patience;
        self.for_each(|monitor, probe, holder| monitor.check(now, patience, probe, holder))?;
        for (&id, monitor) in &mut self.monitors {
            self.must_replan |= monitor.prune_circle();
            self.sealing.counted(id, monitor.counters());
        }
        self.sealing.tick();
        let callers = self.monitors.values().map(|monitor| &monitor.caller);
        self.seals_left = callers.map(|caller| (caller.uid, self.rights(caller).sealed_per_second)).collect();
        self.find_unannounced_stops();
        // A thread that is killed in its call never gets as far as its stop.
        self.stopping.retain(|&tid, _| Status::of(tid).is_some());
        self.has_more = true;
        Ok(())
    }

    /// The word of a stop is lost if the ring is full.
    fn find_unannounced_stops(&mut self) {
        let stopped = self.stops.list().into_iter().map(|(tid, _)| tid).collect();
        for tid in std::mem::replace(&mut self.unannounced, stopped) {
            if self.unannounced.contains(&tid) {
                self.take_over(tid);
            }
        }
    }

    pub fn connections(&self) -> u32 {
        self.door.tickets.connections()
    }

    pub fn list(&self) -> Vec<MonitorStatus> {
        let statuses = self.monitors.iter().map(|(&id, monitor)| MonitorStatus {
            id,
            name: monitor.spec.name.clone(),
            uid: monitor.caller.uid,
            pid: monitor.caller.process.pid,
            enabled: monitor.is_enabled,
            events: monitor.queue.accepted,
            dropped: monitor.dropped,
            held: self.holder.held_by(id).len(),
            reading: !monitor.has_lapsed,
        });
        statuses.collect()
    }
}
