//! The exchange in which host and server come to know each other.

use std::time::Duration;

use sealtrace_evidence::{Checkpoint, Rejection, sha256};
use serde::Deserialize;
use serde_json::json;

use super::token::Token;
use super::{Enrolled, host_name, named_endpoint, new_identity};
use crate::config::Config;
use crate::error::{Error, Result, tell};
use crate::ship::{Client, Failure, Request, ed25519, open_receipt};
use crate::state::{Endpoint, Identity, State};

const ANSWER_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Deserialize)]
struct Answer {
    name: String,
    earlier_enrolments: u64,
    receipt: String,
}

/// A server that is not yet known to be the token's.
pub struct Approach {
    server: Endpoint,
    client: Client,
    token: Token,
}

impl Approach {
    pub fn new(config: &Config, former: Option<Endpoint>, token: Token) -> Result<Self> {
        let server =
            Endpoint { tls_pin: Some(token.tls_pin.clone()), trust: None, ..named_endpoint(config, former)? };
        Ok(Self { client: Client::new(&server)?, server, token })
    }

    pub fn register(self, config: &Config, state: &State, name: Option<String>) -> Result<Enrolled, Failure> {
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

fn already_enrolled(state: &State, identity: &Identity) -> Error {
    Error::new(format!(
        "{} is already enrolled as {} at {}; to enrol afresh, add --replace.",
        state.path().display(),
        identity.name,
        identity.server.url
    ))
}
