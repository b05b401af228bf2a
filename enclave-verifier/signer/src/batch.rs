//! The seed chain, and the Merkle tree over one batch of its public keys.

use ecdsa::hazmat::sign_prehashed_rfc6979;
use p256::ecdsa::{Signature, SigningKey};
use p256::{NistP256, SecretKey};
use sealtrace_evidence::{Hash, KeyRecord, PublicKey, SignerKind, merkle, sha256};
use sha2::Sha256;
use zeroize::Zeroizing;

/// Yields one block's key and every later one, but no earlier one.
#[derive(Clone)]
pub struct Seed(
    // Boxed, so that moving a signer leaves no copy of its seed behind.
    pub Box<Zeroizing<Hash>>,
);

impl Seed {
    pub fn new(bytes: &Hash) -> Self {
        Self(Box::new(Zeroizing::new(*bytes)))
    }

    /// Overwrites the seed with the next block's.
    pub fn step(&mut self) {
        **self.0 = sha256(&[b"sealtrace seed\0\0", &self.0[..]]);
    }

    /// What `SigningKey::sign` does, without first deriving the public key, which would double the cost.
    pub fn sign(&self, message: &[u8]) -> Signature {
        let scalar = Zeroizing::new(self.secret_key().to_nonzero_scalar());
        sign_prehashed_rfc6979::<NistP256, Sha256>(&scalar, &sha256(&[message]), &[]).0
    }

    fn secret_key(&self) -> SecretKey {
        // One hash in 2^32 is not a valid scalar.
        let candidate = |attempt: u32| {
            let scalar =
                Zeroizing::new(sha256(&[b"sealtrace key\0\0\0", &self.0[..], &attempt.to_be_bytes()]));
            SecretKey::from_slice(&scalar[..]).ok()
        };
        (0..).find_map(candidate).expect("some hash is a valid scalar")
    }

    fn public_key(&self) -> PublicKey {
        let point = SigningKey::from(self.secret_key()).verifying_key().to_sec1_point(true);
        point.as_bytes().try_into().expect("a compressed P-256 point has 33 bytes")
    }
}

/// The public side of a batch, from some position to its end.
#[derive(Clone)]
pub struct Batch {
    pub record: KeyRecord,
    keys: Vec<PublicKey>,
    /// The tree in heap order: the root is node 1, and node `n` has the children `2n` and `2n + 1`.
    nodes: Vec<Hash>,
}

impl Batch {
    /// A new batch, whose first key comes from `seed`.
    pub fn generate(signer: SignerKind, depth: u8, first_block: u64, seed: &Seed) -> Self {
        Self::rebuild(KeyRecord { signer, depth, first_block, root: Hash::default() }, 0, seed, &[])
    }

    /// Recomputes `record`'s root and tree from the seed of the key at `position`, and that key's path.
    /// The keys before it are erased, but their path entries are all that later paths need of them.
    pub fn rebuild(mut record: KeyRecord, position: usize, seed: &Seed, path: &[Hash]) -> Self {
        let size = 1 << record.depth;
        let (mut keys, mut nodes) = (vec![[0; 33]; size], vec![Hash::default(); 2 * size]);
        let mut seed = seed.clone();
        for index in position..size {
            keys[index] = seed.public_key();
            nodes[size + index] = merkle::leaf(&keys[index]);
            seed.step();
        }
        for (level, sibling) in path.iter().enumerate() {
            let on_path = (size + position) >> level;
            if on_path % 2 == 1 {
                nodes[on_path - 1] = *sibling;
            }
        }
        for level in 0..record.depth {
            let first = (size + position) >> level;
            for parent in first / 2..size >> level {
                nodes[parent] = merkle::node(&nodes[2 * parent], &nodes[2 * parent + 1]);
            }
        }
        record.root = nodes[1];
        Self { record, keys, nodes }
    }

    pub fn public_key(&self, position: usize) -> PublicKey {
        self.keys[position]
    }

    pub fn path(&self, position: usize) -> Vec<Hash> {
        (0..self.record.depth).map(|level| self.nodes[((self.keys.len() + position) >> level) ^ 1]).collect()
    }
}
