//! Notices when someone else deletes, replaces or writes to the key file.

use std::fs::{self, File, Metadata};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use crate::error::{OnPath, Result};
use crate::state::private_options;

type Seen = (u64, u64, i64, i64);

pub struct KeyWatch {
    path: PathBuf,
    /// The file that the agent writes to, whatever has become of its name.
    file: File,
    seen: Option<Seen>,
}

impl KeyWatch {
    pub fn new(path: &Path) -> Result<Self> {
        let file = private_options().create(false).open(path).on("open", path)?;
        let mut watch = Self { path: path.to_owned(), file, seen: None };
        watch.note_own_write();
        Ok(watch)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn note_own_write(&mut self) {
        self.seen = self.file.metadata().ok().map(seen);
    }

    pub fn is_altered(&self) -> bool {
        fs::metadata(&self.path).ok().map(seen) != self.seen
    }

    /// A file that was moved or unlinked would otherwise keep its seed for good.
    pub fn erase_if_left_behind(self, successor: &Self) {
        let identity = |watch: &Self| watch.seen.map(|(device, inode, ..)| (device, inode));
        if identity(&self) != identity(successor) {
            let zeros = vec![0; self.file.metadata().map_or(0, |file| file.len().min(1 << 16) as usize)];
            let _ = self.file.write_all_at(&zeros, 0).and_then(|()| self.file.sync_data());
        }
    }
}

fn seen(file: Metadata) -> Seen {
    (file.dev(), file.ino(), file.mtime(), file.mtime_nsec())
}
