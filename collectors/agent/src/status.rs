//! `status`: what the state folder says. It works beside a running agent, and asks no server.

use std::fmt;

use jiff::Timestamp;
use sealtrace_evidence::{Checkpoint, LogId, ServerKey, SignerKind};
use serde::Serialize;

use crate::broker;
use crate::config::Config;
use crate::error::{Result, printable};
use crate::journal::{SignerChoice, position_in};
use crate::peers::Report;
use crate::ship::{SignedReceipt, ed25519};
use crate::spool::Reader;
use crate::state::{State, Trust};
use crate::templates::Listing;
use crate::tpm;

#[derive(Serialize)]
pub struct Status {
    name: String,
    running: bool,
    enrolled: bool,
    server: String,
    server_key: Option<ServerKey>,
    /// `pinned`, `authority`, `either` or `none`.
    tls: &'static str,
    tls_pin: Option<String>,
    log: LogId,
    /// What a seal alone shows. Only the server, by checking a quote, can say more.
    assurance: &'static str,
    signer: SignerStatus,
    source: Option<String>,
    following: Option<String>,
    offset: Option<u64>,
    templates: Listing,
    tpm: Option<tpm::Status>,
    blocks: u64,
    unacknowledged: u64,
    spool_bytes: u64,
    unacknowledged_bytes: u64,
    spool_limit: u64,
    last_sealed: Option<String>,
    last_contact: Option<String>,
    receipt: Option<ReceiptStatus>,
    challenge: Option<ChallengeStatus>,
    peers: Option<Report>,
    monitors: Option<broker::Report>,
    checkpoint: Option<CheckpointStatus>,
    inconsistent_checkpoint: Option<CheckpointStatus>,
    /// How far this host's clock is ahead of the server's.
    clock_offset_seconds: Option<f64>,
    last_error: Option<String>,
}

/// Of the latest run.
#[derive(Serialize)]
struct SignerStatus {
    /// The setting, but `sgx-unverified` for `sgx`.
    name: &'static str,
    #[serde(skip)]
    words: &'static str,
    quoted: Option<String>,
    quote_error: Option<String>,
}

impl SignerStatus {
    fn read(state: &State) -> Self {
        let signing = state.signing();
        let (name, words) = match signing.signer {
            SignerChoice::Software => ("software", "forward-secure keys"),
            SignerChoice::Isolated => ("isolated", "the trusted core in a locked-down process"),
            SignerChoice::SgxSimulated => ("sgx-simulated", "no stronger than software"),
            SignerChoice::Sgx => {
                ("sgx-unverified", "only the server's check of its quote shows the assurance")
            }
        };
        Self { name, words, quoted: signing.quoted_at.map(iso_time), quote_error: signing.quote_error }
    }
}

#[derive(Serialize)]
struct ReceiptStatus {
    blocks: u64,
    epoch: u64,
    time: String,
}

#[derive(Serialize)]
struct ChallengeStatus {
    answered: String,
    passed: Option<bool>,
}

#[derive(Serialize)]
struct CheckpointStatus {
    size: u64,
    epoch: u64,
    note: String,
}

impl Status {
    pub fn read(config: &Config) -> Result<Self> {
        let state = State::open(&config.state)?;
        let running = state.is_locked()?;
        // A run that is still trying to enrol has something to tell.
        let identity = match state.identity()? {
            Some(identity) if running => identity,
            _ => state.enrolled_identity()?,
        };
        let (delivery, audit, spool) = (state.delivery(), state.audit(), Reader::new(&state.spool_path()));
        let last = spool.last_block()?;
        let position = last.as_ref().and_then(position_in);
        let blocks = last.as_ref().map_or(0, |block| block.header().number + 1).max(delivery.acknowledged);
        let server = identity.server.clone().overridden_by(config).unwrap_or(identity.server);
        let tls = match server.trust {
            _ if !server.url.starts_with("https:") => "none",
            Some(Trust::Pinned) => "pinned",
            Some(Trust::Authority) => "authority",
            None => "either",
        };
        let receipt = identity.server_key.and_then(|key| SignedReceipt::load(&state, identity.log, &key));
        let checkpoint = |note: String| {
            let opened = Checkpoint::open(note.as_bytes(), &identity.server_key?, ed25519).ok()?;
            Some(CheckpointStatus { size: opened.size, epoch: opened.epoch, note })
        };
        Ok(Self {
            name: identity.name,
            running,
            enrolled: identity.enrolled,
            server: server.url,
            server_key: identity.server_key,
            tls,
            tls_pin: server.tls_pin.filter(|_| matches!(tls, "pinned" | "either")),
            log: identity.log,
            assurance: last.as_ref().map_or(SignerKind::Software, |block| block.header().signer).name(),
            signer: SignerStatus::read(&state),
            source: delivery.source,
            offset: position.as_ref().map(|position| position.offset),
            following: position.map(|position| position.path),
            templates: Listing::read(&config.template_history(&state)),
            tpm: tpm::status(config, &state),
            blocks,
            unacknowledged: blocks - delivery.acknowledged,
            spool_bytes: spool.stored_bytes()?,
            unacknowledged_bytes: spool.bytes_from(delivery.acknowledged)?,
            spool_limit: config.spool_limits().bytes,
            last_sealed: last.map(|block| iso_time(block.header().time_micros)),
            last_contact: delivery.last_contact.map(iso_time),
            receipt: receipt.map(|signed| ReceiptStatus {
                blocks: signed.receipt.blocks,
                epoch: signed.epoch,
                time: iso_time(signed.time_micros),
            }),
            challenge: audit
                .challenge
                .map(|last| ChallengeStatus { answered: iso_time(last.answered_at), passed: last.passed }),
            peers: Report::read(&state),
            monitors: broker::Report::read(&config.monitor_socket)
                .ok()
                .filter(|it| it.running || config.monitors),
            checkpoint: audit.checkpoint.and_then(checkpoint),
            inconsistent_checkpoint: audit.inconsistent_checkpoint.and_then(checkpoint),
            clock_offset_seconds: delivery.clock_offset_micros.map(|micros| (micros / 1000) as f64 / 1000.0),
            last_error: delivery.last_error.or(audit.last_error.filter(|_| running)),
        })
    }

