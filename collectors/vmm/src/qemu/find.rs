//! From what the user names to a QEMU process and its two sockets.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, thread};

use rustix::net::sockopt::socket_peercred;
use serde_json::json;

use super::command_line::CommandLine;
use super::libvirt;
use super::monitor::Monitor;
use crate::error::{Result, TraceError};

const GREETING_PATIENCE: Duration = Duration::from_secs(5);
/// QEMU notices a client's end only after all that it had sent.
const HANG_UP_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// QEMU's process.
    Pid(u32),
    /// Its QMP socket.
    Qmp(PathBuf),
    /// A libvirt domain's name.
    Domain(String),
}

pub struct Qemu {
    pub pid: u32,
    pub monitor_path: PathBuf,
    /// No other client has it, and no other tracer can while `monitor` is connected.
    pub stub_path: PathBuf,
    pub monitor: Monitor,
}

impl Qemu {
    pub fn find(target: &Target) -> Result<Self> {
        match target {
            Target::Pid(pid) => Self::of_process(*pid),
            Target::Domain(name) => Self::of_process(libvirt::pid_of(name)?),
            Target::Qmp(path) => Self::behind(path, greet(path)?),
        }
    }

    /// For a guest that was found before. `None` if its QEMU is gone.
    pub fn find_again(pid: u32, monitor_path: &Path, patience: Duration) -> Result<Option<Self>> {
        use ErrorKind::{BrokenPipe, ConnectionRefused, ConnectionReset, NotFound, UnexpectedEof};
        let found = Monitor::connect(monitor_path, patience).map_err(TraceError::from).and_then(|monitor| {
            (owner(&monitor)? == pid).then(|| Self::behind(monitor_path, monitor)).transpose()
        });
        match found {
            Err(TraceError::Link(error))
                if [BrokenPipe, ConnectionRefused, ConnectionReset, NotFound, UnexpectedEof]
                    .contains(&error.kind()) =>
            {
                Ok(None)
            }
            Err(_) if !command_line(pid).is_ok_and(|line| line.is_qemu()) => Ok(None),
            found => found,
        }
    }

    fn of_process(pid: u32) -> Result<Self> {
        let line = command_line(pid)?;
        if !line.is_qemu() {
            return Err(TraceError::setup(format!("Process {pid} is not QEMU; `pgrep -a qemu` lists them.")));
        }
        let mut first_error = None;
        for path in line.monitors() {
            let path = as_seen_by(pid, &path);
            match greet(&path) {
                Ok(monitor) if owner(&monitor)? == pid => return Self::behind(&path, monitor),
                Ok(_) => first_error.get_or_insert(TraceError::setup(format!(
                    "Another QEMU has taken over {}; give each guest sockets of its own.",
                    path.display()
                ))),
                Err(error) => first_error.get_or_insert(error),
            };
        }
        Err(first_error.unwrap_or_else(|| line.advice(pid, false, false)))
    }

    fn behind(monitor_path: &Path, mut monitor: Monitor) -> Result<Self> {
        let pid = owner(&monitor)?;
        let line = command_line(pid)?;
        // Connecting to the gdbstub would stop the guest, and its registers would mean nothing here.
        if monitor.execute("query-target", json!({}))?["arch"] != "x86_64" {
            return Err(TraceError::setup("Only x86-64 guests can be traced; use qemu-system-x86_64."));
        }
        let deadline = Instant::now() + HANG_UP_PATIENCE;
        loop {
            let devices = monitor.execute("query-chardev", json!({}))?;
            let stub = devices.as_array().into_iter().flatten().find(|it| it["label"] == line.stub_label());
            let address = stub.and_then(|stub| stub["filename"].as_str()).unwrap_or_default();
            if let Some(rest) = address.strip_prefix("disconnected:unix:") {
                let path = rest.rsplit_once(",server").map_or(rest, |(path, _)| path);
                let stub_path = as_seen_by(pid, Path::new(path));
                return Ok(Self { pid, monitor_path: monitor_path.into(), stub_path, monitor });
            }
            if !address.starts_with("unix:") {
                return Err(line.advice(pid, true, false));
            }
            // A connection that waited in the queue would stop the guest whenever its turn came.
            if Instant::now() > deadline {
                return Err(TraceError::setup(format!(
                    "A tracer or a debugger is attached to the guest (QEMU's pid {pid}); end it first."
                )));
            }
            thread::sleep(Duration::from_millis(10));
        }
    }
}

fn greet(path: &Path) -> Result<Monitor> {
    Monitor::connect(path, GREETING_PATIENCE).map_err(|error| {
        let remedy = match error.kind() {
            ErrorKind::PermissionDenied => "run the agent as QEMU's user or as root",
            ErrorKind::TimedOut | ErrorKind::WouldBlock => {
                "it serves one client at a time, so end the other or give the tracer a -qmp socket of its own"
            }
            _ => "it must be the socket of a running QEMU's -qmp unix:PATH,server=on,wait=off",
        };
        TraceError::setup(format!("Cannot use the QMP socket {} ({error}); {remedy}.", path.display()))
    })
}

fn owner(monitor: &Monitor) -> io::Result<u32> {
    Ok(socket_peercred(monitor)?.pid.as_raw_pid().cast_unsigned())
}

fn command_line(pid: u32) -> Result<CommandLine> {
    let bytes = fs::read(format!("/proc/{pid}/cmdline")).map_err(|_| {
        TraceError::setup(format!("There is no process {pid}; `pgrep -a qemu` lists QEMU's."))
    })?;
    Ok(CommandLine::parse(&bytes))
}

/// A relative path starts from QEMU's working directory.
fn as_seen_by(pid: u32, path: &Path) -> PathBuf {
    Path::new(&format!("/proc/{pid}/cwd")).join(path)
}
