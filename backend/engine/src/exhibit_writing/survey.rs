//! Finds the records that are needed to read and to date those that were asked for.

use std::collections::BTreeSet;
use std::ops::Range;

use pyo3::prelude::*;
use sealtrace_events::probe::{self, Decoder};
use sealtrace_evidence::{Block, Kind, Lifecycle};
use sealtrace_exhibit::limits::MAX_EXHIBIT_BYTES;
use sealtrace_store::{Error, LogReader};

use super::monitors::Unexplained;
use super::plan::{Listed, MOST_LINKS, Plan, Withholding};
use super::{Reporter, too_large};
use crate::convert::store_error;

/// A disclosure's length, without the record's bytes.
const SHOWN_BYTES: u64 = 59;

pub struct Request {
    /// In order, apart, and not empty.
    pub asked: Vec<Range<u64>>,
    pub is_range: bool,
    pub is_import: bool,
    /// Needed, as only the index knows: the definitions of matches in a text.
    pub supporting: Vec<u64>,
    pub withheld: BTreeSet<u64>,
}

/// What a record says of the sealing itself.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    Rules,
    Reduction,
    Checkpoint,
    Gap,
    Start,
    Recovery,
}

impl Mark {
    fn of(kind: Kind, bytes: &[u8]) -> Option<Self> {
        match kind {
            Kind::RULES => Some(Self::Rules),
            Kind::REDUCTION => Some(Self::Reduction),
            Kind::GAP => Some(Self::Gap),
            Kind::LIFECYCLE => match Lifecycle::decode(bytes).ok()?.0 {
                Lifecycle::CHECKPOINT => Some(Self::Checkpoint),
                Lifecycle::START => Some(Self::Start),
                Lifecycle::RECOVERY => Some(Self::Recovery),
                _ => None,
            },
            _ => None,
        }
    }
}

/// A block's number, and a record's index.
pub type Place = (u64, u64);

/// The newest of each that has been passed.
#[derive(Default)]
struct InForce {
    rules: Option<Place>,
    reduction: Option<Place>,
    checkpoint: Option<Place>,
}

struct Survey<'a> {
    reader: &'a LogReader,
    request: &'a Request,
    reporter: &'a mut Reporter,
    plan: Plan,
    in_force: InForce,
    monitors: Unexplained,
    /// From the first record that was asked for to the last.
    reach: Range<u64>,
    bytes: u64,
}

pub fn survey(reader: &LogReader, request: &Request, reporter: &mut Reporter) -> PyResult<Plan> {
    let (Some(first), Some(last)) = (request.asked.first(), request.asked.last()) else {
        return Ok(Plan::default());
    };
    let reach = first.start..last.end;
    let block_of = |index| reader.block_of(index).map_err(store_error);
    let (first, last) = (block_of(reach.start)?, block_of(reach.end - 1)?);
    let mut wanted = BTreeSet::new();
    for span in &request.asked {
        wanted.extend(block_of(span.start)?..=block_of(span.end - 1)?);
    }
    let (plan, in_force, monitors) = Default::default();
    let mut survey = Survey { reader, request, reporter, plan, in_force, monitors, reach, bytes: 0 };
    if !request.is_import {
        survey.look_back(first)?;
    }
    for number in first..=last {
        survey.reporter.advance()?;
        if wanted.contains(&number) {
            survey.take(&reader.block(number).map_err(store_error)?)?;
        } else if !request.is_import
            && let Some(block) = survey.if_readable(number)?
        {
            survey.take(&block)?;
        }
    }
    for place in std::mem::take(&mut survey.monitors).specifications(reader, survey.reporter)? {
        survey.support(place);
    }
    for &index in &request.supporting {
        survey.support((block_of(index)?, index));
    }
    if request.is_import {
        survey.add_manifest()?;
    }
    survey.plan.runs.extend(request.is_range.then_some(first..=last));
    Ok(survey.plan)
}

