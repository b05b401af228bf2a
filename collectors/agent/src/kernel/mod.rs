//! What the kernel says of its auditing: the rules in force, and how many records it has lost.

pub mod netlink;
pub mod reader;
mod rule;
#[cfg(test)]
mod tests;

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, TryRecvError};
use std::time::Duration;

use netlink::word;
use sealtrace_evidence::{Gap, GapCause};
use serde::{Deserialize, Serialize};

use crate::error::{Error, OnPath, Result, spawn};

const FIRST_READING_PATIENCE: Duration = Duration::from_secs(5);

/// The JSON of a `RULES` record. The numbers are those of `auditctl -s`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    rules: Vec<String>,
    /// How many further rules did not fit in the record.
    omitted_rules: u32,
    enabled: u32,
    failure: u32,
    /// auditd's, or 0.
    pid: u32,
    rate_limit: u32,
    backlog_limit: u32,
    backlog_wait_time: Option<u32>,
    lost: u32,
}

impl Settings {
    /// Reads the kernel's `struct audit_status`, which has grown over the years.
    fn from_status(status: &[u8]) -> Option<Self> {
        Some(Self {
            enabled: word(status, 1)?,
            failure: word(status, 2)?,
            pid: word(status, 3)?,
            rate_limit: word(status, 4)?,
            backlog_limit: word(status, 5)?,
            lost: word(status, 6)?,
            backlog_wait_time: word(status, 9),
            ..Self::default()
        })
    }
}

/// The kernel's loss counter, as far as gaps account for it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LossCount {
    pub boot: String,
    pub lost: u32,
}

impl LossCount {
    /// Losses from before the first reading ever are not this log's. A boot or `--reset-lost` counts anew.
    fn rise_since(&self, earlier: Option<&Self>) -> u32 {
        earlier.map_or(0, |earlier| {
            self.lost.checked_sub(earlier.lost).filter(|_| self.boot == earlier.boot).unwrap_or(self.lost)
        })
    }
}

pub fn boot_id() -> Result<String> {
    let path = Path::new("/proc/sys/kernel/random/boot_id");
    Ok(fs::read_to_string(path).on("read", path)?.trim().to_owned())
}

/// The [`reader`] process, started while there are capabilities to hand down. It opens nothing until it is
/// told to, and ends when this is dropped.
pub struct Standby(Child);

impl Standby {
    pub fn start(user: Option<&str>) -> Result<Self> {
        let program = Path::new("/proc/self/exe");
        let mut command = Command::new(program);
        command.arg0("sealtrace-rules").arg("read-rules").args(user.map(|user| format!("--user={user}")));
        command
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map(Self)
            .on("start", program)
    }

    /// `None` if the kernel cannot be asked, which the reader has then said.
    pub fn watch(mut self) -> Result<Option<Watch>> {
        let output = BufReader::new(self.0.stdout.take().expect("it was piped"));
        let (sender, readings) = mpsc::sync_channel(4);
        spawn("rules", move || {
            let mut readings = output.lines().map_while(|line| serde_json::from_str(&line.ok()?).ok());
            let _ = readings.try_for_each(|settings| sender.send(settings));
        })?;
        let _ = self.0.stdin.as_ref().expect("it was piped").write_all(b"\n");
        let first = match readings.recv_timeout(FIRST_READING_PATIENCE) {
            Err(RecvTimeoutError::Disconnected) => return Ok(None),
            first => first.ok(),
        };
        Ok(Some(Watch { _reader: self, readings, first, sealed: None, boot: boot_id()? }))
    }
}

impl Drop for Standby {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Watch {
    _reader: Standby,
    readings: Receiver<Settings>,
    first: Option<Settings>,
    sealed: Option<Settings>,
    boot: String,
}

#[derive(Default)]
pub struct News {
    /// A `RULES` record.
    pub rules: Option<Vec<u8>>,
    pub gap: Option<Gap>,
}

impl Watch {
    /// Never waits. Brings `counted` up to date.
    pub fn news(&mut self, counted: &mut Option<LossCount>) -> Result<News> {
        let settings = match self.first.take().map_or_else(|| self.readings.try_recv(), Ok) {
            Ok(settings) => settings,
            Err(TryRecvError::Empty) => return Ok(News::default()),
            // Only a new start has the capability for another reader.
            Err(TryRecvError::Disconnected) => {
                return Err(Error::new(
                    "The process that reads the audit rules ended; start the agent again.",
                ));
            }
        };
        let count = LossCount { boot: self.boot.clone(), lost: settings.lost };
        let rise = count.rise_since(counted.as_ref());
        *counted = Some(count);
        let gap = (rise > 0).then(|| Gap {
            cause: GapCause::AUDIT_BACKLOG,
            lost: Some(rise.into()),
            detail: format!(
                "the kernel's loss counter rose to {} (backlog limit {}, rate limit {})",
                settings.lost, settings.backlog_limit, settings.rate_limit
            ),
        });
        let before = self.sealed.take().map(|sealed| Settings { lost: settings.lost, ..sealed });
        let is_changed = before.as_ref() != Some(&settings);
        let rules = is_changed.then(|| serde_json::to_vec(&settings).expect("settings are plain data"));
        self.sealed = Some(settings);
        Ok(News { rules, gap })
    }
}
