//! Reads evidence again as events, in the order in which they are indexed, without making any row.

use std::collections::{BTreeMap, HashSet};

use sealtrace_events::forms::{Unwrapped, unwrap};
use sealtrace_events::probe::{is_entry, lines_defining};
use sealtrace_events::{Assembler, Event, Joined, Line, OwnedLine, Piece, Record, Stamp};
use sealtrace_evidence::{Block, Kind};

use crate::catalog::{Catalog, Log, decoder, text_record};
use crate::error::{Error, Result};
use crate::indexer::Changes;
use crate::plan::{Load, Part};
use crate::runs::Lane;
use crate::scan::{Scanner, Survey};
use crate::stream::{Stream, StreamKey};

/// Only a log in no order at all comes near this.
const MOST_HELD_BYTES: usize = 256 << 20;
/// A block of the probe's records can stand for a gigabyte of lines, so it is read in portions.
const PORTION_BYTES: usize = 8 << 20;

/// The records of one log that are wanted, from `first` to `last`.
pub struct Stretch {
    pub log: u32,
    /// auditd's text names a descriptor only as it is opened, so it is read from this earlier record on.
    pub boot_start: u64,
    pub first: u64,
    pub last: u64,
}

pub enum Replayed<'a> {
    /// With the `node=` of its lines.
    Event(&'a Event<'a>, Option<&'a [u8]>),
    EndOfHost,
}

/// A record of text, as it was sealed.
pub enum Text<'a> {
    /// As auditd writes it.
    Plain(&'a [u8]),
    /// Audit records in another form.
    Converted,
    Unparsed(&'a [u8]),
    /// The next record continues this oversized line.
    Part(&'a [u8]),
}

/// Hears which share of a pass is done, and returns false to stop it.
pub type Watcher<'a> = &'a mut dyn FnMut(f64) -> bool;

pub struct Replay<'a> {
    catalog: &'a Catalog,
    blocks: Vec<(&'a Log, u64)>,
    streams: Vec<Vec<Load>>,
}

impl<'a> Replay<'a> {
    /// Of one host's `stretches`, or without a host, of all the catalog's logs.
    pub fn plan(
        catalog: &'a Catalog,
        host: Option<&str>,
        stretches: &[Stretch],
        watch: Watcher<'_>,
    ) -> Result<Self> {
        let mut blocks = Vec::new();
        for log in catalog.logs().filter(|_| host.is_none()) {
            blocks.extend(log.stored_from(0)?.map(|block| (log, block)));
        }
        for stretch in stretches {
            let log = catalog.log(stretch.log)?;
            blocks.extend(stretch.blocks(log)?.into_iter().map(|block| (log, block)));
        }
        let mut scanners: BTreeMap<u32, Scanner> = BTreeMap::new();
        for (done, &(log, block)) in blocks.iter().enumerate() {
            report(watch, done, blocks.len())?;
            if let Some(survey) = Survey::of(log, block)? {
                scanners.entry(log.info.number).or_default().read(log.info.number, &survey, &mut |_| {});
            }
        }
        let mut found: BTreeMap<StreamKey, Vec<_>> = BTreeMap::new();
        for (number, mut scanner) in scanners {
            scanner.settled = true;
            let runs = scanner.take_runs(catalog.log(number)?)?.into_iter();
            let runs = runs.filter(|(_, found)| found.run.key.lane != Lane::MONITORS);
            for (key, run) in runs.filter(|(key, _)| host.is_none_or(|host| host == key.host)) {
                found.entry(key).or_default().push(run);
            }
        }
        let loads = |runs| {
            let mut stream = Stream::default();
            let spans = stream.admit(runs, &mut Changes::default());
            stream.loads(&spans)
        };
        Ok(Self { catalog, blocks, streams: found.into_values().map(loads).collect() })
    }

    /// Whether blocks were passed over since the last call, as they could not be read.
    pub fn met_damage(&self) -> bool {
        self.catalog.logs().filter(|log| log.take_damage()).count() > 0
    }

    /// Host by host, boot by boot, and in the order of the serials. A copy of an event is dropped.
    pub fn events(&self, watch: Watcher<'_>, visit: &mut dyn FnMut(Replayed<'_>)) -> Result<()> {
        let (mut done, total) = (0, self.streams.iter().map(Vec::len).sum());
        for loads in &self.streams {
            let mut assembler = Assembler::default();
            for load in loads {
                report(watch, done, total)?;
                done += 1;
                let node = load.parts[0].lane.node.as_deref();
                let emit = &mut |Joined { pieces, .. }: Joined<'_, Origin>| {
                    let records: Vec<Record<'_>> = pieces.iter().map(|piece| piece.record).collect();
                    let stamp = Stamp { millis: pieces[0].millis, serial: pieces[0].origin.1 };
                    visit(Replayed::Event(&Event::new(stamp, &records), node));
                };
                let log = self.catalog.log(load.log)?;
                if let Some(block) = log.block(load.block)? {
                    feed(log, load, &block, &mut assembler, emit)?;
                }
                let is_overfull = assembler.held_bytes() > MOST_HELD_BYTES;
                assembler.feed(Vec::new(), if is_overfull { u64::MAX } else { load.complete_below }, emit);
            }
            visit(Replayed::EndOfHost);
        }
        Ok(())
    }

    /// Whether the text is one file of auditd's own lines, which can then be taken byte for byte.
    pub fn is_one_plain_file(&self, watch: Watcher<'_>) -> Result<bool> {
        let mut is_plain = true;
        for log in self.catalog.logs() {
            is_plain &= log.sources()?.len() == 1;
        }
        if is_plain {
            self.texts(watch, &mut |text| is_plain &= !matches!(text, Text::Converted))?;
        }
        Ok(is_plain)
    }

    /// In the order of the files.
    pub fn texts(&self, watch: Watcher<'_>, visit: &mut dyn FnMut(Text<'_>)) -> Result<()> {
        let mut is_within_line = false;
        for (done, &(log, number)) in self.blocks.iter().enumerate() {
            report(watch, done, self.blocks.len())?;
            let Some(block) = log.block(number)? else { continue };
            for (record, kind, bytes) in block.records() {
                let is_text = [Kind::LINE, Kind::LINE_PART, Kind::DOCUMENT].contains(&kind);
                let Some((_, source)) = log.source_of(record)?.filter(|_| is_text) else { continue };
                let continues = std::mem::replace(&mut is_within_line, kind == Kind::LINE_PART);
                let is_cut = !matches!(bytes.last(), Some(b'\n' | b'\r'));
                let as_written = || Line::parse(bytes.strip_suffix(b"\n").unwrap_or(bytes));
                visit(match unwrap(bytes, &source.clock) {
                    _ if is_within_line => Text::Part(bytes),
                    _ if continues => Text::Unparsed(bytes),
                    Unwrapped::Unparsed => Text::Unparsed(bytes),
                    Unwrapped::Filler => Text::Plain(bytes),
                    // A last line that was cut is read without its last value.
                    Unwrapped::Line(line) if as_written().is_some_and(|it| it == line || is_cut) => {
                        Text::Plain(bytes)
                    }
                    _ => Text::Converted,
                });
            }
        }
        Ok(())
    }
}

