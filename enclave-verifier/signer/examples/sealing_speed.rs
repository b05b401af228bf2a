//! How fast a log's lines are sealed, against bare SHA-256 over each of them. Prints JSON.
//!
//!     cargo run --release -p sealtrace-signer --example sealing_speed LOG
//!
//! Sealing is all that an agent does to a full block but compressing and syncing it: copying the records in,
//! salted leaves, the Merkle root, deriving keys, and the signature.

use std::error::Error;
use std::hint::black_box;
use std::time::{Duration, Instant};

use sealtrace_evidence::limits::MAX_RECORD_BYTES;
use sealtrace_evidence::{Flags, Kind, SignerKind, sha256};
use sealtrace_signer::{BlockBuilder, Sealer, now_micros};

/// These blocks derive the batches of 64 and 128 keys, which is one key each, as in a long log.
const BLOCKS: u64 = 192;

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("name an uncompressed log: sealing_speed LOG")?;
    let log = std::fs::read(&path).map_err(|error| format!("cannot read {path}: {error}"))?;
    let lines = log.split_inclusive(|&byte| byte == b'\n');
    let lines: Vec<_> = lines.flat_map(|line| line.chunks(MAX_RECORD_BYTES)).collect();
    if lines.is_empty() {
        return Err(format!("{path} is empty").into());
    }

    let (mut sealer, mut builder) = (Sealer::generate(SignerKind::Software)?, BlockBuilder::new());
    let (mut sealing, mut hashing, mut bytes) = (Duration::ZERO, Duration::ZERO, 0);
    let mut records = lines.iter().cycle();
    while sealer.chain().blocks < BLOCKS {
        // The two take turns, so a busy machine slows both alike. Only sealing finds the records uncached.
        let (same_records, started) = (records.clone(), Instant::now());
        while let Some(record) = (!builder.is_full()).then(|| records.next()).flatten() {
            builder.push(Kind::LINE, record)?;
        }
        let count = builder.len();
        black_box(sealer.seal(builder.finish_unstored()?, Flags::NONE, now_micros())?);
        sealing += started.elapsed();

        let started = Instant::now();
        for record in same_records.take(count) {
            black_box(sha256(&[record]));
            bytes += record.len();
        }
        hashing += started.elapsed();
    }

    let count = sealer.chain().records as f64;
    let result = serde_json::json!({
        "records": sealer.chain().records,
        "blocks": sealer.chain().blocks,
        "mean_record_bytes": (bytes as f64 / count).round(),
        "sealed_per_second": (count / sealing.as_secs_f64()).round(),
        "sha256_per_second": (count / hashing.as_secs_f64()).round(),
        "ratio": hashing.as_secs_f64() / sealing.as_secs_f64(),
    });
    println!("{result}");
    Ok(())
}
