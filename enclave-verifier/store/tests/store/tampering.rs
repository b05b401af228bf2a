use std::fs;

use sealtrace_evidence::SealedBlock;
use sealtrace_signer::{Signer, SoftwareSigner};
use sealtrace_store::recover;

use crate::fixture::{Store, block_at, blocks, damage, provable, vector};

#[test]
fn a_flipped_bit_at_any_byte_is_found_in_its_block() {
    let blocks = blocks(1, 3);
    let store = Store::holding(&blocks);
    store.assert_intact();
    for byte in 0..blocks.concat().len() {
        let mut bytes = blocks.concat();
        bytes[byte] ^= 1 << (byte % 8);
        store.write(0, &bytes);
        let (report, (number, offset)) = (store.verify(), block_at(&blocks, byte));
        let [found] = &report.damage[..] else { panic!("byte {byte}: {report:?}") };
        assert_eq!((&found.blocks, found.place.offset), (&(number..number + 1), offset), "byte {byte}");
        let provable = provable(&report);
        assert!(!provable.contains(&number) && (0..number).all(|earlier| provable.contains(&earlier)));
    }
}

#[test]
fn a_cut_at_any_length_is_found() {
    let blocks = blocks(1, 3);
    let (store, bytes) = (Store::holding(&blocks), blocks.concat());
    for length in 0..bytes.len() {
        store.write(0, &bytes[..length]);
        let (report, (number, offset)) = (store.verify(), block_at(&blocks, length));
        let lost: Vec<u64> = report.damage.iter().flat_map(|damage| damage.blocks.clone()).collect();
        assert_eq!((lost, report.damage[0].place.offset), ((number..3).collect(), offset), "length {length}");
        assert_eq!(provable(&report), Vec::from_iter(0..number));
    }
}

#[test]
fn bytes_put_in_or_taken_out_are_found_and_never_recovered_away() {
    let blocks = blocks(1, 4);
    let (store, bytes) = (Store::holding(&blocks), blocks.concat());
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..200 {
        let (at, junk) = (random.usize(..bytes.len() - 40), vec![0xee; random.usize(1..30)]);
        let changed = if random.bool() {
            [&bytes[..at], &junk, &bytes[at..]].concat()
        } else {
            [&bytes[..at], &bytes[at + junk.len()..]].concat()
        };
        store.write(0, &changed);
        assert_eq!(recover(store.evidence(), store.log, &store.head).unwrap().head, store.head);
        assert!(!store.verify().damage.is_empty(), "at {at}");
        assert_eq!(store.read(0), changed, "at {at}");
    }
}

fn rearranged(order: &[usize]) -> Store {
    let blocks = blocks(1, 6);
    let store = Store::holding(&blocks);
    store.write(0, &order.iter().flat_map(|&number| blocks[number].clone()).collect::<Vec<_>>());
    store
}

#[test]
fn a_removed_block_is_named_with_the_times_around_it() {
    let report = rearranged(&[0, 1, 2, 4, 5]).verify();
    assert_eq!(damage(&report), [("missing", 3..4)]);
    assert_eq!((report.damage[0].after, report.damage[0].before), (Some(2), Some(4)));
    assert_eq!(report.provable, [0..3, 4..6]);
    assert_eq!(damage(&rearranged(&[1, 2, 3, 4, 5]).verify()), [("missing", 0..1)]);
}

#[test]
fn without_a_handover_only_the_head_vouches_for_later_blocks() {
    let report = rearranged(&[0, 2, 3, 4, 5]).verify();
    assert_eq!(damage(&report), [("missing", 1..2)]);
    assert_eq!((provable(&report), report.vouched_by_head), (vec![0], Some(2..6)));
}

#[test]
fn swapped_and_repeated_blocks_are_named() {
    assert_eq!(
        damage(&rearranged(&[0, 1, 3, 2, 4, 5]).verify()),
        [("missing", 2..3), ("out-of-sequence", 2..3)]
    );
    assert_eq!(damage(&rearranged(&[0, 1, 2, 3, 5, 4]).verify()), [("missing", 4..5)]);
    assert_eq!(damage(&rearranged(&[0, 1, 2, 2, 3, 4, 5]).verify()), [("out-of-sequence", 2..3)]);
}

#[test]
fn a_misplaced_block_is_not_dated_by_the_block_before_it() {
    let report = rearranged(&[0, 1, 3, 2, 4, 5]).verify();
    let times: Vec<_> = report.damage.iter().map(|damage| (damage.after, damage.before)).collect();
    assert_eq!(times, [(Some(1), Some(3)), (None, Some(2))]);
}

#[test]
fn a_removed_segment_is_named() {
    let blocks = blocks(1, 6);
    for (name, lost) in [(0, 0..3), (3, 3..4), (4, 4..6)] {
        let store = Store::in_segments(&[&blocks[..3], &blocks[3..4], &blocks[4..]]);
        store.assert_intact();
        fs::remove_file(store.segment(name)).unwrap();
        let report = store.verify();
        assert_eq!(damage(&report), [("missing", lost)]);
        assert_eq!(report.damage[0].place.segment, format!("{name:012}.seg"));
    }
}

