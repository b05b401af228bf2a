//! `vm`: joins the tracer, the guest's own journal and its shipper.

use std::fmt;
use std::sync::Arc;

use rustix::process::{DumpableBehavior, set_dumpable_behavior};
use sealtrace_vmm::managed::{Logging, Managed};
use serde::Serialize;
use serde_json::json;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};

use super::arguments::Log;
use super::lists::Lists;
use super::saved::Saved;
use super::settings::Settings;
use super::source::GuestSource;
use super::watching::{Desk, NOT_ATTACHED, Watch, broken, now};
use crate::capture::{Capture, Inputs, Quotes};
use crate::config::Config;
use crate::error::{Error, Result, tell};
use crate::journal::{Journal, is_clean_stop, positions_in, start_core};
use crate::run::{counted, kind_of_start, wait_for_acknowledgement};
use crate::ship::{self, Inbox, Link, Outbox};
use crate::spool::Reader;
use crate::state::{Identity, State};
use crate::{enrol, service, templates};

#[derive(Serialize)]
pub struct Summary {
    #[serde(flatten)]
    lists: Lists,
    /// How often the guest was stopped, and for how long in all.
    stops: u64,
    held_seconds: f64,
    calls: u64,
    paths: u64,
    events: u64,
    blocks: u64,
    unacknowledged: u64,
}

pub fn run(settings: &Settings) -> Result<Summary> {
    let config = &settings.config;
    let options = settings.tracer_options()?;
    let stop = service::on_signals(&[SIGTERM, SIGINT, SIGHUP], &[SIGXFSZ])?;
    // The tracer needs its privileges again at each reboot. This much protects the signing key.
    _ = set_dumpable_behavior(DumpableBehavior::NotDumpable);
    if !config.state.exists() {
        // A mistake should leave no folder behind.
        settings.registered(&Default::default())?;
    }
    let (state, _lock, identity) = enrol::open_guest_state(config)?;
    settings.check_owner(&identity)?;
    let mut saved = Saved::read(&state)?.unwrap_or_default();
    let registered = settings.registered(&saved.set)?;
    let mut journal = Journal::open(&state, identity.log, config.spool_limits())?;
    let (earlier_blocks, last_block) = (journal.blocks(), Reader::new(&state.spool_path()).last_block()?);
    if let Some(core) = start_core(config, &state, journal.chain(), last_block.as_ref())? {
        journal.use_core(core)?;
    }
    let quotes = Quotes::start(config, &state, journal.core())?;
    let positions = last_block.as_ref().map(positions_in).unwrap_or_default();
    if last_block.is_some() && positions.guest.is_none() {
        return Err(settings.not_its_own(&identity));
    }
    let mut position = positions.guest.unwrap_or_default();
    // A first run can be killed before a block says how far it has watched. Its gap starts at its last block.
    if let Some(last) = last_block.as_ref().filter(|last| !is_clean_stop(last)) {
        position.watched_until.get_or_insert(last.header().time_micros.saturating_mul(1000));
    }

    let hypervisor = enrol::host_name()?;
    let rules = json!({
        "source": "guest",
        "hypervisor": hypervisor,
        "intercept": settings.intercept_name(),
        "log": settings.log,
        "classified": registered,
    });
    let (set, memory) = (std::mem::take(&mut saved.set), saved.memory.take());
    let managed = Managed::new(set, memory.as_deref(), &hypervisor, logging(settings.log), now());
    let watch = position.watched_until.map_or(Watch::NotYet, |since| Watch::Off {
        since,
        cause: NOT_ATTACHED.into(),
        due: None,
    });
    let desk = Arc::new(Desk::new(managed, watch));
    let mut source = GuestSource::new(
        desk.clone(),
        stop.clone(),
        state.clone(),
        rules.to_string().into(),
        saved,
        position,
    );
    source.attach(options, settings.classified.clone())?;

    let (name, has_server) = (identity.name.clone(), identity.enrolled || config.token_file.is_some());
    let link = if has_server {
        ship_from(config, &state, identity, earlier_blocks)?
    } else {
        keep(&state, earlier_blocks)
    };
    let templates = templates::Watch::new(config.template_history(&state));
    let inputs =
        Inputs { source: Box::new(source), kernel: None, templates, tpm: None, monitors: None, positions };
    let mut capture = Capture::new(journal, inputs, &link, &stop, false);
    let captured = capture.start(kind_of_start(earlier_blocks, last_block.as_ref()), quotes).and_then(|()| {
        service::announce_ready();
        capture.run()
    });
    let events = capture.events;
    drop(capture);
    if has_server {
        wait_for_acknowledgement(&link.outbox, || false);
    }
    captured?;
    if link.outbox.has_failed() {
        return Err(link
            .outbox
            .trouble()
            .unwrap_or_else(|| Error::new("Shipping has ended; start the agent again.")));
    }
    let (papers, unsent) = (desk.papers(), link.outbox.unsent());
    let counters = papers.outcome.clone().ok_or_else(broken)??;
    Ok(Summary {
        lists: Lists::of(&name, papers.managed.set(), None),
        stops: counters.stops,
        held_seconds: counters.held.as_secs_f64(),
        calls: counters.calls,
        paths: counters.paths,
        events,
        blocks: unsent.end - earlier_blocks,
        unacknowledged: unsent.end - unsent.start,
    })
}

fn logging(log: Log) -> Logging {
    match log {
        Log::Changes => Logging::Changes,
        Log::Lists => Logging::Lists,
        Log::Calls => Logging::Calls,
    }
}

fn ship_from(config: &Config, state: &State, identity: Identity, sealed: u64) -> Result<Link> {
    ship::start(
        config,
        state,
        identity,
        ship::Run { sealed, source: "guest".into(), once: false, peers: None },
    )
}

/// Without a server, blocks wait in the spool until the guest is enrolled.
fn keep(state: &State, sealed: u64) -> Link {
    tell(format!(
        "The guest is not enrolled, so its log stays in {}; add --server and --token-file to ship it.",
        state.path().display()
    ));
    let outbox = Arc::new(Outbox::new(sealed, 0));
    Link { inbox: Arc::new(Inbox::new(outbox.clone())), outbox, peers: None }
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (calls, stops) = (counted(self.calls, "call"), counted(self.stops, "stop"));
        let (events, blocks) = (counted(self.events, "event"), counted(self.blocks, "block"));
        write!(out, "{}\nIntercepted {calls} in {stops}, and sealed {events} in {blocks}; ", self.lists)?;
        match self.unacknowledged {
            0 => write!(out, "the server has them all."),
            waiting => write!(out, "the spool keeps {} for a server.", counted(waiting, "block")),
        }
    }
}
