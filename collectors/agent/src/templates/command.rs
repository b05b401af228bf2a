//! `templates`: root's changes.

use std::fs;
use std::thread::sleep;
use std::time::{Duration, Instant};

use sealtrace_events::probe::UNSET;

use super::act::{Act, Actor, Verb};
use super::history::History;
use super::listing::Listing;
use super::offer::{Kept, LATEST};
use super::root_acts::Writer;
use super::text::Text;
use crate::arguments::{Load, Templates};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::state::State;

const SEALING: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(50);

pub fn execute(config: &Config, command: &Templates) -> Result<Listing> {
    let is_change = !matches!(command, Templates::List);
    if is_change && !rustix::process::geteuid().is_root() {
        return Err(Error::new("Only root may change the templates; run this command as root."));
    }
    let history = config.template_history(&State::open(&config.state)?);
    if is_change && let Some(made) = change(&history, command)? {
        let since = Instant::now();
        while history.sealed() < Some(made) && history.state.is_locked()? && since.elapsed() < SEALING {
            sleep(POLL);
        }
    }
    Ok(Listing::read(&history))
}

/// When the act was made, unless all is as asked already.
fn change(history: &History, command: &Templates) -> Result<Option<i64>> {
    let loading = if let Templates::Load(options) = command { Some(load(history, options)?) } else { None };
    let writer = Writer::open(&history.state)?;
    let loaded = history.latest().filter(|act| act.text.is_some());
    let act = match (loading, command, loaded) {
        (Some(act), ..) => act,
        (_, Templates::Activate, None) => {
            return Err(Error::new("No templates are loaded; run `sealtrace-agent templates load FILE`."));
        }
        (_, Templates::Activate, Some(act)) if !act.active => {
            Act { act: Verb::Activate, active: true, ..act }
        }
        (_, Templates::Deactivate, Some(act)) if act.active => {
            Act { act: Verb::Deactivate, active: false, ..act }
        }
        (_, Templates::Unload, Some(act)) => Act { offer: act.offer, ..Act::unload(Actor::Root, 0) },
        _ => return Ok(None),
    };
    let act = Act { by: Actor::Root, login_uid: login_uid(), made: history.next_made(), ..act };
    writer.add(&act, history.sealed())?;
    Ok(Some(act.made))
}

fn load(history: &History, options: &Load) -> Result<Act> {
    let act = match &options.file {
        Some(path) => {
            Act { text: Some(Text::read(path)?.text), merge: options.merge, ..Act::unload(Actor::Root, 0) }
        }
        None => offered(history)?,
    };
    Ok(Act { act: Verb::Load, active: !options.inactive, ..act })
}

fn offered(history: &History) -> Result<Act> {
    let offer =
        Kept::read(&history.state, LATEST).filter(|offer| !offer.is_withdrawal()).ok_or_else(|| {
            Error::new(
                "The server has offered this host no templates; roll some out there, with the agent running.",
            )
        })?;
    match offer.refusal() {
        Some(refusal) => {
            Err(Error::new(format!("The templates that the server offers are refused: {refusal}.")))
        }
        None => Ok(offer.into_act()),
    }
}

/// Who logged in, before becoming root.
fn login_uid() -> Option<u32> {
    fs::read_to_string("/proc/self/loginuid").ok()?.trim().parse().ok().filter(|&uid| uid != UNSET)
}
