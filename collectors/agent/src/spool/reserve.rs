//! Disk space that is set aside, so that an agent on a full disk can still seal heartbeats, responses and gaps.

use std::fs;
use std::path::{Path, PathBuf};

use rustix::fs::{FallocateFlags, fallocate, statvfs};

use crate::state::private_options;

pub const RESERVE_BYTES: u64 = 4 << 20;

pub struct Reserve {
    folder: PathBuf,
    is_held: bool,
}

impl Reserve {
    /// Counts one that an earlier run made.
    pub fn in_folder(folder: &Path) -> Self {
        let mut reserve = Self { folder: folder.to_owned(), is_held: false };
        reserve.is_held = fs::metadata(reserve.path()).is_ok_and(|file| file.len() == RESERVE_BYTES);
        reserve
    }

    /// Makes it if the disk has room to spare, and says whether it has.
    pub fn renew(&mut self) -> bool {
        if !self.is_held {
            if self.free_bytes() < 2 * RESERVE_BYTES {
                return false;
            }
            // Some file systems cannot do this, and then there is none.
            if let Ok(file) = private_options().open(self.path()) {
                let _ = fallocate(&file, FallocateFlags::empty(), 0, RESERVE_BYTES);
            }
            self.is_held = true;
        }
        true
    }

    /// Gives the space back, if the disk is short of it and there is any to give.
    pub fn spend(&mut self) -> bool {
        self.free_bytes() < RESERVE_BYTES
            && std::mem::take(&mut self.is_held)
            && fs::remove_file(self.path()).is_ok()
    }

    fn free_bytes(&self) -> u64 {
        statvfs(&self.folder).map_or(0, |disk| disk.f_bavail.saturating_mul(disk.f_frsize))
    }

    fn path(&self) -> PathBuf {
        self.folder.join("reserve")
    }
}
