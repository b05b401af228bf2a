//! Small private files that are replaced whole, or not at all.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use sealtrace_store::durable;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, OnPath, Result};

/// Opens for reading and writing, and makes a missing file for its owner alone.
pub fn private_options() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.read(true).write(true).create(true).truncate(false).mode(0o600);
    options
}

pub fn sync_folder(path: &Path) -> Result<()> {
    File::open(path).and_then(|folder| folder.sync_all()).on("sync", path)
}

/// The new contents are on disk on return.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    durable::replace(path, bytes).on("write", path)
}

/// Readers see the old or the new contents. After a power cut, the file may be empty.
pub fn replace_unsynced(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let partial = path.with_added_extension("tmp");
    private_options().truncate(true).open(&partial)?.write_all(bytes)?;
    fs::rename(&partial, path)
}

pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        bytes => bytes.map(Some).on("read", path),
    }
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    read(path)?
        .map(|bytes| serde_json::from_slice(&bytes).map_err(|fault| Error::damaged(path, fault)))
        .transpose()
}

pub fn to_json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec_pretty(value).expect("state is plain data")
}
