use std::fs;

use sealtrace_evidence::Kind;
use sealtrace_store::{CertifiedKeys, Error, StagedLog};

use crate::fixture::{Store, blocks, seal, sealer, vector};

#[test]
fn every_record_is_found_across_segments_and_empty_blocks() {
    let (mut sealer, mut random) = (sealer(1), fastrand::Rng::with_seed(3));
    let mut next_block = || {
        let first = sealer.chain().records;
        let records: Vec<_> = (first..first + random.u64(..3)).map(u64::to_be_bytes).collect();
        seal(&mut sealer, &records.iter().map(|record| &record[..]).collect::<Vec<_>>()).encode()
    };
    let blocks: Vec<_> = (0..40).map(|_| next_block()).collect();
    let store = Store::in_segments(&blocks.chunks(3).collect::<Vec<_>>());
    let reader = store.reader();
    for index in 0..store.head.records {
        let block = reader.block(reader.block_of(index).unwrap()).unwrap();
        assert_eq!(block.record(index), Some((Kind::LINE, &index.to_be_bytes()[..])));
    }
    assert!(matches!(reader.block_of(store.head.records), Err(Error::NoSuchRecord { .. })));
    assert!(matches!(reader.block(40), Err(Error::NoSuchBlock { .. })));
}

#[test]
fn a_large_log_rolls_over_to_a_new_segment() {
    let mut sealer = sealer(1);
    let mut store = Store::empty(sealer.log_id());
    let mut log = StagedLog::create(store.evidence(), store.log).unwrap();
    let mut noise = vec![0; 1 << 20];
    fastrand::Rng::with_seed(4).fill(&mut noise);
    for _ in 0..34 {
        log.append(&seal(&mut sealer, &[&noise])).unwrap();
    }
    store.head = log.finish().unwrap();
    assert_eq!(store.head.segment, 32);
    store.assert_intact();
    for number in [31, 32, 33] {
        assert_eq!(store.reader().block(number).unwrap().record(number), Some((Kind::LINE, &noise[..])));
    }
}

#[test]
fn a_reader_touches_only_the_segments_that_it_needs() {
    let blocks = blocks(1, 6);
    let store = Store::in_segments(&[&blocks[..3], &blocks[3..]]);
    fs::remove_file(store.segment(0)).unwrap();
    assert_eq!(store.reader().block(4).unwrap().header().number, 4);
    assert!(matches!(store.reader().block(1), Err(Error::Missing { number: 1, .. })));
}

#[test]
fn a_changed_header_or_body_is_not_read() {
    let blocks = blocks(1, 2);
    let store = Store::holding(&blocks);
    let (time, body) = (267, blocks[0].len() - 1);
    for (number, byte) in [(0, time), (0, body), (1, blocks[0].len() + time)] {
        let mut bytes = blocks.concat();
        bytes[byte] ^= 1;
        store.write(0, &bytes);
        assert!(matches!(store.reader().block(number), Err(Error::Damaged { .. })));
    }
}

#[test]
fn one_block_is_proven_through_the_handovers_before_it() {
    let (_, honest) = vector("valid");
    let store = Store::holding(&honest);
    let proven = |number| CertifiedKeys::new(store.log).proven_block(&store.reader(), number).is_ok();
    assert!((0..7).all(proven));

    // Block 1 certifies the keys of blocks 2 to 5.
    store.write(0, &[&vector("high-s").1[..], &honest[2..]].concat().concat());
    assert_eq!((0..7).filter(|&number| proven(number)).collect::<Vec<_>>(), [0]);
}

#[test]
fn a_block_under_a_forgers_keys_is_not_proven_even_with_a_matching_head() {
    let store = Store::holding(&vector("other-keys-at-handover").1);
    assert!(store.reader().block(2).is_ok());
    assert!(CertifiedKeys::new(store.log).proven_block(&store.reader(), 2).is_err());
}

#[test]
fn a_kept_reader_scans_only_what_is_new() {
    let blocks = blocks(1, 5);
    let mut store = Store::holding(&blocks[..3]);
    let mut reader = store.reader();
    reader.block(2).unwrap();
    store.upload(&blocks[3..], None, b"");
    // A scan from the start would stop at this.
    store.write(0, &[b"X", &blocks.concat()[1..]].concat());
    reader.grow(&store.head).unwrap();
    assert_eq!(reader.block(4).unwrap().header().number, 4);
    assert!(store.reader().block(4).is_err());
}