impl Stretch {
    fn blocks(&self, log: &Log) -> Result<Vec<u64>> {
        let mut is_from_probe = false;
        for number in log.blocks_of(&(self.first..self.first + 1))? {
            let holds_entry =
                |block: Block| block.record(self.first).is_some_and(|(kind, _)| is_entry(kind.0));
            is_from_probe = log.block(number)?.is_some_and(holds_entry);
        }
        let start = if is_from_probe { self.first } else { self.boot_start };
        // The last event's further records may be in the next block.
        let mut blocks: Vec<_> = log.blocks_of(&(start..self.last + 1))?.collect();
        blocks.extend(log.stored_from(blocks.last().map_or(u64::MAX, |last| last + 1))?.next());
        Ok(blocks)
    }
}

fn report(watch: Watcher<'_>, done: usize, total: usize) -> Result<()> {
    watch(done as f64 / total as f64).then_some(()).ok_or(Error::Stopped)
}

/// A record and its serial.
type Origin = (u64, u32);

/// Gives the assembler a load's lines.
fn feed(
    log: &Log,
    load: &Load,
    block: &Block,
    assembler: &mut Assembler<Origin>,
    emit: &mut dyn FnMut(Joined<'_, Origin>),
) -> Result<()> {
    let decoder = decoder(block);
    let mut defined = HashSet::new();
    let (mut borrowed, mut owned, mut owned_bytes) = (Vec::new(), Vec::<(&Part, u64, OwnedLine)>::new(), 0);
    for part in &load.parts {
        let clock = &log.sources()?[part.source as usize].clock;
        for record in part.records.clone() {
            let lines = if part.lane.is_binary {
                let entry = block.record(record).and_then(|(kind, bytes)| decoder.entry(kind.0, bytes));
                entry.map_or_else(Vec::new, |(entry, serial)| lines_defining(&entry, serial, &mut defined))
            } else {
                match text_record(block, record).map(|bytes| unwrap(bytes, clock)) {
                    Some(Unwrapped::Line(line)) => {
                        borrowed.extend(piece(load, part, record, line));
                        continue;
                    }
                    other => other.map_or_else(Vec::new, Unwrapped::into_lines),
                }
            };
            if let Some(next) = lines.first().filter(|_| part.lane.is_binary && owned_bytes > PORTION_BYTES) {
                let complete_below = load.complete_below.min(part.shift + part.lane.order(next.stamp));
                assembler.feed(
                    pieces(load, std::mem::take(&mut borrowed), &owned),
                    complete_below,
                    &mut *emit,
                );
                (owned, owned_bytes) = (Vec::new(), 0);
            }
            owned_bytes += lines.iter().map(|line| line.record.body.len()).sum::<usize>();
            owned.extend(lines.into_iter().map(|line| (part, record, line)));
        }
    }
    assembler.feed(pieces(load, borrowed, &owned), load.complete_below, emit);
    Ok(())
}

type Cited<'a> = Piece<'a, (u64, u32)>;

fn pieces<'a>(
    load: &Load,
    mut borrowed: Vec<Cited<'a>>,
    owned: &'a [(&Part, u64, OwnedLine)],
) -> Vec<Cited<'a>> {
    borrowed
        .extend(owned.iter().filter_map(|(part, record, line)| piece(load, part, *record, line.as_line())));
    borrowed
}

fn piece<'a>(load: &Load, part: &Part, record: u64, line: Line<'a>) -> Option<Cited<'a>> {
    (part.lane.is_binary || part.lane.holds(&line)).then(|| Piece {
        order: part.shift + part.lane.order(line.stamp),
        millis: line.stamp.millis,
        source: u64::from(load.log) << 32 | u64::from(part.source),
        origin: (record, line.stamp.serial),
        record: line.record,
    })
}
