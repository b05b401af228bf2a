//! Naming a guest and the way to intercept it, and the `vm` commands that seal nothing.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::Duration;

use clap::{Args, Subcommand, ValueEnum};
use sealtrace_events::probe::{Entry, lines};
use sealtrace_vmm::{Counters, Event, Freed, Method, Notice, Options, Target, TraceError, Tracer};
use serde::Deserialize;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::error::{Error, OnPath, Result, tell};
use crate::service;

const DEFAULT_HOLD_SECONDS: u32 = 10;
const ENDING_SIGNALS: [i32; 3] = [SIGTERM, SIGINT, SIGHUP];
const POLL: Duration = Duration::from_millis(100);

#[derive(Args, Clone, Default)]
#[group(multiple = false)]
pub struct GuestArguments {
    /// The guest's QEMU process
    #[arg(long, value_name = "N")]
    pub pid: Option<u32>,
    /// The guest's QMP socket
    #[arg(long, value_name = "SOCKET")]
    pub qmp: Option<PathBuf>,
    /// The guest's name in libvirt
    #[arg(long, value_name = "NAME")]
    pub domain: Option<String>,
}

impl GuestArguments {
    pub fn target(&self) -> Result<Target> {
        let (qmp, domain) = (self.qmp.clone().map(Target::Qmp), self.domain.clone().map(Target::Domain));
        let target = self.pid.map(Target::Pid).or(qmp).or(domain);
        target.ok_or_else(|| Error::new("No guest is named; give --pid, --qmp or --domain."))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Intercept {
    /// Only the calls that can spread data, with software breakpoints
    #[default]
    Selective,
    /// Every call, with four hardware breakpoints
    Hardware,
}

#[derive(Args, Clone, Default)]
pub struct InterceptArguments {
    /// Where the guest is stopped [default: selective]
    #[arg(long)]
    pub intercept: Option<Intercept>,
    /// Free the guest if the tracer hangs for this long [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..=3600))]
    pub hold_limit: Option<u32>,
}

impl InterceptArguments {
    pub fn options(&self, target: Target) -> Options {
        let method = match self.intercept.unwrap_or_default() {
            Intercept::Selective => Method::Selective,
            Intercept::Hardware => Method::Hardware,
        };
        let hold_limit = Duration::from_secs(self.hold_limit.unwrap_or(DEFAULT_HOLD_SECONDS).into());
        Options { target, method, guardian: vec!["vm".into(), "guardian".into()], hold_limit }
    }
}

#[derive(Subcommand)]
pub enum ControlCommand {
    /// Print each intercepted call of a guest as audit lines, unsealed
    Calls {
        #[command(flatten)]
        guest: GuestArguments,
        #[command(flatten)]
        way: InterceptArguments,
    },
    /// Remove the breakpoints of a tracer that was killed together with its guardian
    Free(GuestArguments),
    /// Only for a tracer to start
    #[command(hide = true)]
    Guardian,
}

impl ControlCommand {
    pub fn run(&self) -> Result<()> {
        match self {
            Self::Calls { guest, way } => print_calls(way.options(guest.target()?))?,
            Self::Free(guest) => tell(match sealtrace_vmm::free(&guest.target()?)? {
                Freed::Running => "The guest runs, and has no breakpoints.",
                Freed::LeftPaused => {
                    "The guest has no breakpoints, and is left paused; QMP's `cont` or `virsh resume` resumes it."
                }
            }),
            Self::Guardian => {
                // A service manager sends them to both, and the guardian must be the last to go.
                service::on_signals(&[], &ENDING_SIGNALS)?;
                sealtrace_vmm::guard()?;
            }
        }
        Ok(())
    }
}

impl From<TraceError> for Error {
    fn from(error: TraceError) -> Self {
        Self::new(error.to_string())
    }
}

fn print_calls(options: Options) -> Result<()> {
    let stop = service::on_signals(&ENDING_SIGNALS, &[])?;
    let (mut tracer, mut serial) = (Tracer::attach(options)?, 0_u32);
    while !stop.load(Ordering::Relaxed) {
        match tracer.next(POLL, &|_| true)? {
            Some(Event::Call(mut call)) => {
                tracer.add_paths(&mut call);
                serial = serial.wrapping_add(1);
                let mut text = Vec::new();
                lines(&Entry::Call(call), serial).iter().for_each(|line| line.write(&mut text));
                match io::stdout().write_all(&text) {
                    Err(error) if error.kind() == io::ErrorKind::BrokenPipe => break,
                    written => written.on("write to", Path::new("standard output"))?,
                }
            }
            Some(Event::Notice(notice)) => {
                tell(sentence(&notice));
                if matches!(notice, Notice::Ended { .. }) {
                    break;
                }
            }
            Some(Event::Began(_)) | None => {}
        }
    }
    let Counters { stops, steps, calls, held, most_breakpoints, .. } = tracer.counters();
    tracer.detach()?;
    tell(format!(
        "Detached after {calls} calls, {stops} stops and {steps} steps, with at most {most_breakpoints} \
         breakpoints; the guest waited {} ms for the tracer.",
        held.as_millis()
    ));
    Ok(())
}

pub fn sentence(notice: &Notice) -> String {
    match notice {
        Notice::Watching { release, cpus, .. } => format!("Watching Linux {release} on {cpus} vCPUs."),
        Notice::Unwatched { cause, .. } => format!("Not watching: {cause}."),
        Notice::Paused { .. } => "The guest is paused.".into(),
        Notice::Resumed { .. } => "The guest runs again.".into(),
        Notice::Unreadable { reason, .. } => format!("A call is lost. {reason}"),
        Notice::GuardianReplaced => "The guest's guardian had ended, and is replaced.".into(),
        Notice::Ended { .. } => "The guest's QEMU has ended.".into(),
    }
}
