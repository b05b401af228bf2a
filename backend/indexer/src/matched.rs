//! One match: the events that it stands for, and those of them that another log holds too.

use sealtrace_events::probe::Thread;
use sealtrace_events::reduced::{MATCH, MatchRecord, TEMPLATE, TemplateId};
use sealtrace_events::{Call, Event, OwnedRecord, Piece, Record, Stamp};
use sealtrace_graph::{Builder, MatchSpan, Touched};

use crate::citation::Origin;
use crate::definitions::Definitions;

/// A last serial that is further ahead than this lies behind.
const LONGEST_REACH: u32 = 1 << 31;

/// The pid, and the thread's id where the probe gives it.
pub type ThreadKey = (Option<u32>, Option<u32>);

pub struct Matched {
    pub stamp: Stamp,
    pub end: i64,
    pub template: TemplateId,
    pub count: u32,
    pub thread: ThreadKey,
    pub ppid: Option<u32>,
    /// The order of its last event.
    pub last: u64,
    pub replaced_bytes: Option<u64>,
    pub record_bytes: u32,
    /// The match's own record comes first.
    pub origins: Vec<Origin>,
    pub steps: Vec<Step>,
    /// What the graph made of each step; empty until it is applied.
    pub touched: Vec<Touched>,
    /// How many of its events another reduced log has shown so far.
    pub echoed: u64,
    order: u64,
    ended: Option<i64>,
    /// The step of the next copy, and whether the copies so far are the match's first events.
    next_step: usize,
    is_leading: bool,
}

pub struct Step {
    records: Vec<OwnedRecord>,
    /// In how many of the first instances, and of the last, another log has this step's event.
    pub held: [u32; 2],
}

impl Step {
    pub fn records(&self) -> Vec<Record<'_>> {
        self.records.iter().map(OwnedRecord::as_record).collect()
    }

    fn left(&self, count: u32) -> u32 {
        count - self.held[0] - self.held[1]
    }

    fn allows(&self, seen: &Call<'_>) -> bool {
        let known = Call::parse(&self.records[0].as_record());
        known.number == seen.number
            && (known.args[0].is_none() || known.int(0) == seen.int(0))
            && (known.args[2].is_none() || known.args[2] == seen.args[2])
            && (known.exit.is_none() || known.exit == seen.exit)
    }
}

impl Matched {
    /// `own` is the MATCH record among an event's `pieces`. `None` if it cannot be expanded.
    pub fn read(own: &Piece<'_, Origin>, pieces: &[Piece<'_, Origin>], known: &Definitions) -> Option<Self> {
        let record = MatchRecord::parse(&own.record)?;
        let (template, definition) = known.get(record.template)?;
        let is_shared = |piece: &&Piece<'_, Origin>| {
            ![MATCH, TEMPLATE, "SYSCALL"].iter().any(|kind| piece.record.is(kind))
        };
        let pieces: Vec<_> = [own].into_iter().chain(pieces.iter().filter(is_shared)).collect();
        let records: Vec<_> = pieces.iter().map(|piece| piece.record).collect();
        let stamp = Stamp { millis: own.millis, serial: own.origin.serial };
        let event = Event::new(stamp, &records);
        let steps = sealtrace_templates::expand(template, &event)?;

        let reach = record.replaced.map_or(0, |replaced| replaced.last_serial.wrapping_sub(stamp.serial));
        let events = u64::from(record.count) * steps.len() as u64;
        if record.replaced.is_some() && (reach > LONGEST_REACH || u64::from(reach) + 1 < events) {
            return None;
        }
        let mut origins: Vec<_> = pieces.iter().map(|piece| piece.origin).collect();
        origins.dedup();
        let record_bytes = origins.iter().fold(0_u32, |sum, origin| sum.saturating_add(origin.bytes));
        // A binary record names its definition itself.
        origins.extend((!own.origin.is_binary).then_some(definition));
        let (caller, thread) = (Call::parse(&steps.first()?.first()?.as_record()), Thread::of(&event));
        Some(Self {
            stamp,
            end: record.end.max(stamp.millis),
            template: record.template,
            count: record.count,
            thread: (caller.pid, thread.map(|thread| thread.tid)),
            ppid: caller.ppid,
            last: own.order + u64::from(reach),
            replaced_bytes: record.replaced.map(|replaced| replaced.bytes),
            record_bytes,
            origins,
            steps: steps.into_iter().map(|records| Step { records, held: [0; 2] }).collect(),
            touched: Vec::new(),
            echoed: 0,
            order: own.order,
            ended: thread.map(|thread| thread.exited),
            next_step: 0,
            is_leading: false,
        })
    }

    pub fn log(&self) -> u32 {
        self.origins[0].log
    }

    pub fn all_events(&self) -> u64 {
        u64::from(self.count) * self.steps.len() as u64
    }

    /// Those that no other log holds.
    pub fn own_events(&self) -> u64 {
        self.steps.iter().map(|step| u64::from(step.left(self.count))).sum()
    }

    /// Takes an observed call of the match's thread, within its serials, for one of its events, if it can be one.
    pub fn yield_to(&mut self, order: u64, seen: &Call<'_>) -> bool {
        let mut in_turn = (self.next_step..self.steps.len()).chain(0..self.next_step);
        let fits = |&at: &usize| self.steps[at].left(self.count) > 0 && self.steps[at].allows(seen);
        let Some(at) = in_turn.find(fits) else { return false };
        self.is_leading = (self.is_leading || order == self.order) && at == self.next_step;
        self.steps[at].held[usize::from(!self.is_leading)] += 1;
        self.next_step = (at + 1) % self.steps.len();
        self.echoed += 1;
        true
    }

    /// Leaves its first events to an earlier match.
    pub fn yield_first(&mut self, events: u64) {
        let length = self.steps.len() as u64;
        for (at, step) in (0..).zip(&mut self.steps) {
            step.held[0] = (events / length + u64::from(at < events % length)) as u32;
        }
        self.echoed = events;
    }

    pub fn apply(&mut self, builder: &mut Builder) {
        let span = MatchSpan {
            count: self.steps.iter().map(|step| step.left(self.count)).max().unwrap_or(0),
            end_millis: self.end,
            last_serial: (self.replaced_bytes)
                .map(|_| self.stamp.serial.wrapping_add((self.last - self.order) as u32)),
            ended: self.ended,
        };
        let records: Vec<_> = self.steps.iter().map(Step::records).collect();
        let events: Vec<_> = records.iter().map(|records| Event::new(self.stamp, records)).collect();
        self.touched = builder.apply_match(span, &events);
    }
}