    fn rows(&self) -> Vec<(&'static str, Option<String>)> {
        let tls = match (self.tls, &self.tls_pin) {
            ("none", _) => "none".into(),
            ("pinned", Some(pin)) => format!("pinned key {pin}"),
            (_, Some(pin)) => format!("pinned key {pin}, or a trusted certificate"),
            (_, None) => "a trusted certificate".into(),
        };
        let file =
            self.following.as_ref().zip(self.offset).filter(|_| self.source.as_deref() == Some("file"));
        let [stored, limit, waiting] = [self.spool_bytes, self.spool_limit, self.unacknowledged_bytes]
            .map(|bytes| bytes as f64 / f64::from(1 << 20));
        let challenge = self.challenge.as_ref().map(|challenge| {
            let result =
                challenge.passed.map_or("no result yet", |passed| if passed { "passed" } else { "FAILED" });
            format!("answered {}, {result}", challenge.answered)
        });
        let inconsistent = self.inconsistent_checkpoint.as_ref().map(|offered| {
            format!("the server's checkpoint of {} entries does not extend that one; run `sealtrace verify` there", offered.size)
        });
        vec![
            (
                "Source",
                file.map(|(path, offset)| format!("{path}, sealed up to byte {offset}"))
                    .or(self.source.clone()),
            ),
            ("Templates", self.templates.summary()),
            ("Server", Some(self.server.clone())),
            ("Server key", self.server_key.map(|key| key.to_string())),
            ("TLS", Some(tls)),
            ("Log", Some(format!("{} ({})", self.log, self.assurance))),
            ("Signer", Some(format!("{} ({})", self.signer.name, self.signer.words))),
            ("Quote", self.signer.quoted.as_ref().map(|time| format!("made {time}"))),
            ("QUOTE FAILED", self.signer.quote_error.clone()),
            ("TPM", self.tpm.as_ref().map(ToString::to_string)),
            ("Blocks", Some(format!("{} sealed, {} not yet acknowledged", self.blocks, self.unacknowledged))),
            ("Spool", Some(format!("{stored:.1} of {limit:.1} MiB, {waiting:.1} not yet acknowledged"))),
            ("Last sealed", self.last_sealed.clone()),
            (
                "Receipt",
                self.receipt
                    .as_ref()
                    .map(|receipt| format!("for {} blocks, signed {}", receipt.blocks, receipt.time)),
            ),
            ("Challenge", challenge),
            ("Checkpoint", self.checkpoint.as_ref().map(|held| format!("of {} ledger entries", held.size))),
            ("INCONSISTENT", inconsistent),
            ("Clock", self.clock_offset_seconds.map(|offset| format!("{offset:+.1} s from the server's"))),
            ("Last error", self.last_error.clone()),
        ]
    }
}

fn iso_time(micros: i64) -> String {
    Timestamp::from_microsecond(micros).map_or_else(|_| micros.to_string(), |time| format!("{time:.0}"))
}

impl fmt::Display for Status {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let doing = match (self.running, self.enrolled) {
            (true, true) => "running",
            (true, false) => "running, but not yet enrolled",
            (false, _) => "stopped",
        };
        write!(out, "The agent of {} is {doing}.", printable(&self.name))?;
        let (peers, monitors) = (self.peers.iter().flat_map(Report::rows), self.monitors.iter());
        for (label, value) in
            self.rows().into_iter().chain(peers).chain(monitors.flat_map(broker::Report::rows))
        {
            if let Some(value) = value {
                write!(out, "\n  {label:<14}{}", printable(&value))?;
            }
        }
        Ok(())
    }
}
