//! `enrol`: makes the host's keys and registers them.
//!
//! Keys and credential are on disk before the server hears of them. So if its answer is lost, the same
//! request can be made again, and the server knows it for the same.

use std::fmt;
use std::fs;
use std::path::Path;

use sealtrace_evidence::{RunId, SignerKind, sha256};
use sealtrace_signer::{Sealer, Signer, SoftwareSigner};
use serde::Serialize;

use crate::config::Config;
use crate::error::{Error, OnPath, Result, printable, tell};
use crate::journal::cannot_seal;
use crate::ship::{Client, Enrolment, EnrolmentRequest};
use crate::state::{Endpoint, Identity, KeyFile, State};

const HOST_NAME_FILE: &str = "/proc/sys/kernel/hostname";

#[derive(Serialize)]
pub struct Enrolled {
    server: String,
    #[serde(flatten)]
    enrolment: Enrolment,
}

pub fn enrol(config: &Config, token: &str) -> Result<Enrolled> {
    if config.server.is_none() {
        return Err(Error::new("No server is named; add --server URL."));
    }
    let token = token.trim();
    if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(Error::new("That is not a token; copy the one that `sealtrace hosts token` prints."));
    }
    let server = Endpoint::default().overridden_by(config)?;
    let client = Client::new(&server, token)?;
    let name = config.name.clone().map_or_else(host_name, Ok)?;

    let (state, _lock) = State::create(&config.state)?;
    let mut identity = match state.identity()? {
        Some(identity) if identity.enrolled => return Err(already_enrolled(&state, &identity)),
        Some(pending) => Identity { name, server, ..pending },
        None => new_identity(&state, name, server)?,
    };
    state.save_identity(&identity)?;

    let credential_sha256 = hex::encode(sha256(&[identity.credential.as_bytes()]));
    let request =
        EnrolmentRequest { name: &identity.name, key_record: &identity.key_record, credential_sha256 };
    let enrolment = client.enrol(&request).map_err(|failure| failure.error)?;
    if enrolment.log != identity.log {
        return Err(client.not_sealtrace().error);
    }
    identity.enrolled = true;
    state.save_identity(&identity)?;
    if enrolment.earlier_enrolments > 0 {
        tell(format!("Another agent has enrolled as {} before; both logs go by that name.", identity.name));
    }
    Ok(Enrolled { server: identity.server.url, enrolment })
}

fn new_identity(state: &State, name: String, server: Endpoint) -> Result<Identity> {
    if state.spool_path().exists() {
        return Err(Error::damaged(state.path(), "it has a spool but no identity.json"));
    }
    let signer = SoftwareSigner::generate(SignerKind::Software).map_err(cannot_seal)?;
    let key_record = hex::encode(signer.key().batch.encode());
    let sealer = Sealer::new(signer, RunId::default());
    KeyFile::create(&state.key_path(), &sealer)?;
    let mut credential = [0; 32];
    getrandom::fill(&mut credential).map_err(|error| cannot_seal(error.into()))?;
    let credential = hex::encode(credential);
    Ok(Identity { enrolled: false, name, log: sealer.log_id(), key_record, credential, server })
}

fn host_name() -> Result<String> {
    let path = Path::new(HOST_NAME_FILE);
    Ok(fs::read_to_string(path).on("read", path)?.trim().to_owned())
}

fn already_enrolled(state: &State, identity: &Identity) -> Error {
    Error::new(format!(
        "{} is already enrolled as {} at {}; to enrol afresh, give --state a new folder.",
        state.path().display(),
        identity.name,
        identity.server.url
    ))
}

impl fmt::Display for Enrolled {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Enrolment { name, log, .. } = &self.enrolment;
        write!(out, "Enrolled as {} at {}, with log {log}.", printable(name), self.server)
    }
}
