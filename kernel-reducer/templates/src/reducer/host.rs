//! One host's lines: joins them into events, and hands those to their threads in the order of their serials.

use std::collections::BTreeMap;

use foldhash::HashMap;
use sealtrace_events::reduced::{MATCH, MatchRecord};
use sealtrace_events::vocabulary::record_type_number;
use sealtrace_events::{Event, Line, Record, Stamp};

use super::queue::{Fate, Queue};
use super::task::{Offer, Task};
use super::{Rules, without_ending};
use crate::observer::{Observer, Place, ThreadKey, What};

/// An event that so many later ones have overtaken is taken as it is, and a serial as missing.
const MOST_WAITING: usize = 64;
const MOST_COPIED_BYTES: usize = 16 << 10;
const MOST_TASKS: usize = 4096;

struct Waiting {
    stamp: Stamp,
    /// Copies of its first lines, if those had to go out before it was decided on.
    gone: Vec<Vec<u8>>,
    lines: Vec<u64>,
    is_whole: bool,
    /// A line that could not be read may have been one of its records.
    is_doubtful: bool,
}

#[derive(Default)]
pub(super) struct Host {
    pub node: Option<Vec<u8>>,
    pub latest: i64,
    /// How many came in, and how many of them the matches that went out stand for.
    pub events: u64,
    pub folded: u64,
    /// The boot and minute, and the serial, at which each template was last cited.
    pub defined: HashMap<usize, ((u32, i64), u32)>,
    observer: Observer,
    waiting: BTreeMap<u32, Waiting>,
    tasks: HashMap<ThreadKey, Task>,
    /// Its events end with an EOE record, as they do for a plugin.
    has_end_records: bool,
}

impl Host {
    pub fn new(node: Option<&[u8]>) -> Self {
        Self { node: node.map(Vec::from), ..Self::default() }
    }

    /// `number` is that of the line in the queue.
    pub fn take(&mut self, line: &Line<'_>, number: u64, queue: &mut Queue, rules: &Rules) {
        let Line { stamp, record, .. } = *line;
        let is_end = record.is("EOE");
        self.has_end_records |= is_end;
        let same_serial = self.waiting.get(&stamp.serial).map(|event| event.stamp);
        if record.has_own_serial() || is_end && same_serial != Some(stamp) {
            self.events += u64::from(!is_end);
            return queue.keep(&[number]);
        }
        if same_serial.map_or_else(|| self.observer.place(stamp) == Place::NewBoot, |other| other != stamp) {
            self.decide_all(queue, rules);
            self.latest = stamp.millis;
        }
        let begin =
            || Waiting { stamp, gone: Vec::new(), lines: Vec::new(), is_whole: false, is_doubtful: false };
        let event = self.waiting.entry(stamp.serial).or_insert_with(begin);
        event.lines.push(number);
        event.is_whole |= match record.kind {
            b"SYSCALL" | b"PATH" | b"CWD" => false,
            b"PROCTITLE" => !self.has_end_records,
            b"SEALTRACE_MATCH" => {
                MatchRecord::parse(&record).and_then(|it| it.replaced).is_some_and(|it| !it.title.is_empty())
            }
            _ => is_end || event.lines.len() == 1 && stands_alone(&record),
        };
        while self.waiting.len() > MOST_WAITING || self.is_first_ready() {
            self.decide_first(queue, rules);
        }
    }

    pub fn doubt(&mut self) {
        self.waiting.values_mut().for_each(|event| event.is_doubtful |= !event.is_whole);
    }

    /// Takes one step towards letting a line go.
    pub fn give_up(&mut self, number: u64, queue: &mut Queue, rules: &Rules) {
        const KNOWN: &str = "a thread lets its lines go before it is dropped";
        match queue.fate(number) {
            Fate::Held(thread) => self.tasks.get_mut(thread).expect(KNOWN).interrupt(queue),
            Fate::Replaced(run) => self.tasks.get_mut(&run.thread).expect(KNOWN).cut(queue),
            _ => {
                assert!(self.decide_first(queue, rules), "an undecided line has an event");
                while self.is_first_ready() {
                    self.decide_first(queue, rules);
                }
            }
        }
    }

    pub fn decide_all(&mut self, queue: &mut Queue, rules: &Rules) {
        while self.decide_first(queue, rules) {}
    }

