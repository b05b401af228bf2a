//! The file beside the socket. A running broker holds its lock, and keeps a report in it.

use std::fs::{File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::process::Status;

/// A reader holds the lock for a moment, and can meet a report that is half written.
const TRIES: u32 = 20;
/// A killed broker keeps the lock while the kernel detaches its hooks.
const TRIES_AFTER_DEATH: u32 = 1200;
const BETWEEN_TRIES: Duration = Duration::from_millis(25);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BrokerStatus {
    pub pid: u32,
    pub policy: String,
    /// Why that file, as it stands, is not in force.
    pub policy_error: Option<String>,
    pub connections: u32,
    pub monitors: Vec<MonitorStatus>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MonitorStatus {
    pub id: u64,
    pub name: String,
    pub uid: u32,
    pub pid: u32,
    pub enabled: bool,
    pub events: u64,
    pub dropped: u64,
    /// How many threads wait for it.
    pub held: usize,
    /// False once it has lost its holds by not reading.
    pub reading: bool,
}

impl BrokerStatus {
    /// `None` if no broker runs at that socket.
    pub fn read(socket: &Path) -> io::Result<Option<Self>> {
        let path = path_beside(socket);
        for _ in 0..TRIES {
            match File::open(&path).map(|file| file.try_lock_shared()) {
                Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
                Ok(Ok(())) => return Ok(None),
                Err(error) | Ok(Err(TryLockError::Error(error))) => return Err(error),
                Ok(Err(TryLockError::WouldBlock)) => {}
            }
            if let Ok(status) = serde_json::from_slice(&std::fs::read(&path)?) {
                return Ok(Some(status));
            }
            thread::sleep(BETWEEN_TRIES);
        }
        Ok(None)
    }
}

pub struct StatusFile {
    file: File,
    written: Option<BrokerStatus>,
}

impl StatusFile {
    /// `None` if another broker has it.
    pub fn claim(socket: &Path) -> io::Result<Option<Self>> {
        let mut options = OpenOptions::new();
        let file = options
            .write(true)
            .create(true)
            .mode(0o600)
            .custom_flags(libc::O_NOFOLLOW)
            .open(path_beside(socket))?;
        for _ in (0..TRIES_AFTER_DEATH).take_while(|&tries| tries < TRIES || has_writer_ended(socket)) {
            match file.try_lock() {
                Ok(()) => return file.set_len(0).map(|()| Some(Self { file, written: None })),
                Err(TryLockError::WouldBlock) => thread::sleep(BETWEEN_TRIES),
                Err(TryLockError::Error(error)) => return Err(error),
            }
        }
        Ok(None)
    }

    /// A full disk is no reason to end the monitors.
    pub fn write(&mut self, status: BrokerStatus) {
        if self.written.as_ref() != Some(&status) {
            let json = serde_json::to_vec(&status).expect("it is plain data");
            let written =
                self.file.write_all_at(&json, 0).and_then(|()| self.file.set_len(json.len() as u64));
            self.written = written.ok().map(|()| status);
        }
    }
}

fn has_writer_ended(socket: &Path) -> bool {
    let report =
        serde_json::from_slice::<BrokerStatus>(&std::fs::read(path_beside(socket)).unwrap_or_default());
    report.is_ok_and(|report| Status::of(report.pid).is_none_or(|status| status.has_ended))
}

fn path_beside(socket: &Path) -> PathBuf {
    socket.with_added_extension("status")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dead_brokers_lock_is_waited_for_and_a_live_ones_is_not() {
        let folder = tempfile::tempdir().unwrap();
        let socket = folder.path().join("socket");
        let mut earlier = StatusFile::claim(&socket).unwrap().unwrap();
        let report = |pid| BrokerStatus {
            pid,
            policy: String::new(),
            policy_error: None,
            connections: 0,
            monitors: Vec::new(),
        };
        earlier.write(report(std::process::id()));
        assert!(StatusFile::claim(&socket).unwrap().is_none());
        earlier.write(report(1 << 30));
        thread::spawn(move || {
            thread::sleep(2 * TRIES * BETWEEN_TRIES);
            drop(earlier);
        });
        assert!(StatusFile::claim(&socket).unwrap().is_some());
    }
}
