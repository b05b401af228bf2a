//! The parts of a walk that rest on the ledger: holes, and the heads that it recorded.

use super::Walk;
use crate::hole::{Cause, Hole};
use crate::segment::Piece;
use crate::verify::{Place, Problem};

impl Walk<'_> {
    /// Whether a segment is one that an interrupted pruning has yet to delete.
    pub fn is_pruned(&self, segment: u64) -> bool {
        self.report.pruned.last().is_some_and(|blocks| blocks.contains(&segment))
    }

    /// Steps over a hole, if the ledger excuses it.
    pub fn hole(&mut self, name: u64, bytes: &[u8]) {
        self.at = (name, 0);
        let Ok(hole) = Hole::decode(self.chain.log_id, bytes) else {
            return self.hole_damage(Problem::UnrecordedHole, name..name + 1);
        };
        // Excused or not, a seal proves itself, and keeps later blocks provable.
        for seal in &hole.seals {
            if self.certified.cover(&seal.header) && seal.check().is_ok() {
                self.certified.follow(&seal.header);
            }
        }
        if !self.recorded.holes.contains(&hole.digest()) || hole.first_block != name {
            return self.hole_damage(Problem::UnrecordedHole, name..hole.after.blocks.max(name + 1));
        }
        if self.chain.blocks < name {
            self.missing(name);
        } else if (self.chain.blocks, self.chain.last_id) != (name, hole.previous) {
            // No later block cites the one before a hole, so only this shows if stolen keys replaced it.
            self.rewritten();
        } else if let Err(fault) = hole.check(&self.chain) {
            self.hole_damage(Problem::Block(fault), hole.blocks());
        }
        if hole.cause == Cause::Pruned {
            self.report.pruned.push(hole.blocks());
        }
        (self.chain, self.lost_track, self.hole) = (hole.after, false, hole.blocks());
        self.run_start = hole.after.blocks;
        self.bytes_walked += hole.length;
        self.last_time = hole.boundary().map(|seal| seal.header.time_micros).or(self.last_time);
    }

    /// Checks the block that was just linked against the heads that the ledger recorded.
    pub(super) fn compare_with_ledger(&mut self) {
        let heads = &self.recorded.heads;
        let from_here = &heads[heads.partition_point(|&(blocks, _)| blocks < self.chain.blocks)..];
        let mut here = from_here.iter().take_while(|&&(blocks, _)| blocks == self.chain.blocks);
        if here.any(|&(_, id)| id != self.chain.last_id) {
            self.rewritten();
        }
    }

    /// Only the first is reported, as each later head differs too.
    fn rewritten(&mut self) {
        if self.report.damage.iter().all(|damage| damage.problem != Problem::Rewritten) {
            self.damage(Problem::Rewritten, self.chain.blocks.saturating_sub(1)..self.chain.blocks.max(1));
        }
    }

    fn hole_damage(&mut self, problem: Problem, blocks: std::ops::Range<u64>) {
        let (listed, segment) = (self.report.damage.len(), Piece::Hole.name(blocks.start));
        self.damage(problem, blocks);
        if let Some(damage) = self.report.damage.get_mut(listed) {
            damage.place = Place { segment, offset: 0 };
        }
    }
}
