//! Audit text in, audit text out: matched instances become matches, and all else stays, byte for byte and in order.

mod host;
mod queue;
mod run;
mod task;

use host::Host;
use queue::{Fate, Queue, Slot};
use sealtrace_events::reduced::{Definition, Deviation};
use sealtrace_events::{Line, OwnedRecord, Stamp};

use crate::matcher::{Automaton, Departure};
use crate::set::TemplateSet;

/// In the log's time. auditd logs a wait when it is over, so a slower loop is not reduced.
const LONGEST_HOLD_MILLIS: i64 = 3000;
const MOST_HELD_BYTES: usize = 16 << 20;
/// The lines of further hosts pass as they are, as do longer lines.
const MOST_HOSTS: usize = 256;
const LONGEST_LINE: usize = 64 << 10;
const MILLIS_PER_MINUTE: i64 = 60_000;

/// What goes out at one place. All of it belongs in one block.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Piece {
    /// Whole lines of a definition, a match or a deviation. They come first.
    pub added: Vec<u8>,
    /// What was pushed; empty for a match.
    pub original: Vec<u8>,
    pub is_part: bool,
}

/// They are complete once all is finished and popped.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Those that came in, without matches that were there already.
    pub events: u64,
    /// What went out: each match, and each event that was not folded.
    pub records: u64,
    pub matches: u64,
    pub deviations: u64,
    pub bytes_in: u64,
    pub bytes_out: u64,
    /// For each template of the set.
    pub instances: Vec<u64>,
}

struct Rules {
    automaton: Automaton,
    merges: bool,
}

pub struct Reducer {
    rules: Rules,
    definitions: Vec<Definition>,
    hosts: Vec<Host>,
    queue: Queue,
    /// All lines before this one can go out.
    settled: u64,
    /// The next line is the end of an oversized one.
    is_within_line: bool,
    counts: Counts,
}

impl Reducer {
    pub fn new(set: &TemplateSet, merge: bool) -> Self {
        Self {
            rules: Rules { automaton: Automaton::new(set), merges: merge },
            definitions: set.templates.iter().map(|entry| entry.template.definition()).collect(),
            hosts: Vec::new(),
            queue: Queue::default(),
            settled: 0,
            is_within_line: false,
            counts: Counts { instances: vec![0; set.templates.len()], ..Counts::default() },
        }
    }

    /// Takes a line, with its ending if it has one. Memory is bounded if the caller pops what is ready.
    pub fn push(&mut self, text: &[u8]) {
        let is_readable = !std::mem::take(&mut self.is_within_line) && text.len() <= LONGEST_LINE;
        let Some(line) = is_readable.then(|| Line::parse(without_ending(text))).flatten() else {
            self.hosts.iter_mut().for_each(Host::doubt);
            return self.pass(text, Fate::Kept);
        };
        let Some(index) = self.host_of(line.node) else { return self.pass(text, Fate::Kept) };
        let host = &mut self.hosts[index];
        host.latest = host.latest.max(line.stamp.millis);
        let (number, arrived) = (self.queue.numbers().end, host.latest);
        self.queue.push(Slot {
            text: text.into(),
            length: text.len(),
            fate: Fate::Undecided,
            host: index,
            arrived,
        });
        self.counts.bytes_in += text.len() as u64;
        host.take(&line, number, &mut self.queue, &self.rules);
        self.release(0);
    }

    /// Takes a piece of an oversized line, which continues in the next push.
    pub fn push_part(&mut self, part: &[u8]) {
        self.is_within_line = true;
        self.pass(part, Fate::Part);
    }

    pub fn pop(&mut self) -> Option<Piece> {
        while self.queue.numbers().start < self.settled {
            let Slot { text, fate, host, .. } = self.queue.pop()?;
            let mut piece = Piece { original: text, is_part: matches!(fate, Fate::Part), ..Piece::default() };
            match fate {
                Fate::Folded => continue,
                Fate::Deviating(Departure { template, step, reason }, boot, stamp) => {
                    let record = Deviation { template: self.definitions[template].id, step, reason }.record();
                    piece.added = self.cite(template, host, (boot, stamp), &[record]);
                    self.counts.deviations += 1;
                }
                Fate::Replaced(run) => {
                    let records = run.records(self.definitions[run.template].id);
                    piece.added = self.cite(run.template, host, (run.thread.boot, run.stamp), &records);
                    self.counts.matches += 1;
                    self.counts.instances[run.template] += u64::from(run.count);
                    self.hosts[host].folded += run.events();
                }
                _ => {}
            }
            self.counts.bytes_out += (piece.added.len() + piece.original.len()) as u64;
            return Some(piece);
        }
        None
    }

