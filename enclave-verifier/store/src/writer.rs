use std::fs::File;
use std::os::unix::fs::FileExt;

use sealtrace_evidence::SealedBlock;

use crate::error::At;
use crate::hole::Hole;
use crate::segment::{CLOSES_AT_BLOCKS, CLOSES_AT_BYTES, LogDir};
use crate::{Error, Head, Result, durable};

/// Appends to a log that has nothing past its head.
pub struct Writer {
    dir: LogDir,
    head: Head,
    /// The last segment, once it has been written to.
    file: Option<File>,
}

impl Writer {
    pub fn new(dir: LogDir, head: Head) -> Self {
        Self { dir, head, file: None }
    }

    /// Writes the next block, without syncing it. Only its place in the chain is checked.
    pub fn append(&mut self, block: &SealedBlock) -> Result<()> {
        let log = self.dir.log;
        self.head.chain(log).check_link(block.header()).map_err(|fault| Error::Refused { log, fault })?;
        if self.head.segment_length >= CLOSES_AT_BYTES
            || self.head.blocks - self.head.segment >= CLOSES_AT_BLOCKS
        {
            self.roll()?;
        }
        let path = self.dir.segment(self.head.segment);
        let file = match &self.file {
            Some(file) => file,
            None => {
                durable::create_dir(&self.dir.path).at(&self.dir.path)?;
                self.file.insert(durable::open(&path).at(&path)?)
            }
        };
        file.write_all_at(&block.encode(), self.head.segment_length).at(&path)?;
        self.head = self.head.after(&block.seal);
        Ok(())
    }

    /// The head as it will be once all is synced.
    pub fn head(&self) -> &Head {
        &self.head
    }

    /// Goes on past lost blocks. The hole's file comes first, so that no segment ever lies past a gap.
    pub fn skip(&mut self, hole: &Hole) -> Result<()> {
        self.roll()?;
        hole.write(&self.dir)?;
        self.head = self.head.past(hole);
        Ok(())
    }

    /// Closes the last segment, so that the next block starts a new one.
    pub fn roll(&mut self) -> Result<()> {
        self.head = self.sync()?.rolled();
        self.file = None;
        Ok(())
    }

    /// Makes all that was appended durable, and returns the head to commit.
    pub fn sync(&self) -> Result<Head> {
        self.file.as_ref().map_or(Ok(()), File::sync_data).at(&self.dir.segment(self.head.segment))?;
        Ok(self.head)
    }
}
