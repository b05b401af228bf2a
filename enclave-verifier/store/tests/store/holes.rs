//! The batches of keys end at blocks 1, 5, 13 and 29.
#![allow(clippy::single_range_in_vec_init)]

use std::fs;

use sealtrace_evidence::SealedBlock;
use sealtrace_store::{
    Cause, CertifiedKeys, Error, Outcome, Pruning, finish_pruning, recover, segment_spans,
};

use crate::fixture::{Store, blocks, damage, provable, seal, sealer};

fn bridge(blocks: &[Vec<u8>], numbers: &[usize]) -> Vec<u8> {
    numbers.iter().flat_map(|&number| SealedBlock::decode(&blocks[number]).unwrap().seal.encode()).collect()
}

/// Blocks 0-3 and 15-16, with the rest lost.
fn bridged(blocks: &[Vec<u8>]) -> Store {
    let mut store = Store::holding(&blocks[..4]);
    assert_eq!(store.upload(&blocks[15..17], Some(4), &bridge(blocks, &[1, 5, 13])).outcome, Outcome::Stored);
    store
}

fn in_threes(blocks: &[Vec<u8>]) -> Store {
    Store::in_segments(&blocks.chunks(3).collect::<Vec<_>>())
}

/// Verification, reading and citation agree that these blocks, of one record each, are there and no others.
fn assert_holds(store: &Store, stored: &[u64], cause: Cause) {
    let (report, reader) = (store.verify(), store.reader());
    assert_eq!((damage(&report), provable(&report)), (vec![], stored.to_vec()));
    for ranges in [reader.stored(), reader.stored_records()] {
        assert_eq!(ranges.unwrap().into_iter().flatten().collect::<Vec<_>>(), stored);
    }
    for number in 0..store.head.blocks {
        let proven = CertifiedKeys::new(store.log).proven_block(&reader, number);
        for found in [reader.block_of(number), proven.map(|block| block.header().number)] {
            match found {
                Ok(found) => assert!(found == number && stored.contains(&number)),
                Err(Error::Absent { cause: told, .. }) => assert!(told == cause && !stored.contains(&number)),
                Err(error) => panic!("{error}"),
            }
        }
    }
}

#[test]
fn a_log_goes_on_past_lost_blocks() {
    let blocks = blocks(1, 18);
    let mut store = bridged(&blocks);
    assert_eq!(store.accept(&blocks[17]), Outcome::Stored);
    assert_holds(&store, &[0, 1, 2, 3, 15, 16, 17], Cause::Lost);
    assert_eq!(store.upload(&blocks, Some(4), b"").outcome, Outcome::Duplicate);
    assert_holds(&store, &[0, 1, 2, 3, 15, 16, 17], Cause::Lost);

    let mut headless = Store::empty(store.log);
    assert_eq!(headless.upload(&blocks[1..3], Some(0), b"").outcome, Outcome::Stored);
    assert_holds(&headless, &[1, 2], Cause::Lost);
}

#[test]
fn a_hole_needs_every_handover_and_must_start_at_the_head() {
    let (strangers, blocks) = (blocks(2, 16), blocks(1, 16));
    let (mut store, whole) = (Store::holding(&blocks[..4]), bridge(&blocks, &[5, 13]));
    let mut flipped = whole.clone();
    flipped[300] ^= 1;
    let bad = [&[][..], &[5], &[13], &[13, 5], &[5, 5, 13]].map(|numbers| bridge(&blocks, numbers));
    for bridge in bad.into_iter().chain([flipped, bridge(&strangers, &[5, 13]), whole[1..].to_vec()]) {
        assert_eq!(store.upload(&blocks[15..], Some(4), &bridge).outcome, Outcome::Ahead);
    }
    for lacks_from in [None, Some(0), Some(3), Some(5)] {
        assert_eq!(store.upload(&blocks[15..], lacks_from, &whole).outcome, Outcome::Ahead);
    }
    assert_eq!((store.head.blocks, fs::read_dir(store.dir()).unwrap().count()), (4, 1));
}

#[test]
fn a_hole_that_the_ledger_does_not_excuse_is_damage() {
    let mut store = bridged(&blocks(1, 17));
    let excused = fs::read(store.hole(4)).unwrap();
    for byte in (0..170).chain((170..excused.len()).step_by(29)) {
        let mut bytes = excused.clone();
        bytes[byte] ^= 1;
        fs::write(store.hole(4), bytes).unwrap();
        assert_eq!(damage(&store.verify())[0].0, "unrecorded-hole", "byte {byte}");
    }
    fs::remove_file(store.hole(4)).unwrap();
    assert_eq!(damage(&store.verify()), [("missing", 4..15)]);

    fs::write(store.hole(4), excused).unwrap();
    store.recorded.holes.clear();
    let report = store.verify();
    assert_eq!(damage(&report), [("unrecorded-hole", 4..15), ("missing", 4..15)]);
    assert_eq!(report.provable, [0..4, 15..17]);
}

