//! What a server signs for one log: receipts, the challenges and results of Custos's audit, and offers.
//!
//! ```text
//! tag (16) | version | algorithm | type | log id (32) | epoch (8) | time (8) | body | signature (64)
//!
//! type 1, receipt:    blocks (8) | last block id (32)
//! type 2, challenge:  nonce (32) | first (8) | last (8)
//! type 3, result:     nonce (32) | first (8) | last (8) | passed (0 or 1)
//! type 4, offer:      id (16) | merge (0 or 1) | SHA-256 of the templates' text (32)
//! ```

use alloc::vec::Vec;

use crate::wire::{ALGORITHM, Fields, VERSION};
use crate::{BlockId, Ed25519, Hash, LogId, Nonce, Rejection, ServerKey};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Message {
    pub log: LogId,
    /// 0, or the time of the server's latest declared restore.
    pub epoch: u64,
    /// The server's clock, since 1970.
    pub time_micros: i64,
    pub statement: Statement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Statement {
    Receipt(Receipt),
    Challenge(Challenge),
    Result { challenge: Challenge, passed: bool },
    Offer(Offer),
}

/// Templates for the host to reduce with. Their text travels beside the message; an empty one withdraws.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Offer {
    pub id: [u8; 16],
    pub merge: bool,
    pub sha256: Hash,
}

/// The server's log is this long, durably.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Receipt {
    pub blocks: u64,
    /// Zeros for an empty log.
    pub last_id: BlockId,
}

/// Asks for the blocks from `first` to `last`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Challenge {
    pub nonce: Nonce,
    pub first: u64,
    /// `None`, all ones on the wire, is the open block, which must be closed for it.
    pub last: Option<u64>,
}

impl Message {
    pub const TAG: &[u8; 16] = b"sealtrace audit\0";

    /// The bytes that the signature covers, and follows.
    pub fn encode(&self) -> Vec<u8> {
        let (kind, body) = match self.statement {
            Statement::Receipt(receipt) => {
                (1, [&receipt.blocks.to_be_bytes()[..], &receipt.last_id.0].concat())
            }
            Statement::Challenge(challenge) => (2, challenge.encode()),
            Statement::Result { challenge, passed } => {
                (3, [&challenge.encode()[..], &[passed.into()]].concat())
            }
            Statement::Offer(offer) => (4, [&offer.id[..], &[offer.merge.into()], &offer.sha256].concat()),
        };
        let (epoch, time) = (self.epoch.to_be_bytes(), self.time_micros.to_be_bytes());
        [&Self::TAG[..], &[VERSION, ALGORITHM, kind], &self.log.0, &epoch, &time, &body].concat()
    }

    /// Reads a signed message, if `key` signed it for `log`. Whether it is fresh is for the caller to say.
    pub fn open(signed: &[u8], log: LogId, key: &ServerKey, verifies: Ed25519) -> Result<Self, Rejection> {
        let (bytes, signature) = signed.split_last_chunk().ok_or(Rejection::Malformed)?;
        let message = Self::decode(bytes)?;
        if !verifies(key, bytes, signature) {
            return Err(Rejection::BadSignature);
        }
        if message.log == log { Ok(message) } else { Err(Rejection::WrongLog) }
    }

    fn decode(bytes: &[u8]) -> Result<Self, Rejection> {
        let fields = &mut Fields(bytes);
        fields.preamble(Self::TAG)?;
        let (kind, log, epoch) = (fields.u8()?, LogId(fields.array()?), fields.u64()?);
        let time_micros = i64::from_be_bytes(fields.array()?);
        let statement = match kind {
            1 => Statement::Receipt(Receipt { blocks: fields.u64()?, last_id: BlockId(fields.array()?) }),
            2 => Statement::Challenge(Challenge::decode(fields)?),
            3 => match (Challenge::decode(fields)?, fields.u8()?) {
                (challenge, passed @ (0 | 1)) => Statement::Result { challenge, passed: passed == 1 },
                _ => return Err(Rejection::Malformed),
            },
            4 => match (fields.array()?, fields.u8()?, fields.array()?) {
                (id, merge @ (0 | 1), sha256) => Statement::Offer(Offer { id, merge: merge == 1, sha256 }),
                _ => return Err(Rejection::Malformed),
            },
            _ => return Err(Rejection::Unsupported),
        };
        if fields.0.is_empty() {
            Ok(Self { log, epoch, time_micros, statement })
        } else {
            Err(Rejection::Malformed)
        }
    }
}

impl Challenge {
    fn encode(&self) -> Vec<u8> {
        [&self.nonce.0[..], &self.first.to_be_bytes(), &self.last.unwrap_or(u64::MAX).to_be_bytes()].concat()
    }

    fn decode(fields: &mut Fields) -> Result<Self, Rejection> {
        let (nonce, first, last) = (Nonce(fields.array()?), fields.u64()?, fields.u64()?);
        Ok(Self { nonce, first, last: (last != u64::MAX).then_some(last) })
    }
}
