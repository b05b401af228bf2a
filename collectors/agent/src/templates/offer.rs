//! Templates that the server offers. They are kept with its signature, and checked whenever they are read.

use sealtrace_evidence::{Message, Statement, sha256};
use sealtrace_store::durable;
use sealtrace_templates::TemplateSet;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::act::{Act, Actor, VERSION, Verb};
use super::history::History;
use crate::error::{Error, OnPath, Result, tell};
use crate::ship::ed25519;
use crate::state::State;

/// The last offer that was taken, and the last that loaded by itself.
pub const LATEST: &str = "offer.json";
pub const ACCEPTED: &str = "accepted-offer.json";

/// As a poll's answer has it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Offer {
    message: String,
    /// Empty for a withdrawal.
    text: String,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    made: i64,
    #[serde(flatten)]
    offer: Offer,
}

/// An offer that this host's server signed for this host.
pub struct Kept {
    stored: Stored,
    id: String,
    merge: bool,
    /// The server's epoch and time.
    age: (u64, i64),
}

impl Kept {
    fn check(state: &State, stored: Stored) -> Result<Self, String> {
        let identity = state.enrolled_identity().map_err(|_| "this host is not enrolled")?;
        let key = identity.server_key.ok_or("this host pins no server key")?;
        let signed = hex::decode(&stored.offer.message).map_err(|_| "it is malformed")?;
        let message = Message::open(&signed, identity.log, &key, ed25519).map_err(|why| why.to_string())?;
        let Statement::Offer(offer) = message.statement else { return Err("it is malformed".into()) };
        if offer.sha256 != sha256(&[stored.offer.text.as_bytes()]) {
            return Err("its text is not the one that the server signed".into());
        }
        let age = (message.epoch, message.time_micros);
        Ok(Self { stored, id: hex::encode(offer.id), merge: offer.merge, age })
    }

    pub fn read(state: &State, name: &str) -> Option<Self> {
        let stored: Stored = serde_json::from_slice(&std::fs::read(state.path().join(name)).ok()?).ok()?;
        (stored.version == VERSION).then(|| Self::check(state, stored).ok())?
    }

    fn write(&self, state: &State, name: &str) -> Result<()> {
        let path = state.path().join(name);
        durable::replace(&path, &serde_json::to_vec(&self.stored).expect("an offer is plain data"))
            .on("write", &path)
    }

    pub fn is_withdrawal(&self) -> bool {
        self.stored.offer.text.is_empty()
    }

    pub fn refusal(&self) -> Option<String> {
        let refusal = (!self.is_withdrawal()).then(|| TemplateSet::parse(&self.stored.offer.text).err())?;
        refusal.map(|refusal| refusal.to_string())
    }

    /// Whether it has templates that `in_force` did not come from.
    pub fn waits_beside(&self, in_force: Option<&Act>) -> bool {
        !self.is_withdrawal() && in_force.is_none_or(|act| act.offer.as_ref() != Some(&self.id))
    }

    pub fn into_act(self) -> Act {
        let unload = Act { offer: Some(self.id.clone()), ..Act::unload(Actor::Server, self.stored.made) };
        if self.is_withdrawal() {
            return unload;
        }
        Act { act: Verb::Load, active: true, merge: self.merge, text: Some(self.stored.offer.text), ..unload }
    }
}

/// The poller's part in a rollout.
pub struct Rollouts {
    history: History,
    latest: Option<Kept>,
    refusal: Option<String>,
}

impl Rollouts {
    pub fn new(history: History) -> Self {
        let latest = Kept::read(&history.state, LATEST);
        let mut rollouts = Self { refusal: latest.as_ref().and_then(Kept::refusal), history, latest };
        // Root may have consented since the offer came.
        rollouts.accept().unwrap_or_else(tell);
        rollouts
    }

    /// The `templates` member of a poll.
    pub fn report(&self) -> Value {
        let in_force = self.history.latest();
        let state = match &self.latest {
            _ if self.refusal.is_some() => "refused",
            Some(offer) if offer.waits_beside(in_force.as_ref()) => "offered",
            _ => in_force.as_ref().map_or("none", Act::state),
        };
        json!({
            "offer": self.latest.as_ref().map(|offer| &offer.id),
            "state": state,
            "sha256": in_force.as_ref().and_then(Act::sha256),
            "merge": in_force.is_some_and(|act| act.merge),
            "error": self.refusal,
        })
    }

