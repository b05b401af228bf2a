use sealtrace_events::probe::Detail;

use super::*;
use crate::messages::kind;

const TID: u32 = 7;

fn decoder() -> Decoder {
    let mut decoder = Decoder::default();
    decoder.remember(Arc::new(Task { pid: TID, tid: TID, ..Task::default() }));
    decoder
}

fn object(id: u64) -> Vec<u8> {
    let mut message = vec![kind::OBJECT; 1];
    message.resize(8, 0);
    message.extend([id, id].iter().flat_map(|field| field.to_ne_bytes()));
    message.resize(56, 0);
    message
}

/// A call on descriptor 3 that takes a nanosecond.
fn call(name: &str, flags: u8, entered: u64, object: u64) -> Vec<u8> {
    let mut message = vec![kind::CALL, flags];
    message.extend(calls::indexes(name).next().unwrap().to_ne_bytes());
    message.extend(TID.to_ne_bytes());
    message.extend(
        [0, entered, entered + 1, 3, 3, 0, 0, 0, object, 0].iter().flat_map(|field| field.to_ne_bytes()),
    );
    message
}

fn part(kind: u16, number: i32, value: u64, text: &[u8]) -> Vec<u8> {
    let length = (text.len() as u16).to_ne_bytes();
    let mut part =
        [&kind.to_ne_bytes()[..], &length, &number.to_ne_bytes(), &value.to_ne_bytes(), text].concat();
    part.resize(part.len().next_multiple_of(8), 0);
    part
}

fn inodes(call: &SystemCall) -> Vec<u64> {
    call.descriptors.iter().map(|(_, object)| object.inode).collect()
}

#[test]
fn a_contested_call_lists_what_was_swapped_in_while_it_ran() {
    let mut decoder = decoder();
    (1..=4).for_each(|id| decoder.define_object(&object(id)).unwrap());
    for (entered, number, id) in [(10, 3, 2), (21, 3, 3), (22, 9, 4), (23, 3, 1)] {
        let swap = [call("dup3", CallHead::SHARED_TABLE, entered, 0), part(Part::MADE, number, id, b"")];
        decoder.call(&swap.concat()).unwrap();
    }
    let write = decoder.call(&call("write", CallHead::CONTESTED, 20, 1)).unwrap().unwrap();
    assert_eq!((inodes(&write), write.details), (vec![1, 3], vec![Detail::Incomplete("descriptor".into())]));
}

#[test]
fn a_definition_lasts_through_the_next_epoch() {
    let mut decoder = decoder();
    (1..=DEFINITIONS_AN_EPOCH as u64).for_each(|id| decoder.define_object(&object(id)).unwrap());
    assert!(!decoder.wants_new_epoch());
    decoder.call(&call("read", 0, SHORTEST_EPOCH_NANOS, 1)).unwrap();
    assert!(decoder.wants_new_epoch());

    let (task, first) = (decoder.task(TID).unwrap(), decoder.object(1).unwrap());
    decoder.begin_epoch(SHORTEST_EPOCH_NANOS);
    decoder.define_object(&object(1)).unwrap();
    decoder.remember(task);
    assert!(decoder.object(2).is_some() && !decoder.wants_new_epoch());
    decoder.begin_epoch(2 * SHORTEST_EPOCH_NANOS);
    assert!(Arc::ptr_eq(&first, &decoder.object(1).unwrap()));
    let read = decoder.call(&call("read", 0, 0, 2)).unwrap().unwrap();
    assert_eq!((inodes(&read), read.details), (vec![], vec![Detail::Incomplete("object".into())]));
}

#[test]
fn no_parts_cause_a_panic() {
    let (mut decoder, mut random) = (decoder(), fastrand::Rng::with_seed(5));
    decoder.define_object(&object(1)).unwrap();
    let heads = ["renameat2", "execve", "accept4", "write"].map(|name| call(name, 0, 0, 1));
    let mut decoded = 0;
    for _ in 0..5000 {
        let mut message = random.choice(&heads).unwrap().clone();
        message[1] = random.u8(..);
        for _ in 0..random.usize(..5) {
            let text: Vec<_> = (0..random.usize(..40)).map(|_| random.choice(*b"/.a\0").unwrap()).collect();
            message.extend(part(random.u16(..18), random.i32(-1..3), random.u64(..3), &text));
        }
        message.truncate(random.usize(..4 * message.len()));
        decoded += u32::from(decoder.call(&message).is_ok());
    }
    assert!((1000..4000).contains(&decoded), "{decoded}");
}
