//! Holds bytes of a stream until it is known whether they are to be sealed.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, Write};
use std::path::Path;

const IN_MEMORY: usize = 4 << 20;

/// What outgrows memory goes, compressed, to a nameless file in `folder`, so a crash leaves nothing behind.
pub(crate) struct Spool<'a> {
    folder: &'a Path,
    memory: Vec<u8>,
    overflow: Option<zstd::Encoder<'static, File>>,
}

impl<'a> Spool<'a> {
    pub fn new(folder: &'a Path) -> Self {
        Self { folder, memory: Vec::new(), overflow: None }
    }

    pub fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        match &mut self.overflow {
            Some(overflow) => overflow.write_all(bytes)?,
            None => {
                self.memory.extend_from_slice(bytes);
                if self.memory.len() >= IN_MEMORY {
                    self.overflow = Some(zstd::Encoder::new(tempfile::tempfile_in(self.folder)?, 1)?);
                }
            }
        }
        Ok(())
    }

    pub fn replay(self) -> io::Result<Box<dyn Read>> {
        let memory = Cursor::new(self.memory);
        let Some(overflow) = self.overflow else { return Ok(Box::new(memory)) };
        let mut file = overflow.finish()?;
        file.rewind()?;
        Ok(Box::new(memory.chain(zstd::Decoder::new(file)?)))
    }
}
