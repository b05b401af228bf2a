//! Folds one event, or one match, into its boot's counts, the graph and the rows.
//!
//! A match's row waits until its last serial is passed or the round ends, since a full log of the same boot may
//! hold its events too. If such a log comes later, the planner goes back to before the match.

use sealtrace_events::ecs::{Activity, Actor};
use sealtrace_events::probe::Thread;
use sealtrace_events::reduced::{DEVIATION, Deviation, MATCH, TEMPLATE, TemplateId};
use sealtrace_events::{Event, Joined, Piece, Record, Stamp};
use sealtrace_graph::{Builder, Touched};

use crate::catalog::Catalog;
use crate::citation::Origin;
use crate::fold::Workshop;
use crate::hidden::Stretch;
use crate::matched::Matched;
use crate::rows::{Rows, StepRow};
use crate::stream::{Boot, StreamKey};
use crate::terms::{Provenance, Sets, Terms};

pub struct Folding<'a, 'w> {
    pub key: &'a StreamKey,
    pub boot: &'a mut Boot,
    pub builder: &'a mut Builder,
    pub waiting: &'a mut Vec<Matched>,
    pub workshop: &'a mut Workshop<'w>,
}

impl Folding<'_, '_> {
    pub fn joined(&mut self, Joined { pieces, copies }: Joined<'_, Origin>) {
        let Piece { order, millis, origin, .. } = pieces[0];
        self.finish_matches(order);
        if self.boot.pass(order, origin.serial, self.key.own_serials) {
            self.builder.gap();
        }
        let is_of_reduction = |piece: &Piece<'_, Origin>| piece.record.is(MATCH) || piece.record.is(TEMPLATE);
        let (mut copies, mut events) = (copies, 1);
        if self.key.own_serials || !pieces.iter().any(is_of_reduction) {
            self.observed(pieces);
        } else {
            self.learn(pieces);
            let has_call = pieces.iter().any(|piece| piece.record.is("SYSCALL"));
            let matches = pieces.iter().filter(|piece| piece.record.is(MATCH));
            let sizes: Vec<_> = matches.filter_map(|own| self.matched(own, pieces, has_call)).collect();
            // Each further version of the event was counted as it was compared with the first.
            let compared = (sizes.len() + usize::from(has_call)).saturating_sub(1);
            copies = copies.get(compared..).unwrap_or_default();
            if let (Some(&size), false) = (sizes.first(), has_call) {
                events = size;
            } else {
                let is_left_out = |record: &Record<'_>| record.is(TEMPLATE) || (has_call && record.is(MATCH));
                let rest: Vec<_> =
                    pieces.iter().filter(|piece| !is_left_out(&piece.record)).copied().collect();
                self.observed(if rest.is_empty() { pieces } else { &rest });
            }
        }
        for source in copies {
            self.boot.share((source >> 32) as u32, millis).duplicates += events;
        }
    }

