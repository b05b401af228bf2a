//! The way of audit text into the journal, through the reducer.
//!
//! The reducer lets everything go before a block closes. So a block stands for exactly the lines before its
//! position, and a restart neither repeats nor skips one.

use sealtrace_events::Line;
use sealtrace_evidence::Kind;
use sealtrace_templates::{Piece, Reducer, TemplateSet};

use crate::error::Result;
use crate::journal::Journal;

/// All that a block stands for may have to go into it in full.
const MOST_WEIGHT: usize = 2 << 20;
const ROOM_TO_END_AN_EVENT: usize = 256 << 10;
/// So that very short lines do not make too many records.
const LINE_WEIGHT: usize = 32;

pub struct TextLane {
    /// It reads along without templates too, so that later ones find each descriptor's name known.
    reducer: Reducer,
    is_active: bool,
    /// Of the lines that the open block stands for.
    weight: usize,
    is_within_event: bool,
}

impl TextLane {
    pub fn new(is_within_line: bool) -> Self {
        let mut reducer = Reducer::new(&TemplateSet::default(), false);
        if is_within_line {
            reducer.push_part(b"");
            reducer.pop();
        }
        Self { reducer, is_active: false, weight: 0, is_within_event: false }
    }

    pub fn line(&mut self, text: &[u8], journal: &mut Journal) -> Result<()> {
        self.reducer.push(text);
        self.is_within_event = self.is_active
            && Line::parse(text).is_some_and(|line| !(line.record.is("PROCTITLE") || line.record.is("EOE")));
        self.pass(Kind::LINE, text, journal)
    }

    pub fn part(&mut self, text: &[u8], journal: &mut Journal) -> Result<()> {
        self.reducer.push_part(text);
        self.pass(Kind::LINE_PART, text, journal)
    }

    pub fn is_full(&self) -> bool {
        self.weight >= MOST_WEIGHT
    }

    /// An event that a block's end cuts in two tells the reducer less.
    pub fn wants_rest_of_event(&self) -> bool {
        self.is_within_event && self.weight < MOST_WEIGHT + ROOM_TO_END_AN_EVENT
    }

    pub fn set_templates(
        &mut self,
        set: Option<&TemplateSet>,
        merge: bool,
        journal: &mut Journal,
    ) -> Result<()> {
        self.reducer.drain();
        self.seal_ready(journal)?;
        self.reducer.set_templates(set.unwrap_or(&TemplateSet::default()), merge);
        self.is_active = set.is_some();
        Ok(())
    }

    /// Something was lost here.
    pub fn interrupt(&mut self, journal: &mut Journal) -> Result<()> {
        self.reducer.interrupt();
        self.seal_ready(journal)
    }

    pub fn drain(&mut self, journal: &mut Journal) -> Result<()> {
        if self.is_active {
            self.reducer.drain();
        }
        self.seal_ready(journal)
    }

    pub fn begin_block(&mut self) {
        self.reducer.begin_block();
        self.weight = 0;
    }

    fn pass(&mut self, kind: Kind, text: &[u8], journal: &mut Journal) -> Result<()> {
        if self.is_active {
            self.weight += text.len() + LINE_WEIGHT;
        } else {
            journal.push(kind, text)?;
        }
        self.seal_ready(journal)
    }

    fn seal_ready(&mut self, journal: &mut Journal) -> Result<()> {
        while let Some(piece) = self.reducer.pop() {
            if self.is_active {
                seal(&piece, journal)?;
            }
        }
        Ok(())
    }
}

fn seal(piece: &Piece, journal: &mut Journal) -> Result<()> {
    for line in piece.added.split_inclusive(|&byte| byte == b'\n') {
        journal.push(Kind::LINE, line)?;
    }
    // An empty line by itself ends an oversized one.
    if piece.original.is_empty() && !piece.added.is_empty() {
        return Ok(());
    }
    journal.push(if piece.is_part { Kind::LINE_PART } else { Kind::LINE }, &piece.original)
}