    /// Lets the lines of waiting events go, yet goes on waiting, so that what they do to descriptors is not missed.
    pub fn let_go(&mut self, queue: &mut Queue) {
        for event in self.waiting.values_mut() {
            let copied = event.gone.iter().map(Vec::len);
            let lengths = event.lines.iter().map(|&line| queue.get(line).length).chain(copied);
            if lengths.sum::<usize>() <= MOST_COPIED_BYTES {
                queue.keep(&event.lines);
                event.gone.extend(event.lines.drain(..).map(|line| queue.get(line).text.clone()));
            }
        }
    }

    /// Only once nothing is held.
    pub fn forget_templates(&mut self) {
        self.tasks.clear();
        self.defined.clear();
    }

    pub fn cut(&mut self, queue: &mut Queue) {
        self.tasks.values_mut().for_each(|task| task.cut(queue));
    }

    pub fn interrupt(&mut self, queue: &mut Queue) {
        self.observer.interrupt();
        self.tasks.values_mut().for_each(|task| task.interrupt(queue));
    }

    fn is_first_ready(&self) -> bool {
        let first = self.waiting.values().next();
        first.is_some_and(|event| event.is_whole && self.observer.place(event.stamp) != Place::AfterGap)
    }

    /// False if no event is waiting.
    fn decide_first(&mut self, queue: &mut Queue, rules: &Rules) -> bool {
        let Some((_, waiting)) = self.waiting.pop_first() else { return false };
        let texts = queue.lend(&waiting.lines);
        let lines = waiting.gone.iter().chain(&texts).filter_map(|text| Line::parse(without_ending(text)));
        let records: Vec<_> = lines.map(|line| line.record).collect();
        let event = Event::new(waiting.stamp, &records);
        let has_title = event.record("PROCTITLE").is_some();
        if has_title && !waiting.is_whole {
            self.has_end_records = false;
        }
        // The rest of an event that was taken before it was whole is no further event.
        let is_rest = event.call.is_none() && self.observer.place(event.stamp) == Place::Behind;
        self.events += u64::from(!is_rest && event.record(MATCH).is_none());
        let (breaks, boot) = (self.observer.breaks(), self.observer.boot());
        let seen = self.observer.observe(&event);
        if self.observer.breaks() != breaks {
            self.tasks.values_mut().for_each(|task| task.interrupt(queue));
        }
        if self.observer.boot() != boot {
            self.tasks.clear();
        }
        queue.keep(&waiting.lines);
        if let Some(seen) = seen {
            let is_sound = waiting.is_whole && !waiting.is_doubtful && waiting.gone.is_empty();
            self.decide(&Offer { event: &event, seen: &seen, lines: &waiting.lines, is_sound }, queue, rules);
        }
        drop(records);
        queue.take_back(&waiting.lines, texts);
        true
    }

    fn decide(&mut self, offer: &Offer<'_>, queue: &mut Queue, rules: &Rules) {
        let seen = offer.seen;
        let is_transfer_or_wait = matches!(seen.what, What::Transfer(..) | What::Wait(_));
        let starts_over = seen.is_new_context || seen.obstacle.is_some();
        if let Some(task) = self.tasks.get_mut(&seen.thread) {
            task.take_wait(seen, queue);
            // The call that changed the context, such as an exec, still departs from the old templates.
            if !(starts_over && is_transfer_or_wait) {
                task.take(offer, queue);
            }
            if !starts_over && seen.what != What::End {
                return;
            }
            task.interrupt(queue);
            self.tasks.remove(&seen.thread);
        }
        if seen.obstacle.is_some() || matches!(seen.what, What::End | What::Match { .. }) {
            return;
        }
        let Some(matcher) = rules.automaton.matcher(&seen.context.program, &seen.context.comm) else {
            return;
        };
        if seen.context.caller(seen.thread.pid).is_none() {
            return;
        }
        if self.tasks.len() >= MOST_TASKS {
            // Most of them were killed by a signal, which is not logged.
            self.tasks.drain().for_each(|(_, mut task)| task.interrupt(queue));
        }
        let task = self.tasks.entry(seen.thread).or_insert(Task::new(seen, matcher, rules.merges));
        if is_transfer_or_wait {
            task.take_wait(seen, queue);
            task.take(offer, queue);
        }
    }
}

/// A program's own message is an event of one record.
fn stands_alone(record: &Record<'_>) -> bool {
    let number = str::from_utf8(record.kind).ok().and_then(record_type_number);
    matches!(number, Some(1005 | 1100..1300 | 2100..3000))
}
