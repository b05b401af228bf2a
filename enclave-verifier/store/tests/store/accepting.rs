use std::fs;

use sealtrace_evidence::{Fault, SealedBlock};
use sealtrace_store::{Offence, Outcome};

use crate::fixture::{Store, blocks, damage, provable, seal, sealer, vector};

#[test]
fn blocks_are_taken_in_order_and_twice_is_harmless() {
    let blocks = blocks(1, 7);
    let expected = Store::holding(&blocks);
    let mut store = Store::empty(expected.log);
    assert_eq!(store.accept(&blocks[1]), Outcome::Ahead);
    for block in &blocks {
        assert_eq!(store.accept(block), Outcome::Stored);
        assert_eq!((store.accept(block), store.accept(&blocks[0])), (Outcome::Duplicate, Outcome::Duplicate));
    }
    assert_eq!((store.head, store.read(0)), (expected.head, blocks.concat()));
}

#[test]
fn a_block_stored_without_its_head_is_not_stored_again() {
    let blocks = blocks(1, 2);
    let mut store = Store::holding(&blocks[..1]);
    let uncommitted = store.head;
    assert_eq!(store.accept(&blocks[1]), Outcome::Stored);
    store.head = uncommitted;
    assert_eq!(store.accept(&blocks[1]), Outcome::Duplicate);
    assert_eq!((store.head.blocks, store.read(0)), (2, blocks.concat()));
}

#[test]
fn what_a_stranger_can_make_is_refused_and_leaves_no_trace() {
    let (_, honest) = vector("valid");
    let names = [
        "high-s",
        "header-changed",
        "record-changed",
        "other-log",
        "other-keys",
        "other-keys-at-handover",
        "later-key-with-old-path",
    ];
    for name in names {
        let (vector, mut forged) = vector(name);
        let junk = forged.pop().unwrap();
        // Offered as the next block, and as one that the log already has.
        for stored in [forged.len().max(1), honest.len()] {
            let mut store = Store::holding(&honest[..stored]);
            let head = store.head;
            let Outcome::Refused(fault) = store.accept(&junk) else { panic!("{name} was not refused") };
            assert_eq!((fault.class(), store.head), (vector["expect"].as_str().unwrap(), head), "{name}");
            assert_eq!(
                (store.read(0), fs::read_dir(store.dir()).unwrap().count()),
                (honest[..stored].concat(), 1)
            );
        }
    }
}

#[test]
fn no_mixture_of_public_blocks_passes_for_a_forgery() {
    let honest = blocks(1, 8);
    let decode = |bytes| SealedBlock::decode(bytes).unwrap();
    let mut store = Store::holding(&honest);
    for (old, later) in (0..8).flat_map(|old| (0..8).map(move |later| (old, later))).filter(|(a, b)| a != b) {
        let [mut renumbered, mut rekeyed] = [decode(&honest[later]), decode(&honest[old])];
        renumbered.seal.header.number = old as u64;
        rekeyed.seal.key = renumbered.seal.key.clone();
        let mut resigned = rekeyed.clone();
        resigned.seal.signature = renumbered.seal.signature;
        for junk in [renumbered, rekeyed, resigned] {
            assert!(matches!(store.accept(&junk.encode()), Outcome::Refused(_)), "{old}, {later}");
        }
    }
    assert_eq!(fs::read_dir(store.dir()).unwrap().count(), 1);
}

#[test]
fn an_old_block_signed_with_a_later_key_is_kept_as_proof() {
    let (_, honest) = vector("valid");
    for name in ["later-key-with-its-path", "later-batch"] {
        let (forged, mut store) = (vector(name).1.pop().unwrap(), Store::holding(&honest));
        for _ in 0..2 {
            let accepted = store.upload(std::slice::from_ref(&forged), None, b"");
            assert_eq!((accepted.outcome, accepted.growth.head.blocks), (Outcome::Forged, 7), "{name}");
        }
        let [proof] = &store.assert_intact().proofs[..] else { panic!("{name} is not kept once") };
        assert_eq!(
            (proof.offence, fs::read(store.dir().join(&proof.file)).unwrap()),
            (Offence::Forged, forged)
        );
    }
}

#[test]
fn an_upload_is_stored_up_to_its_first_bad_block() {
    let mut blocks = blocks(1, 6);
    let mut store = Store::holding(&blocks[..2]);
    *blocks[4].last_mut().unwrap() ^= 1;
    let accepted = store.upload(&blocks, None, b"");
    assert_eq!((accepted.outcome, accepted.stopped_at), (Outcome::Refused(Fault::BodyHash), Some(4)));
    assert_eq!(accepted.growth.blocks.iter().map(|note| note.number).collect::<Vec<_>>(), [2, 3]);
    assert_eq!((store.read(0), store.assert_intact().unacknowledged_bytes), (blocks[..4].concat(), 0));
}

#[test]
fn another_branch_is_kept_up_to_a_limit() {
    let mut store = Store::holding(&blocks(1, 1));
    let (mut clone, mut noise) = (sealer(1), vec![0; 1 << 20]);
    fastrand::Rng::with_seed(5).fill(&mut noise);
    let branch: Vec<_> = (0..18).map(|_| seal(&mut clone, &[&noise]).encode()).collect();
    for end in [2, 10, 18, 18] {
        assert_eq!(store.upload(&branch[..end], None, b"").proof.unwrap().block, 0);
    }
    let files = fs::read_dir(store.dir().join("conflicts")).unwrap();
    let kept: u64 = files.map(|file| file.unwrap().metadata().unwrap().len()).sum();
    assert_eq!(kept as usize, branch[..15].concat().len());
    let report = store.assert_intact();
    assert_eq!((report.proofs.len(), report.damaged_proofs.len()), (1, 0));
}

#[test]
fn an_agent_cannot_seal_as_the_server() {
    let (vector, blocks) = vector("valid-server");
    let mut store = Store::empty(vector["log_id"].as_str().unwrap().parse().unwrap());
    assert_eq!(store.accept(&blocks[0]), Outcome::Refused(Fault::Unsupported));
}

#[test]
fn a_second_branch_is_a_conflict_and_both_are_kept() {
    let ((_, honest), (_, branch)) = (vector("valid"), vector("valid-other-branch"));
    let mut store = Store::holding(&honest[..2]);
    for block in [&branch[1], &branch[1], &branch[2]] {
        assert_eq!(store.accept(block), Outcome::Conflict);
    }
    assert_eq!(store.accept(&honest[2]), Outcome::Stored);
    let [proof] = &store.assert_intact().proofs[..] else { panic!("one branch is one proof") };
    assert_eq!((proof.block, fs::read_dir(store.dir().join("conflicts")).unwrap().count()), (1, 2));

    store.recorded.proofs.push(proof.id);
    fs::write(store.dir().join(&proof.file), &branch[1][1..]).unwrap();
    let report = store.verify();
    assert_eq!((report.damaged_proofs, report.missing_proofs), (vec![proof.file.clone()], vec![proof.id]));
}

#[test]
fn a_log_goes_on_after_its_last_segment_was_cut() {
    let blocks = blocks(1, 5);
    let mut store = Store::holding(&blocks[..4]);
    store.write(0, &blocks[..3].concat());
    assert_eq!(store.accept(&blocks[4]), Outcome::Stored);
    let report = store.verify();
    assert_eq!((damage(&report), provable(&report)), (vec![("missing", 3..4)], vec![0, 1, 2, 4]));
}
