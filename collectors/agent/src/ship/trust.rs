//! Which addresses and certificates the agent entrusts its log to.

use std::net::IpAddr;
use std::sync::Arc;

use rustls::CertificateError;
use ureq::http::Uri;
use ureq::tls::{Certificate, PemItem, RootCerts, TlsConfig, parse_pem};

use crate::error::{Error, Result};
use crate::state::Endpoint;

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

pub fn tls_config(endpoint: &Endpoint) -> Result<TlsConfig> {
    let roots: Vec<Certificate> = match &endpoint.ca {
        Some(pem) => parse_pem(pem.as_bytes())
            .filter_map(|item| if let Ok(PemItem::Certificate(root)) = item { Some(root) } else { None })
            .collect(),
        None => {
            let system = rustls_native_certs::load_native_certs().certs;
            system.iter().map(|root| Certificate::from_der(root).to_owned()).collect()
        }
    };
    if roots.is_empty() {
        let holder = if endpoint.ca.is_some() { "The --ca file" } else { "This system" };
        return Err(Error::new(format!(
            "{holder} has no certificates to trust; give --ca the server's authority as a PEM file."
        )));
    }
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is small and quick to build")]
    let provider = rustls::crypto::ring::default_provider();
    Ok(TlsConfig::builder()
        .root_certs(RootCerts::new_with_certs(&roots))
        .unversioned_rustls_crypto_provider(Arc::new(provider))
        .build())
}

pub fn tls_remedy(error: &rustls::Error) -> &'static str {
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
        Target::of(&Endpoint { url: url.into(), ca: None, allow_plain_http }).is_ok()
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
