//! A step as the template file and the definition both spell it.

use std::fmt;

use sealtrace_events::text::{lossless, original_bytes};
use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::calls;
use crate::safety::why_not;
use crate::template::{Name, Outcome, Step};

/// The order of these fields is part of every template's id.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a step such as { call = \"nanosleep\" }")]
pub(crate) struct SpelledStep {
    pub call: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fd: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peer: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub object: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<SpelledOutcome>,
}

impl SpelledStep {
    pub fn of(step: &Step) -> Self {
        let mut spelled = Self { call: step.call.into(), ..Self::default() };
        if step.is_wait() {
            return spelled;
        }
        match &step.object {
            Name::Path(path) => spelled.path = Some(lossless(path).into()),
            Name::Peer(peer) => spelled.peer = Some(peer.to_string()),
            kind => spelled.object = Some(kind.to_string()),
        }
        Self { fd: step.descriptor, size: step.size, result: Some(SpelledOutcome(step.outcome)), ..spelled }
    }

    pub fn read(&self) -> Result<Step, String> {
        let call = calls::canonical(&self.call).ok_or_else(|| why_not(&self.call))?;
        if calls::is_wait(call) {
            return match self {
                Self { fd: None, path: None, peer: None, object: None, size: None, result: None, .. } => {
                    Ok(Step::wait(call))
                }
                _ => Err(format!("the wait `{call}` takes nothing but `call`")),
            };
        }
        let object = match (&self.path, &self.peer, self.object.as_deref()) {
            (Some(path), None, None) => Name::Path(original_bytes(path)),
            (None, Some(peer), None) => Name::Peer(
                peer.parse().map_err(|_| "`peer` must be an address and a port, such as 192.0.2.1:502")?,
            ),
            (None, None, Some("pipe")) => Name::Pipe,
            (None, None, Some("socket")) => Name::Socket,
            (None, None, Some("unknown")) => Name::Unknown,
            (None, None, Some(_)) => return Err(r#"`object` must be "pipe", "socket" or "unknown""#.into()),
            _ => return Err(format!("`{call}` needs exactly one of `path`, `peer` and `object`")),
        };
        let Some(SpelledOutcome(outcome)) = self.result else {
            return Err(format!("`{call}` needs a `result`: a number, or \"{POSITIVE}\""));
        };
        Ok(Step { call, descriptor: self.fd, object, size: self.size, outcome })
    }
}

pub(crate) const POSITIVE: &str = "positive";

#[derive(Clone, Copy)]
pub(crate) struct SpelledOutcome(pub Outcome);

impl Serialize for SpelledOutcome {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Outcome::Exactly(result) => out.serialize_i64(result),
            Outcome::Positive => out.serialize_str(POSITIVE),
        }
    }
}

impl<'de> Deserialize<'de> for SpelledOutcome {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(OutcomeVisitor).map(Self)
    }
}

struct OutcomeVisitor;

impl Visitor<'_> for OutcomeVisitor {
    type Value = Outcome;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "a whole number or \"{POSITIVE}\"")
    }

    fn visit_i64<E: de::Error>(self, result: i64) -> Result<Outcome, E> {
        Ok(Outcome::Exactly(result))
    }

    fn visit_u64<E: de::Error>(self, result: u64) -> Result<Outcome, E> {
        let too_large = |_| E::invalid_value(de::Unexpected::Unsigned(result), &self);
        result.try_into().map(Outcome::Exactly).map_err(too_large)
    }

    fn visit_str<E: de::Error>(self, word: &str) -> Result<Outcome, E> {
        let unknown = || E::invalid_value(de::Unexpected::Str(word), &self);
        (word == POSITIVE).then_some(Outcome::Positive).ok_or_else(unknown)
    }
}
