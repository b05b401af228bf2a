//! Folds one stream's records into events, graph facts and rows.

use sealtrace_events::ecs::{Activity, Actor};
use sealtrace_events::forms::{Unwrapped, unwrap};
use sealtrace_events::{Assembler, Event, Joined, Line, OwnedLine, Piece, Record, Stamp};
use sealtrace_evidence::Block;
use sealtrace_graph::Builder;

use crate::catalog::{Catalog, Log, text_record};
use crate::citation::Origin;
use crate::error::Result;
use crate::plan::{Load, Part};
use crate::rows::Rows;
use crate::stream::{Boot, Stream, StreamKey};
use crate::terms::{Provenance, Terms};

/// Only a log in no order at all comes near this. Its events are then folded as far as they have been read.
const MOST_HELD_BYTES: usize = 256 << 20;

/// What the folds of a round share.
pub struct Workshop<'a> {
    pub catalog: &'a Catalog,
    pub rows: &'a mut Rows,
    pub terms: &'a mut Terms,
    pub boots_numbered: &'a mut u32,
}

pub struct Fold<'a> {
    key: &'a StreamKey,
    stream: &'a mut Stream,
    builder: Builder,
    assembler: Assembler<Origin>,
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
        Ok(Self { key, stream, builder, assembler: Assembler::default(), skip_below, is_within_boot })
    }

    pub fn feed(&mut self, load: &Load, block: &Block, workshop: &mut Workshop<'_>) -> Result<()> {
        while self.stream.boots.len() <= load.boot {
            self.begin_boot(workshop)?;
        }
        let log = workshop.catalog.log(load.log)?;
        let mut pieces = Vec::with_capacity(block.header().record_count as usize / load.parts.len());
        let mut rebuilt: Vec<(&Part, u64, Vec<OwnedLine>)> = Vec::new();
        for part in &load.parts {
            let clock = &log.sources()?[part.source as usize].clock;
            for record in part.records.clone() {
                match text_record(block, record).map(|bytes| unwrap(bytes, clock)) {
                    Some(Unwrapped::Line(line)) => pieces.extend(self.piece(log, part, record, line)),
                    Some(Unwrapped::Rebuilt(lines)) => rebuilt.push((part, record, lines)),
                    _ => {}
                }
            }
        }
        for (part, record, lines) in &rebuilt {
            pieces.extend(lines.iter().filter_map(|line| self.piece(log, part, *record, line.as_line())));
        }

        let Self { key, stream, builder, assembler, .. } = self;
        let boot = stream.boots.last_mut().expect("a boot was begun");
        let complete_below =
            if assembler.held_bytes() > MOST_HELD_BYTES { u64::MAX } else { load.complete_below };
        assembler.feed(pieces, complete_below, |joined| fold_event(joined, key, boot, builder, workshop));
        workshop.rows.add_facts(boot.number, builder.take_facts());
        boot.coverage = builder.coverage();
        Ok(())
    }

    #[inline]
    fn piece<'l>(&self, log: &Log, part: &Part, record: u64, line: Line<'l>) -> Option<Piece<'l, Origin>> {
        let order = part.shift + part.lane.order(line.stamp);
        (order >= self.skip_below && part.lane.holds(&line)).then(|| Piece {
            order,
            millis: line.stamp.millis,
            source: u64::from(log.info.number) << 32 | u64::from(part.source),
            origin: Origin { log: log.info.number, record, serial: line.stamp.serial },
            record: line.record,
        })
    }

    fn begin_boot(&mut self, workshop: &mut Workshop<'_>) -> Result<()> {
        if self.is_within_boot
            && let Some(ended) = self.stream.boots.last()
        {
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

    pub fn pause(self) {
        self.stream.builder = self.is_within_boot.then_some(self.builder);
    }
}

fn fold_event(
    Joined { pieces, copies }: Joined<'_, Origin>,
    key: &StreamKey,
    boot: &mut Boot,
    builder: &mut Builder,
    workshop: &mut Workshop<'_>,
) {
    let Piece { order, millis, origin, .. } = pieces[0];
    if boot.count(order, origin.serial, millis, key.own_serials) {
        builder.gap();
    }
    boot.share(origin.log, millis).events += 1;
    for source in copies {
        boot.share((source >> 32) as u32, millis).duplicates += 1;
    }

    let records: Vec<Record<'_>> = pieces.iter().map(|piece| piece.record).collect();
    let event = Event::new(Stamp { millis, serial: origin.serial }, &records);
    let touched = builder.apply(&event);
    let derived = touched.derived();
    let provenance =
        Provenance { boot: boot.number, log: origin.log, host: &key.host, catalog: workshop.catalog };
    let sets =
        workshop.terms.sets(provenance, &Actor::of(&event), &Activity::of(&event, derived), workshop.rows);
    workshop.rows.add_event(boot.number, &event, &touched, sets, pieces.iter().map(|piece| piece.origin));
}
