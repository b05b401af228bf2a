//! What the agent remembers of the server's answers. Times are microseconds since 1970.

use sealtrace_evidence::Nonce;
use serde::{Deserialize, Serialize};

use super::{State, files};
use crate::error::Result;

const DELIVERY_FILE: &str = "delivery.json";
const RECEIPT_FILE: &str = "receipt";
const AUDIT_FILE: &str = "audit.json";

/// How shipping stands. Losing this only makes the agent send some blocks again.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Delivery {
    /// The kind of source that the latest run read.
    pub source: Option<String>,
    /// The server holds every block numbered below this.
    pub acknowledged: u64,
    /// The highest one of the newest epoch, in hex.
    pub receipt: Option<String>,
    pub last_contact: Option<i64>,
    /// How far this host's clock is ahead of the server's.
    pub clock_offset_micros: Option<i64>,
    pub last_error: Option<String>,
}

/// What polls have brought.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Audit {
    pub challenge: Option<LastChallenge>,
    /// The highest server time of any challenge answered.
    pub latest_time: i64,
    /// The highest epoch and first block of any challenge answered.
    pub furthest: (u64, u64),
    /// The signed note of the latest checkpoint that extended the one before.
    pub checkpoint: Option<String>,
    /// One offered since, which did not.
    pub inconsistent_checkpoint: Option<String>,
    pub last_error: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LastChallenge {
    pub nonce: Nonce,
    pub answered_at: i64,
    /// `None` until the result comes.
    pub passed: Option<bool>,
}

impl State {
    pub fn delivery(&self) -> Delivery {
        files::read_json(&self.path.join(DELIVERY_FILE)).ok().flatten().unwrap_or_default()
    }

    /// Best effort: a full disk must not stop the shipping that would empty it.
    pub fn note_delivery(&self, delivery: &Delivery) {
        let _ = files::replace_unsynced(&self.path.join(DELIVERY_FILE), &files::to_json(delivery));
    }

    /// A receipt that outlives a power cut, unlike the one in [`Delivery`].
    pub fn synced_receipt(&self) -> Option<String> {
        String::from_utf8(files::read(&self.path.join(RECEIPT_FILE)).ok()??).ok()
    }

    /// Best effort, like [`Self::note_delivery`].
    pub fn sync_receipt(&self, hex: &str) {
        let _ = files::replace(&self.path.join(RECEIPT_FILE), hex.as_bytes());
    }

    pub fn audit(&self) -> Audit {
        files::read_json(&self.path.join(AUDIT_FILE)).ok().flatten().unwrap_or_default()
    }

    pub fn save_audit(&self, audit: &Audit) -> Result<()> {
        files::replace(&self.path.join(AUDIT_FILE), &files::to_json(audit))
    }
}
