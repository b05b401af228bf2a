//! Folds one stream's records into events, graph facts and rows.

use std::collections::HashSet;

use sealtrace_events::forms::{Unwrapped, unwrap};
use sealtrace_events::monitor::{self, Sealed};
use sealtrace_events::probe::lines_defining;
use sealtrace_events::{Assembler, Line, OwnedLine, Piece, Stamp};
use sealtrace_evidence::Block;
use sealtrace_graph::Builder;

use crate::catalog::{Catalog, Log, decoder, text_record};
use crate::citation::Origin;
use crate::definitions::Definitions;
use crate::error::Result;
use crate::folding::Folding;
use crate::matched::Matched;
use crate::plan::{Load, Part, Read};
use crate::rows::Rows;
use crate::runs::Lane;
use crate::stream::{Boot, Stream, StreamKey};
use crate::terms::Terms;

/// Only a log in no order at all comes near this. Its events are then folded as far as they have been read.
const MOST_HELD_BYTES: usize = 256 << 20;
/// One block of the probe's records can stand for a gigabyte of lines, so it is folded in portions.
const PORTION_BYTES: usize = 4 << 20;

/// What the folds of a round share.
pub struct Workshop<'a> {
    pub catalog: &'a Catalog,
    pub rows: &'a mut Rows,
    pub terms: &'a mut Terms,
    pub boots_numbered: &'a mut u32,
}

/// The text of one load.
pub struct Lines<'a> {
    pieces: Vec<Piece<'a, Origin>>,
    /// Each with the position of its part.
    rebuilt: Vec<(usize, Origin, Vec<OwnedLine>)>,
}

type LinesOfLoads<'a> = Vec<Lines<'a>>;

self_cell::self_cell! {
    /// A block and its lines. They need nothing that is folded, so another thread makes them ahead.
    pub struct Parsed {
        owner: Block,
        #[covariant]
        dependent: LinesOfLoads,
    }
}

impl Parsed {
    /// `None` for a block that is damaged or gone.
    pub fn of(log: &Log, read: &Read) -> Result<Option<Self>> {
        let Some(block) = log.block(read.block)? else { return Ok(None) };
        Self::try_new(block, |block| read.loads.iter().map(|(_, load)| Lines::of(log, load, block)).collect())
            .map(Some)
    }
}

impl<'a> Lines<'a> {
    fn of(log: &Log, load: &Load, block: &'a Block) -> Result<Self> {
        let (mut pieces, mut rebuilt) = (Vec::new(), Vec::new());
        for (at, part) in load.parts.iter().enumerate().filter(|(_, part)| !part.lane.is_binary) {
            let clock = &log.sources()?[part.source as usize].clock;
            // With room for what the assembler has held back.
            pieces.reserve((part.records.end - part.records.start) as usize + 64);
            for record in part.records.clone() {
                let Some(bytes) = text_record(block, record) else { continue };
                let origin = Origin { log: load.log, record, bytes: bytes.len() as u32, ..Origin::default() };
                match unwrap(bytes, clock) {
                    Unwrapped::Line(line) => pieces.extend(text_piece(part, origin, line)),
                    Unwrapped::Rebuilt(lines) => rebuilt.push((at, origin, lines)),
                    _ => {}
                }
            }
        }
        // A block of many hosts has as many loads, each with a few of its lines.
        if pieces.len() < pieces.capacity() / 2 {
            pieces.shrink_to_fit();
        }
        Ok(Self { pieces, rebuilt })
    }
}

pub struct Fold<'a> {
    key: &'a StreamKey,
    stream: &'a mut Stream,
    builder: Builder,
    assembler: Assembler<Origin>,
    waiting: Vec<Matched>,
    /// What an earlier round folded of the current boot. Its blocks may be read again for their later events.
    skip_below: u64,
    /// False where the builder is new, or was put back to the start of a boot that is folded again.
    is_within_boot: bool,
}

impl<'a> Fold<'a> {
    pub fn resume(key: &'a StreamKey, stream: &'a mut Stream) -> Result<Self> {
        let is_within_boot = stream.builder.is_some() || !stream.marks.is_empty();
        let saved = stream.marks.last().map_or(&stream.at_last_boot, |mark| &mark.builder);
        let builder = match stream.builder.take() {
            Some(builder) => builder,
            None if !saved.is_empty() => postcard::from_bytes(saved)?,
            None => Builder::new(&[
                key.host.as_bytes(),
                key.other_node.as_deref().unwrap_or_default(),
                &[key.own_serials.into()],
            ]),
        };
        let skip_below = stream.boots.last().map_or(0, |boot| boot.folded_below);
        let (assembler, waiting) = Default::default();
        Ok(Self { key, stream, builder, assembler, waiting, skip_below, is_within_boot })
    }

    pub fn feed(
        &mut self,
        load: &Load,
        block: &Block,
        lines: Lines<'_>,
        workshop: &mut Workshop<'_>,
    ) -> Result<()> {
        while self.stream.boots.len() <= load.boot {
            self.begin_boot(workshop)?;
        }
        if load.parts[0].lane == Lane::MONITORS {
            self.feed_monitors(load, block, workshop);
            return Ok(());
        }
        if load.parts.iter().any(|part| part.lane.is_binary) {
            self.feed_entries(load, block, workshop);
            return Ok(());
        }
        let Lines { mut pieces, rebuilt } = lines;
        for (part, origin, lines) in &rebuilt {
            pieces.extend(
                lines.iter().filter_map(|line| text_piece(&load.parts[*part], *origin, line.as_line())),
            );
        }
        if self.skip_below > 0 {
            pieces.retain(|piece| piece.order >= self.skip_below);
        }
        self.assemble(pieces, load.complete_below, workshop);
        Ok(())
    }

