//! One pass over a log's segments that, unlike [`Chain::accept`], carries on after a fault.

use std::collections::HashMap;
use std::ops::Range;

use memchr::memmem;
use sealtrace_evidence::{
    Block, Chain, Fault, Gap, GapCause, Header, KeyId, Kind, Lifecycle, LogId, Seal, SealedBlock,
};

use super::report::{Damage, Place, Problem, Report, SealedGap};
use crate::{Head, segment};

/// The most damaged spans, and the most gaps, listed for one log.
const MAX_LISTED: usize = 100;
const MAX_DETAIL_CHARS: usize = 500;

pub struct Walk {
    pub report: Report,
    head: Head,
    /// The log as far as the last block with a valid seal.
    chain: Chain,
    /// Each certified batch, and the first block that it may sign. A batch's own claim to a first block is
    /// not enough: whoever steals a batch's last key can certify one that claims earlier blocks.
    certified: HashMap<KeyId, u64>,
    /// Bytes that held no valid seal were skipped since that block, and are already reported.
    lost_track: bool,
    /// Where the run of sound, linked blocks that ends at `chain` starts.
    run_start: u64,
    /// The segment and offset being looked at.
    at: (u64, u64),
    bytes_walked: u64,
    last_time: Option<i64>,
}

impl Walk {
    pub fn new(log: LogId, head: Head) -> Self {
        let chain = Chain::new(log);
        Self {
            report: Report::default(),
            head,
            chain,
            certified: HashMap::from([(chain.next_key_id, 0)]),
            lost_track: false,
            run_start: 0,
            at: (0, 0),
            bytes_walked: 0,
            last_time: None,
        }
    }

    pub fn certifies(&self, header: &Header) -> bool {
        header.log_id == self.chain.log_id
            && self.certified.get(&header.key_id).is_some_and(|&first| header.number >= first)
    }

    /// Walks a segment that the head covers. `bytes` is its start, if `length` is more than a segment can be.
    pub fn segment(&mut self, name: u64, bytes: &[u8], length: u64) {
        self.at = (name, 0);
        if length == 0 && name != self.chain.blocks {
            self.damage(Problem::Misnamed, name..name + 1);
        }
        let mut offset = 0;
        while offset < bytes.len() && !self.is_past_head(name, &bytes[offset..]) {
            offset += self.block(&bytes[offset..]);
            self.at = (name, offset as u64);
        }
        self.bytes_walked += offset as u64;
        if name >= self.head.segment {
            self.report.unacknowledged_bytes += length - offset as u64;
        } else if length > offset as u64 {
            self.unreadable(Fault::Malformed);
        }
    }

    fn is_past_head(&self, name: u64, rest: &[u8]) -> bool {
        name >= self.head.segment
            && (self.chain.blocks >= self.head.blocks
                || self.lost_track
                    && Seal::decode(rest).is_ok_and(|seal| seal.header.number >= self.head.blocks))
    }

    /// Checks the block at the start of `bytes`, and returns how far on the next one starts.
    fn block(&mut self, bytes: &[u8]) -> usize {
        let next_tag =
            |from: usize| memmem::find(&bytes[from..], Header::TAG).map_or(bytes.len(), |at| from + at);
        let seal = match Seal::decode(bytes).and_then(|seal| seal.check().map(|()| seal)) {
            Ok(seal) => seal,
            Err(fault) => {
                self.unreadable(fault);
                return next_tag(1);
            }
        };
        let header = &seal.header;
        let (in_chain, certified) = (self.link(header), self.certifies(header));
        let body = SealedBlock::split_first(bytes).and_then(|(block, _)| block.check_body());
        if let Err(fault) = body
            && in_chain
        {
            self.damage(Problem::Block(fault), header.number..header.number + 1);
            self.run_start = header.number + 1;
        }
        if certified {
            self.certified.entry(header.next_key_id).or_insert(header.number + 1);
            let open = self.report.damage.iter_mut().rev().take_while(|damage| damage.before.is_none());
            open.filter(|damage| header.number + 1 >= damage.blocks.end)
                .for_each(|damage| damage.before = Some(header.time_micros));
        }
        match body {
            Ok(block) if certified && header.number < self.head.blocks => self.prove(&block, in_chain),
            Ok(_) => {}
            // Bytes may have been added or taken out, so the signed length cannot say where the next block is.
            Err(_) => return next_tag(seal.encoded_len()),
        }
        seal.block_len()
    }

    /// Reports how a validly signed header fails to continue the chain. Returns whether the chain moved to it.
    fn link(&mut self, header: &Header) -> bool {
        let (expected, number) = (self.chain.blocks, header.number);
        if header.log_id != self.chain.log_id {
            self.unreadable(Fault::WrongLog);
            return false;
        }
        if number < expected || number >= self.head.blocks {
            self.damage(Problem::Block(Fault::OutOfSequence), number..number + 1);
            return false;
        }
        if number > expected {
            self.missing(number);
            self.run_start = number;
        } else if let Err(fault) = self.chain.check_link(header) {
            self.damage(Problem::Block(fault), number..number + 1);
            self.run_start = number;
        } else if !self.certifies(header) {
            // Forged keys are reported at their first block, and that report grows to cover the rest.
            let forged = |damage: &&mut Damage| {
                damage.problem == Problem::Block(Fault::UncertifiedKey) && damage.blocks.end == number
            };
            if let Some(damage) = self.report.damage.last_mut().filter(forged) {
                damage.blocks.end += 1;
            }
        }
        if self.at.1 == 0 && self.at.0 != number && (self.at.0 != expected || number == expected) {
            self.damage(Problem::Misnamed, number..number + 1);
        }
        (self.chain, self.lost_track) = (Chain::after(header), false);
        true
    }

