//! The command line.

use std::ffi::OsString;
use std::net::SocketAddr;
use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{Args, Parser, Subcommand};

use crate::error::{Error, Result};
use crate::journal::SignerChoice;
use crate::scope::{DEFAULT_RING_MIB, Scope};
use crate::source::SourceKind;
use crate::vm::Vm;

/// Seals this host's audit log, and ships it to a Sealtrace server.
#[derive(Parser)]
#[command(name = "sealtrace-agent", version)]
pub struct Arguments {
    /// The folder for keys and spool [default: /var/lib/sealtrace-agent]
    #[arg(long, global = true, value_name = "DIR")]
    pub state: Option<PathBuf>,
    /// The TOML file that flags override [default: /etc/sealtrace/agent.toml, if it exists]
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Make this host's keys, register them, and remember the server
    Enrol(Enrol),
    /// Capture audit records, seal them and ship them
    Run(Run),
    /// Show what has been sealed, and what the server has acknowledged
    Status,
    /// Load, switch and list the templates that fold repeated calls
    #[command(subcommand)]
    Templates(Templates),
    /// Print what the eBPF probe sees as audit lines, unsealed
    Record(Record),
    /// Watch your own processes and files, without root, and print their events as JSON lines
    Monitor(crate::monitor::Options),
    /// Serve users' monitors without a server, sealing nothing; `run --monitors` does both
    Broker(crate::broker::Options),
    /// Trace classified data in a QEMU guest, from outside it
    Vm(Vm),
    /// For auditd to start: pass the records on standard input to `run --source plugin`
    Plugin,
    /// Only for `run` to start
    #[command(hide = true)]
    ReadRules {
        #[arg(long)]
        user: Option<String>,
    },
    /// Only for `run` to start
    #[command(hide = true)]
    Core,
    /// Only for `record` to start
    #[command(hide = true)]
    Hold {
        #[arg(last = true, required = true)]
        command: Vec<OsString>,
    },
}

#[derive(Args)]
pub struct Enrol {
    /// From `sealtrace hosts token`
    #[arg(long, env = "SEALTRACE_ENROL_TOKEN", hide_env_values = true)]
    pub token: Option<String>,
    /// Enrol afresh, as after a conflict or a revocation. The old state is kept aside, without its key
    #[arg(long)]
    pub replace: bool,
    /// The name that this host's events go by [default: the host name]
    #[arg(long, value_name = "HOST")]
    pub name: Option<String>,
    #[command(flatten)]
    pub connection: Connection,
}

#[derive(Args)]
pub struct Run {
    /// Where records come from [default: file]
    #[arg(long)]
    pub source: Option<SourceKind>,
    /// What the probe watches: host, cgroup:PATH or tree:PID [default: host]
    #[arg(long)]
    pub scope: Option<Scope>,
    /// The size of the probe's buffer in the kernel [default: 32]
    #[arg(long, value_name = "MIB")]
    pub ring_mib: Option<f64>,
    /// Seal the kernel's audit rules and loss counter [default: unless some other log is followed]
    #[arg(long, value_name = "BOOL")]
    pub seal_rules: Option<bool>,
    /// What signs the blocks [default: software]
    #[arg(long)]
    pub signer: Option<SignerChoice>,
    /// The folder that `make enclave` built [default: /usr/lib/sealtrace-agent/enclave]
    #[arg(long, value_name = "DIR")]
    pub enclave: Option<PathBuf>,
    /// Become this user once the source is open, and give it the state folder
    #[arg(long, value_name = "NAME")]
    pub user: Option<String>,
    /// The log to seal, or that fills in for a stream [default: the one followed last, or /var/log/audit/audit.log]
    #[arg(long, value_name = "FILE")]
    pub follow: Option<PathBuf>,
    /// Stop at the file's end, once the server has acknowledged everything
    #[arg(long)]
    pub once: bool,
    /// With --once, give up when the server has failed for this long [default: 60]
    #[arg(long, value_name = "SECONDS")]
    pub give_up_after: Option<u32>,
    /// While the spool holds this much, a file waits and a stream is dropped [default: 1024]
    #[arg(long, value_name = "MIB")]
    pub spool_mib: Option<f64>,
    /// Keep acknowledged blocks this long, for a server restored from a backup [default: 72]
    #[arg(long, value_name = "HOURS")]
    pub keep_hours: Option<f64>,
    /// Audit other hosts and be audited by them, on this address
    #[arg(long, value_name = "IP:PORT", conflicts_with = "once")]
    pub peer_listen: Option<SocketAddr>,
    /// Where the other hosts reach that port [default: the same address, or this machine's name]
    #[arg(long, value_name = "HOST:PORT")]
    pub peer_address: Option<String>,
    /// Anchor the log in this TPM 2.0, such as /dev/tpmrm0, so that a rollback shows
    #[arg(long, value_name = "PATH")]
    pub tpm: Option<PathBuf>,
    /// Let users run monitors, through a broker in a process of its own
    #[arg(long, conflicts_with = "once")]
    pub monitors: bool,
    /// Where that broker listens [default: /run/sealtrace/monitor.sock]
    #[arg(long, value_name = "PATH")]
    pub monitor_socket: Option<PathBuf>,
    /// Who may watch what [default: /etc/sealtrace/monitor-policy.toml, if it exists]
    #[arg(long, value_name = "FILE")]
    pub monitor_policy: Option<PathBuf>,
    #[command(flatten)]
    pub connection: Connection,
}

