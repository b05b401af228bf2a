//! A template as it is sealed: one line of JSON, which has only one spelling, and its SHA-256.

use sealtrace_events::reduced::{Definition, TemplateId};
use sealtrace_events::text::{lossless, original_bytes};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::limits::MOST_DEFINITION_BYTES;
use crate::refusal::Refusal;
use crate::spelling::SpelledStep;
use crate::template::Template;

const VERSION: u32 = 1;

/// The order of these fields is part of every template's id.
#[derive(Serialize, Deserialize)]
struct Spelled {
    version: u32,
    program: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    thread: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    duration_ns: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    interval_ns: Option<u64>,
    steps: Vec<SpelledStep>,
}

impl Template {
    pub fn definition(&self) -> Definition {
        let text = self.definition_text();
        Definition { id: id_of(&text), text }
    }

    /// Takes only what [`Self::definition`] gives for a safe template.
    pub fn from_definition(id: TemplateId, text: &str) -> Result<Self, Refusal> {
        if text.len() > MOST_DEFINITION_BYTES || id_of(text) != id {
            return Err(Refusal::new("the definition is not the one that its id stands for"));
        }
        if !text.starts_with(&format!("{{\"version\":{VERSION},")) {
            return Err(Refusal::new(format!(
                "the definition is not of version {VERSION}; upgrade Sealtrace"
            )));
        }
        let spelled: Spelled = serde_json::from_str(text)
            .map_err(|error| Refusal::new(format!("the definition is malformed: {error}")))?;
        let steps: Result<_, _> = spelled.steps.iter().map(SpelledStep::read).collect();
        let template = Self {
            program: original_bytes(&spelled.program),
            thread: spelled.thread.as_deref().map(original_bytes),
            steps: steps.map_err(Refusal::new)?,
            duration: spelled.duration_ns,
            interval: spelled.interval_ns,
        };
        template.check()?;
        if template.definition_text() != text {
            return Err(Refusal::new("the definition is not in its canonical form"));
        }
        Ok(template)
    }

    pub(crate) fn definition_text(&self) -> String {
        let spelled = Spelled {
            version: VERSION,
            program: lossless(&self.program).into(),
            thread: self.thread.as_deref().map(|name| lossless(name).into()),
            duration_ns: self.duration,
            interval_ns: self.interval,
            steps: self.steps.iter().map(SpelledStep::of).collect(),
        };
        serde_json::to_string(&spelled).expect("strings and numbers have a JSON form")
    }
}

fn id_of(text: &str) -> TemplateId {
    TemplateId(Sha256::digest(text).into())
}
