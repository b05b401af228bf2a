//! HTTP to the server, and what each kind of failure means for the next attempt.

use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use ureq::Body;
use ureq::http::{Response, StatusCode};
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{ConnectProxyConnector, Connector, TcpConnector};

use super::tls::TlsConnector;
use super::trust::{Target, Verifier};
use crate::error::{Error, Result, reason};
use crate::state::{Endpoint, Trust};

/// For a name's lookup, a handshake, and any one write. A connection that is silent for longer is dead.
const STALL: Duration = Duration::from_secs(10);
/// Enough for the largest batch on a link of 15 kB/s.
const SEND_TIMEOUT: Duration = Duration::from_secs(300);
/// Longer than a heartbeat, and shorter than the keep-alive of the server and of common proxies.
const IDLE_TIMEOUT: Duration = Duration::from_secs(45);
const LONGEST_ASKED_PAUSE: Duration = Duration::from_secs(300);
/// Room for an offer of the largest template file, with JSON's escapes.
const ANSWER_BYTES: u64 = 12 << 20;
const QUOTED_CHARACTERS: usize = 500;

pub struct Request<'a> {
    route: &'a str,
    content_type: &'static str,
    body: &'a [u8],
    /// How long the answer may take to begin.
    wait: Duration,
}

impl<'a> Request<'a> {
    pub fn json(route: &'a str, body: &'a [u8], wait: Duration) -> Self {
        Self { route, content_type: "application/json", body, wait }
    }

    pub fn bytes(route: &'a str, body: &'a [u8], wait: Duration) -> Self {
        Self { route, content_type: "application/octet-stream", body, wait }
    }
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

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { outlook: Outlook::Lasting, error }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outlook {
    /// It may pass by itself, though not before the time that the server named.
    Passing(Duration),
    /// Something on the way takes only smaller requests.
    TooLarge,
    /// It lasts until a person acts.
    Lasting,
    /// The server holds a different history of this log, so no later block can be accepted either.
    Conflict,
}

impl Outlook {
    /// The server's `Retry-After`, or zero.
    pub fn asked(self) -> Duration {
        if let Self::Passing(asked) = self { asked } else { Duration::ZERO }
    }
}

pub struct Client {
    pub url: String,
    http: ureq::Agent,
    verifier: Option<Arc<Verifier>>,
}

impl Client {
    pub fn new(endpoint: &Endpoint) -> Result<Self> {
        let target = Target::of(endpoint)?;
        // A redirect could lead the credential anywhere.
        let mut config = ureq::Agent::config_builder()
            .max_redirects(0)
            .http_status_as_error(false)
            .user_agent(concat!("sealtrace-agent/", env!("CARGO_PKG_VERSION")))
            .max_idle_age(IDLE_TIMEOUT)
            .timeout_resolve(Some(STALL))
            .timeout_connect(Some(STALL))
            .timeout_per_write(Some(STALL))
            .timeout_send_body(Some(SEND_TIMEOUT))
            .timeout_recv_body(Some(STALL));
        // A proxy from the environment would see plain HTTP, and cannot reach this machine's loopback.
        if target.local || !target.encrypted {
            config = config.proxy(None);
        }
        let verifier = target.encrypted.then(|| Verifier::new(endpoint)).transpose()?;
        let tls = TlsConnector(verifier.clone().map(Verifier::into_config));
        let connector = ().chain(ConnectProxyConnector::default()).chain(TcpConnector::default()).chain(tls);
        let http = ureq::Agent::with_parts(config.build(), connector, DefaultResolver::default());
        Ok(Self { url: endpoint.url.clone(), http, verifier })
    }

    /// How the server has proved itself in a handshake, if there has been one.
    pub fn trust(&self) -> Option<Trust> {
        self.verifier.as_ref()?.proven()
    }

    /// Asks without credentials. `None` is any answer but success.
    pub fn get_public(&self, route: &str, wait: Duration) -> Result<Option<Vec<u8>>, Failure> {
        let request = self.http.get(format!("{}/api/v1/{route}", self.url));
        let (response, answer) =
            self.read(request.config().timeout_recv_response(Some(wait)).build().call())?;
        Ok(response.status().is_success().then_some(answer))
    }

    pub fn post<T: DeserializeOwned>(
        &self,
        request: Request,
        bearer: &str,
        receipt: Option<&str>,
    ) -> Result<T, Failure> {
        let mut builder = self.http.post(format!("{}/api/v1/{}", self.url, request.route));
        builder =
            builder.header("Authorization", format!("Bearer {bearer}")).content_type(request.content_type);
        if let Some(receipt) = receipt {
            builder = builder.header("Sealtrace-Receipt", receipt);
        }
        let sent = builder.config().timeout_recv_response(Some(request.wait)).build().send(request.body);
        let (response, answer) = self.read(sent)?;
        if !response.status().is_success() {
            return Err(self.refusal(&response, serde_json::from_slice(&answer).unwrap_or_default()));
        }
        serde_json::from_slice(&answer).map_err(|_| self.not_sealtrace("the answer has another form"))
    }

    fn read(&self, sent: Result<Response<Body>, ureq::Error>) -> Result<(Response<Body>, Vec<u8>), Failure> {
        let mut response = sent.map_err(|error| self.unreachable(error))?;
        let answer = response.body_mut().with_config().limit(ANSWER_BYTES).read_to_vec();
        Ok((response, answer.map_err(|error| self.unreachable(error))?))
    }

    fn refusal(&self, response: &Response<Body>, problem: Problem) -> Failure {
        let status = response.status();
        let outlook = match status {
            StatusCode::CONFLICT if problem.code.as_deref() == Some("conflict") => Outlook::Conflict,
            StatusCode::PAYLOAD_TOO_LARGE => Outlook::TooLarge,
            _ if status.is_server_error() || matches!(status.as_u16(), 408 | 429) => {
                let seconds =
                    response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
                Outlook::Passing(Duration::from_secs(seconds.unwrap_or(0)).min(LONGEST_ASKED_PAUSE))
            }
            _ => Outlook::Lasting,
        };
        let advice = problem.detail.as_deref().unwrap_or("check the address, and any proxy on the way.");
        let advice: String = advice.chars().take(QUOTED_CHARACTERS).collect();
        Failure { outlook, error: Error::new(format!("{} answered {status}: {advice}", self.url)) }
    }

    pub fn not_sealtrace(&self, why: &str) -> Failure {
        Error::new(format!(
            "{} did not answer as this host's Sealtrace server would ({why}); check the address.",
            self.url
        ))
        .into()
    }

    fn unreachable(&self, error: ureq::Error) -> Failure {
        let url = &self.url;
        let cause = match &error {
            ureq::Error::Io(error) if error.kind() == ErrorKind::UnexpectedEof => {
                "the connection was closed".into()
            }
            ureq::Error::Io(error) => {
                if let Some((fault, verifier)) =
                    error.get_ref().and_then(|inner| inner.downcast_ref()).zip(self.verifier.as_ref())
                {
                    let explanation = verifier.explain(fault);
                    return Error::new(format!("Cannot make a trusted connection to {url} {explanation}."))
                        .into();
                }
                reason(error)
            }
            ureq::Error::Timeout(_) => "it did not answer in time".into(),
            _ => error.to_string(),
        };
        let sentence =
            format!("Cannot reach the server at {url} ({cause}); check the address and that it is running.");
        Failure { outlook: Outlook::Passing(Duration::ZERO), error: Error::new(sentence) }
    }
}