#[test]
fn segments_cannot_be_renamed_added_or_padded() {
    let blocks = blocks(1, 6);
    let store = || Store::in_segments(&[&blocks[..2], &blocks[2..5], &blocks[5..]]);
    let (renamed, added, padded) = (store(), store(), store());
    fs::rename(renamed.segment(2), renamed.segment(3)).unwrap();
    assert_eq!(damage(&renamed.verify()), [("misnamed-segment", 2..3)]);
    added.write(3, b"");
    assert_eq!(damage(&added.verify()), [("misnamed-segment", 3..4)]);
    padded.write(0, &[padded.read(0), vec![0]].concat());
    assert_eq!(damage(&padded.verify()), [("malformed", 2..3)]);
}

#[test]
fn a_removed_log_folder_is_missing_whole() {
    let store = Store::holding(&blocks(1, 3));
    fs::remove_dir_all(store.dir()).unwrap();
    let report = store.verify();
    assert_eq!((damage(&report), provable(&report)), (vec![("missing", 0..3)], vec![]));
}

#[test]
fn a_log_signed_again_with_other_keys_fails_even_with_a_matching_head() {
    let mut forger = SoftwareSigner::from_seed(sealtrace_evidence::SignerKind::Software, &[2; 32], 1);
    let mut previous = Default::default();
    let forge = |bytes: &Vec<u8>| {
        let mut block = SealedBlock::decode(bytes).unwrap();
        let header = &mut block.seal.header;
        (header.key_id, header.next_key_id, header.previous) =
            (forger.key().batch.id(), forger.next_key_id(), previous);
        previous = header.id();
        (block.seal.signature, block.seal.key) = (forger.sign(header).unwrap(), forger.key());
        forger.advance();
        block.encode()
    };
    let report = Store::holding(&blocks(1, 7).iter().map(forge).collect::<Vec<_>>()).verify();
    assert_eq!(damage(&report), [("uncertified-key", 0..7)]);
    assert_eq!((provable(&report), report.vouched_by_head), (vec![], None));
}

#[test]
fn keys_certified_after_a_break_in_prove_no_earlier_block() {
    let signer = |seed| SoftwareSigner::from_seed(sealtrace_evidence::SignerKind::Software, &[seed; 32], 1);
    let (mut stolen, backdated) = (signer(1), signer(2));
    stolen.advance();
    let (honest, invented) = (blocks(1, 2), blocks(2, 1));
    // The stolen key of block 1 hands over to a batch that claims to start at block 0.
    let mut handover = SealedBlock::decode(&honest[1]).unwrap();
    handover.seal.header.next_key_id = backdated.key().batch.id();
    handover.seal.signature = stolen.sign(handover.header()).unwrap();
    let mut forged = SealedBlock::decode(&invented[0]).unwrap();
    forged.seal.header.log_id = handover.header().log_id;
    forged.seal.signature = backdated.sign(forged.header()).unwrap();

    let mut store = Store::holding(&[honest[0].clone(), handover.encode()]);
    store.head.blocks += 1;
    store.write(0, &[handover.encode(), forged.encode()].concat());
    assert_eq!(provable(&store.verify()), [1]);
}

#[test]
fn another_whole_log_in_its_place_is_found() {
    let store = Store::holding(&blocks(1, 3));
    store.write(0, &blocks(2, 3).concat());
    assert_eq!(damage(&store.verify()), [("wrong-log", 0..3)]);
}

#[test]
fn another_branch_under_the_same_keys_does_not_match_the_head() {
    let store = Store::holding(&vector("valid").1[..3]);
    store.write(0, &vector("valid-other-branch").1.concat());
    assert_eq!(damage(&store.verify()), [("head-mismatch", 2..3)]);
}

#[test]
fn a_forged_block_among_honest_ones_is_found_with_its_class() {
    let (_, honest) = vector("valid");
    let names = [
        "high-s",
        "later-key-with-its-path",
        "later-key-with-old-path",
        "later-batch",
        "other-keys-at-handover",
        "early-handover",
        "previous-differs",
        "root-differs",
        "zstd-bomb",
        "unknown-version",
    ];
    for name in names {
        let (vector, forged) = vector(name);
        let (store, number) = (Store::holding(&honest), forged.len() as u64 - 1);
        store.write(0, &[&forged[..], &honest[forged.len()..]].concat().concat());
        let report = store.verify();
        let (class, blocks) = &damage(&report)[0];
        assert_eq!((*class, blocks.start), (vector["expect"].as_str().unwrap(), number), "{name}");
    }
}

#[test]
fn sealed_gaps_and_recoveries_are_reported() {
    let report = Store::holding(&vector("valid-gaps").1).assert_intact();
    let gaps: Vec<_> = report.gaps.listed.iter().map(|gap| (gap.block, gap.recovery, gap.lost)).collect();
    assert_eq!(gaps, [(1, false, Some(42)), (2, true, None)]);
}
