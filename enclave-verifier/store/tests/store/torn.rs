use std::fs;

use sealtrace_store::{Outcome, recover};

use crate::fixture::{Store, blocks};

#[test]
fn a_write_torn_at_any_length_is_no_tampering() {
    let blocks = blocks(1, 2);
    let (store, bytes) = (Store::holding(&blocks[..1]), blocks.concat());
    for length in blocks[0].len()..bytes.len() {
        store.write(0, &bytes[..length]);
        assert_eq!(store.assert_intact().unacknowledged_bytes as usize, length - blocks[0].len());
        // Recovery syncs, which is too slow to do for every length.
        if length % 37 == 0 {
            assert_eq!(recover(store.evidence(), store.log, &store.head).unwrap().head, store.head);
            assert_eq!(store.read(0), blocks[0]);
        }
    }
    assert!(store.verify().other_files.is_empty());
}

#[test]
fn the_next_block_replaces_whatever_a_crash_left() {
    let blocks = blocks(1, 3);
    for (segment, tail) in [(0, &blocks[2][..99]), (0, &[0; 4096]), (2, &blocks[2][..99]), (2, &[])] {
        let mut store = Store::holding(&blocks[..2]);
        let kept = if segment == 0 { store.read(0) } else { vec![] };
        store.write(segment, &[&kept, tail].concat());
        store.assert_intact();
        assert_eq!(store.accept(&blocks[2]), Outcome::Stored);
        assert_eq!((store.read(0), store.assert_intact().unacknowledged_bytes), (blocks.concat(), 0));
        assert_eq!(fs::read_dir(store.dir()).unwrap().count(), 1);
    }
}

#[test]
fn a_torn_first_block_is_no_tampering() {
    let blocks = blocks(1, 1);
    let mut store = Store::empty(Store::holding(&blocks).log);
    store.write(0, &blocks[0][..300]);
    store.assert_intact();
    assert_eq!(store.accept(&blocks[0]), Outcome::Stored);
    store.assert_intact();
}

#[test]
fn blocks_that_a_rolled_back_head_lacks_are_adopted() {
    let blocks = blocks(1, 6);
    let store = Store::in_segments(&[&blocks[..3], &blocks[3..5], &blocks[5..]]);
    let old_head = Store::holding(&blocks[..1]).head;
    assert_eq!(recover(store.evidence(), store.log, &old_head).unwrap().head, store.head);
    store.assert_intact();
}

#[test]
fn a_tail_that_may_hold_evidence_is_set_aside() {
    let blocks = blocks(1, 3);
    let store = Store::holding(&blocks[..1]);
    let tail = [&blocks[1][1..], &blocks[2]].concat();
    store.write(0, &[&blocks[0][..], &tail].concat());
    assert_eq!(recover(store.evidence(), store.log, &store.head).unwrap().head, store.head);
    let kept = fs::read_dir(store.dir().join("set-aside")).unwrap().next().unwrap().unwrap();
    assert_eq!(fs::read(kept.path()).unwrap(), tail);
    assert_eq!(store.assert_intact().other_files, ["set-aside"]);
}
