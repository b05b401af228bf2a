//! The server that this host is enrolled at: its address, its pinned key, and the best receipt that it gave.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use ring::signature::{ED25519, UnparsedPublicKey};
use sealtrace_evidence::{LogId, Message, Receipt, Rejection, ServerKey, Statement};
use serde::de::DeserializeOwned;

use super::client::{Client, Failure, Request};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::state::{Identity, State};

/// A power cut may cost the receipts of this last stretch, which only makes the agent prove less.
const RECEIPT_SYNC: Duration = Duration::from_secs(60);

pub fn ed25519(key: &ServerKey, message: &[u8], signature: &[u8; 64]) -> bool {
    UnparsedPublicKey::new(&ED25519, key.0).verify(message, signature).is_ok()
}

#[derive(Clone)]
pub struct SignedReceipt {
    pub hex: String,
    pub epoch: u64,
    pub time_micros: i64,
    pub receipt: Receipt,
}

impl SignedReceipt {
    /// A declared restore voids the promises of earlier epochs.
    fn rank(&self) -> (u64, u64) {
        (self.epoch, self.receipt.blocks)
    }

    /// The best that the state folder has.
    pub fn load(state: &State, log: LogId, key: &ServerKey) -> Option<Self> {
        let kept = [state.synced_receipt(), state.delivery().receipt].into_iter().flatten();
        kept.filter_map(|hex| open_receipt(&hex, log, key).ok()).max_by_key(Self::rank)
    }
}

pub fn open_receipt(hex: &str, log: LogId, key: &ServerKey) -> Result<SignedReceipt, Rejection> {
    let signed = hex::decode(hex).map_err(|_| Rejection::Malformed)?;
    match Message::open(&signed, log, key, ed25519)? {
        Message { epoch, time_micros, statement: Statement::Receipt(receipt), .. } => {
            Ok(SignedReceipt { hex: hex.to_owned(), epoch, time_micros, receipt })
        }
        _ => Err(Rejection::Malformed),
    }
}

struct Held {
    best: Option<SignedReceipt>,
    synced: Option<Instant>,
}

pub struct Server {
    pub client: Client,
    pub log: LogId,
    pub key: ServerKey,
    credential: String,
    state: State,
    held: Mutex<Held>,
}

impl Server {
    pub fn new(config: &Config, state: &State, identity: &Identity) -> Result<Self> {
        let key = identity.server_key.ok_or_else(|| Error::damaged(state.path(), "it pins no server key"))?;
        Ok(Self {
            client: Client::new(&identity.server.clone().overridden_by(config)?)?,
            log: identity.log,
            key,
            credential: identity.credential.clone(),
            state: state.clone(),
            held: Mutex::new(Held { best: SignedReceipt::load(state, identity.log, &key), synced: None }),
        })
    }

    /// Each request shows the best receipt, so a server that was rolled back learns it at once.
    pub fn post<T: DeserializeOwned>(&self, request: Request) -> Result<T, Failure> {
        let receipt = self.held().best.as_ref().map(|best| best.hex.clone());
        self.client.post(request, &self.credential, receipt.as_deref())
    }

    /// Keeps the better of this receipt and the one held, and returns it.
    pub fn hold(&self, signed: &SignedReceipt) -> String {
        let mut held = self.held();
        if let Some(best) = held.best.as_ref().filter(|best| best.rank() > signed.rank()) {
            return best.hex.clone();
        }
        let is_new_epoch =
            held.best.replace(signed.clone()).is_none_or(|former| former.epoch != signed.epoch);
        if is_new_epoch || held.synced.is_none_or(|synced| synced.elapsed() >= RECEIPT_SYNC) {
            held.synced = Some(Instant::now());
            self.state.sync_receipt(&signed.hex);
        }
        signed.hex.clone()
    }

    fn held(&self) -> MutexGuard<'_, Held> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
