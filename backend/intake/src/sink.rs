//! Where an import's records go.

use sealtrace_events::forms::Unwrapped;
use sealtrace_evidence::Kind;

use crate::error::Result;

pub trait Sink {
    /// `bytes` is never longer than [`crate::limits::MAX_RECORD`].
    fn push(&mut self, kind: Kind, bytes: &[u8]) -> Result<()>;

    /// Hears of the text that was just pushed: its source's place in the manifest, and what it holds. That is
    /// `None` for a part of a line, and where it is not certain before the source's end.
    #[inline]
    fn note_text(&mut self, _source: usize, _content: Option<&Unwrapped<'_>>) {}

    /// The index that the next record gets.
    fn position(&self) -> u64;
}

impl Sink for Vec<(Kind, Vec<u8>)> {
    fn push(&mut self, kind: Kind, bytes: &[u8]) -> Result<()> {
        Vec::push(self, (kind, bytes.to_vec()));
        Ok(())
    }

    fn position(&self) -> u64 {
        self.len() as u64
    }
}
