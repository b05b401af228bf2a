//! Physical memory. It is read with `pread`: a mapping would kill this process if its file shrank, and would
//! make the host allocate each untouched page that a wild pointer leads to.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use super::{Error, Result};

pub struct Ram {
    regions: Vec<Region>,
}

pub(super) struct Region {
    pub start: u64,
    pub length: u64,
    pub backing: Backing,
}

pub(super) enum Backing {
    File { file: Arc<File>, offset: u64 },
    Bytes(Vec<u8>),
}

impl Ram {
    pub(super) fn new(regions: Vec<Region>) -> Self {
        Self { regions }
    }

    /// A copy of a memory that has no holes.
    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        Self::new(vec![Region { start: 0, length: bytes.len() as u64, backing: Backing::Bytes(bytes) }])
    }

    pub fn read(&self, mut address: u64, mut into: &mut [u8]) -> Result<()> {
        while !into.is_empty() {
            let holds = |region: &&Region| address >= region.start && address - region.start < region.length;
            let region = self.regions.iter().find(holds).ok_or(Error::Absent(address))?;
            let within = address - region.start;
            let (part, rest) = into.split_at_mut((region.length - within).min(into.len() as u64) as usize);
            match &region.backing {
                Backing::File { file, offset } => {
                    file.read_exact_at(part, offset.saturating_add(within))
                        .map_err(|_| Error::Absent(address))?;
                }
                Backing::Bytes(bytes) => part.copy_from_slice(&bytes[within as usize..][..part.len()]),
            }
            (address, into) = (address.saturating_add(part.len() as u64), rest);
        }
        Ok(())
    }
}