    fn unreadable(&mut self, fault: Fault) {
        if !self.lost_track {
            self.damage(Problem::Block(fault), self.chain.blocks..self.chain.blocks + 1);
            self.lost_track = true;
        }
    }

    /// The blocks from the chain's end up to `end` were not found.
    fn missing(&mut self, end: u64) {
        match self.report.damage.last_mut() {
            Some(damage) if self.lost_track && damage.blocks.end == self.chain.blocks + 1 => {
                damage.blocks.end = end
            }
            _ => self.damage(Problem::Missing, self.chain.blocks..end),
        }
    }

    fn damage(&mut self, problem: Problem, blocks: Range<u64>) {
        let place = match (problem, self.at) {
            // No segment starts with the first missing block, so the file that did is gone.
            (Problem::Missing, (name, 0)) if name > blocks.start => place((blocks.start, 0)),
            (Problem::Missing, (name, _))
                if name < self.head.segment && blocks.start == self.head.segment =>
            {
                place((blocks.start, 0))
            }
            (_, at) => place(at),
        };
        // The block that lies before a misplaced one may have been sealed after it.
        let after = self.last_time.filter(|_| problem != Problem::Block(Fault::OutOfSequence));
        let listed = self.report.damage.len();
        match self.report.damage.last_mut() {
            Some(last) if last.problem == problem && last.blocks.end == blocks.start => {
                (last.blocks.end, last.before) = (blocks.end, None);
            }
            _ if listed == MAX_LISTED => self.report.more_damage += 1,
            _ => self.report.damage.push(Damage { problem, blocks, place, after, before: None }),
        }
    }

    fn prove(&mut self, block: &Block, in_chain: bool) {
        let header = block.header();
        match self.report.provable.last_mut() {
            Some(last) if last.end == header.number => last.end += 1,
            _ => self.report.provable.push(header.number..header.number + 1),
        }
        if !self.report.signers.contains(&header.signer.name()) {
            self.report.signers.push(header.signer.name());
        }
        if in_chain {
            block.records().for_each(|(_, kind, bytes)| self.note_gap(header, kind, bytes));
            self.last_time = Some(header.time_micros);
        }
    }

    fn note_gap(&mut self, header: &Header, kind: Kind, bytes: &[u8]) {
        let (description, lost, detail) = match kind {
            Kind::GAP => {
                let gap = Gap::decode(bytes).unwrap_or(Gap {
                    cause: GapCause(0),
                    lost: None,
                    detail: String::new(),
                });
                (gap.cause.describe(), gap.lost, gap.detail)
            }
            Kind::LIFECYCLE => {
                let Ok((Lifecycle::RECOVERY, detail)) = Lifecycle::decode(bytes) else { return };
                (
                    "the agent started again after an unclean stop",
                    None,
                    String::from_utf8_lossy(detail).into_owned(),
                )
            }
            _ => return,
        };
        if self.report.gaps.len() == MAX_LISTED {
            self.report.more_gaps += 1;
            return;
        }
        self.report.gaps.push(SealedGap {
            recovery: kind == Kind::LIFECYCLE,
            description,
            detail: detail.chars().take(MAX_DETAIL_CHARS).collect(),
            lost,
            block: header.number,
            place: place(self.at),
            after: self.last_time,
            before: header.time_micros,
        });
    }

    pub fn finish(mut self) -> Report {
        let head = self.head;
        let last_block = head.blocks.saturating_sub(1)..head.blocks.max(1);
        if self.chain.blocks < head.blocks {
            self.missing(head.blocks);
        } else if self.chain != head.chain(self.chain.log_id) {
            self.damage(Problem::HeadMismatch, last_block);
        } else if self.report.damage.is_empty() {
            if (self.at, self.bytes_walked) != ((head.segment, head.segment_length), head.length) {
                self.damage(Problem::HeadMismatch, last_block);
            }
        } else if self.run_start < head.blocks && !self.certified.contains_key(&head.next_key_id) {
            let forged = |damage: &Damage| damage.problem == Problem::Block(Fault::UncertifiedKey);
            // A head that agrees with forged keys was forged with them.
            if !self.report.damage.iter().any(forged) {
                let start = self.report.provable.last().map_or(0, |last| last.end).max(self.run_start);
                self.report.vouched_by_head = Some(start..head.blocks);
            }
        }
        self.report.provable = merged(self.report.provable);
        self.report
    }
}

fn place((name, offset): (u64, u64)) -> Place {
    Place { segment: segment::name(name), offset }
}

fn merged(mut ranges: Vec<Range<u64>>) -> Vec<Range<u64>> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    ranges
}
