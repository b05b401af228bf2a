//! Reports as JSON lines.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use rustix::event::{PollFd, PollFlags, poll};
use sealtrace_monitor_client::Report;

use super::sentence;
use crate::error::{Error, OnPath, Result, tell};

const BYTES_TO_A_FILE: usize = 64 << 10;
/// A long write to a slow reader would block until the broker took this monitor for stuck.
const BYTES_TO_A_READER: usize = 4 << 10;

pub struct Printer {
    /// `None` once its reader has gone.
    out: Option<File>,
    name: PathBuf,
    lines: Vec<u8>,
    batch: usize,
    pub dropped: u64,
    pub removed_rules: Vec<usize>,
}

impl Printer {
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let name = path.unwrap_or(Path::new("standard output"));
        let out = match path {
            // Events may hold what was read from a private file.
            Some(path) => File::options().append(true).create(true).mode(0o600).open(path),
            None => io::stdout().as_fd().try_clone_to_owned().map(File::from),
        };
        let out = out.on("write to", name)?;
        let is_file = out.metadata().is_ok_and(|out| out.is_file());
        let batch = if is_file { BYTES_TO_A_FILE } else { BYTES_TO_A_READER };
        Ok(Self {
            out: Some(out),
            name: name.into(),
            lines: Vec::new(),
            batch,
            dropped: 0,
            removed_rules: Vec::new(),
        })
    }

    pub fn out(&self) -> Option<&File> {
        self.out.as_ref()
    }

    pub fn close(&mut self) {
        self.out = None;
    }

    pub fn print(&mut self, report: &Report) -> Result<()> {
        match report {
            Report::Event(event) => {
                event.write_json(&mut self.lines);
                self.lines.push(b'\n');
            }
            Report::Dropped(count) => {
                self.dropped = self.dropped.saturating_add(*count);
                self.lines.extend(format!("{{\"notice\":\"dropped\",\"count\":{count}}}\n").bytes());
            }
            Report::RuleRemoved(rule) => {
                self.removed_rules.push(*rule);
                self.lines.extend(format!("{{\"notice\":\"rule-removed\",\"rule\":{rule}}}\n").bytes());
            }
            Report::Notice(text) => tell(sentence(text)),
            _ => {}
        }
        if self.lines.len() >= self.batch { self.flush() } else { Ok(()) }
    }

    pub fn flush(&mut self) -> Result<()> {
        let mut rest = self.lines.as_slice();
        while let Some(mut out) = self.out.as_ref().filter(|_| !rest.is_empty()) {
            match out.write(rest) {
                Ok(written) => rest = &rest[written..],
                Err(error) => match error.kind() {
                    ErrorKind::Interrupted => {}
                    // The command shares a terminal with us, and may have made it non-blocking.
                    ErrorKind::WouldBlock => _ = poll(&mut [PollFd::new(out, PollFlags::OUT)], None),
                    ErrorKind::BrokenPipe => self.out = None,
                    _ => return Err(Error::io("write to", &self.name, &error)),
                },
            }
        }
        self.lines.clear();
        Ok(())
    }
}