    fn observed(&mut self, pieces: &[Piece<'_, Origin>]) {
        let Piece { order, millis, origin, .. } = pieces[0];
        self.boot.count(origin.log, millis..=millis, 1);
        // Most events have one record or two, and those need no allocation.
        let records: &[Record<'_>] = match pieces {
            [only] => &[only.record],
            [first, second] => &[first.record, second.record],
            _ => &pieces.iter().map(|piece| piece.record).collect::<Vec<_>>(),
        };
        let event = Event::new(Stamp { millis, serial: origin.serial }, records);
        let thread = Thread::of(&event);
        self.boot.from_probe |= thread.is_some();
        if let Some(call) = &event.call
            && let Some(at) = self.rival((call.pid, thread.map(|thread| thread.tid)), origin.log)
            && self.waiting[at].yield_to(order, call)
        {
            self.boot.share(self.waiting[at].log(), millis).duplicates += 1;
            self.reveal(at, origin.serial);
        }
        let touched = self.builder.apply(&event);
        let (boot, origins) = (self.boot.number, pieces.iter().map(|piece| piece.origin));
        let Workshop { catalog, terms, rows, .. } = self.workshop;
        let from = provenance(catalog, self.key, boot, origin.log, origins.clone(), None);
        if let Some(documents) = &mut rows.documents {
            documents.add_event(from, &event, thread, &touched, origins);
        } else {
            let sets = sets(terms, from, &event, &touched, rows);
            rows.add_event(boot, &event, thread, &touched, sets, origins);
        }
        if let Some(deviation) = event.record(DEVIATION).and_then(Deviation::parse) {
            rows.add_deviation(boot, &event, thread, touched.tick, origin, deviation);
        }
    }

    fn learn(&mut self, pieces: &[Piece<'_, Origin>]) {
        let (boot, rows) = (self.boot.number, &mut self.workshop.rows);
        let definitions = pieces.iter().filter(|piece| piece.record.is(TEMPLATE));
        self.boot.definitions.learn(definitions.map(|piece| (piece.record, piece.origin)), |id, text| {
            rows.add_definition(boot, id, text);
        });
    }

    /// How many events the match stands for, unless it cannot be expanded.
    fn matched(
        &mut self,
        own: &Piece<'_, Origin>,
        pieces: &[Piece<'_, Origin>],
        is_seen: bool,
    ) -> Option<u64> {
        let Piece { order, millis, origin, .. } = *own;
        let read = Matched::read(own, pieces, &self.boot.definitions).filter(|_| self.boot.hidden.has_room());
        let Some(mut matched) = read else {
            self.boot.unexpanded += 1;
            let template = own.record.value("template").and_then(|id| TemplateId::parse(id.bytes));
            self.workshop.rows.add_unexpanded(self.boot.number, millis, origin, template);
            return None;
        };
        self.boot.from_probe |= matched.thread.1.is_some();
        let events = matched.all_events();
        // The same events, reduced in another way.
        if let Some(at) = self.rival(matched.thread, origin.log) {
            self.reveal(at, origin.serial);
            let earlier = &mut self.waiting[at];
            let unseen = earlier.all_events().saturating_sub(earlier.echoed).min(earlier.last + 1 - order);
            let shared = if matched.last <= earlier.last { events } else { unseen.min(events - 1) };
            earlier.echoed += shared;
            self.boot.share(origin.log, millis).duplicates += shared;
            if shared == events {
                return Some(events);
            }
            matched.yield_first(shared);
        }
        if matched.last > order {
            let (last, others) = (matched.last, events.saturating_sub(matched.echoed.max(1) + 1));
            let is_live = self.is_live(origin.log);
            self.boot.hidden.add(Stretch { last, others, log: origin.log, is_live, is_shared: is_seen });
        }
        // Where the first event was observed, the rest most likely were, and the graph needs only what is left.
        if !is_seen {
            matched.apply(self.builder);
        }
        self.waiting.push(matched);
        Some(events)
    }

    /// The waiting match of a thread, whose events this log may hold too. An agent sends nothing twice.
    #[inline]
    fn rival(&self, thread: (Option<u32>, Option<u32>), log: u32) -> Option<usize> {
        let is_rival =
            |matched: &Matched| matched.thread == thread && (matched.log() != log || !self.is_live(log));
        self.waiting.iter().rposition(is_rival)
    }

    fn is_live(&self, log: u32) -> bool {
        self.workshop.catalog.log(log).is_ok_and(|log| log.is_live())
    }

    /// The serial that was just passed is one of a waiting match's.
    fn reveal(&mut self, at: usize, serial: u32) {
        let matched = &self.waiting[at];
        if serial != matched.stamp.serial && !self.boot.hidden.reveal(matched.last) {
            self.boot.missing_serials += 1;
            self.builder.gap();
        }
    }

    /// Makes the rows of the matches that end before this order.
    #[inline]
    pub fn finish_matches(&mut self, order: u64) {
        while let Some(at) = self.waiting.iter().position(|matched| matched.last < order) {
            let matched = self.waiting.remove(at);
            self.finish(matched);
        }
    }

    fn finish(&mut self, mut matched: Matched) {
        let events = matched.own_events();
        if events == 0 {
            return;
        }
        if matched.touched.is_empty() {
            matched.apply(self.builder);
        }
        self.boot.count(matched.log(), matched.stamp.millis..=matched.end, events).reconstructed += events;
        let Workshop { catalog, terms, rows, .. } = self.workshop;
        let (boot, origins) = (self.boot.number, matched.origins.iter().copied());
        let from = provenance(catalog, self.key, boot, matched.log(), origins, Some(matched.template));
        let mut step_rows = Vec::with_capacity(matched.steps.len());
        for (at, (step, touched)) in matched.steps.iter().zip(&matched.touched).enumerate() {
            let records = step.records();
            let event = Event::new(matched.stamp, &records);
            if let Some(documents) = &mut rows.documents {
                documents.add_step(from, &matched, at, &event);
            } else {
                step_rows.push(StepRow::new(
                    &event,
                    step.held,
                    touched,
                    sets(terms, from, &event, touched, rows),
                ));
            }
        }
        if rows.documents.is_none() {
            let shape = terms.shape(boot, &step_rows, rows);
            rows.add_match(boot, &matched, shape);
        }
    }
}

#[inline]
fn provenance<'a>(
    catalog: &'a Catalog,
    key: &'a StreamKey,
    boot: u32,
    log: u32,
    origins: impl Iterator<Item = Origin>,
    template: Option<TemplateId>,
) -> Provenance<'a> {
    let log = &catalog.log(log).expect("the event was read from this log").info;
    let run = log.run_of(origins.map(|origin| (origin.log, origin.record)));
    Provenance { boot, log, run, host: &key.host, template }
}

#[inline]
fn sets(
    terms: &mut Terms,
    from: Provenance<'_>,
    event: &Event<'_>,
    touched: &Touched,
    rows: &mut Rows,
) -> Sets {
    terms.sets(from, &Actor::of(event), &Activity::of(event, touched.derived()), rows)
}
