//! One change of the templates, with the whole state that it leaves.

use sealtrace_evidence::sha256;
use sealtrace_templates::TemplateSet;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::error::{Error, Result};

pub const VERSION: u32 = 1;
/// The server takes no note of a longer record.
const MOST_RECORD_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verb {
    Load,
    Activate,
    Deactivate,
    Unload,
    /// An agent started with what an earlier act had left.
    Resume,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Actor {
    Root,
    Server,
    /// It found that what it had obeyed was gone.
    Agent,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Act {
    pub version: u32,
    pub act: Verb,
    pub by: Actor,
    pub login_uid: Option<u32>,
    /// Microseconds since 1970, but always after the act before. It orders acts, and names them.
    pub made: i64,
    pub active: bool,
    pub merge: bool,
    /// The id of the server's offer that the text came from.
    pub offer: Option<String>,
    pub text: Option<String>,
}

impl Act {
    pub fn unload(by: Actor, made: i64) -> Self {
        Self {
            version: VERSION,
            act: Verb::Unload,
            by,
            login_uid: None,
            made,
            active: false,
            merge: false,
            offer: None,
            text: None,
        }
    }

    pub fn state(&self) -> &'static str {
        match (&self.text, self.active) {
            (None, _) => "none",
            (Some(_), true) => "active",
            (Some(_), false) => "inactive",
        }
    }

    pub fn sha256(&self) -> Option<String> {
        self.text.as_ref().map(|text| hex::encode(sha256(&[text.as_bytes()])))
    }

    /// Empty if nothing is loaded.
    pub fn set(&self) -> Result<TemplateSet> {
        self.text.as_ref().map_or_else(|| Ok(TemplateSet::default()), TemplateSet::parse).map_err(|refusal| {
            Error::new(format!(
                "The loaded templates are refused ({refusal}); load them anew, or unload them."
            ))
        })
    }

    /// The bytes of its `REDUCTION` record.
    pub fn record(&self, set: &TemplateSet) -> Vec<u8> {
        let ids: Vec<_> = set.templates.iter().map(|entry| entry.id.to_string()).collect();
        let mut record = json!({
            "version": VERSION,
            "act": self.act,
            "by": self.by,
            "login_uid": self.login_uid,
            "made": self.made,
            "active": self.active,
            "merge": self.merge,
            "offer": self.offer,
            "sha256": self.sha256(),
            "templates": ids,
        });
        let brief = record.to_string();
        record["text"] = self.text.as_deref().into();
        let full = (self.act == Verb::Load).then(|| record.to_string());
        full.filter(|full| full.len() <= MOST_RECORD_BYTES).unwrap_or(brief).into_bytes()
    }
}
