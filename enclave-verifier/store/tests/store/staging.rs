use std::fs;

use sealtrace_store::{StagedLog, discard, publish, staged};

use crate::fixture::{Store, seal, sealer};

fn stage() -> (Store, StagedLog) {
    let mut sealer = sealer(1);
    let store = Store::empty(sealer.log_id());
    let mut log = StagedLog::create(store.evidence(), store.log).unwrap();
    log.append(&seal(&mut sealer, &[b"line"])).unwrap();
    (store, log)
}

fn is_empty(store: &Store) -> bool {
    fs::read_dir(store.evidence()).unwrap().next().is_none()
}

#[test]
fn an_abandoned_stage_leaves_nothing() {
    let (store, log) = stage();
    drop(log);
    assert!(is_empty(&store));
}

#[test]
fn a_killed_stage_is_found_and_discarded() {
    let (store, log) = stage();
    std::mem::forget(log);
    assert_eq!(staged(store.evidence()).unwrap(), [store.log]);
    discard(store.evidence(), store.log).unwrap();
    assert!(is_empty(&store));
}

#[test]
fn a_published_log_can_be_neither_discarded_nor_staged_again() {
    let (mut store, log) = stage();
    store.head = log.finish().unwrap();
    publish(store.evidence(), store.log).unwrap();
    assert!(StagedLog::create(store.evidence(), store.log).is_err());
    assert_eq!(staged(store.evidence()).unwrap(), []);
    discard(store.evidence(), store.log).unwrap();
    store.assert_intact();
}

#[test]
fn a_block_out_of_turn_is_not_written() {
    let (_store, mut log) = stage();
    assert!(log.append(&seal(&mut sealer(1), &[b"block 0 again"])).is_err());
    assert_eq!(log.finish().unwrap().blocks, 1);
}
