//! Puts a new enrolment in the place of an old one, within the state folder, which may be a mount point.
//!
//! ```text
//! next/              the new enrolment, until the server has confirmed it
//! replaced/partial/  the old one, while it is being moved
//! replaced/N/        an old one: all its files but the signing key
//! ```
//!
//! Each step shows on disk, so whoever holds the lock next finishes what a crash interrupted.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use super::{FORMAT_FILE, IDENTITY_FILE, KeyFile, LOCK_FILE, State, sync_folder};
use crate::error::{OnPath, Result};

const NEXT: &str = "next";
const REPLACED: &str = "replaced";
const PARTIAL: &str = "replaced/partial";

impl State {
    /// Where a replacement is prepared, so that a refused token costs nothing.
    pub fn successor(&self) -> Result<Self> {
        let path = self.path.join(NEXT);
        make_folder(&path)?;
        Ok(Self { path })
    }

    /// Returns where the old enrolment went, if it was moved now.
    pub fn finish_replacing(&self) -> Result<Option<PathBuf>> {
        let next = Self { path: self.path.join(NEXT) };
        let is_confirmed = next.identity()?.is_some_and(|identity| identity.enrolled);
        let is_due = is_confirmed && next.key_path().exists();
        let aside = (is_due || self.path.join(PARTIAL).exists()).then(|| self.set_aside()).transpose()?;
        if is_due {
            rename(&next.key_path(), &self.key_path())?;
        }
        if is_confirmed {
            rename(&next.path.join(IDENTITY_FILE), &self.path.join(IDENTITY_FILE))?;
            fs::remove_dir_all(&next.path).on("remove", &next.path)?;
        }
        Ok(aside)
    }

    /// Erases the seed, so that nothing more can be signed for the old log, and keeps all the rest.
    pub fn set_aside(&self) -> Result<PathBuf> {
        let (replaced, partial) = (self.path.join(REPLACED), self.path.join(PARTIAL));
        make_folder(&replaced)?;
        make_folder(&partial)?;
        KeyFile::erase(&self.key_path())?;
        for entry in fs::read_dir(&self.path).on("read", &self.path)? {
            let entry = entry.on("read", &self.path)?;
            let name = entry.file_name();
            if ![FORMAT_FILE, LOCK_FILE, NEXT, REPLACED, "reserve", "lost+found"]
                .iter()
                .any(|stays| name == *stays)
            {
                rename(&entry.path(), &partial.join(name))?;
            }
        }
        let mut places = (1..u32::MAX).map(|number| replaced.join(number.to_string()));
        let place = places.find(|place| !place.exists()).expect("no folder has that many entries");
        rename(&partial, &place)?;
        Ok(place)
    }
}

fn make_folder(path: &Path) -> Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path).on("make", path)?;
    sync_folder(&path.join(".."))
}

fn rename(from: &Path, to: &Path) -> Result<()> {
    fs::rename(from, to).on("move", from)?;
    [to, from].iter().filter_map(|path| path.parent()).try_for_each(sync_folder)
}
