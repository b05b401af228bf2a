//! Creates monitors, and keeps them out of cycles.

use std::sync::PoisonError;

use foldhash::HashMap;
use sealtrace_monitor_client::wire::Reply;

use super::Broker;
use super::monitor::{Monitor, Outcome};
use crate::cascade::{self, Exclusions, Member};
use crate::door::{Application, Caller, Line};
use crate::policy::{Rights, Usage};
use crate::probe::{Probe, Setting};
use crate::sealing::Owner;

/// The kernel has room for 64, and the rest is kept for root.
const MOST_OF_USERS: usize = 48;

impl<P: Probe> Broker<P> {
    pub(super) fn rights(&self, caller: &Caller) -> Rights {
        self.policy.read().unwrap_or_else(PoisonError::into_inner).rights(caller.uid, &caller.groups)
    }

    pub(super) fn create(&mut self, id: u64, application: Application<P::File>, line: Line) -> Outcome {
        let Application { caller, mut spec, files, circle, to_follow, followed } = application;
        let rights = self.rights(&caller);
        let own = self.monitors.values().filter(|monitor| monitor.caller.uid == caller.uid);
        let used = own.fold(Usage::default(), |used, monitor| used.and(&monitor.spec));
        let of_users = self.monitors.values().filter(|monitor| monitor.caller.uid != 0).count();
        let judged = if caller.uid != 0 && of_users >= MOST_OF_USERS {
            Err(format!("this host's users have {MOST_OF_USERS} monitors, its limit; try again later"))
        } else {
            rights.judge(&mut spec, caller.process.pid, used)
        };
        let narrowed = match judged {
            Ok(narrowed) => narrowed,
            Err(reason) => {
                line.refuse(reason);
                return Ok(());
            }
        };

        // It is planned for before it is added, so that there is no moment with a cycle.
        self.monitors.insert(id, Monitor::new(id, caller.clone(), spec, line, circle));
        let excluded = self.plan().remove(&id).unwrap_or_default().all;
        let Some(mut monitor) = self.monitors.remove(&id) else { return Ok(()) };
        if let Err(reason) = self.probe.add(id, &caller, &monitor.spec, &files, &excluded) {
            monitor.line.refuse(reason);
            return Ok(());
        }
        monitor.excluded = excluded;
        monitor.line.accept();
        monitor.queue.say(&Reply::Created { id, narrowed });
        if monitor.spec.rules.iter().any(|rule| rule.synchronous) {
            for pid in to_follow.into_iter().filter(|pid| !self.spared.contains(pid)) {
                self.holder.follow(pid, monitor.claim, followed.clone());
            }
        }
        let executable = monitor.circle.first().map(|own| own.executable.clone()).unwrap_or_default();
        self.sealing.created(
            id,
            Owner { uid: caller.uid, pid: caller.process.pid, executable },
            &monitor.spec,
        );
        self.seals_left.entry(caller.uid).or_insert(rights.sealed_per_second);
        self.monitors.insert(id, monitor);
        self.replan()
    }

    pub(super) fn replan(&mut self) -> Outcome {
        self.must_replan = false;
        self.members = self.monitors.values().flat_map(|one| &one.circle).map(|one| one.status.pid).collect();
        for (id, Exclusions { all, missed }) in self.plan() {
            let Some(monitor) = self.monitors.get_mut(&id) else { continue };
            monitor.seen.retain(|pid| self.members.contains(pid));
            monitor.told.retain(|pid| all.contains(pid));
            for pid in missed.into_iter().filter(|&pid| pid != monitor.caller.process.pid) {
                let is_reader = monitor.circle.iter().any(|member| member.status.pid == pid);
                let role = if is_reader {
                    "reads this monitor's output"
                } else {
                    "serves a monitor that watches this one"
                };
                if monitor.told.insert(pid) {
                    monitor.queue.say(&Reply::Notice(format!("process {pid} is not watched, as it {role}")));
                }
            }
            if monitor.excluded != all {
                self.probe.set(id, Setting::Excluded(&all))?;
                monitor.excluded = all;
            }
        }
        Ok(())
    }

    fn plan(&self) -> HashMap<u64, Exclusions> {
        let mut order: Vec<&Monitor> = self.monitors.values().collect();
        order.sort_by_key(|monitor| monitor.caller.uid != 0);
        let members: HashMap<u32, &Member> =
            order.iter().flat_map(|one| &one.circle).map(|member| (member.status.pid, member)).collect();
        let pids = |monitor: &&Monitor| monitor.circle.iter().map(|member| member.status.pid).collect();
        let plans = cascade::plan(&order.iter().map(pids).collect::<Vec<_>>(), |place, pid| {
            let (monitor, member) = (order[place], members[&pid]);
            monitor.seen.contains(&pid)
                || member.status.may_be_seen_by(monitor.caller.uid) && member.meets(&monitor.spec.processes)
        });
        order.iter().map(|monitor| monitor.id()).zip(plans).collect()
    }
}
