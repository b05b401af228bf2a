//! The signing state on disk.
//!
//! Renaming a new file over the old one would leave each used seed in a freed disk block. So the file
//! has two slots: the next state is synced to the idle one, and then the other is overwritten with zeros.
//! A crash at any point leaves one whole state. A copy-on-write file system or an SSD may still keep old bytes.
//!
//! ```text
//! slot (4096) = length (2) | saved sealer | zeros
//! ```

use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use sealtrace_signer::Sealer;
use zeroize::Zeroizing;

use super::files::private_options;
use crate::error::{Error, OnPath, Result};

const SLOT_BYTES: usize = 4096;

pub struct KeyFile {
    path: PathBuf,
    file: File,
    /// 0 or 1.
    active: usize,
}

impl KeyFile {
    pub fn create(path: &Path, sealer: &Sealer) -> Result<Self> {
        let file = private_options().open(path).on("write", path)?;
        let mut key_file = Self { path: path.to_owned(), file, active: 1 };
        key_file.save(sealer)?;
        Ok(key_file)
    }

    /// Loads the latest state, and erases an earlier one that a crash left behind.
    pub fn open(path: &Path) -> Result<(Self, Sealer)> {
        let file = private_options().create(false).open(path).on("open", path)?;
        let mut slots = Zeroizing::new(vec![0; 2 * SLOT_BYTES]);
        file.read_exact_at(&mut slots, 0).map_err(|fault| Error::damaged(path, fault))?;
        let (active, sealer) = slots
            .chunks(SLOT_BYTES)
            .enumerate()
            .filter_map(|(index, slot)| {
                let (length, rest) = slot.split_first_chunk()?;
                Some((index, Sealer::restore(rest.get(..u16::from_be_bytes(*length).into())?).ok()?))
            })
            .max_by_key(|(_, sealer)| sealer.chain().blocks)
            .ok_or_else(|| Error::damaged(path, "it holds no whole signing state"))?;
        // After `kill -9`, the latest state may be only in the page cache, and the other is about to go.
        file.sync_data().on("sync", path)?;
        let key_file = Self { path: path.to_owned(), file, active };
        key_file.write_slot(1 - active, &[])?;
        Ok((key_file, sealer))
    }

    /// On return, the file holds `sealer` and nothing earlier. It may be repeated after a failure.
    pub fn save(&mut self, sealer: &Sealer) -> Result<()> {
        self.write_slot(1 - self.active, &sealer.save())?;
        self.active = 1 - self.active;
        self.write_slot(1 - self.active, &[])
    }

    /// Overwrites both slots and removes the file, if there is one.
    pub fn erase(path: &Path) -> Result<()> {
        let file = match private_options().create(false).open(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            file => file.on("open", path)?,
        };
        let key_file = Self { path: path.to_owned(), file, active: 0 };
        (0..2).try_for_each(|slot| key_file.write_slot(slot, &[]))?;
        fs::remove_file(path).on("remove", path)
    }

    fn write_slot(&self, index: usize, state: &[u8]) -> Result<()> {
        let mut slot = Zeroizing::new(vec![0; SLOT_BYTES]);
        slot[..2].copy_from_slice(&(state.len() as u16).to_be_bytes());
        slot[2..][..state.len()].copy_from_slice(state);
        let written = self.file.write_all_at(&slot, (index * SLOT_BYTES) as u64);
        written.and_then(|()| self.file.sync_data()).on("write", &self.path)
    }
}

#[cfg(test)]
mod tests {
    use sealtrace_evidence::{Flags, SignerKind};
    use sealtrace_signer::BlockBuilder;

    use super::*;

    #[test]
    fn a_crash_at_any_byte_of_a_save_leaves_exactly_one_state() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("key");
        let mut sealer = Sealer::generate(SignerKind::Software).unwrap();
        let mut key_file = KeyFile::create(&path, &sealer).unwrap();
        let before = fs::read(&path).unwrap();
        sealer.seal(BlockBuilder::new().finish().unwrap(), Flags::NONE, 0).unwrap();
        key_file.save(&sealer).unwrap();
        let after = fs::read(&path).unwrap();

        for written in [0, 1, 100, SLOT_BYTES] {
            let mut torn = before.clone();
            torn[SLOT_BYTES..][..written].copy_from_slice(&after[SLOT_BYTES..][..written]);
            fs::write(&path, torn).unwrap();
            let finished = written == SLOT_BYTES;
            assert_eq!(KeyFile::open(&path).unwrap().1.chain().blocks, u64::from(finished));
            assert!(fs::read(&path).unwrap() == *if finished { &after } else { &before });
        }
    }
}