    /// Says whether it is a new one.
    pub fn take(&mut self, offer: Offer) -> Result<bool> {
        let ignored = |why: &str| {
            Error::new(format!(
                "An offer of templates was ignored, as {why}; check the server and the way to it."
            ))
        };
        let stored = Stored { version: VERSION, made: 0, offer };
        let offer = Kept::check(&self.history.state, stored).map_err(|why| ignored(&why))?;
        match &self.latest {
            Some(latest) if latest.id == offer.id => return Ok(false),
            Some(latest) if latest.age >= offer.age => return Err(ignored("it is older than the last one")),
            _ => offer.write(&self.history.state, LATEST)?,
        }
        self.refusal = offer.refusal();
        if let Some(refusal) = &self.refusal {
            tell(format!("The templates that the server offers are refused: {refusal}."));
        } else if !(self.history.accepts_offers || offer.is_withdrawal()) {
            tell(
                "The server offers templates; as root, `sealtrace-agent templates load --offered` takes them.",
            );
        }
        self.latest = Some(offer);
        self.accept().map(|()| true)
    }

    /// Each offer is accepted once, so that what root does afterwards stands.
    fn accept(&mut self) -> Result<()> {
        let history = &self.history;
        let Some(offer) = self.latest.as_mut().filter(|_| history.accepts_offers && self.refusal.is_none())
        else {
            return Ok(());
        };
        let in_force = history.latest();
        let is_servers = in_force.as_ref().is_some_and(|act| act.offer.is_some() && act.text.is_some());
        let is_due = offer.waits_beside(in_force.as_ref()) || offer.is_withdrawal() && is_servers;
        if !is_due || Kept::read(&history.state, ACCEPTED).is_some_and(|accepted| accepted.id == offer.id) {
            return Ok(());
        }
        offer.stored.made = history.next_made();
        offer.write(&history.state, ACCEPTED)
    }
}

#[cfg(test)]
mod tests {
    use ring::signature::{Ed25519KeyPair, KeyPair};
    use sealtrace_evidence::{LogId, ServerKey};

    use super::*;
    use crate::state::{Endpoint, Identity, Machine};

    const TEXT: &str = "version = 1\n[[template]]\nprogram = '/a'\n\
        steps = [{ call = 'write', fd = 3, path = '/b', result = 1 }, { call = 'nanosleep' }]";

    fn pair(seed: u8) -> Ed25519KeyPair {
        Ed25519KeyPair::from_seed_unchecked(&[seed; 32]).unwrap()
    }

    fn offer(seed: u8, time: u8, text: &str) -> Offer {
        let offer =
            sealtrace_evidence::Offer { id: [time; 16], merge: false, sha256: sha256(&[text.as_bytes()]) };
        let (log, statement) = (LogId::default(), Statement::Offer(offer));
        let bytes = Message { log, epoch: 0, time_micros: time.into(), statement }.encode();
        Offer { message: hex::encode([&bytes, pair(seed).sign(&bytes).as_ref()].concat()), text: text.into() }
    }

    #[test]
    fn only_a_newer_offer_of_the_pinned_key_with_valid_text_loads() {
        let folder = tempfile::tempdir().unwrap();
        let (state, _lock) = State::create(folder.path()).unwrap();
        let identity = Identity {
            enrolled: true,
            name: String::new(),
            log: LogId::default(),
            key_record: String::new(),
            credential: String::new(),
            server: Endpoint::default(),
            server_key: Some(ServerKey(pair(1).public_key().as_ref().try_into().unwrap())),
            machine: Machine::default(),
        };
        state.save_identity(&identity).unwrap();
        let history = History { state, accepts_offers: true };
        assert_eq!(Rollouts::new(history.clone()).take(offer(1, 5, TEXT)), Ok(true));

        let mut rollouts = Rollouts::new(history.clone());
        assert_eq!(rollouts.take(offer(1, 5, TEXT)), Ok(false));
        let (older, foreign) = (offer(1, 4, ""), offer(2, 6, ""));
        for bad in [older, foreign, Offer { text: String::new(), ..offer(1, 6, TEXT) }] {
            assert!(rollouts.take(bad).is_err());
        }
        assert_eq!(rollouts.report()["state"], "active");
        assert_eq!(rollouts.take(offer(1, 7, "version = 2")), Ok(true));
        assert_eq!(rollouts.report()["state"], "refused");
        assert_eq!(history.latest().unwrap().text.as_deref(), Some(TEXT));
    }
}