impl Survey<'_> {
    /// Each start of an agent seals its rules and reduction anew, so earlier ones are not in force.
    fn look_back(&mut self, first: u64) -> PyResult<()> {
        let mut is_same_run = true;
        for number in (0..=first).rev() {
            let InForce { rules, reduction, checkpoint } = &self.in_force;
            let needs_settings = is_same_run && (rules.is_none() || reduction.is_none());
            if !needs_settings && (checkpoint.is_some() || first - number > MOST_LINKS) {
                break;
            }
            self.reporter.advance()?;
            let block = match self.reader.block(number) {
                Ok(block) => block,
                Err(error) if is_lost(&error) => {
                    self.plan.unread += u64::from(needs_settings && rules.is_none());
                    break;
                }
                Err(error) => return Err(store_error(error)),
            };
            let earlier = block.records().take_while(|&(index, ..)| index < self.reach.start);
            let marks: Vec<_> =
                earlier.filter_map(|(index, kind, bytes)| Some((index, Mark::of(kind, bytes)?))).collect();
            for (index, mark) in marks.into_iter().rev() {
                let newest = match mark {
                    Mark::Rules if is_same_run => &mut self.in_force.rules,
                    Mark::Reduction if is_same_run => &mut self.in_force.reduction,
                    Mark::Checkpoint => &mut self.in_force.checkpoint,
                    _ => {
                        is_same_run &= !matches!(mark, Mark::Start | Mark::Recovery);
                        continue;
                    }
                };
                newest.get_or_insert((number, index));
            }
        }
        Ok(())
    }

    fn if_readable(&mut self, number: u64) -> PyResult<Option<Block>> {
        match self.reader.block(number) {
            Ok(block) => Ok(Some(block)),
            Err(error) if is_lost(&error) => {
                self.plan.unread += 1;
                // They may have been replaced there.
                self.in_force = InForce::default();
                Ok(None)
            }
            Err(error) => Err(store_error(error)),
        }
    }

    fn take(&mut self, block: &Block) -> PyResult<()> {
        let (number, request) = (block.header().number, self.request);
        let start = block.header().first_record;
        let mut spans = &request.asked[request.asked.partition_point(|span| span.end <= start)..];
        let (mut asked, mut needed) = (Vec::new(), Vec::new());
        for (index, kind, bytes) in block.records() {
            if spans.first().is_some_and(|span| span.end <= index) {
                spans = &spans[1..];
            }
            match Mark::of(kind, bytes) {
                Some(Mark::Checkpoint) => self.in_force.checkpoint = Some((number, index)),
                _ if !self.reach.contains(&index) => {}
                Some(Mark::Rules) => self.in_force.rules = Some((number, index)),
                Some(Mark::Reduction) => self.in_force.reduction = Some((number, index)),
                Some(mark @ (Mark::Start | Mark::Recovery)) => {
                    (self.in_force.rules, self.in_force.reduction) = (None, None);
                    needed.extend((mark == Mark::Recovery).then_some((number, index)));
                }
                Some(Mark::Gap) => needed.push((number, index)),
                None => {}
            }
            if spans.first().is_some_and(|span| span.contains(&index)) {
                let withheld =
                    self.withholding(index).or((kind == Kind::CHUNK).then_some(Withholding::Packed));
                self.bytes += withheld.map_or(SHOWN_BYTES + bytes.len() as u64, |_| 0);
                if withheld.is_none() {
                    self.monitors.note((number, index), kind, bytes);
                }
                asked.push(Listed { index, is_asked: true, withheld });
                needed.extend(self.in_force.rules.take().into_iter().chain(self.in_force.reduction.take()));
            }
        }
        if self.bytes > MAX_EXHIBIT_BYTES {
            return Err(too_large());
        }
        if !asked.is_empty() {
            self.plan.blocks.insert(number, asked);
            self.add_referents(block);
        }
        needed.into_iter().for_each(|place| self.support(place));
        if self.plan.blocks.contains_key(&number)
            && let Some(place) = self.in_force.checkpoint.filter(|place| number - place.0 <= MOST_LINKS)
        {
            self.support(place);
            self.plan.runs.push(place.0..=number);
        }
        Ok(())
    }

    /// What only withheld entries refer to is withheld with them: a thread's record has its command line.
    fn add_referents(&mut self, block: &Block) {
        let number = block.header().number;
        let (mut decoder, mut shown, mut withheld) = (None, BTreeSet::new(), BTreeSet::new());
        for listed in &self.plan.blocks[&number] {
            if let Some((kind, bytes)) = block.record(listed.index).filter(|it| probe::is_entry(it.0.0)) {
                let referents = decoder.get_or_insert_with(|| decoder_of(block)).referents(kind.0, bytes);
                if listed.withheld.is_some() { &mut withheld } else { &mut shown }.extend(referents);
            }
        }
        for &index in shown.union(&withheld) {
            self.support((number, index));
            if let Some(listed) = self.plan.find(number, index).filter(|_| !shown.contains(&index)) {
                listed.withheld = Some(Withholding::Request);
            }
        }
    }

    /// An import ends with blocks that hold only its manifest.
    fn add_manifest(&mut self) -> PyResult<()> {
        for number in (0..self.reader.blocks()).rev() {
            let block = self.reader.block(number).map_err(store_error)?;
            if block.records().any(|(_, kind, _)| kind != Kind::MANIFEST) {
                break;
            }
            block.header().records().for_each(|index| self.support((number, index)));
        }
        Ok(())
    }

    fn support(&mut self, (block, index): Place) {
        self.plan.add(block, Listed { index, is_asked: false, withheld: self.withholding(index) });
    }

    fn withholding(&self, index: u64) -> Option<Withholding> {
        self.request.withheld.contains(&index).then_some(Withholding::Request)
    }
}

pub fn decoder_of(block: &Block) -> Decoder {
    Decoder::of(block.records().map(|(index, kind, bytes)| (index, kind.0, bytes)))
}

pub fn is_lost(error: &Error) -> bool {
    matches!(error, Error::Absent { .. } | Error::Damaged { .. } | Error::Missing { .. })
}
