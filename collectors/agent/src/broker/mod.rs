//! `broker`: serves user-level monitors, alone or for `run`.
//!
//! ```text
//! run -> keeper -> broker -> guardian
//! ```

mod keeper;
mod report;

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::process::{CommandExt, parent_id};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::Ordering;

use clap::{Args, ValueEnum};
use rustix::thread::CapabilitySet;
use sealtrace_monitor::sealing::Sealing;
use sealtrace_monitor::{Service, guard};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGTSTP};

use crate::config::Config;
use crate::error::{Error, OnPath, Result, spawn, tell};
use crate::privileges::{Account, confine};
use crate::service::on_signals;
pub use keeper::Keeper;
pub use report::Report;

const PROGRAM: &str = "/proc/self/exe";
/// To continue other users' processes, and to find them where `/proc` hides them.
const GUARDIAN_NEEDS: CapabilitySet = CapabilitySet::KILL.union(CapabilitySet::SYS_PTRACE);
/// Also to load each hook when it is first asked for, and to list a monitor's descriptors.
const BROKER_NEEDS: CapabilitySet = GUARDIAN_NEEDS
    .union(CapabilitySet::BPF)
    .union(CapabilitySet::PERFMON)
    .union(CapabilitySet::DAC_READ_SEARCH);

#[derive(Args)]
#[group(skip)]
pub struct Options {
    /// Where to listen [default: /run/sealtrace/monitor.sock]
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,
    /// Who may watch what [default: /etc/sealtrace/monitor-policy.toml, if it exists]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Become this user once the socket is open
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// Start no broker, but list the running one's monitors
    #[arg(long, conflicts_with_all = ["policy", "user"])]
    pub status: bool,
    /// Only for `run` and the broker to give
    #[arg(long, hide = true)]
    role: Option<Role>,
    #[arg(long, hide = true)]
    spare: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Role {
    Keeper,
    Kept,
    Guardian,
}

#[derive(Clone)]
struct Settings {
    socket: PathBuf,
    policy: Option<PathBuf>,
    user: Option<String>,
}

impl Settings {
    fn of(config: &Config) -> Self {
        Self {
            socket: config.monitor_socket.clone(),
            policy: config.monitor_policy.clone(),
            user: config.user.clone(),
        }
    }

    fn command(&self, role: &str, name: &str) -> Command {
        let mut command = Command::new(PROGRAM);
        command.arg0(name).env_clear().args(["broker", "--role", role, "--socket"]).arg(&self.socket);
        command.args(self.policy.iter().flat_map(|policy| [Path::new("--policy"), policy]));
        command.args(self.user.iter().map(|user| format!("--user={user}")));
        command
    }

    fn confine(&self, keep: CapabilitySet) -> Result<()> {
        confine(self.user.as_deref().map(Account::find).transpose()?, keep)
    }
}

impl Options {
    /// The parts that the agent starts are told everything, and read no configuration.
    fn settings(&self, config: impl FnOnce() -> Result<Config>) -> Result<Settings> {
        let base = Settings::of(&if self.role.is_some() { Config::default() } else { config()? });
        Ok(Settings {
            socket: self.socket.clone().unwrap_or(base.socket),
            policy: self.policy.clone().or(base.policy),
            user: self.user.clone().or(base.user),
        })
    }

    pub fn report(&self, config: impl FnOnce() -> Result<Config>) -> Result<Report> {
        Report::read(&self.settings(config)?.socket)
    }
}

pub fn execute(options: &Options, config: impl FnOnce() -> Result<Config>) -> Result<()> {
    let settings = options.settings(config)?;
    match options.role {
        None => serve(&settings, Vec::new(), false),
        Some(Role::Kept) => serve(&settings, [&options.spare[..], &[parent_id()]].concat(), true),
        Some(Role::Keeper) => keeper::keep(&settings),
        Some(Role::Guardian) => {
            let _ = rustix::thread::set_name(c"sealtrace-guard");
            settings.confine(GUARDIAN_NEEDS)?;
            on_signals(&[], &[SIGTERM, SIGINT, SIGHUP])?;
            guard().map_err(Error::new)
        }
    }
}

/// A kept broker prints the records to seal, and ends with its input.
fn serve(settings: &Settings, spared: Vec<u32>, is_kept: bool) -> Result<()> {
    // Ctrl-Z would freeze every hold. The policy is read again without being asked.
    let stop = on_signals(&[SIGTERM, SIGINT], &[SIGHUP, SIGTSTP])?;
    let guardian = settings.command("guardian", "sealtrace-guard");
    let service =
        Service::open(&settings.socket, settings.policy.as_deref(), guardian, spared).map_err(Error::new)?;
    settings.confine(BROKER_NEEDS)?;
    let sealing = if is_kept {
        let _ = rustix::thread::set_name(c"sealtrace-mon");
        let stop = stop.clone();
        spawn("agent", move || {
            let _ = io::copy(&mut io::stdin(), &mut io::sink());
            stop.store(true, Ordering::Relaxed);
        })?;
        let pipe = io::stdout().as_fd().try_clone_to_owned().on("write to", Path::new("standard output"))?;
        Sealing::to(File::from(pipe))
    } else {
        tell(format!("Serving monitors at {}; nothing is sealed.", settings.socket.display()));
        Sealing::none()
    };
    service.run(sealing, &stop, tell).map_err(Error::new)
}
