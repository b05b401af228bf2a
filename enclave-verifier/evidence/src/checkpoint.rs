//! The head of a server's ledger: a C2SP `tlog-checkpoint`, in a C2SP `signed-note`.
//!
//! ```text
//! sealtrace/<16 hex digits of SHA-256(key)>/<epoch>
//! <size>
//! <root, in base64>
//!
//! — <the first line again> <base64 of: key id (4) | signature (64)>
//! ```
//!
//! Further lines of text, and the signatures of others such as witnesses, are allowed and ignored.

use alloc::format;
use alloc::vec::Vec;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::{Ed25519, Hash, Rejection, ServerKey, merkle, sha256};

/// The signature type of Ed25519 in a signed note.
const ED25519: u8 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Checkpoint {
    /// 0, or the time of the server's latest declared restore. Each epoch is a history of its own.
    pub epoch: u64,
    pub size: u64,
    pub root: Hash,
}

impl Checkpoint {
    pub const MAX_NOTE_LEN: usize = 16 << 10;

    /// Reads a note, if it is a checkpoint that `key` signed.
    pub fn open(note: &[u8], key: &ServerKey, verifies: Ed25519) -> Result<Self, Rejection> {
        let (text, signatures) = split(note).ok_or(Rejection::Malformed)?;
        let (origin, checkpoint) = Self::parse(text).ok_or(Rejection::Malformed)?;
        let fingerprint = u64::from_be_bytes(*sha256(&[&key.0]).first_chunk().expect("a hash is longer"));
        if origin != format!("sealtrace/{fingerprint:016x}/{}", checkpoint.epoch) {
            return Err(Rejection::OtherServer);
        }
        let key_id = sha256(&[origin.as_bytes(), &[b'\n', ED25519], &key.0]);
        let mut own = signatures.iter().filter(|(name, _)| *name == origin);
        let signature = own.find_map(|(_, bytes)| bytes.strip_prefix(&key_id[..4]));
        match signature.and_then(|signature| signature.try_into().ok()) {
            Some(signature) if verifies(key, text.as_bytes(), signature) => Ok(checkpoint),
            _ => Err(Rejection::BadSignature),
        }
    }

    /// Whether `proof` shows that this ledger is `earlier` with entries added, in the same epoch.
    pub fn extends(&self, earlier: &Self, proof: &[Hash]) -> bool {
        self.epoch == earlier.epoch
            && merkle::is_consistent((earlier.size, &earlier.root), (self.size, &self.root), proof)
    }

    fn parse(text: &str) -> Option<(&str, Self)> {
        let mut lines = text.split_terminator('\n');
        let (origin, size, root) = (lines.next()?, lines.next()?, lines.next()?);
        let (_, epoch) = origin.strip_prefix("sealtrace/")?.split_once('/')?;
        let root = STANDARD.decode(root).ok()?.try_into().ok()?;
        let checkpoint = Self { epoch: decimal(epoch)?, size: decimal(size)?, root };
        lines.all(|extension| !extension.is_empty()).then_some((origin, checkpoint))
    }
}

/// A key's name, and its id joined to its signature.
type SignatureLine<'a> = (&'a str, Vec<u8>);

/// The signed text, with its last newline, and the signatures.
fn split(note: &[u8]) -> Option<(&str, Vec<SignatureLine<'_>>)> {
    if note.len() > Checkpoint::MAX_NOTE_LEN || note.iter().any(|&byte| byte < b' ' && byte != b'\n') {
        return None;
    }
    let note = str::from_utf8(note).ok()?;
    let (text, rest) = note.split_at(note.rfind("\n\n")? + 1);
    let signatures = rest[1..].strip_suffix('\n')?.split('\n').map(|line| {
        let (name, signature) = line.strip_prefix("— ")?.split_once(' ')?;
        Some((name, STANDARD.decode(signature).ok().filter(|bytes| bytes.len() > 4)?))
    });
    Some((text, signatures.collect::<Option<_>>()?))
}

/// A number has one spelling: no sign, and no leading zero.
fn decimal(text: &str) -> Option<u64> {
    text.parse().ok().filter(|_| text == "0" || !text.starts_with(['0', '+']))
}
