//! The agent's side of the HTTP API. `docs/agent.md` describes the exchanges.

use std::time::Duration;

use sealtrace_evidence::LogId;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use ureq::http::StatusCode;

use super::trust::{Target, tls_config, tls_remedy};
use crate::error::{Error, Result, reason};
use crate::state::Endpoint;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const ANSWER_TIMEOUT: Duration = Duration::from_secs(60);
/// Enough for the largest block on a link of 15 kB/s.
const SEND_TIMEOUT: Duration = Duration::from_secs(300);
/// Below the server's keep-alive, so that a connection is not reused just as it closes.
const IDLE_TIMEOUT: Duration = Duration::from_secs(3);
const ANSWER_BYTES: u64 = 1 << 20;

#[derive(Serialize)]
pub struct EnrolmentRequest<'a> {
    pub name: &'a str,
    pub key_record: &'a str,
    pub credential_sha256: String,
}

#[derive(Serialize, Deserialize)]
pub struct Enrolment {
    pub name: String,
    pub log: LogId,
    /// How many other agents have enrolled under this name.
    pub earlier_enrolments: u64,
}

#[derive(Deserialize)]
pub struct Acknowledgement {
    pub log: LogId,
    /// The server holds every block numbered below this, durably.
    pub blocks: u64,
}

#[derive(Default, Deserialize)]
struct Problem {
    detail: Option<String>,
    code: Option<String>,
}

#[derive(Debug)]
pub struct Failure {
    pub outlook: Outlook,
    pub error: Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outlook {
    /// It may pass by itself, though not before the time that the server named.
    Passing(Option<Duration>),
    /// Something on the way takes only smaller requests.
    TooLarge,
    /// It lasts until a person acts.
    Lasting,
    /// The server holds a different history of this log, so no later block can be accepted either.
    Conflict,
}

pub struct Client {
    url: String,
    authorization: String,
    http: ureq::Agent,
}

impl Client {
    pub fn new(endpoint: &Endpoint, bearer: &str) -> Result<Self> {
        let target = Target::of(endpoint)?;
        // A redirect could lead the credential anywhere.
        let mut config = ureq::Agent::config_builder()
            .max_redirects(0)
            .http_status_as_error(false)
            .user_agent(concat!("sealtrace-agent/", env!("CARGO_PKG_VERSION")))
            .max_idle_age(IDLE_TIMEOUT)
            .timeout_resolve(Some(CONNECT_TIMEOUT))
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_send_request(Some(ANSWER_TIMEOUT))
            .timeout_send_body(Some(SEND_TIMEOUT))
            .timeout_recv_response(Some(ANSWER_TIMEOUT))
            .timeout_recv_body(Some(ANSWER_TIMEOUT));
        if target.encrypted {
            config = config.tls_config(tls_config(endpoint)?);
        }
        // A proxy from the environment would see plain HTTP, and cannot reach this machine's loopback.
        if target.local || !target.encrypted {
            config = config.proxy(None);
        }
        Ok(Self {
            url: endpoint.url.clone(),
            authorization: format!("Bearer {bearer}"),
            http: config.build().into(),
        })
    }

    pub fn enrol(&self, request: &EnrolmentRequest) -> Result<Enrolment, Failure> {
        self.post("enrol", "application/json", &serde_json::to_vec(request).expect("a request is plain data"))
    }

    /// `lacks_from` admits that the spool no longer holds the blocks from there up to these.
    pub fn upload(&self, blocks: &[u8], lacks_from: Option<u64>) -> Result<Acknowledgement, Failure> {
        let query = lacks_from.map(|number| format!("?lacks_from={number}")).unwrap_or_default();
        self.post(&format!("blocks{query}"), "application/octet-stream", blocks)
    }

    fn post<T: DeserializeOwned>(&self, route: &str, content_type: &str, body: &[u8]) -> Result<T, Failure> {
        let request = self.http.post(format!("{}/api/v1/agent/{route}", self.url));
        let request = request.header("Authorization", &self.authorization).content_type(content_type);
        let mut response = request.send(body).map_err(|error| self.unreachable(error))?;
        let answer = response.body_mut().with_config().limit(ANSWER_BYTES).read_to_vec();
        let (answer, status) = (answer.map_err(|error| self.unreachable(error))?, response.status());
        if status.is_success() {
            return serde_json::from_slice(&answer).map_err(|_| self.not_sealtrace());
        }
        let problem: Problem = serde_json::from_slice(&answer).unwrap_or_default();
        let outlook = match status {
            StatusCode::CONFLICT if problem.code.as_deref() == Some("conflict") => Outlook::Conflict,
            StatusCode::PAYLOAD_TOO_LARGE => Outlook::TooLarge,
            _ if status.is_server_error() || matches!(status.as_u16(), 408 | 429) => {
                let seconds =
                    response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
                Outlook::Passing(seconds.map(Duration::from_secs))
            }
            _ => Outlook::Lasting,
        };
        let advice = problem.detail.unwrap_or_else(|| "check the address, and any proxy on the way.".into());
        Err(Failure { outlook, error: Error::new(format!("{} answered {status}: {advice}", self.url)) })
    }

    pub fn not_sealtrace(&self) -> Failure {
        let sentence =
            format!("{} did not answer as this host's Sealtrace server would; check the address.", self.url);
        Failure { outlook: Outlook::Lasting, error: Error::new(sentence) }
    }

    fn unreachable(&self, error: ureq::Error) -> Failure {
        let tls_error = match &error {
            ureq::Error::Rustls(error) => Some(error),
            ureq::Error::Io(error) => error.get_ref().and_then(|inner| inner.downcast_ref()),
            _ => None,
        };
        let url = &self.url;
        if let Some(error) = tls_error {
            let remedy = tls_remedy(error);
            let error = Error::new(format!("Cannot make a trusted connection to {url} ({error}); {remedy}."));
            return Failure { outlook: Outlook::Lasting, error };
        }
        let cause = if let ureq::Error::Io(error) = &error { reason(error) } else { error.to_string() };
        let sentence =
            format!("Cannot reach the server at {url} ({cause}); check the address and that it is running.");
        Failure { outlook: Outlook::Passing(None), error: Error::new(sentence) }
    }
}
