//! `run`: joins the source, the journal and the shipper.

use std::fmt;
use std::path::Path;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use rustix::thread::CapabilitySet;
use sealtrace_evidence::{Block, Lifecycle};
use serde::Serialize;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};

use crate::broker::Keeper;
use crate::capture::{Capture, Inputs, Quotes};
use crate::config::Config;
use crate::enrol;
use crate::error::{Error, Result, tell};
use crate::follow::Position;
use crate::journal::{Journal, is_clean_stop, positions_in, start_core};
use crate::kernel::Standby;
use crate::peers::{self, Peers};
use crate::privileges::{Account, confine};
use crate::service;
use crate::ship::{self, Outbox};
use crate::source::{self, Multicast, Positions, ProbeSource, SYSTEM_LOG, SourceKind};
use crate::spool::Reader;
use crate::state::State;
use crate::templates::Watch;
use crate::tpm;

const REMEMBERED_FILES: usize = 256;
/// How long a stopping agent waits for its last blocks to be acknowledged.
const FAREWELL: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(50);

#[derive(Serialize)]
pub struct Summary {
    lines: u64,
    /// Only the probe counts them.
    #[serde(skip_serializing_if = "Option::is_none")]
    events: Option<u64>,
    blocks: u64,
    unacknowledged: u64,
}

pub fn run(config: &Config, once: bool) -> Result<Summary> {
    if once && config.source != SourceKind::File {
        return Err(Error::new("A stream has no end for --once to stop at; use --source file."));
    }
    peers::check_settings(config)?;
    // Left to their defaults, a hang-up and a file size limit would look like `kill -9`.
    let stop = service::on_signals(&[SIGTERM, SIGINT, SIGHUP], &[SIGXFSZ])?;
    let keeper = config.monitors.then(|| Keeper::start(config)).transpose()?;
    let privileged = Privileged::acquire_and_confine(config)?;
    let (state, _lock, identity) = enrol::open_state(config)?;
    let mut journal = Journal::open(&state, identity.log, config.spool_limits())?;
    let earlier_blocks = journal.blocks();
    let last_block = Reader::new(&state.spool_path()).last_block()?;
    if let Some(core) = start_core(config, &state, journal.chain(), last_block.as_ref())? {
        journal.use_core(core)?;
    }
    let quotes = Quotes::start(config, &state, journal.core())?;
    let mut inputs =
        privileged.open(config, &state, last_block.as_ref().map(positions_in).unwrap_or_default())?;
    inputs.monitors = keeper.map(|keeper| keeper.listen(&stop)).transpose()?;

    let peers = Peers::start(config, &state, &identity, journal.core().filter(|_| !once))?;
    let run = ship::Run { sealed: earlier_blocks, source: config.source.name().into(), once, peers };
    let link = ship::start(config, &state, identity, run)?;
    let mut capture = Capture::new(journal, inputs, &link, &stop, once);
    let captured = capture.start(kind_of_start(earlier_blocks, last_block.as_ref()), quotes).and_then(|()| {
        service::announce_ready();
        capture.run()
    });
    let outbox = &link.outbox;
    wait_for_acknowledgement(outbox, || once && !stop.load(Ordering::Relaxed));
    captured?;

    let unsent = outbox.unsent();
    if outbox.has_failed() || once && !(capture.reached_end && unsent.is_empty()) {
        let interrupted =
            || Error::new("Stopped before the server had the whole file; run again to continue.");
        return Err(outbox.trouble().unwrap_or_else(interrupted));
    }
    Ok(Summary {
        lines: capture.lines,
        events: (config.source == SourceKind::Probe).then_some(capture.events),
        blocks: unsent.end - earlier_blocks,
        unacknowledged: unsent.end - unsent.start,
    })
}

/// auditd sends a hang-up whenever it reads its own settings again.
pub fn plugin(config: &Config) -> Result<()> {
    let stop = service::on_signals(&[SIGTERM, SIGINT], &[SIGHUP])?;
    // The socket may lie in another user's folder.
    confine(None, CapabilitySet::DAC_OVERRIDE)?;
    source::plugin::feed(&config.state, &stop)
}

