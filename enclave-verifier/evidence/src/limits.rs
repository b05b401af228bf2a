//! Limits that keep a verifier's memory and time bounded, whatever it is given.

/// The longest record. A longer line continues in further records.
pub const MAX_RECORD_BYTES: usize = 1 << 20;
/// A writer closes a block once its records hold this many bytes...
pub const BLOCK_CLOSES_AT_BYTES: usize = 1 << 20;
/// ...or once it holds this many records.
pub const BLOCK_CLOSES_AT_RECORDS: usize = 1 << 16;
/// The largest body, stored or decompressed.
pub const MAX_BODY_BYTES: usize = 4 << 20;
/// A batch holds at most 2^16 keys.
pub const MAX_KEY_DEPTH: u8 = 16;
/// The longest encoded block.
pub const MAX_BLOCK_BYTES: usize = crate::Seal::MAX_LEN + MAX_BODY_BYTES;
