//! Root's acts and the accepted offer, in their order. The latest is in force.

use std::time::SystemTime;

use sealtrace_signer::now_micros;

use super::act::{Act, Actor, Verb};
use super::offer::{self, Kept};
use super::root_acts;
use crate::error::tell;
use crate::journal::positions_in;
use crate::spool::Reader;
use crate::state::State;

#[derive(Clone)]
pub struct History {
    pub state: State,
    pub accepts_offers: bool,
}

impl History {
    fn accepted(&self) -> Option<Act> {
        self.accepts_offers.then(|| Kept::read(&self.state, offer::ACCEPTED))?.map(Kept::into_act)
    }

    pub fn latest(&self) -> Option<Act> {
        let roots = root_acts::list(&self.state)
            .into_iter()
            .rev()
            .find_map(|made| root_acts::read(&self.state, made));
        self.accepted().into_iter().chain(roots).max_by_key(|act| act.made)
    }

    fn after(&self, sealed: Option<i64>) -> Vec<Act> {
        let later = root_acts::list(&self.state).into_iter().filter(|&made| Some(made) > sealed);
        let roots = later.filter_map(|made| root_acts::read(&self.state, made));
        let accepted = self.accepted().filter(|act| Some(act.made) > sealed);
        let mut acts: Vec<_> = accepted.into_iter().chain(roots).collect();
        acts.sort_by_key(|act| act.made);
        acts
    }

    /// The `made` of the last act that the log holds.
    pub fn sealed(&self) -> Option<i64> {
        let last = Reader::new(&self.state.spool_path()).last_block().ok()??;
        positions_in(&last).templates.map(|sealed| sealed.made)
    }

    /// For a new act, even if the clock was set back.
    pub fn next_made(&self) -> i64 {
        let before = self.latest().map(|act| act.made).max(self.sealed());
        now_micros().max(before.map_or(0, |made| made.saturating_add(1)))
    }
}

/// Tells the sealing loop what to seal and obey.
pub struct Watch {
    history: History,
    seen: Option<(Vec<i64>, Option<SystemTime>)>,
}

impl Watch {
    pub fn new(history: History) -> Self {
        Self { history, seen: None }
    }

    /// The acts to seal after the one made at `sealed`, which left templates if `has_templates`.
    pub fn news(&mut self, sealed: Option<i64>, has_templates: bool) -> Vec<Act> {
        let state = &self.history.state;
        let accepted = state.path().join(offer::ACCEPTED).metadata().and_then(|file| file.modified());
        let seen = Some((root_acts::list(state), accepted.ok()));
        if seen == self.seen {
            return Vec::new();
        }
        let is_start = std::mem::replace(&mut self.seen, seen).is_none();
        let acts = self.history.after(sealed);
        let Some(sealed) = sealed.filter(|_| acts.is_empty() && has_templates) else { return acts };
        match self.history.latest().filter(|act| act.made == sealed) {
            Some(act) if is_start => vec![Act { act: Verb::Resume, ..act }],
            Some(_) => Vec::new(),
            None => {
                tell(
                    "The loaded templates are gone, or lack root's consent, so all is logged in full; load them again.",
                );
                vec![Act::unload(Actor::Agent, sealed)]
            }
        }
    }
}
