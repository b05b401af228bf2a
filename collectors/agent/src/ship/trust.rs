//! Which addresses and certificates the agent entrusts its log to.

use std::net::IpAddr;
use std::sync::{Arc, OnceLock};

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use sealtrace_evidence::sha256;
use ureq::http::Uri;

use crate::error::{Error, Result};
use crate::state::{Endpoint, Trust};

#[derive(Debug, PartialEq, Eq)]
pub struct Target {
    pub encrypted: bool,
    pub local: bool,
}

impl Target {
    pub fn of(endpoint: &Endpoint) -> Result<Self> {
        let url = &endpoint.url;
        let target = Self::parse(url).ok_or_else(|| {
            Error::new(format!(
                "'{url}' is not a server address; write it like https://sealtrace.example:8470."
            ))
        })?;
        if !(target.encrypted || target.local || endpoint.allow_plain_http) {
            return Err(Error::new(format!(
                "Plain HTTP to {url} would expose the log and this host's credential; use https://, or add --allow-plain-http."
            )));
        }
        Ok(target)
    }

    fn parse(url: &str) -> Option<Self> {
        let uri: Uri = url.parse().ok().filter(|_| !url.contains(['?', '#', '@']))?;
        let encrypted = match uri.scheme_str()? {
            "https" => true,
            "http" => false,
            _ => return None,
        };
        let host = uri.host().filter(|host| !host.is_empty())?;
        if uri.port().is_none() && uri.authority()?.as_str() != host {
            return None;
        }
        let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
        let local =
            host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.is_loopback());
        Some(Self { encrypted, local })
    }
}

/// Takes the pinned key under any name and date, or a certificate that an authority vouches for. Either way
/// the server must sign the handshake with that key.
#[derive(Debug)]
pub struct Verifier {
    pin: Option<String>,
    authority: Option<Arc<WebPkiServerVerifier>>,
    provider: Arc<CryptoProvider>,
    /// The way that worked first, which is the only one from then on.
    proven: OnceLock<Trust>,
}

impl Verifier {
    pub fn new(endpoint: &Endpoint) -> Result<Arc<Self>> {
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is small and quick to build")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let pin = endpoint.tls_pin.clone().filter(|_| endpoint.trust != Some(Trust::Authority));
        let mut authority = None;
        if endpoint.trust != Some(Trust::Pinned) {
            authority =
                WebPkiServerVerifier::builder_with_provider(roots(endpoint), provider.clone()).build().ok();
            if authority.is_none() && (endpoint.ca.is_some() || pin.is_none()) {
                let holder = if endpoint.ca.is_some() { "The --ca file" } else { "This system" };
                return Err(Error::new(format!(
                    "{holder} has no certificates to trust; give --ca the server's authority as a PEM file."
                )));
            }
        }
        Ok(Arc::new(Self { pin, authority, provider, proven: OnceLock::new() }))
    }

    pub fn into_config(self: Arc<Self>) -> Arc<ClientConfig> {
        let builder = ClientConfig::builder_with_provider(self.provider.clone());
        let builder = builder.with_safe_default_protocol_versions().expect("ring has the default versions");
        Arc::new(builder.dangerous().with_custom_certificate_verifier(self).with_no_client_auth())
    }

    pub fn proven(&self) -> Option<Trust> {
        self.proven.get().copied()
    }

    /// The cause in brackets, and then what to do.
    pub fn explain(&self, error: &rustls::Error) -> String {
        match error {
            rustls::Error::InvalidCertificate(CertificateError::ApplicationVerificationFailure) => {
                "(its TLS key is not the pinned one); check the address, or give --ca the authority of its new certificate".into()
            }
            rustls::Error::InvalidCertificate(CertificateError::BadSignature) => {
                "(a signature in the handshake is false); check the address, and what lies on the way".into()
            }
            rustls::Error::InvalidCertificate(_) if self.pin.is_some() => {
                format!("(its TLS key is not the token's, and {error}); check the address, or {}", remedy(error))
            }
            _ => format!("({error}); {}", remedy(error)),
        }
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let key = ParsedCertificate::try_from(certificate)?.subject_public_key_info();
        let trust = match &self.authority {
            _ if self.pin == Some(hex::encode(sha256(&[&key]))) => Some(Trust::Pinned),
            Some(authority) => {
                authority.verify_server_cert(certificate, intermediates, name, ocsp_response, now)?;
                Some(Trust::Authority)
            }
            None => None,
        };
        match trust {
            Some(trust) if *self.proven.get_or_init(|| trust) == trust => Ok(ServerCertVerified::assertion()),
            _ => Err(CertificateError::ApplicationVerificationFailure.into()),
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(
            message,
            certificate,
            signature,
            &self.provider.signature_verification_algorithms,
        )
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(
            message,
            certificate,
            signature,
            &self.provider.signature_verification_algorithms,
        )
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}

fn roots(endpoint: &Endpoint) -> Arc<RootCertStore> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(match &endpoint.ca {
        Some(pem) => CertificateDer::pem_slice_iter(pem.as_bytes()).flatten().collect(),
        None => rustls_native_certs::load_native_certs().certs,
    });
    Arc::new(roots)
}

fn remedy(error: &rustls::Error) -> &'static str {
    match error {
        rustls::Error::InvalidCertificate(fault) if format!("{fault:?}").contains("CaUsedAsEndEntity") => {
            "give the server a certificate with basicConstraints=CA:FALSE"
        }
        rustls::Error::InvalidCertificate(CertificateError::NotValidForNameContext { .. }) => {
            "use an address that its certificate names"
        }
        rustls::Error::InvalidCertificate(
            CertificateError::ExpiredContext { .. } | CertificateError::NotValidYetContext { .. },
        ) => "check this host's clock, and renew the server's certificate",
        rustls::Error::InvalidCertificate(_) => "give --ca the authority that issued its certificate",
        _ => "check that the server speaks HTTPS on that port",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_allowed(url: &str, allow_plain_http: bool) -> bool {
        Target::of(&Endpoint { url: url.into(), allow_plain_http, ..Endpoint::default() }).is_ok()
    }

    #[test]
    fn plain_http_stays_on_this_machine_unless_allowed() {
        for url in
            ["http://127.0.0.1:1", "http://[::1]:1", "http://localhost", "https://sealtrace.example/under"]
        {
            assert!(is_allowed(url, false), "{url}");
        }
        for url in ["http://sealtrace.example", "http://127.0.0.1.example", "http://localhost.example:1"] {
            assert!(!is_allowed(url, false) && is_allowed(url, true), "{url}");
        }
    }

    #[test]
    fn what_is_no_server_address_is_refused() {
        for url in [
            "",
            "a.example:1",
            "ftp://a.example",
            "https://",
            "https://a.example:99999",
            "http://localhost@a.example",
        ] {
            assert!(!is_allowed(url, true), "{url}");
        }
    }
}
