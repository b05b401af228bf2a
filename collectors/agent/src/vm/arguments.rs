//! The command line of `vm`.

use clap::{Args, Subcommand, ValueEnum};
use serde::{Deserialize, Serialize};

use super::control::{ControlCommand, GuestArguments, InterceptArguments};
use crate::arguments::Connection;

#[derive(Args)]
pub struct Vm {
    /// The guest's name as a host, and its table in agent.toml [default: that of --domain]
    #[arg(long, value_name = "HOST", global = true)]
    pub name: Option<String>,
    #[command(flatten)]
    pub guest: GuestArguments,
    /// Follow the data of this file in the guest, or of each file in this folder. Later runs remember it
    #[arg(long, value_name = "PATH")]
    pub classified: Vec<String>,
    /// What is sealed [default: changes]
    #[arg(long)]
    pub log: Option<Log>,
    #[command(flatten)]
    pub intercept: InterceptArguments,
    #[command(flatten)]
    pub connection: Connection,
    #[command(subcommand)]
    pub command: Option<VmCommand>,
}

#[derive(Subcommand)]
pub enum VmCommand {
    /// List what has held a guest's classified data, and what holds it now
    List {
        /// Only one of the two lists
        #[arg(long)]
        view: Option<View>,
    },
    #[command(flatten)]
    Control(ControlCommand),
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Log {
    /// The calls that change what holds classified data
    #[default]
    Changes,
    /// Those, and the whole list after each
    Lists,
    /// Every call that is intercepted
    Calls,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum View {
    /// All that ever held the data
    Ever,
    /// Without ended processes, deleted or emptied files, pipes and local sockets
    Current,
}
