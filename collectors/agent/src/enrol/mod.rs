//! Makes the host's keys and registers them: by `enrol`, or by `run` from a `token_file`.
//!
//! Keys and credential are on disk before the server hears of them. So if its answer is lost, the same
//! request can be made again, and the server knows it for the same.

mod token;

use std::fmt;
use std::fs;
use std::path::Path;
use std::time::Duration;

use sealtrace_evidence::{Checkpoint, LogId, Rejection, RunId, SignerKind, sha256};
use sealtrace_signer::{Sealer, Signer, SoftwareSigner};
use serde::{Deserialize, Serialize};
use serde_json::json;
use token::Token;

use crate::arguments;
use crate::config::Config;
use crate::error::{Error, OnPath, Result, printable, tell};
use crate::journal::cannot_seal;
use crate::ship::{Client, Failure, Request, Target, ed25519, open_receipt};
use crate::state::{Endpoint, Identity, KeyFile, Lock, Machine, State};

const HOST_NAME_FILE: &str = "/proc/sys/kernel/hostname";
const ANSWER_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Deserialize)]
struct Answer {
    name: String,
    earlier_enrolments: u64,
    receipt: String,
}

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

    let (state, _lock) = State::create(&config.state)?;
    state.finish_replacing()?;
    let is_replacing = options.replace && (state.key_path().exists() || state.spool_path().exists());
    let place = if is_replacing { state.successor()? } else { state.clone() };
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
    let is_foreign = |found: &Identity| found.machine.differs_from(&Machine::read(&config.machine_id_files));
    if let Some(identity) = found.as_ref().filter(|found| found.enrolled && !is_foreign(found)) {
        return Ok((state, lock, identity.clone()));
    }
    let server = named_endpoint(config, None)?;
    let identity = match found {
        Some(pending) if !is_foreign(&pending) => pending,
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

/// One attempt to enrol the identity that [`open_state`] made.
pub fn from_token_file(config: &Config, state: &State) -> Result<Enrolled, Failure> {
    let path = config.token_file.as_ref().expect("only with a token file does a run start unenrolled");
    Approach::new(config, None, Token::read(path)?)?.register(config, state, config.name.clone())
}

/// A server that is not yet known to be the token's.
struct Approach {
    server: Endpoint,
    client: Client,
    token: Token,
}

impl Approach {
    fn new(config: &Config, former: Option<Endpoint>, token: Token) -> Result<Self> {
        let server =
            Endpoint { tls_pin: Some(token.tls_pin.clone()), trust: None, ..named_endpoint(config, former)? };
        Ok(Self { client: Client::new(&server)?, server, token })
    }

    fn register(self, config: &Config, state: &State, name: Option<String>) -> Result<Enrolled, Failure> {
        let mut identity = match state.identity()? {
            Some(identity) if identity.enrolled => return Err(already_enrolled(state, &identity).into()),
            Some(pending) => pending,
            None => new_identity(config, state, self.server.clone())?,
        };
        self.check_server_key()?;
        let request = json!({
            "name": name.map_or_else(host_name, Ok)?,
            "key_record": identity.key_record,
            "credential_sha256": hex::encode(sha256(&[identity.credential.as_bytes()])),
        })
        .to_string();
        let request = Request::json("agent/enrol", request.as_bytes(), ANSWER_TIMEOUT);
        let answer: Answer = self.client.post(request, &self.token.secret, None)?;
        open_receipt(&answer.receipt, identity.log, &self.token.server_key)
            .map_err(|rejection| self.not_the_tokens_server("receipt", rejection))?;

        identity.server = Endpoint { trust: self.client.trust(), ..self.server };
        (identity.enrolled, identity.name, identity.server_key) =
            (true, answer.name, Some(self.token.server_key));
        state.save_identity(&identity)?;
        if answer.earlier_enrolments > 0 {
            tell(format!(
                "Another agent has enrolled as {} before; both logs go by that name.",
                identity.name
            ));
        }
        let Identity { name, log, server, .. } = identity;
        Ok(Enrolled {
            server: server.url,
            name,
            log,
            earlier_enrolments: answer.earlier_enrolments,
            replaced: None,
        })
    }

    /// Keeps the secret from a server that plainly has another key. A proxy may pass on only the agents' routes,
    /// so a missing checkpoint leaves the matter to the receipt.
    fn check_server_key(&self) -> Result<(), Failure> {
        let Some(note) = self.client.get_public("checkpoint", ANSWER_TIMEOUT)? else { return Ok(()) };
        match Checkpoint::open(&note, &self.token.server_key, ed25519) {
            Ok(_) => Ok(()),
            Err(rejection) => Err(self.not_the_tokens_server("checkpoint", rejection).into()),
        }
    }

    fn not_the_tokens_server(&self, what: &str, rejection: Rejection) -> Error {
        Error::new(format!(
            "{} is not the server that made this token (its {what} is void: {rejection}); check the address and the token.",
            self.client.url
        ))
    }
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

fn host_name() -> Result<String> {
    let path = Path::new(HOST_NAME_FILE);
    Ok(fs::read_to_string(path).on("read", path)?.trim().to_owned())
}

fn already_enrolled(state: &State, identity: &Identity) -> Error {
    Error::new(format!(
        "{} is already enrolled as {} at {}; to enrol afresh, add --replace.",
        state.path().display(),
        identity.name,
        identity.server.url
    ))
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
