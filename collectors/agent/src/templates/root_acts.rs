//! Root's acts, one in each file. They lie in the agent's own folder, so only what root owns is believed.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use sealtrace_store::durable;

use super::act::{Act, VERSION};
use crate::error::{OnPath, Result};
use crate::privileges::is_roots_alone;
use crate::state::{State, private_options};

pub const FOLDER: &str = "templates";

/// The `made` of each act, oldest first.
pub fn list(state: &State) -> Vec<i64> {
    list_in(&state.path().join(FOLDER))
}

fn list_in(folder: &Path) -> Vec<i64> {
    let made = |entry: fs::DirEntry| entry.file_name().to_str()?.strip_suffix(".json")?.parse().ok();
    let mut list: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().filter_map(made).collect();
    list.sort_unstable();
    list
}

/// `None` unless it is whole, and root's.
pub fn read(state: &State, made: i64) -> Option<Act> {
    let folder = state.path().join(FOLDER);
    fs::symlink_metadata(&folder).ok().filter(is_roots_folder)?;
    let mut file = open(&path_of(&folder, made), OFlags::NONBLOCK).ok()?;
    file.metadata().ok().filter(is_roots_alone)?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).ok()?;
    serde_json::from_slice(&bytes).ok().filter(|act: &Act| (act.version, act.made) == (VERSION, made))
}

fn path_of(folder: &Path, made: i64) -> PathBuf {
    folder.join(format!("{made}.json"))
}

fn is_roots_folder(metadata: &Metadata) -> bool {
    metadata.is_dir() && is_roots_alone(metadata)
}

fn open(path: &Path, flags: OFlags) -> io::Result<File> {
    Ok(rustix::fs::open(path, flags | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty())?.into())
}

/// The right to add an act.
pub struct Writer {
    name: PathBuf,
    /// By its descriptor, as the agent's account could put a link in its name's place.
    path: PathBuf,
    _held: [File; 2],
}

impl Writer {
    pub fn open(state: &State) -> Result<Self> {
        let name = state.path().join(FOLDER);
        Self::try_open(name.clone()).on("write to", &name)
    }

    fn try_open(name: PathBuf) -> io::Result<Self> {
        match fs::symlink_metadata(&name) {
            Ok(found) if is_roots_folder(&found) => {}
            Ok(found) if found.is_dir() => fs::remove_dir_all(&name)?,
            Ok(_) => fs::remove_file(&name)?,
            Err(_) => {}
        }
        durable::create_dir(&name)?;
        let folder = open(&name, OFlags::DIRECTORY)?;
        if folder.metadata()?.uid() != 0 {
            return Err(io::Error::other("it is not root's"));
        }
        folder.set_permissions(Permissions::from_mode(0o755))?;
        let path = PathBuf::from(format!("/proc/self/fd/{}", folder.as_raw_fd()));
        let lock = private_options().open(path.join("lock"))?;
        lock.lock()?;
        Ok(Self { name, path, _held: [folder, lock] })
    }

    /// Also deletes the acts before the one that was `sealed` last.
    pub fn add(&self, act: &Act, sealed: Option<i64>) -> Result<()> {
        let (draft, path) = (self.path.join("draft"), path_of(&self.path, act.made));
        durable::replace(&draft, &serde_json::to_vec(act).expect("an act is plain data"))
            .and_then(|()| fs::set_permissions(&draft, Permissions::from_mode(0o644)))
            .and_then(|()| fs::rename(&draft, &path))
            .and_then(|()| durable::sync_parent(&path))
            .on("write to", &self.name)?;
        for made in list_in(&self.path).into_iter().filter(|&made| Some(made) < sealed) {
            let _ = fs::remove_file(path_of(&self.path, made));
        }
        Ok(())
    }
}
