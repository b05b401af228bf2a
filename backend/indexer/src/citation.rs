//! How an event's row lists its records.
//!
//! The first has columns of its own. Each further one is a varint: twice the zigzagged distance from the one
//! before, plus one if the number of another log follows. So most events share a few short lists.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Origin {
    pub log: u32,
    pub record: u64,
    pub serial: u32,
    /// The length of the sealed record.
    pub bytes: u32,
    pub is_binary: bool,
}

pub fn encode(first: Origin, rest: impl Iterator<Item = Origin>, bytes: &mut Vec<u8>) {
    let mut previous = first;
    // The lines of one JSON document, or of one of the probe's entries, all come from one record.
    for origin in rest {
        if origin == previous {
            continue;
        }
        let distance = origin.record.wrapping_sub(previous.record) as i64;
        let zigzag = ((distance << 1) ^ (distance >> 63)) as u64;
        push_varint(zigzag << 1 | u64::from(origin.log != previous.log), bytes);
        if origin.log != previous.log {
            push_varint(origin.log.into(), bytes);
        }
        previous = origin;
    }
}

/// Each record's log number and index.
pub fn cited_records(mut log: u32, mut record: u64, mut more: &[u8]) -> Vec<(u32, u64)> {
    let mut records = vec![(log, record)];
    while let Some(code) = take_varint(&mut more) {
        let zigzag = code >> 1;
        record = record.wrapping_add((zigzag >> 1) ^ (zigzag & 1).wrapping_neg());
        if code & 1 == 1 {
            log = take_varint(&mut more).unwrap_or_default() as u32;
        }
        if !records.contains(&(log, record)) {
            records.push((log, record));
        }
    }
    records
}

fn push_varint(number: u64, bytes: &mut Vec<u8>) {
    let mut buffer = [0; 10];
    bytes.extend_from_slice(postcard::to_slice(&number, &mut buffer).expect("ten bytes hold any number"));
}

fn take_varint(bytes: &mut &[u8]) -> Option<u64> {
    let (number, rest) = postcard::take_from_bytes(bytes).ok()?;
    *bytes = rest;
    Some(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_list_of_records_comes_back() {
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..2000 {
            let records: Vec<_> =
                (0..random.usize(1..8)).map(|_| (random.u32(..3), random.u64(..1 << 50))).collect();
            let mut origins =
                records.iter().map(|&(log, record)| Origin { log, record, ..Origin::default() });
            let (first, mut bytes) = (origins.next().unwrap(), Vec::new());
            encode(first, origins, &mut bytes);
            assert_eq!(cited_records(first.log, first.record, &bytes), records);
        }
    }
}
