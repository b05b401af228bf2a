//! The monitors that the log has yet to hear the end of, and what of theirs is to be sealed next.

use std::collections::BTreeMap;
use std::mem::take;

use sealtrace_events::monitor::{Hit, Report, Sealed, State};
use sealtrace_evidence::{Gap, GapCause};
use sealtrace_signer::now_micros;

/// While the spool is crowded. Past this, a monitor that ends before the log hears of it is only counted.
const MOST_HELD_BACK: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    AgentStopped,
    BrokerDied,
}

#[derive(Default)]
pub struct Roll {
    known: BTreeMap<String, Known>,
    /// The rest of the spool is kept for the host's own log and root's monitors: if another user could fill
    /// it, they could make a gap.
    is_crowded: bool,
    unlisted: u64,
    ready: Vec<Sealed>,
    lost_by_root: u64,
    has_root_lost_more: bool,
    /// Lines from the broker that were no record.
    pub unreadable: u64,
}

struct Known {
    /// The broker's latest.
    report: Report,
    is_held_back: bool,
    is_in_log: bool,
    /// The hits that came here, and those of them that were not sealed.
    hits: u64,
    shed: u64,
    /// The losses that sealed reports count.
    told_lost: u64,
}

impl Roll {
    pub fn set_crowded(&mut self, is_crowded: bool) {
        if std::mem::replace(&mut self.is_crowded, is_crowded) && !is_crowded {
            let held_back = self.known.iter().filter(|(_, known)| known.is_held_back);
            held_back.map(|(id, _)| id.clone()).collect::<Vec<_>>().iter().for_each(|id| self.tell(id));
        }
    }

    pub fn report(&mut self, mut report: Report) {
        self.unlisted += take(&mut report.unlisted);
        let (id, has_ended) = (report.monitor.id.clone(), report.state == State::Ended);
        let is_held_back = self.is_crowded && !report.monitor.is_roots();
        let known = self.known.entry(id.clone()).or_insert_with(|| Known {
            report: Report::default(),
            is_held_back,
            is_in_log: false,
            hits: 0,
            shed: 0,
            told_lost: 0,
        });
        report.specification = report.specification.or(known.report.specification.take());
        (known.report, known.is_held_back) = (report, is_held_back);
        if !is_held_back {
            self.tell(&id);
        } else if has_ended && !known.is_in_log && self.known.len() > MOST_HELD_BACK {
            self.known.remove(&id);
            self.unlisted += 1;
        }
    }

    pub fn hit(&mut self, hit: Hit) {
        let is_shed = self.is_crowded && !hit.monitor.is_roots();
        if let Some(known) = self.known.get_mut(&hit.monitor.id) {
            (known.hits, known.shed) = (known.hits + 1, known.shed + u64::from(is_shed));
            known.is_held_back |= is_shed;
        }
        if !is_shed {
            self.ready.push(Sealed::Hit(hit));
        }
    }

    /// For those whose end the broker did not report.
    pub fn end_all(&mut self, ending: Ending) {
        let reason = match ending {
            Ending::AgentStopped => "the agent stopped",
            Ending::BrokerDied => "the broker ended unexpectedly",
        };
        let running = self.known.values().filter(|known| known.report.state != State::Ended);
        for report in running.map(|known| known.report.clone()).collect::<Vec<_>>() {
            self.has_root_lost_more |=
                ending == Ending::BrokerDied && report.seal && report.monitor.is_roots();
            self.report(Report {
                state: State::Ended,
                time: now_micros(),
                reason: Some(reason.into()),
                ..report
            });
        }
    }

    fn tell(&mut self, id: &str) {
        let Some(known) = self.known.get_mut(id) else { return };
        let specification = known.report.specification.take();
        let mut report = Report { specification, unlisted: take(&mut self.unlisted), ..known.report.clone() };
        report.hits = report.hits.max(known.hits + report.unsealed);
        report.unsealed += known.shed;
        report.lost = (report.dropped + report.unsealed).saturating_sub(known.told_lost);
        known.told_lost += report.lost;
        report.state = match report.state {
            State::Ended => State::Ended,
            _ if known.is_in_log => State::Running,
            _ => State::Started,
        };
        (known.is_in_log, known.is_held_back) = (true, false);
        if report.seal && report.monitor.is_roots() {
            self.lost_by_root += report.lost;
        }
        if report.state == State::Ended {
            self.known.remove(id);
        }
        self.ready.push(Sealed::Report(report));
    }

    pub fn take_ready(&mut self) -> Vec<Sealed> {
        take(&mut self.ready)
    }

    /// Only what root asked to have sealed bears on the host's verdict.
    pub fn take_gap(&mut self) -> Option<Gap> {
        let (lost, detail) = if take(&mut self.has_root_lost_more) {
            (None, "the broker ended unexpectedly, and with it a sealed monitor of root's")
        } else {
            let lost = Some(take(&mut self.lost_by_root)).filter(|&lost| lost > 0)?;
            (
                Some(lost),
                "a monitor of root's had more events than it read or than could be sealed; narrow it",
            )
        };
        Some(Gap { cause: GapCause::MONITOR, lost, detail: detail.into() })
    }
}
