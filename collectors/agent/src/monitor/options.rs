//! The flags of `monitor`, and the specification that they make.

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::ops::{BitOr, RangeInclusive};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{ArgGroup, Args};
use sealtrace_monitor_client::{Fields, Network, Ops, Processes, Rule, Spec, parse_ports};

use crate::error::{Error, OnPath, Result};

const MOST_SPEC_BYTES: u64 = 1 << 20;

#[derive(Args)]
#[group(skip)]
#[command(group = ArgGroup::new("what").required(true).multiple(true).args(["spec", "file", "net", "process"]))]
pub struct Options {
    /// Read the rules from this TOML file
    #[arg(long, value_name = "FILE", conflicts_with_all = [
        "file", "ignore", "net", "ports", "on", "process", "fields", "synchronous", "droppable",
    ])]
    spec: Option<PathBuf>,
    /// Watch this file, or this folder and all below it
    #[arg(long, value_name = "PATH")]
    file: Vec<PathBuf>,
    /// Leave this out of a watched folder
    #[arg(long, value_name = "PATH", requires = "file")]
    ignore: Vec<PathBuf>,
    /// Watch sockets with a peer in this range, such as 10.0.0.0/8; ::/0 is all of IPv4 and IPv6
    #[arg(long, value_name = "RANGE")]
    net: Vec<Network>,
    /// Only this port, or these, as in 8000-8999
    #[arg(long, requires = "net", value_parser = parse_ports)]
    ports: Option<RangeInclusive<u16>>,
    /// Of files: read, write, execute, metadata, directory, open [default: all].
    /// Of sockets: connect, accept, bind, send, receive [default: connect]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = |name: &str| op(name, Ops::FILE | Ops::SOCKET))]
    on: Vec<Ops>,
    /// Watch the processes themselves: fork, exec, exit, signal, identity
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = |name: &str| op(name, Ops::PROCESS))]
    process: Vec<Ops>,
    /// Only this running process and its descendants [default: the command's, or all that you may see]
    #[arg(long, conflicts_with = "command")]
    pid: Vec<u32>,
    /// What events carry: time, pid, ids, command, program, inode, path, data [default: all but data]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = field)]
    fields: Vec<Fields>,
    /// Make a process wait until its event is printed
    #[arg(long, conflicts_with = "droppable")]
    synchronous: bool,
    /// When the buffer is full, count and drop events instead of holding the process back
    #[arg(long)]
    droppable: bool,
    /// How many events may wait to be printed [default: 4096]
    #[arg(long, value_name = "EVENTS")]
    buffer: Option<u32>,
    /// How long an event may wait for its batch [default: 100]
    #[arg(long, value_name = "MS")]
    timeout_ms: Option<u32>,
    /// What the host's list of monitors calls this one
    #[arg(long)]
    name: Option<String>,
    /// Also seal the events with the host's log, where its analysts can read them
    #[arg(long)]
    seal: bool,
    /// Seal the events, and raise an alert on the server
    #[arg(long)]
    alert: bool,
    /// Append the events to this file, and leave standard output to the command
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The broker's socket [default: $SEALTRACE_MONITOR_SOCKET, or /run/sealtrace/monitor.sock]
    #[arg(long, value_name = "PATH")]
    pub socket: Option<PathBuf>,
    /// Run this, watch it and its descendants until all have ended, and exit with its code
    #[arg(last = true)]
    pub command: Vec<OsString>,
}

fn op(name: &str, among: Ops) -> Result<Ops, String> {
    Ops::from_name(name).filter(|op| among.contains(*op)).ok_or_else(|| choice(among.names()))
}

fn field(name: &str) -> Result<Fields, String> {
    Fields::from_name(name).ok_or_else(|| choice((Fields::USUAL | Fields::DATA).names()))
}

fn choice(names: impl Iterator<Item = &'static str>) -> String {
    format!("choose from {}", names.collect::<Vec<_>>().join(", "))
}

fn union<T: Copy + BitOr<Output = T>>(members: &[T]) -> Option<T> {
    members.iter().copied().reduce(T::bitor)
}

impl Options {
    pub fn spec(&self) -> Result<Spec> {
        let mut spec = match &self.spec {
            Some(path) => read(path)?,
            None => self.rules()?.into_iter().fold(Spec::new(Processes::All), Spec::rule),
        };
        let of_command = (!self.command.is_empty()).then(Processes::my_descendants);
        if let Some(chosen) =
            self.pid.iter().copied().map(Processes::tree).reduce(BitOr::bitor).or(of_command)
        {
            spec.processes = if spec.processes == Processes::All { chosen } else { chosen & spec.processes };
        }
        spec.name = self.name.clone().unwrap_or(spec.name);
        spec.buffer = self.buffer.unwrap_or(spec.buffer);
        spec.timeout = self.timeout_ms.map_or(spec.timeout, |ms| Duration::from_millis(ms.into()));
        spec.seal |= self.seal || self.alert;
        spec.alert |= self.alert;
        Ok(spec)
    }

    fn rules(&self) -> Result<Vec<Rule>> {
        let on_files = self.ops("--file", !self.file.is_empty(), Ops::FILE)?.unwrap_or(Ops::FILE);
        let on_sockets = self.ops("--net", !self.net.is_empty(), Ops::SOCKET)?.unwrap_or(Ops::CONNECT);
        let ports = self.ports.clone().unwrap_or(0..=u16::MAX);
        let delivered = |mut rule: Rule| {
            (rule.synchronous, rule.droppable) = (self.synchronous, self.droppable);
            rule.fields(union(&self.fields).unwrap_or(Fields::USUAL))
        };
        let files = self.file.iter().map(|path| delivered(Rule::tree(path, on_files)));
        let sockets = self.net.iter().map(|net| delivered(Rule::socket(*net, ports.clone(), on_sockets)));
        let processes = union(&self.process).map(Rule::process).map(delivered);
        Ok(files.chain(self.ignore.iter().map(Rule::ignore)).chain(sockets).chain(processes).collect())
    }

    /// What `--on` names for one kind of object.
    fn ops(&self, flag: &str, is_given: bool, fitting: Ops) -> Result<Option<Ops>> {
        let named = union(&self.on).unwrap_or_default() & fitting;
        match named.names().next() {
            Some(name) if !is_given => {
                Err(Error::new(format!("`--on {name}` applies to nothing; add {flag}.")))
            }
            first => Ok(first.map(|_| named)),
        }
    }
}

fn read(path: &Path) -> Result<Spec> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MOST_SPEC_BYTES + 1).read_to_end(&mut bytes))
        .on("read", path)?;
    let fault = |reason: String| Error::new(format!("In {}, {reason}.", path.display()));
    if bytes.len() as u64 > MOST_SPEC_BYTES {
        return Err(fault("there is over 1 MiB; name a monitor's specification".into()));
    }
    let text = str::from_utf8(&bytes).map_err(|error| {
        let line = bytes[..error.valid_up_to()].split(|byte| *byte == b'\n').count();
        fault(format!("line {line}: this is not UTF-8, as TOML must be"))
    })?;
    Spec::from_toml(text).map_err(|error| fault(error.to_string()))
}
