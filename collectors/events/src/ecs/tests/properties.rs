//! What an index relies on, checked on the fixtures and on seeded damage to them.

use std::collections::{BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use fastrand::Rng;
use serde_json::Value as Json;

use super::{events, fixtures, leaves};
use crate::ecs::{Activity, Actor, Derived, Value, document};
use crate::{Event, OwnedRecord, Record, Stamp};

type Terms = BTreeSet<(String, String)>;

#[rustfmt::skip]
const SPLINTERS: [&[u8]; 24] = [
    b" ", b"=", b"\"", b"'", b".", b"(", b")", b"{ ", b"}", b"\x1d", b"\xff", b"\x01", b"\\x80", b" msg='",
    b" pid=1", b" a0=ff", b" exit=-9223372036854775808", b" socket=1", b" socket.path=1", b" avc: {", b" op=",
    b" item=0", b" 99999999999999999999", b" key=",
];

/// The fixtures' events as they are, then damaged copies of them.
fn for_each_event(damaged: usize, mut check: impl FnMut(&Event<'_>)) {
    let logs = fixtures::logs();
    let whole: Vec<_> = logs.iter().flat_map(|(_, log)| events(log)).collect();
    whole.iter().for_each(|(stamp, records)| check(&Event::new(*stamp, records)));
    let pool: Vec<_> = whole.iter().flat_map(|(_, records)| records.iter().copied()).collect();
    let random = &mut Rng::with_seed(3);
    for _ in 0..damaged {
        let (stamp, records) = &whole[random.usize(..whole.len())];
        let mut owned: Vec<_> = records.iter().map(|record| Record::to_owned(*record)).collect();
        (0..random.usize(1..4)).for_each(|_| damage(&mut owned, &pool, random));
        check(&Event::new(*stamp, &owned.iter().map(OwnedRecord::as_record).collect::<Vec<_>>()));
    }
}

fn damage(records: &mut Vec<OwnedRecord>, pool: &[Record<'_>], random: &mut Rng) {
    let (index, other) = (random.usize(..records.len()), pool[random.usize(..pool.len())]);
    let body = &mut records[index].body;
    let at = random.usize(..=body.len());
    match random.u8(..8) {
        0 => body.truncate(at),
        1 => drop(body.drain(at..random.usize(at..=body.len()))),
        2 => records[index].kind = other.kind.into(),
        3 => records.insert(index, other.to_owned()),
        4 => random.shuffle(records),
        _ => drop(body.splice(at..at, SPLINTERS[random.usize(..SPLINTERS.len())].iter().copied())),
    }
}

fn terms(fields: impl FnOnce(&mut dyn FnMut(&str, Value<'_>))) -> Terms {
    let mut terms = Terms::new();
    fields(&mut |field, value| terms.extend([(field.into(), value.to_string())]));
    terms
}

fn shared_terms(event: &Event<'_>) -> [(u64, Terms); 2] {
    let (actor, activity) = (Actor::of(event), Activity::of(event, Derived::default()));
    [
        (hash(actor), terms(|mut sink| actor.fields(&mut sink))),
        (hash(activity), terms(|mut sink| activity.fields(&mut sink))),
    ]
}

fn column_terms(event: &Event<'_>) -> Terms {
    let call = event.call.unwrap_or_default();
    let arguments = call.args.iter().enumerate();
    let mut columns = vec![
        ("event.sequence".into(), Some(event.stamp.serial.to_string())),
        ("auditd.sequence".into(), Some(event.stamp.serial.to_string())),
        ("process.pid".into(), call.pid.map(|pid| pid.to_string())),
        ("process.parent.pid".into(), call.ppid.map(|pid| pid.to_string())),
        ("auditd.data.exit".into(), call.exit.filter(|_| !call.failed()).map(|exit| exit.to_string())),
    ];
    columns.extend(
        arguments
            .map(|(index, word)| (format!("auditd.data.a{index}"), word.map(|word| format!("{word:x}")))),
    );
    columns.into_iter().filter_map(|(field, value)| Some((field, value?))).collect()
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

#[test]
fn a_document_shows_exactly_what_can_be_searched() {
    for_each_event(6000, |event| {
        let mut document = document(event, Derived::default());
        assert!(document.remove("@timestamp").is_some() && document.remove("message").is_some());
        let mut shown = Terms::new();
        for (field, value) in leaves(&document) {
            for value in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
                shown.insert((
                    field.clone(),
                    value.as_str().map_or_else(|| Json::to_string(value), Into::into),
                ));
            }
        }
        // A PATH record with no pairs is an empty object.
        shown.retain(|(field, _)| field != "auditd.paths");
        let mut indexed = column_terms(event);
        indexed.extend(shared_terms(event).into_iter().flat_map(|(_, terms)| terms));
        let difference: Vec<_> = shown.symmetric_difference(&indexed).collect();
        assert!(difference.is_empty(), "{difference:?} in {document:?}");
    });
}

#[test]
fn equal_hashes_mean_equal_fields() {
    let mut known: [HashMap<u64, Terms>; 2] = Default::default();
    let mut repeats = 0;
    for_each_event(6000, |event| {
        for (known, (hash, terms)) in known.iter_mut().zip(shared_terms(event)) {
            if let Some(earlier) = known.insert(hash, terms.clone()) {
                assert_eq!(earlier, terms);
                repeats += usize::from(!terms.is_empty());
            }
        }
    });
    assert!(repeats > 500, "only {repeats} were compared");
}

#[test]
fn what_changes_with_every_call_is_not_hashed() {
    let hashes = |serial: u32, call: &str| {
        let records =
            [Record::new(b"SYSCALL", call.as_bytes()), Record::new(b"PROCTITLE", b"proctitle=\"x\"")];
        shared_terms(&Event::new(Stamp { millis: serial.into(), serial }, &records)).map(|(hash, _)| hash)
    };
    let call = |number: u32, name: &str, changing: u32| {
        let numbers = format!("exit={changing} a0={changing} a3={changing} ppid={changing} pid={changing}");
        format!(
            "arch=c000003e syscall={number} success=yes {numbers} uid=0\x1dARCH=x86_64 SYSCALL={name} UID=\"root\""
        )
    };
    let read = hashes(1, &call(0, "read", 3));
    assert_eq!(hashes(2, &call(0, "read", 4)), read);
    let write = hashes(1, &call(1, "write", 3));
    assert!(write[0] == read[0] && write[1] != read[1]);
}

#[test]
fn the_order_of_a_calls_records_does_not_matter() {
    for_each_event(0, |event| {
        let mut kinds: Vec<_> =
            event.records.iter().filter(|record| !record.is("PATH")).map(|record| record.kind).collect();
        kinds.sort();
        if kinds.windows(2).all(|pair| pair[0] != pair[1]) {
            let reversed: Vec<_> = event.records.iter().rev().copied().collect();
            let reversed = document(&Event::new(event.stamp, &reversed), Derived::default());
            assert_eq!(reversed, document(event, Derived::default()));
        }
    });
}
