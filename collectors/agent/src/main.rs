//! `sealtrace-agent` seals a host's audit log where it is written, and ships it to a server.
//!
//! ```text
//! source -> capture -> journal (sign, spool, erase the key) | ship
//! ```
//!
//! The command line, the configuration file and the state folder are public; the modules are not.

mod arguments;
mod broker;
mod capture;
mod config;
mod enrol;
mod error;
mod follow;
mod inlet;
mod journal;
mod kernel;
mod monitor;
mod peers;
mod privileges;
mod record;
mod run;
mod scope;
mod service;
mod ship;
mod source;
mod spool;
mod state;
mod status;
mod templates;
mod tpm;
mod urgency;
mod vm;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use arguments::{Arguments, Command};
use config::Config;
use error::{OnPath, Result};
use serde::Serialize;

fn main() -> ExitCode {
    match Arguments::read().and_then(execute) {
        Ok(code) => code,
        Err(error) => {
            error::tell(error);
            ExitCode::from(2)
        }
    }
}

fn execute(arguments: Arguments) -> Result<ExitCode> {
    let config = || Config::load(&arguments);
    match &arguments.command {
        Command::Enrol(options) => report(&enrol::enrol(&config()?, options)?, arguments.json),
        Command::Run(options) => report(&run::run(&config()?, options.once)?, arguments.json),
        Command::Status => report(&status::Status::read(&config()?)?, arguments.json),
        Command::Templates(command) => report(&templates::execute(&config()?, command)?, arguments.json),
        Command::Broker(options) if options.status => report(&options.report(config)?, arguments.json),
        Command::Broker(options) => broker::execute(options, config),
        Command::Vm(options) => vm::execute(&arguments, options),
        Command::Plugin => run::plugin(&config()?),
        Command::Core => sealtrace_isolated::serve(),
        Command::ReadRules { user } => kernel::reader::report(user.as_deref()),
        Command::Record(options) => return record::record(options),
        Command::Monitor(options) => return monitor::monitor(options),
        Command::Hold { command } => return Ok(record::hold(command)),
    }?;
    Ok(ExitCode::SUCCESS)
}

fn report(result: &(impl Serialize + std::fmt::Display), json: bool) -> Result<()> {
    let text = if json {
        serde_json::to_string(result).expect("results are plain data")
    } else {
        result.to_string()
    };
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.on("write to", Path::new("standard output")),
    }
}
