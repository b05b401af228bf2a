//! Who this agent is, and where its server is.

use std::fs;

use sealtrace_evidence::{LogId, ServerKey};
use serde::{Deserialize, Serialize};

use super::Machine;
use crate::config::Config;
use crate::error::{OnPath, Result};

#[derive(Clone, Serialize, Deserialize)]
pub struct Identity {
    /// The server has confirmed the enrolment.
    pub enrolled: bool,
    pub name: String,
    pub log: LogId,
    /// The log's first key record, in hex. It is public, and its hash is the log's id.
    pub key_record: String,
    /// Lets the agent upload to its own log. It signs nothing, and the server keeps only its hash.
    pub credential: String,
    pub server: Endpoint,
    /// From the token. Only what it has signed is the server's word.
    pub server_key: Option<ServerKey>,
    /// Where the keys were made.
    #[serde(default)]
    pub machine: Machine,
}

/// How a server proves itself in TLS.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Trust {
    Pinned,
    Authority,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Endpoint {
    pub url: String,
    /// PEM certificates to trust instead of the system's.
    pub ca: Option<String>,
    pub allow_plain_http: bool,
    /// From the token: the SHA-256 of the server's own TLS key (its SubjectPublicKeyInfo), in hex.
    pub tls_pin: Option<String>,
    /// The way that worked at enrolment. Until one has, either will do.
    pub trust: Option<Trust>,
}

impl Endpoint {
    pub fn overridden_by(mut self, config: &Config) -> Result<Self> {
        if let Some(url) = &config.server {
            let url = url.trim_end_matches('/');
            // Plain HTTP was allowed for one address, not for whichever comes next.
            self.allow_plain_http &= self.url == url;
            url.clone_into(&mut self.url);
        }
        if let Some(path) = &config.ca {
            let text = fs::read(path).on("read", path)?;
            let ca = Some(certificates_in(&String::from_utf8_lossy(&text)));
            // Naming a new authority is how an admin moves a host off the pinned key.
            if ca != self.ca {
                (self.ca, self.trust) = (ca, self.trust.and(Some(Trust::Authority)));
            }
        }
        self.allow_plain_http |= config.allow_plain_http;
        Ok(self)
    }
}

/// A PEM file may hold a private key too, which has no place in the state folder.
fn certificates_in(pem: &str) -> String {
    pem.split_inclusive("-----END CERTIFICATE-----")
        .filter_map(|part| Some(format!("{}\n", &part[part.rfind("-----BEGIN CERTIFICATE-----")?..])))
        .collect()
}