    /// Merged matches end, as when the probe's block closes. Unfinished instances stay held.
    pub fn cut(&mut self) {
        self.hosts.iter_mut().for_each(|host| host.cut(&mut self.queue));
        self.release(0);
    }

    /// Each template will be defined again before it is cited.
    pub fn begin_block(&mut self) {
        self.hosts.iter_mut().for_each(|host| host.defined.clear());
    }

    /// Makes every line ready to be popped, in the midst of a log: unfinished instances go out in full.
    pub fn drain(&mut self) {
        self.hosts.iter_mut().for_each(|host| host.let_go(&mut self.queue));
        self.release(u64::MAX);
    }

    /// Keeps what is known of descriptors. The caller has drained and popped everything.
    pub fn set_templates(&mut self, set: &TemplateSet, merge: bool) {
        assert!(self.queue.numbers().is_empty(), "lines that are still held may cite the old templates");
        self.hosts.iter_mut().for_each(Host::forget_templates);
        let Self { rules, definitions, counts, .. } = Self::new(set, merge);
        (self.rules, self.definitions, self.counts.instances) = (rules, definitions, counts.instances);
    }

    /// The log ends here.
    pub fn finish(&mut self) {
        self.hosts.iter_mut().for_each(|host| host.decide_all(&mut self.queue, &self.rules));
        self.release(u64::MAX);
    }

    /// The source lost something here.
    pub fn interrupt(&mut self) {
        self.finish();
        self.is_within_line = false;
        self.hosts.iter_mut().for_each(|host| host.interrupt(&mut self.queue));
    }

    /// The log's time, in milliseconds since 1970.
    pub fn latest(&self) -> i64 {
        self.hosts.iter().map(|host| host.latest).max().unwrap_or(0)
    }

    pub fn counts(&self) -> Counts {
        let (events, folded) =
            self.hosts.iter().fold((0, 0), |sum, host| (sum.0 + host.events, sum.1 + host.folded));
        Counts { events, records: events - folded + self.counts.matches, ..self.counts.clone() }
    }

    /// Gives up on whatever holds back a line numbered below `before`, or has held too long or too much.
    fn release(&mut self, before: u64) {
        while self.settled < self.queue.numbers().end {
            let slot = self.queue.get(self.settled);
            if slot.fate.is_settled() {
                self.settled += 1;
                continue;
            }
            let host = &mut self.hosts[slot.host];
            let is_old = (host.latest - slot.arrived).abs() > LONGEST_HOLD_MILLIS;
            if self.settled >= before && !is_old && self.queue.weight() <= MOST_HELD_BYTES {
                break;
            }
            host.give_up(self.settled, &mut self.queue, &self.rules);
        }
    }

    fn pass(&mut self, text: &[u8], fate: Fate) {
        self.counts.bytes_in += text.len() as u64;
        self.queue.push(Slot { text: text.into(), length: text.len(), fate, host: 0, arrived: 0 });
        self.release(0);
    }

    fn host_of(&mut self, node: Option<&[u8]>) -> Option<usize> {
        let known = self.hosts.iter().position(|host| host.node.as_deref() == node);
        if known.is_some() || self.hosts.len() == MOST_HOSTS {
            return known;
        }
        self.hosts.push(Host::new(node));
        Some(self.hosts.len() - 1)
    }

    /// The lines of records that cite a template, after its definition where that is due.
    fn cite(&mut self, template: usize, host: usize, at: (u32, Stamp), records: &[OwnedRecord]) -> Vec<u8> {
        let (host, (boot, stamp)) = (&mut self.hosts[host], at);
        let period = (boot, stamp.millis / MILLIS_PER_MINUTE);
        let before = host.defined.insert(template, (period, stamp.serial));
        // A reader goes by serials, whatever the order of the lines.
        let is_due = before.is_none_or(|(earlier, serial)| earlier != period || serial > stamp.serial);
        let definition = is_due.then(|| self.definitions[template].record());
        let mut text = Vec::new();
        for record in definition.iter().chain(records) {
            Line { node: host.node.as_deref(), stamp, record: record.as_record() }.write(&mut text);
        }
        text
    }
}

fn without_ending(text: &[u8]) -> &[u8] {
    text.strip_suffix(b"\n").unwrap_or(text)
}