/// What can be had only before privileges are given up.
struct Privileged {
    multicast: Option<Multicast>,
    probe: Option<ProbeSource>,
    rules: Option<Standby>,
    tpm: Option<tpm::Access>,
}

impl Privileged {
    fn acquire_and_confine(config: &Config) -> Result<Self> {
        let account = config.user.as_deref().map(Account::find).transpose()?;
        let multicast = (config.source == SourceKind::Multicast).then(Multicast::join).transpose()?;
        let is_probe = config.source == SourceKind::Probe;
        let probe = is_probe.then(|| ProbeSource::attach(config.probe_options()?)).transpose()?;
        let may_seal_rules =
            !is_probe && config.seals_rules_for(config.follow.as_deref().unwrap_or(Path::new(SYSTEM_LOG)));
        let rules = may_seal_rules.then(|| Standby::start(config.user.as_deref())).transpose()?;
        let tpm = tpm::Access::open(config)?;
        account.map(|account| account.give(&config.state)).transpose()?;
        // Each rotation makes a new file that only root may read, and a token's file may be root's too.
        let reads_roots_files = !is_probe || config.token_file.is_some() || config.ca.is_some();
        confine(
            account,
            if reads_roots_files { CapabilitySet::DAC_READ_SEARCH } else { CapabilitySet::empty() },
        )?;
        Ok(Self { multicast, probe, rules, tpm })
    }

    fn open(self, config: &Config, state: &State, positions: Positions) -> Result<Inputs> {
        let files = file_positions(state, positions.file.clone())?;
        let templates = Watch::new(config.template_history(state));
        let tpm = self.tpm.map(|access| access.start(state)).transpose()?;
        if let Some(probe) = self.probe {
            let source = Box::new(probe.after(positions.probe.clone()));
            return Ok(Inputs { source, kernel: None, templates, tpm, monitors: None, positions });
        }
        let log =
            source::log_path(config, &files, positions.stream.as_ref().filter(|_| positions.file.is_none()))?;
        let source = source::open(config, self.multicast, &log, &files, positions.stream.clone())?;
        let rules = self.rules.filter(|_| config.seals_rules_for(&log));
        let kernel = rules.map(Standby::watch).transpose()?.flatten();
        Ok(Inputs { source, kernel, templates, tpm, monitors: None, positions })
    }
}

fn file_positions(state: &State, latest: Option<Position>) -> Result<Vec<Position>> {
    let mut positions = state.positions()?;
    // The coming blocks may be about another file, and this one's position must outlive the spool.
    if let Some(latest) = latest {
        positions.retain(|position| position.path != latest.path);
        positions.insert(0, latest);
        positions.truncate(REMEMBERED_FILES);
        state.save_positions(&positions)?;
    }
    Ok(positions)
}

pub fn kind_of_start(blocks: u64, last_block: Option<&Block>) -> Lifecycle {
    if blocks == 0 || last_block.is_some_and(|last| last.header().number + 1 == blocks && is_clean_stop(last))
    {
        return Lifecycle::START;
    }
    tell("The last run did not stop cleanly, which is recorded; reading continues after its last block.");
    Lifecycle::RECOVERY
}

/// Waits for as long as `must_finish`, and after that only briefly and for a server that is answering.
pub fn wait_for_acknowledgement(outbox: &Outbox, must_finish: impl Fn() -> bool) {
    while must_finish() && outbox.is_busy_after(POLL) {}
    let since = Instant::now();
    while outbox.is_busy_after(POLL) && outbox.trouble().is_none() && since.elapsed() < FAREWELL {}
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sealed =
            self.events.map_or_else(|| counted(self.lines, "line"), |events| counted(events, "event"));
        write!(out, "Sealed {sealed} in {}; ", counted(self.blocks, "block"))?;
        match self.unacknowledged {
            0 => write!(out, "the server has them all."),
            waiting => write!(out, "the spool keeps {} for the next run.", counted(waiting, "block")),
        }
    }
}

pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
