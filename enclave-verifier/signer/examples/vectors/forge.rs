//! Honest logs from fixed seeds, and the means of someone who holds their keys to sign anything.

use std::borrow::Cow;

use p256::ecdsa::{Signature, SigningKey, signature::Signer as _};
use sealtrace_evidence::{Encoding, Flags, Header, Kind, RunId, SealedBlock, SignerKind, sha256};
use sealtrace_signer::{BlockBuilder, Sealer, SoftwareSigner};

pub type Sealed = SealedBlock<'static>;
pub type Records = Vec<(Kind, Vec<u8>)>;

pub const HOST: u8 = 1;
pub const STRANGER: u8 = 2;

/// A log whose batches hold blocks 0-1, 2-5 and 6-13. Block `n` is sealed at 1,700,000,000 + `n` seconds.
pub fn log(kind: SignerKind, seed: u8, blocks: &[Records]) -> Vec<Sealed> {
    let mut sealer = Sealer::new(SoftwareSigner::from_seed(kind, &[seed; 32], 1), RunId([7; 16]));
    let seal = |(number, records): (usize, &Records)| {
        let mut builder = BlockBuilder::new();
        for (kind, bytes) in records {
            builder.push(*kind, bytes).unwrap();
        }
        let prepared = builder.finish_with(&sha256(&[&[number as u8]])).unwrap();
        sealer.seal(prepared, Flags::SETTLED, (1_700_000_000 + number as i64) * 1_000_000).unwrap()
    };
    blocks.iter().enumerate().map(seal).collect()
}

/// Signs the block's header with the key that `seed`'s log holds for block `position`.
pub fn sign(block: &mut Sealed, seed: u8, position: u64) {
    let seed = (0..position).fold([seed; 32], |seed, _| sha256(&[b"sealtrace seed\0\0", &seed]));
    let key = SigningKey::from_slice(&sha256(&[b"sealtrace key\0\0\0", &seed, &[0; 4]])).unwrap();
    let signature: Signature = key.sign(&block.header().encode());
    block.seal.signature = signature.normalize_s().to_bytes().into();
}

/// Changes a header, and signs it again with its rightful key.
pub fn resign(block: &mut Sealed, change: impl FnOnce(&mut Header)) {
    change(&mut block.seal.header);
    sign(block, HOST, block.header().number);
}

/// Replaces a body, and signs a header that agrees with it in all but the root.
pub fn rebody(block: &mut Sealed, encoding: Encoding, body: Vec<u8>, plain_length: usize) {
    resign(block, |header| {
        (header.encoding, header.body_hash) = (encoding, sha256(&[&body]));
        (header.body_length, header.plain_length) = (body.len() as u32, plain_length as u32);
    });
    block.body = Cow::Owned(body);
}

/// The other valid encoding of a signature, which anyone can compute.
pub fn negate_s(block: &mut Sealed) {
    let (r, s) = Signature::from_slice(&block.seal.signature).unwrap().split_scalars();
    block.seal.signature = Signature::from_scalars(r, -s).unwrap().to_bytes().into();
}