#[derive(Subcommand)]
pub enum Templates {
    /// Replace the loaded templates, and reduce with the new ones
    Load(Load),
    /// Reduce with the loaded templates
    Activate,
    /// Log every event in full, and keep the templates loaded
    Deactivate,
    /// Log every event in full, and forget the templates
    Unload,
    /// Show the loaded templates, and those that the server offers
    List,
}

#[derive(Args)]
pub struct Load {
    /// From `sealtrace templates learn`
    #[arg(required_unless_present = "offered")]
    pub file: Option<PathBuf>,
    /// Take the templates that the server offers, which also says whether to merge
    #[arg(long, conflicts_with_all = ["file", "merge"])]
    pub offered: bool,
    /// Merge consecutive matches
    #[arg(long)]
    pub merge: bool,
    /// Do not reduce until `templates activate`
    #[arg(long)]
    pub inactive: bool,
}

#[derive(Args)]
pub struct Record {
    /// Write to this file [default: standard output]
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Reduce with the templates in this file
    #[arg(long, value_name = "FILE")]
    pub templates: Option<PathBuf>,
    /// Merge consecutive matches
    #[arg(long, requires = "templates")]
    pub merge: bool,
    /// The size of the kernel's buffer
    #[arg(long, value_name = "MIB", default_value_t = DEFAULT_RING_MIB)]
    pub ring_mib: f64,
    /// Instead of a command, watch host, cgroup:PATH or tree:PID until Ctrl-C
    #[arg(long, conflicts_with = "command")]
    pub scope: Option<Scope>,
    /// Run this, watch it with its descendants until it ends, and exit with its code
    #[arg(last = true, required_unless_present = "scope")]
    pub command: Vec<OsString>,
}

#[derive(Args)]
pub struct Connection {
    /// The server's address, such as https://sealtrace.example:8470
    #[arg(long, value_name = "URL")]
    pub server: Option<String>,
    /// Trust the PEM certificates in this file, instead of the system's
    #[arg(long, value_name = "FILE")]
    pub ca: Option<PathBuf>,
    /// Read the enrolment token from this file. With it, `run` enrols a new machine by itself
    #[arg(long, value_name = "FILE")]
    pub token_file: Option<PathBuf>,
    /// Allow http:// to another machine, which exposes the log on its way
    #[arg(long)]
    pub allow_plain_http: bool,
}

impl Arguments {
    /// Prints help or the version and exits, if that is what was asked for.
    pub fn read() -> Result<Self> {
        Self::try_parse().map_err(|error| match error.kind() {
            ErrorKind::DisplayHelp
            | ErrorKind::DisplayVersion
            | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => error.exit(),
            _ => {
                let text = error.to_string();
                let cause = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
                let cause = cause.split_whitespace().collect::<Vec<_>>().join(" ");
                Error::new(format!("{cause}; see `sealtrace-agent --help`."))
            }
        })
    }
}
