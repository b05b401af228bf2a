//! The forward-secure software signer: one key for each block, from a seed that is hashed forward.

use std::sync::OnceLock;

use sealtrace_evidence::limits::MAX_KEY_DEPTH;
use sealtrace_evidence::{Hash, Header, KeyId, KeyProof, KeyRecord, Signature, SignerKind};
use zeroize::Zeroizing;

use crate::batch::{Batch, Seed};
use crate::{Error, Result, Signer, random};

/// Batches start at 32 keys, which a small import does not notice, and double up to 1,024.
const FIRST_DEPTH: u8 = 5;
const LAST_DEPTH: u8 = 10;

pub struct SoftwareSigner {
    number: u64,
    seed: Seed,
    batch: Batch,
    /// Made when the batch's last key needs to certify it.
    next_batch: OnceLock<Batch>,
}

impl SoftwareSigner {
    /// The keys of a new log.
    pub fn generate(kind: SignerKind) -> Result<Self> {
        let seed = Zeroizing::new(random()?);
        Ok(Self::from_seed(kind, &seed, FIRST_DEPTH))
    }

    /// A reproducible signer, for test vectors, whose first batch has 2^`depth` keys.
    pub fn from_seed(kind: SignerKind, seed: &Hash, depth: u8) -> Self {
        let seed = Seed::new(seed);
        let batch = Batch::generate(kind, depth.min(MAX_KEY_DEPTH), 0, &seed);
        Self { number: 0, seed, batch, next_batch: OnceLock::new() }
    }

    /// Signs any header with the current key. Tests use it to do what an intruder with the seed could.
    pub fn sign_unchecked(&self, header: &Header) -> Signature {
        self.seed.sign(&header.encode()).normalize_s().to_bytes().into()
    }

    /// Appends `seed (32) | key record (60) | path (32 x depth)`.
    pub(crate) fn save(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.seed.0[..]);
        out.extend_from_slice(&self.batch.record.encode());
        out.extend_from_slice(self.batch.path(self.position()).as_flattened());
    }

    pub(crate) fn restore(number: u64, bytes: &[u8]) -> Option<Self> {
        let (seed, rest) = bytes.split_first_chunk()?;
        let (record, path) = rest.split_first_chunk()?;
        let (seed, record) = (Seed::new(seed), KeyRecord::decode(record).ok()?);
        if path.len() != 32 * usize::from(record.depth)
            || !(record.first_block..=record.last_block()).contains(&number)
        {
            return None;
        }
        let position = (number - record.first_block) as usize;
        let batch = Batch::rebuild(record.clone(), position, &seed, path.as_chunks().0);
        (batch.record == record).then_some(Self { number, seed, batch, next_batch: OnceLock::new() })
    }

    fn position(&self) -> usize {
        (self.number - self.batch.record.first_block) as usize
    }

    /// The batch that takes over after the current block, if one does.
    fn handover(&self) -> Option<&Batch> {
        let record = &self.batch.record;
        (self.number == record.last_block()).then(|| {
            self.next_batch.get_or_init(|| {
                let mut seed = self.seed.clone();
                seed.step();
                Batch::generate(record.signer, LAST_DEPTH.min(record.depth + 1), self.number + 1, &seed)
            })
        })
    }
}

impl Signer for SoftwareSigner {
    fn key(&self) -> KeyProof {
        let (batch, position) = (&self.batch, self.position());
        KeyProof {
            batch: batch.record.clone(),
            public_key: batch.public_key(position),
            path: batch.path(position),
        }
    }

    fn next_key_id(&self) -> KeyId {
        self.handover().unwrap_or(&self.batch).record.id()
    }

    fn sign(&self, header: &Header) -> Result<Signature> {
        if header.number != self.number {
            return Err(Error::NoKey { holds: self.number, asked: header.number });
        }
        Ok(self.sign_unchecked(header))
    }

    fn advance(&mut self) {
        if let Some(next) = self.handover().cloned() {
            self.batch = next;
            self.next_batch = OnceLock::new();
        }
        self.seed.step();
        self.number += 1;
    }
}