    fn feed_monitors(&mut self, load: &Load, block: &Block, workshop: &mut Workshop<'_>) {
        let mut lines = Vec::new();
        for part in &load.parts {
            for record in part.records.start.max(self.skip_below)..part.records.end {
                let Some((kind, bytes)) = block.record(record) else { continue };
                let Some(sealed) = Sealed::decode(kind.0, bytes).filter(Sealed::is_event) else { continue };
                let origin = Origin { log: load.log, record, bytes: bytes.len() as u32, ..Origin::default() };
                lines.extend(monitor::lines(&sealed, record).into_iter().map(|line| (part, origin, line)));
            }
        }
        let pieces = lines.iter().map(|(part, origin, line)| Piece {
            order: origin.record,
            ..piece(part, *origin, line.as_line())
        });
        self.assemble(pieces.collect(), load.complete_below, workshop);
    }

    fn feed_entries(&mut self, load: &Load, block: &Block, workshop: &mut Workshop<'_>) {
        let decoder = decoder(block);
        let records =
            load.parts.iter().flat_map(|part| part.records.clone().map(move |record| (part, record)));
        let entries = records.filter_map(|(part, record)| {
            let (kind, bytes) = block.record(record)?;
            let (entry, serial) = decoder.entry(kind.0, bytes)?;
            let origin = Origin { log: load.log, record, serial, bytes: bytes.len() as u32, is_binary: true };
            Some((order(part, entry.stamp(serial)), part, origin, entry))
        });
        let mut entries: Vec<_> = entries.filter(|&(order, ..)| order >= self.skip_below).collect();
        entries.sort_by_key(|&(order, ..)| order);

        let (mut entries, mut defined) = (entries.into_iter().peekable(), HashSet::new());
        loop {
            let (mut portion, mut bytes) = (Vec::new(), 0);
            while let Some((_, part, origin, entry)) = entries.next_if(|_| bytes < PORTION_BYTES) {
                for line in lines_defining(&entry, origin.serial, &mut defined) {
                    bytes += line.record.body.capacity();
                    portion.push((part, origin, line));
                }
            }
            let pieces = portion.iter().map(|(part, origin, line)| piece(part, *origin, line.as_line()));
            let next = entries.peek().map(|&(order, ..)| order);
            self.assemble(pieces.collect(), load.complete_below.min(next.unwrap_or(u64::MAX)), workshop);
            if next.is_none() {
                break;
            }
        }
    }

    fn assemble(&mut self, pieces: Vec<Piece<'_, Origin>>, complete_below: u64, workshop: &mut Workshop<'_>) {
        let mut assembler = std::mem::take(&mut self.assembler);
        let complete_below = if assembler.held_bytes() > MOST_HELD_BYTES { u64::MAX } else { complete_below };
        self.folding(workshop, |folding| {
            assembler.feed(pieces, complete_below, |joined| folding.joined(joined))
        });
        self.assembler = assembler;
    }

    fn finish_matches(&mut self, workshop: &mut Workshop<'_>) {
        if !self.waiting.is_empty() {
            self.folding(workshop, |folding| folding.finish_matches(u64::MAX));
        }
    }

    fn folding(&mut self, workshop: &mut Workshop<'_>, work: impl FnOnce(&mut Folding<'_, '_>)) {
        let Self { key, stream, builder, waiting, .. } = self;
        let boot = stream.boots.last_mut().expect("a boot was begun");
        work(&mut Folding { key, boot, builder, waiting, workshop });
        workshop.rows.add_facts(boot.number, builder.take_facts());
        (boot.coverage, boot.reused_pids) = (builder.coverage(), builder.pid_reuses());
    }

    fn begin_boot(&mut self, workshop: &mut Workshop<'_>) -> Result<()> {
        self.finish_matches(workshop);
        if self.is_within_boot
            && let Some(ended) = self.stream.boots.last_mut()
        {
            ended.definitions = Definitions::default();
            self.builder.reboot();
            workshop.rows.add_facts(ended.number, self.builder.take_facts());
            self.stream.at_last_boot = postcard::to_stdvec(&self.builder)?;
        }
        self.is_within_boot = true;
        self.stream.marks.clear();
        *workshop.boots_numbered += 1;
        self.stream.boots.push(Boot { number: *workshop.boots_numbered, ..Boot::default() });
        self.skip_below = 0;
        Ok(())
    }

    pub fn pause(mut self, workshop: &mut Workshop<'_>) {
        self.finish_matches(workshop);
        self.stream.builder = self.is_within_boot.then_some(self.builder);
    }
}

#[inline]
fn order(part: &Part, stamp: Stamp) -> u64 {
    part.shift + part.lane.order(stamp)
}

#[inline]
fn text_piece<'l>(part: &Part, origin: Origin, line: Line<'l>) -> Option<Piece<'l, Origin>> {
    part.lane.holds(&line).then(|| piece(part, origin, line))
}

#[inline]
fn piece<'l>(part: &Part, origin: Origin, line: Line<'l>) -> Piece<'l, Origin> {
    Piece {
        order: order(part, line.stamp),
        millis: line.stamp.millis,
        source: u64::from(origin.log) << 32 | u64::from(part.source),
        origin: Origin { serial: line.stamp.serial, ..origin },
        record: line.record,
    }
}
