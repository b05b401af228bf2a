//! Makes the host's keys and registers them: by `enrol`, or by `run` from a `token_file`.
//!
//! Keys and credential are on disk before the server hears of them. So if its answer is lost, the same
//! request can be made again, and the server knows it for the same.

mod approach;
mod token;

use std::fmt;
use std::fs;
use std::path::Path;

use approach::Approach;
use rustix::thread::CapabilitySet;
use sealtrace_evidence::{LogId, RunId, SignerKind};
use sealtrace_signer::{Sealer, Signer, SoftwareSigner};
use serde::Serialize;
use token::Token;

use crate::arguments;
use crate::config::Config;
use crate::error::{Error, OnPath, Result, printable, tell};
use crate::journal::cannot_seal;
use crate::privileges::{Account, confine};
use crate::ship::{Failure, Target};
use crate::state::{Endpoint, Identity, KeyFile, Lock, Machine, State};

const HOST_NAME_FILE: &str = "/proc/sys/kernel/hostname";

#[derive(Serialize)]
pub struct Enrolled {
    server: String,
    name: String,
    log: LogId,
    /// How many other agents have enrolled under this name.
    earlier_enrolments: u64,
    /// Where the enrolment that this one replaces is kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    replaced: Option<String>,
}

pub fn enrol(config: &Config, options: &arguments::Enrol) -> Result<Enrolled> {
    let token = match (&options.token, &config.token_file) {
        (Some(token), _) => Token::parse(token)?,
        (None, Some(path)) => Token::read(path)?,
        (None, None) => {
            return Err(Error::new("No token is given; add --token TOKEN, from `sealtrace hosts token`."));
        }
    };
    let former = if options.replace {
        State::open(&config.state).and_then(|state| state.identity()).ok().flatten()
    } else {
        None
    };
    // A replacement keeps the server and the name, unless told otherwise.
    let name = config.name.clone().or(former.as_ref().map(|former| former.name.clone()));
    let approach = Approach::new(config, former.map(|former| former.server), token)?;

    // What root made there the service could not use, and the service could lay links in root's way.
    if let Some(owner) = Account::to_become_in(&config.state) {
        confine(Some(owner), CapabilitySet::DAC_READ_SEARCH)?;
    }
    let (state, _lock) = State::create(&config.state)?;
    state.finish_replacing()?;
    let is_replacing = options.replace && (state.key_path().exists() || state.spool_path().exists());
    let place = if is_replacing { state.successor()? } else { state.clone() };
    // Keys that an image was left with, after a refused enrolment, are in every copy of it.
    if place.identity()?.is_some_and(|found| !found.enrolled && is_foreign(config, &found)) {
        place.set_aside()?;
    }
    let enrolled = approach.register(config, &place, name).map_err(|failure| failure.error)?;
    let replaced = state.finish_replacing()?.map(|place| place.display().to_string());
    Ok(Enrolled { replaced, ..enrolled })
}

/// The state folder for a run. With a `token_file` its identity may be new, and not yet enrolled.
pub fn open_state(config: &Config) -> Result<(State, Lock, Identity)> {
    if config.token_file.is_none() {
        let state = State::open(&config.state)?;
        let lock = state.lock()?;
        state.finish_replacing()?;
        let identity = state.enrolled_identity()?;
        return Ok((state, lock, identity));
    }
    let (state, lock) = State::create(&config.state)?;
    state.finish_replacing()?;
    let found = state.identity()?;
    if let Some(identity) = found.as_ref().filter(|found| found.enrolled && !is_foreign(config, found)) {
        return Ok((state, lock, identity.clone()));
    }
    let server = named_endpoint(config, None)?;
    let identity = match found {
        Some(pending) if !is_foreign(config, &pending) => pending,
        found => {
            if let Some(found) = found {
                let place = state.set_aside()?;
                tell(format!(
                    "The state folder was made on another machine, {}; it is kept in {}, and this host enrols afresh.",
                    found.name,
                    place.display()
                ));
            }
            new_identity(config, &state, server)?
        }
    };
    Ok((state, lock, identity))
}

/// As [`open_state`], but a guest can do without a server. Its keys are then kept for a later enrolment.
pub fn open_guest_state(config: &Config) -> Result<(State, Lock, Identity)> {
    if config.token_file.is_some() {
        return open_state(config);
    }
    let (state, lock) = State::create(&config.state)?;
    state.finish_replacing()?;
    let identity = state.identity()?.map_or_else(|| new_identity(config, &state, Endpoint::default()), Ok)?;
    Ok((state, lock, identity))
}

/// One attempt to enrol the identity that [`open_state`] made.
pub fn from_token_file(config: &Config, state: &State) -> Result<Enrolled, Failure> {
    let path = config.token_file.as_ref().expect("only with a token file does a run start unenrolled");
    Approach::new(config, None, Token::read(path)?)?.register(config, state, config.name.clone())
}

fn is_foreign(config: &Config, identity: &Identity) -> bool {
    identity.machine.differs_from(&Machine::read(&config.machine_id_files))
}

fn named_endpoint(config: &Config, former: Option<Endpoint>) -> Result<Endpoint> {
    if config.server.is_none() && former.is_none() {
        return Err(Error::new("No server is named; add --server URL."));
    }
    let endpoint = former.unwrap_or_default().overridden_by(config)?;
    Target::of(&endpoint)?;
    Ok(endpoint)
}

fn new_identity(config: &Config, state: &State, server: Endpoint) -> Result<Identity> {
    if state.spool_path().exists() {
        return Err(Error::damaged(state.path(), "it has a spool but no identity.json"));
    }
    let signer = SoftwareSigner::generate(SignerKind::Software).map_err(cannot_seal)?;
    let key_record = hex::encode(signer.key().batch.encode());
    let sealer = Sealer::new(signer, RunId::default());
    KeyFile::create(&state.key_path(), &sealer)?;
    let mut credential = [0; 32];
    getrandom::fill(&mut credential).map_err(|error| cannot_seal(error.into()))?;
    let identity = Identity {
        enrolled: false,
        name: config.name.clone().map_or_else(host_name, Ok)?,
        log: sealer.log_id(),
        key_record,
        credential: hex::encode(credential),
        server,
        server_key: None,
        machine: Machine::read(&config.machine_id_files),
    };
    state.save_identity(&identity)?;
    Ok(identity)
}

pub fn host_name() -> Result<String> {
    let path = Path::new(HOST_NAME_FILE);
    Ok(fs::read_to_string(path).on("read", path)?.trim().to_owned())
}

impl fmt::Display for Enrolled {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Enrolled as {} at {}, with log {}.", printable(&self.name), self.server, self.log)?;
        match &self.replaced {
            Some(place) => {
                write!(out, " The old enrolment is kept in {}, without its key.", printable(place))
            }
            None => Ok(()),
        }
    }
}