#[test]
fn stolen_keys_cannot_replace_the_block_before_a_hole() {
    let mut thief = sealer(1);
    let mut blocks: Vec<_> = (0..3).map(|_| seal(&mut thief, &[b"a"]).encode()).collect();
    let mut host = sealtrace_signer::Sealer::restore(&thief.save()).unwrap();
    blocks.extend((3..17).map(|_| seal(&mut host, &[b"a"]).encode()));
    let store = bridged(&blocks);
    store.write(0, &[blocks[..3].concat(), seal(&mut thief, &[b"b"]).encode()].concat());
    assert_eq!(damage(&store.verify()), [("rewritten", 3..4)]);
    assert!(matches!(store.reader().block(3), Err(Error::Damaged { .. })));
}

#[test]
fn a_crash_while_bridging_loses_nothing_and_is_no_tampering() {
    let blocks = blocks(1, 17);
    let mut store = bridged(&blocks);
    let (committed, digests) = (store.head, std::mem::take(&mut store.recorded.holes));
    store.head = Store::holding(&blocks[..4]).head;
    store.assert_intact();
    let growth = recover(store.evidence(), store.log, &store.head).unwrap();
    assert_eq!((growth.head, growth.blocks.len()), (committed, 2));
    assert!(digests.contains(&growth.lost[0].digest));

    // With no whole block after it, the hole never was.
    store.write(15, &blocks[15][..99]);
    assert_eq!(store.upload(&blocks[4..], None, b"").outcome, Outcome::Stored);
    store.assert_intact();
    assert_eq!(fs::read_dir(store.dir()).unwrap().count(), 1);
}

#[test]
fn any_choice_of_segments_can_be_pruned() {
    let blocks = blocks(1, 16);
    for chosen in [&[0][..], &[1], &[0, 1, 2], &[0, 2], &[3, 1], &[4], &[0, 1, 2, 3, 4]] {
        let mut store = in_threes(&blocks[..15]);
        chosen.iter().for_each(|at| store.plan(3 * at..3 * at + 3).carry_out().unwrap());
        let mut stored: Vec<_> = (0..15).filter(|number| !chosen.contains(&(number / 3))).collect();
        assert_holds(&store, &stored, Cause::Pruned);
        assert_eq!(store.upload(&blocks, None, b"").growth.blocks.len(), 1);
        stored.push(15);
        assert_holds(&store, &stored, Cause::Pruned);
    }
}

#[test]
fn pruning_beside_lost_blocks_keeps_both_holes_sound() {
    let mut store = bridged(&blocks(1, 17));
    let spans = segment_spans(store.evidence(), store.log, &store.head).unwrap();
    assert_eq!(spans, [0..4, 15..17]);
    spans.into_iter().for_each(|span| store.plan(span).carry_out().unwrap());
    let report = store.verify();
    assert_eq!((damage(&report), report.pruned), (vec![], vec![0..4, 15..17]));
}

#[test]
fn an_interrupted_pruning_verifies_and_is_finished_without_losing_new_blocks() {
    let blocks = blocks(1, 7);
    let mut store = in_threes(&blocks[..6]);
    let plan = store.plan(3..6);
    store.assert_intact();
    plan.carry_out().unwrap();
    store.write(3, &blocks[3..6].concat());
    assert_eq!(store.accept(&blocks[6]), Outcome::Stored);
    assert_holds(&store, &[0, 1, 2, 6], Cause::Pruned);

    finish_pruning(store.evidence(), store.log, &Default::default()).unwrap();
    assert!(store.segment(3).exists());
    finish_pruning(store.evidence(), store.log, &store.recorded.holes).unwrap();
    assert!(!store.segment(3).exists());
    assert_holds(&store, &[0, 1, 2, 6], Cause::Pruned);
}

#[test]
fn a_reader_that_was_open_says_that_blocks_were_pruned() {
    let mut store = in_threes(&blocks(1, 9));
    let reader = store.reader();
    reader.block(7).unwrap();
    store.plan(3..6).carry_out().unwrap();
    assert!(matches!(reader.block(4), Err(Error::Absent { cause: Cause::Pruned, .. })));
    reader.block(2).unwrap();
}

#[test]
fn damage_is_never_pruned_away() {
    let blocks = blocks(1, 6);
    let (store, bytes) = (in_threes(&blocks), blocks[..3].concat());
    let flipped = |at: usize| [&bytes[..at], &[!bytes[at]], &bytes[at + 1..]].concat();
    for damaged in [flipped(300), flipped(bytes.len() - 1), blocks[..2].concat(), [&bytes[..], b"x"].concat()]
    {
        store.write(0, &damaged);
        assert!(Pruning::plan(store.evidence(), store.log, &store.head, 0..3).is_err());
    }
}
