//! Where an import's records go.

use sealtrace_evidence::Kind;

use crate::error::Result;

pub trait Sink {
    /// `bytes` is never longer than [`crate::limits::MAX_RECORD`].
    fn push(&mut self, kind: Kind, bytes: &[u8]) -> Result<()>;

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
