use std::fs;

use sealtrace_evidence::Fault;
use sealtrace_store::Outcome;

use crate::fixture::{Store, blocks, damage, provable, vector};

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
        "cut-in-body",
        "wrong-tag",
        "other-log",
        "other-keys",
        "other-keys-at-handover",
        "later-key-with-its-path",
        "later-batch",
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
    let mut store = Store::holding(&honest[..1]);
    assert_eq!(store.accept(b""), Outcome::Refused(Fault::Truncated));
    assert_eq!(store.accept(&honest[1..3].concat()), Outcome::Refused(Fault::Malformed));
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
    let conflicts = store.assert_intact().conflicts;
    assert_eq!(conflicts.iter().map(|kept| kept.signed.unwrap().0).collect::<Vec<_>>(), [1, 2]);

    fs::write(store.dir().join(&conflicts[0].file), &branch[1][1..]).unwrap();
    assert_eq!(store.verify().conflicts[0].signed, None);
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
