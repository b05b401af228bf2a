//! Records, their salted leaves, and the plain body that holds them:
//!
//! ```text
//! secret (32) | every record's bytes | for each record: kind (2), length (4)
//! ```
//!
//! The table comes last so that the text in between compresses as the original log would.

use alloc::vec::Vec;

use crate::{Hash, Header, merkle, sha256, wire::join};

pub const SECRET_LEN: usize = 32;
pub const TABLE_ENTRY_LEN: usize = 6;

pub type Secret = [u8; SECRET_LEN];
pub type Salt = [u8; 16];

/// What a record holds. A kind that a reader does not know still verifies, and is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Kind(pub u16);

impl Kind {
    /// One text line, with its terminator if it had one.
    pub const LINE: Self = Self(1);
    /// A piece of an oversized line. It continues in the next record; the last piece is a `LINE`.
    pub const LINE_PART: Self = Self(2);
    /// One JSON value, cut from an array or a pretty-printed file.
    pub const DOCUMENT: Self = Self(3);
    /// Bytes of a file as it was received.
    pub const CHUNK: Self = Self(4);
    /// What an import consists of.
    pub const MANIFEST: Self = Self(5);
    /// A [`crate::RunStatement`]: the first record of each run of a trusted core.
    pub const KEY: Self = Self(6);
    /// How far a source had been read. Only its writer interprets it.
    pub const POSITION: Self = Self(7);
    /// A [`crate::Gap`].
    pub const GAP: Self = Self(8);
    /// A [`crate::Lifecycle`] event.
    pub const LIFECYCLE: Self = Self(9);
    /// The audit rules and the kernel's audit settings in force, as JSON.
    pub const RULES: Self = Self(10);
    /// What the probe's records in the same block refer to: their time base, a thread or a kernel object.
    pub const REFERENT: Self = Self(11);
    /// A system call that the probe observed.
    pub const CALL: Self = Self(12);
    /// A process that was there before the probe.
    pub const SNAPSHOT: Self = Self(13);
    /// A template that the probe's records in the same block cite.
    pub const TEMPLATE: Self = Self(14);
    /// Instances of a template that the probe matched.
    pub const MATCH: Self = Self(15);
    /// Templates were loaded, activated, deactivated or unloaded; as JSON.
    pub const REDUCTION: Self = Self(16);
    /// A DCAP quote that binds the statement of the run that it is sealed in.
    pub const QUOTE: Self = Self(17);
    /// What a trusted core found when it audited a peer.
    pub const AUDIT: Self = Self(18);
    /// A TPM's word on its counter and on the log's head.
    pub const ANCHOR: Self = Self(19);
    /// A user-level monitor's start, counts or end; as JSON.
    pub const MONITOR: Self = Self(20);
    /// An event that such a monitor saw; as JSON.
    pub const MONITOR_EVENT: Self = Self(21);
    /// What a guest's tracer says besides the calls.
    pub const GUEST: Self = Self(22);
}

pub fn table_entry(kind: Kind, length: u32) -> [u8; TABLE_ENTRY_LEN] {
    join(&[&kind.0.to_be_bytes(), &length.to_be_bytes()])
}

/// The kind and length of each record in a table.
pub fn table_entries(table: &[u8]) -> impl Iterator<Item = (Kind, usize)> {
    table.as_chunks::<TABLE_ENTRY_LEN>().0.iter().map(|&[high, low, ref length @ ..]| {
        (Kind(u16::from_be_bytes([high, low])), u32::from_be_bytes(*length) as usize)
    })
}

/// The salt of the record at `position` in its block. The input fits one SHA-256 compression.
#[inline]
pub fn salt(secret: &Secret, position: u32) -> Salt {
    join(&[&sha256(&[&join::<37>(&[&[2], secret, &position.to_be_bytes()])])[..16]])
}

#[inline]
pub fn leaf(salt: &Salt, kind: Kind, bytes: &[u8]) -> Hash {
    sha256(&[&join::<19>(&[&[0], salt, &kind.0.to_be_bytes()]), bytes])
}

/// The leaves of a block's records, in order.
pub fn leaves<'a>(
    secret: &Secret,
    records: impl Iterator<Item = (Kind, &'a [u8])>,
) -> impl Iterator<Item = Hash> {
    records.zip(0..).map(|((kind, bytes), position)| leaf(&salt(secret, position), kind, bytes))
}

/// Shows that one record is in a block, and discloses nothing about the others.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecordProof {
    /// The record's index in the log.
    pub index: u64,
    pub salt: Salt,
    pub path: Vec<Hash>,
}

impl RecordProof {
    /// Whether the header commits to this record at this index. The header's seal is checked separately.
    pub fn proves(&self, header: &Header, kind: Kind, bytes: &[u8]) -> bool {
        self.index.checked_sub(header.first_record).is_some_and(|position| {
            let leaf = leaf(&self.salt, kind, bytes);
            merkle::root_from_path(leaf, position, header.record_count.into(), &self.path)
                == Some(header.root)
        })
    }
}
