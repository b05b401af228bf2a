//! `run`: joins the follower, the journal and the shipper.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use sealtrace_evidence::{Block, Lifecycle};
use serde::Serialize;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};

use crate::capture::Capture;
use crate::config::Config;
use crate::error::{Error, Result, tell};
use crate::follow::Follower;
use crate::journal::{Journal, is_clean_stop, position_in};
use crate::ship::{Client, Outbox, Shipper};
use crate::spool::Reader;
use crate::state::State;

const DEFAULT_LOG: &str = "/var/log/audit/audit.log";
const REMEMBERED_FILES: usize = 256;
/// How long a stopping agent waits for its last blocks to be acknowledged.
const FAREWELL: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(50);

#[derive(Serialize)]
pub struct Summary {
    lines: u64,
    blocks: u64,
    unacknowledged: u64,
}

pub fn run(config: &Config, once: bool) -> Result<Summary> {
    let stop = stop_on_signals()?;
    let state = State::open(&config.state)?;
    let _lock = state.lock()?;
    let identity = state.enrolled_identity()?;
    let client = Client::new(&identity.server.overridden_by(config)?, &identity.credential)?;
    let journal = Journal::open(&state, identity.log, config.spool_limits())?;
    let earlier_blocks = journal.blocks();
    let last_block = Reader::new(&state.spool_path()).last_block()?;
    let follower = open_follower(config, &state, last_block.as_ref())?;

    let outbox = Arc::new(Outbox::new(earlier_blocks, state.delivery().acknowledged));
    Shipper::new(client, identity.log, state, outbox.clone(), once.then(|| config.patience())).spawn()?;
    let mut capture = Capture::new(journal, follower, &outbox, &stop, once);
    let captured = capture.run(kind_of_start(earlier_blocks, last_block.as_ref()));
    wait_for_acknowledgement(&outbox, || once && !stop.load(Ordering::Relaxed));
    captured?;

    let unsent = outbox.unsent();
    if outbox.is_abandoned() || once && !(capture.reached_end && unsent.is_empty()) {
        let interrupted =
            || Error::new("Stopped before the server had the whole file; run again to continue.");
        return Err(outbox.trouble().unwrap_or_else(interrupted));
    }
    Ok(Summary {
        lines: capture.lines,
        blocks: unsent.end - earlier_blocks,
        unacknowledged: unsent.end - unsent.start,
    })
}

/// Left to their defaults, a hang-up and a file size limit would look like `kill -9`. The first stops
/// cleanly too, and the second only fails the write.
fn stop_on_signals() -> Result<Arc<AtomicBool>> {
    let stop = Arc::new(AtomicBool::new(false));
    let ignored = Arc::default();
    for (signal, flag) in [(SIGTERM, &stop), (SIGINT, &stop), (SIGHUP, &stop), (SIGXFSZ, &ignored)] {
        signal_hook::flag::register(signal, flag.clone()).map_err(|error| {
            Error::new(format!("Cannot handle signals ({error}); check the service's sandbox."))
        })?;
    }
    Ok(stop)
}

fn open_follower(config: &Config, state: &State, last_block: Option<&Block>) -> Result<Follower> {
    let mut positions = state.positions()?;
    // The coming blocks may be about another file, and this one's position must outlive the spool.
    if let Some(latest) = last_block.and_then(position_in) {
        positions.retain(|position| position.path != latest.path);
        positions.insert(0, latest);
        positions.truncate(REMEMBERED_FILES);
        state.save_positions(&positions)?;
    }
    let followed_last = || PathBuf::from(positions.first().map_or(DEFAULT_LOG, |position| &position.path));
    Follower::open(&config.follow.clone().unwrap_or_else(followed_last), &positions)
}

fn kind_of_start(blocks: u64, last_block: Option<&Block>) -> Lifecycle {
    if blocks == 0 || last_block.is_some_and(|last| last.header().number + 1 == blocks && is_clean_stop(last))
    {
        return Lifecycle::START;
    }
    tell("The last run did not stop cleanly, which is recorded; reading continues after its last block.");
    Lifecycle::RECOVERY
}

/// Waits for as long as `must_finish`, and after that only briefly and for a server that is answering.
fn wait_for_acknowledgement(outbox: &Outbox, must_finish: impl Fn() -> bool) {
    while must_finish() && outbox.is_busy_after(POLL) {}
    let since = Instant::now();
    while outbox.is_busy_after(POLL) && outbox.trouble().is_none() && since.elapsed() < FAREWELL {}
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Sealed {} in {}; ", counted(self.lines, "line"), counted(self.blocks, "block"))?;
        match self.unacknowledged {
            0 => write!(out, "the server has them all."),
            waiting => write!(out, "the spool keeps {} for the next run.", counted(waiting, "block")),
        }
    }
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
