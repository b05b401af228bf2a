//! Tells a state folder that was baked into an image from one that was made on this machine.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use sealtrace_evidence::sha256;
use serde::{Deserialize, Serialize};

/// For each id file that could be read: its name, and a hash of the id, as systemd asks that it not be shown.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Machine(BTreeMap<String, String>);

impl Machine {
    pub fn read(id_files: &[PathBuf]) -> Self {
        let read = |path: &PathBuf| {
            // Kernels differ in the case of the DMI uuid.
            let id = fs::read_to_string(path).ok()?.trim().to_ascii_lowercase();
            let hash = hex::encode(sha256(&[b"sealtrace machine\0", id.as_bytes()]));
            let is_set = !(id.is_empty() || id == "uninitialized");
            is_set.then_some((path.file_name()?.to_string_lossy().into_owned(), hash))
        };
        Self(id_files.iter().filter_map(read).collect())
    }

    /// An id that only one of them has says nothing: the DMI uuid is for root alone, and not every machine has one.
    pub fn differs_from(&self, other: &Self) -> bool {
        self.0.iter().any(|(name, id)| other.0.get(name).is_some_and(|other_id| other_id != id))
    }
}
