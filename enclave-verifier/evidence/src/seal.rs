use alloc::vec::Vec;

use p256::ecdsa::{self, VerifyingKey};

use crate::limits::MAX_KEY_DEPTH;
use crate::wire::Fields;
use crate::{Fault, Header, KeyProof, KeyRecord};

/// ECDSA's `r` and `s`, 32 bytes each, with `s` in the lower half of its range.
pub type Signature = [u8; 64];

/// All of a block but its body. Seals alone prove a log's order and its key chain.
///
/// ```text
/// header (268) | signature (64) | key record (60) | public key (33) | path (32 x depth)
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Seal {
    pub header: Header,
    pub signature: Signature,
    pub key: KeyProof,
}

impl Seal {
    const FIXED_LEN: usize = Header::LEN + 64 + KeyRecord::LEN + 33;
    pub const MAX_LEN: usize = Self::FIXED_LEN + 32 * MAX_KEY_DEPTH as usize;

    /// Reads the seal at the start of `bytes`, without checking it.
    pub fn decode(bytes: &[u8]) -> Result<Self, Fault> {
        let fields = &mut Fields(bytes);
        Ok(Self {
            header: Header::decode(fields)?,
            signature: fields.array()?,
            key: KeyProof::decode(fields)?,
        })
    }

    pub fn encode(&self) -> Vec<u8> {
        let key = &self.key;
        let (header, batch) = (self.header.encode(), key.batch.encode());
        [&header[..], &self.signature, &batch, &key.public_key, key.path.as_flattened()].concat()
    }

    pub fn encoded_len(&self) -> usize {
        Self::FIXED_LEN + 32 * self.key.path.len()
    }

    /// The length of the whole block: this seal and its body.
    pub fn block_len(&self) -> usize {
        self.encoded_len() + self.header.body_length as usize
    }

    /// Checks that the header was signed by the key that its batch holds for its number.
    /// Whether the log certified that batch is for [`crate::Chain`] to say.
    pub fn check(&self) -> Result<(), Fault> {
        self.key.check(&self.header)?;
        self.check_signature()
    }

    /// Checks that the seal's public key signed the header, whichever block that key is for.
    pub fn check_signature(&self) -> Result<(), Fault> {
        // SEC 1 parsers also take a 33-byte "compact" form, which the format does not.
        if !matches!(self.key.public_key[0], 2 | 3) {
            return Err(Fault::BadSignature);
        }
        let key = VerifyingKey::from_sec1_bytes(&self.key.public_key).map_err(|_| Fault::BadSignature)?;
        let signature = ecdsa::Signature::from_slice(&self.signature).map_err(|_| Fault::BadSignature)?;
        if signature.normalize_s() != signature {
            return Err(Fault::HighS);
        }
        is_valid(&key, &self.header.encode(), &signature).then_some(()).ok_or(Fault::BadSignature)
    }
}

#[cfg(not(feature = "ring"))]
fn is_valid(key: &VerifyingKey, message: &[u8], signature: &ecdsa::Signature) -> bool {
    ecdsa::signature::Verifier::verify(key, message, signature).is_ok()
}

/// Several times faster, and signatures are most of the work of verifying a live log.
#[cfg(feature = "ring")]
fn is_valid(key: &VerifyingKey, message: &[u8], signature: &ecdsa::Signature) -> bool {
    use ring::signature::{ECDSA_P256_SHA256_FIXED, UnparsedPublicKey};
    let point = key.to_sec1_point(false);
    UnparsedPublicKey::new(&ECDSA_P256_SHA256_FIXED, point.as_bytes())
        .verify(message, &signature.to_bytes())
        .is_ok()
}
