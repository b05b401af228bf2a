//! Keeps the policy in step with its file.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

use super::Policy;

const DEFAULT_FILE: &str = "/etc/sealtrace/monitor-policy.toml";

/// `None` where the file is missing and may be.
type Reading = Result<Option<String>, String>;

pub struct Watch {
    pub path: PathBuf,
    is_optional: bool,
    policy: Arc<RwLock<Policy>>,
    judged: Reading,
    latest: Reading,
    /// Why the file as it stands is not in force.
    pub fault: Option<String>,
}

impl Watch {
    pub fn open(path: Option<&Path>) -> Result<Self, String> {
        let mut watch = Self {
            path: path.unwrap_or(Path::new(DEFAULT_FILE)).to_owned(),
            is_optional: path.is_none(),
            policy: Arc::default(),
            judged: Ok(None),
            latest: Ok(None),
            fault: None,
        };
        watch.latest = watch.read();
        watch.adopt()?;
        Ok(watch)
    }

    pub fn shared(&self) -> Arc<RwLock<Policy>> {
        self.policy.clone()
    }

    /// What to tell the admin. A change counts once two looks agree, so that half a file never does.
    pub fn look(&mut self) -> Option<String> {
        let earlier = std::mem::replace(&mut self.latest, Ok(None));
        self.latest = self.read();
        if self.latest != earlier || self.latest == self.judged {
            return None;
        }
        self.fault = self.adopt().err();
        Some(match &self.fault {
            None => format!("The monitors' policy is read anew from {}.", self.path.display()),
            Some(fault) => format!("{fault} The earlier policy stays in force."),
        })
    }

    fn adopt(&mut self) -> Result<(), String> {
        self.judged = self.latest.clone();
        let parsed = self.latest.clone()?.map(|text| Policy::parse(&text)).transpose();
        let policy =
            parsed.map_err(|fault| format!("{}, {fault}; correct the file.", self.path.display()))?;
        *self.policy.write().unwrap_or_else(PoisonError::into_inner) = policy.unwrap_or_default();
        Ok(())
    }

    fn read(&self) -> Reading {
        let path = self.path.display();
        let unreadable = |error: io::Error| format!("Cannot read {path} ({error}); check the path.");
        let mut file = match File::open(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound && self.is_optional => return Ok(None),
            opened => opened.map_err(unreadable)?,
        };
        let about = file.metadata().map_err(unreadable)?;
        if ![0, rustix::process::geteuid().as_raw()].contains(&about.uid()) || about.mode() & 0o022 != 0 {
            return Err(format!("Others than root can change {path}; let only root own and write it."));
        }
        let mut text = String::new();
        file.read_to_string(&mut text).map_err(unreadable)?;
        Ok(Some(text))
    }
}
