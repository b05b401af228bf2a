//! The command line.

use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{Args, Parser, Subcommand};

use crate::error::{Error, Result};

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
    /// Follow a log, seal it and ship it
    Run(Run),
    /// Show what has been sealed, and what the server has acknowledged
    Status,
}

#[derive(Args)]
pub struct Enrol {
    /// From `sealtrace hosts token`
    #[arg(long, env = "SEALTRACE_ENROL_TOKEN", hide_env_values = true)]
    pub token: String,
    /// The name that this host's events go by [default: the host name]
    #[arg(long, value_name = "HOST")]
    pub name: Option<String>,
    #[command(flatten)]
    pub connection: Connection,
}

#[derive(Args)]
pub struct Run {
    /// The log to seal [default: the one followed last, or /var/log/audit/audit.log]
    #[arg(long, value_name = "FILE")]
    pub follow: Option<PathBuf>,
    /// Stop at the file's end, once the server has acknowledged everything
    #[arg(long)]
    pub once: bool,
    /// With --once, give up when the server has failed for this long [default: 60]
    #[arg(long, value_name = "SECONDS")]
    pub give_up_after: Option<u32>,
    /// Stop reading while the spool holds this much [default: 1024]
    #[arg(long, value_name = "MIB")]
    pub spool_mib: Option<f64>,
    /// Keep acknowledged blocks this long, for a server restored from a backup [default: 72]
    #[arg(long, value_name = "HOURS")]
    pub keep_hours: Option<f64>,
    #[command(flatten)]
    pub connection: Connection,
}

#[derive(Args)]
pub struct Connection {
    /// The server's address, such as https://sealtrace.example:8470
    #[arg(long, value_name = "URL")]
    pub server: Option<String>,
    /// Trust the PEM certificates in this file, instead of the system's
    #[arg(long, value_name = "FILE")]
    pub ca: Option<PathBuf>,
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
