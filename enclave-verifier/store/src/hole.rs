//! What stands in for blocks that were lost or pruned: where the log was before and after them, and the
//! seals that hand its keys over in between.
//!
//! ```text
//! tag (16) | version (1) | cause (1) | length (8)
//! first block (8) | first record (8) | previous (32)
//! blocks (8) | records (8) | last id (32) | next key id (32) | seals
//! ```

use std::ops::Range;

use sealtrace_evidence::limits::{MAX_BODY_BYTES, MAX_KEY_DEPTH};
use sealtrace_evidence::{BlockId, Chain, Fault, Header, KeyId, LogId, Seal, sha256};

use crate::error::At;
use crate::segment::{self, LogDir};
use crate::{Error, Result, durable};

const TAG_AND_VERSION: &[u8; 17] = b"sealtrace hole\0\0\x01";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Cause {
    /// The host no longer had the blocks when the server asked for them.
    Lost = 1,
    Pruned = 2,
}

impl Cause {
    pub(crate) fn explain(self) -> &'static str {
        match self {
            Self::Lost => "were lost before they were stored here; run `sealtrace verify`",
            Self::Pruned => "were pruned; `sealtrace ledger list --kind log.prune` says when, and by whom",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Hole {
    pub cause: Cause,
    /// The bytes that the blocks took here.
    pub length: u64,
    pub first_block: u64,
    pub first_record: u64,
    /// The id of the block before the hole.
    pub previous: BlockId,
    pub after: Chain,
    /// Each handover in the hole, and in a pruned one the last block's seal too.
    pub seals: Vec<Seal>,
}

impl Hole {
    /// The blocks between `chain` and a later header. `bridge` may hold seals that are not needed.
    pub fn lost(chain: &Chain, bridge: &[u8], next: &Header) -> Result<Self, Fault> {
        let mut seals = decode_seals(bridge)?;
        seals.retain(|seal| {
            (chain.blocks..next.number).contains(&seal.header.number) && hands_over(&seal.header)
        });
        let hole = Self {
            cause: Cause::Lost,
            length: 0,
            first_block: chain.blocks,
            first_record: chain.records,
            previous: chain.last_id,
            after: before(next),
            seals,
        };
        hole.check(chain).map(|()| hole)
    }

    /// Checks that the hole starts where `chain` ends, and that its seals certify the keys after it.
    pub fn check(&self, chain: &Chain) -> Result<(), Fault> {
        if (self.first_block, self.first_record, self.previous)
            != (chain.blocks, chain.records, chain.last_id)
        {
            return Err(Fault::BrokenLink);
        }
        // A host cannot run the counters up further than real blocks would have.
        let blocks = self.after.blocks - self.first_block;
        let records = self.after.records.checked_sub(self.first_record).ok_or(Fault::BrokenLink)?;
        if blocks > (self.seals.len() as u64 + 1) << MAX_KEY_DEPTH
            || records > blocks.saturating_mul(MAX_BODY_BYTES as u64)
        {
            return Err(Fault::OverLimit);
        }
        let (mut key, mut earliest) = (chain.next_key_id, chain.blocks);
        for seal in &self.seals {
            seal.check()?;
            match &seal.header {
                header if header.log_id != chain.log_id => return Err(Fault::WrongLog),
                header if !(earliest..self.after.blocks).contains(&header.number) => {
                    return Err(Fault::OutOfSequence);
                }
                header if header.key_id != key => return Err(Fault::UncertifiedKey),
                header => (key, earliest) = (header.next_key_id, header.number + 1),
            }
        }
        match self.boundary() {
            _ if key != self.after.next_key_id => Err(Fault::UncertifiedKey),
            Some(seal) if Chain::after(&seal.header) != self.after => Err(Fault::BrokenLink),
            _ => Ok(()),
        }
    }

    pub fn blocks(&self) -> Range<u64> {
        self.first_block..self.after.blocks
    }

    /// The seal of the hole's last block, if that is kept.
    pub fn boundary(&self) -> Option<&Seal> {
        self.seals.last().filter(|seal| seal.header.number + 1 == self.after.blocks)
    }

    /// What the ledger records, and so excuses these bytes and no others.
    pub fn digest(&self) -> String {
        segment::hex(&sha256(&[&self.encode()]))
    }

    pub fn absent(&self) -> Error {
        Error::Absent { log: self.after.log_id, blocks: self.blocks(), cause: self.cause }
    }

    pub fn read(dir: &LogDir, first_block: u64) -> Result<Self> {
        let hole = Self::decode(dir.log, &segment::read_file(&dir.hole(first_block))?);
        hole.and_then(
            |hole| if hole.first_block == first_block { Ok(hole) } else { Err(Fault::OutOfSequence) },
        )
        .map_err(|fault| Error::Damaged { log: dir.log, number: first_block, fault })
    }

    pub fn write(&self, dir: &LogDir) -> Result<()> {
        let path = dir.hole(self.first_block);
        durable::create_dir(&dir.path).and_then(|()| durable::replace(&path, &self.encode())).at(&path)
    }

    fn encode(&self) -> Vec<u8> {
        let fields: [&[u8]; 10] = [
            TAG_AND_VERSION,
            &[self.cause as u8],
            &self.length.to_be_bytes(),
            &self.first_block.to_be_bytes(),
            &self.first_record.to_be_bytes(),
            &self.previous.0,
            &self.after.blocks.to_be_bytes(),
            &self.after.records.to_be_bytes(),
            &self.after.last_id.0,
            &self.after.next_key_id.0,
        ];
        let mut bytes = fields.concat();
        bytes.extend(self.seals.iter().flat_map(Seal::encode));
        bytes
    }

    pub fn decode(log_id: LogId, bytes: &[u8]) -> Result<Self, Fault> {
        let rest = &mut bytes.strip_prefix(TAG_AND_VERSION).ok_or(Fault::Malformed)?;
        let hole = Self {
            cause: match take(rest)? {
                [1] => Cause::Lost,
                [2] => Cause::Pruned,
                _ => return Err(Fault::Unsupported),
            },
            length: counter(rest)?,
            first_block: counter(rest)?,
            first_record: counter(rest)?,
            previous: BlockId(take(rest)?),
            after: Chain {
                log_id,
                blocks: counter(rest)?,
                records: counter(rest)?,
                last_id: BlockId(take(rest)?),
                next_key_id: KeyId(take(rest)?),
            },
            seals: decode_seals(rest)?,
        };
        if hole.blocks().is_empty() { Err(Fault::Malformed) } else { Ok(hole) }
    }
}

pub fn hands_over(header: &Header) -> bool {
    header.next_key_id != header.key_id
}

/// The log that a header says that it continues.
pub fn before(header: &Header) -> Chain {
    Chain {
        log_id: header.log_id,
        blocks: header.number,
        records: header.first_record,
        last_id: header.previous,
        next_key_id: header.key_id,
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], Fault> {
    let (field, rest) = bytes.split_first_chunk().ok_or(Fault::Truncated)?;
    *bytes = rest;
    Ok(*field)
}

fn counter(bytes: &mut &[u8]) -> Result<u64, Fault> {
    Some(u64::from_be_bytes(take(bytes)?)).filter(|&count| count < 1 << 63).ok_or(Fault::OverLimit)
}

fn decode_seals(mut bytes: &[u8]) -> Result<Vec<Seal>, Fault> {
    let mut seals = Vec::new();
    while !bytes.is_empty() {
        let seal = Seal::decode(bytes)?;
        bytes = &bytes[seal.encoded_len()..];
        seals.push(seal);
    }
    Ok(seals)
}
