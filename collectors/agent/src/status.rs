//! `status`: what the state folder says. It works beside a running agent, and asks no server.

use std::fmt;

use jiff::Timestamp;
use sealtrace_evidence::{LogId, SignerKind};
use serde::Serialize;

use crate::config::Config;
use crate::error::{Result, printable};
use crate::journal::position_in;
use crate::spool::Reader;
use crate::state::State;

#[derive(Serialize)]
pub struct Status {
    name: String,
    server: String,
    log: LogId,
    assurance: &'static str,
    running: bool,
    following: Option<String>,
    offset: Option<u64>,
    blocks: u64,
    unacknowledged: u64,
    spool_bytes: u64,
    last_sealed: Option<String>,
    last_contact: Option<String>,
    last_error: Option<String>,
}

impl Status {
    pub fn read(config: &Config) -> Result<Self> {
        let state = State::open(&config.state)?;
        let identity = state.enrolled_identity()?;
        let (delivery, spool) = (state.delivery(), Reader::new(&state.spool_path()));
        let last = spool.last_block()?;
        let position = last.as_ref().and_then(position_in);
        let blocks = last.as_ref().map_or(0, |block| block.header().number + 1);
        Ok(Self {
            name: identity.name,
            server: config.server.clone().unwrap_or(identity.server.url),
            log: identity.log,
            assurance: last.as_ref().map_or(SignerKind::Software, |block| block.header().signer).name(),
            running: state.is_locked()?,
            offset: position.as_ref().map(|position| position.offset),
            following: position.map(|position| position.path),
            blocks,
            unacknowledged: blocks.saturating_sub(delivery.acknowledged),
            spool_bytes: spool.stored_bytes()?,
            last_sealed: last.and_then(|block| iso_time(block.header().time_micros)),
            last_contact: delivery.last_contact.and_then(iso_time),
            last_error: delivery.last_error,
        })
    }
}

fn iso_time(micros: i64) -> Option<String> {
    Timestamp::from_microsecond(micros).ok().map(|time| format!("{time:.0}"))
}

impl fmt::Display for Status {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let following = self.following.as_ref().zip(self.offset);
        let rows = [
            ("Server", Some(self.server.clone())),
            ("Log", Some(self.log.to_string())),
            ("Following", following.map(|(path, offset)| format!("{path}, sealed up to byte {offset}"))),
            ("Blocks", Some(format!("{} sealed, {} not yet acknowledged", self.blocks, self.unacknowledged))),
            ("Spool", Some(format!("{:.1} MiB", self.spool_bytes as f64 / f64::from(1 << 20)))),
            ("Last sealed", self.last_sealed.clone()),
            ("Last contact", self.last_contact.clone()),
            ("Last error", self.last_error.clone()),
        ];
        write!(
            out,
            "The agent of {} is {}.",
            printable(&self.name),
            if self.running { "running" } else { "stopped" }
        )?;
        for (label, value) in rows {
            if let Some(value) = value {
                write!(out, "\n  {label:<14}{}", printable(&value))?;
            }
        }
        Ok(())
    }
}
