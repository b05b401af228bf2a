use std::io::Write;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;

use sealtrace_monitor_client::wire::{self, Inbox, Malformed, Reply, Request, Wire, decode};
use sealtrace_monitor_client::{Action, Event, Ops, Processes, Rule, Spec};

use crate::random;

fn encoded(message: &impl Wire) -> Vec<u8> {
    let mut bytes = Vec::new();
    message.put(&mut bytes);
    bytes
}

fn survives<T: Wire + PartialEq + std::fmt::Debug>(message: T, rng: &mut fastrand::Rng) {
    let mut bytes = encoded(&message);
    assert!(decode::<T>(&bytes[..rng.usize(..bytes.len())]).is_err());
    assert_eq!(decode(&bytes), Ok(message));
    random::damage(rng, &mut bytes);
    if let Ok(other) = decode::<T>(&bytes) {
        assert_eq!(decode(&encoded(&other)), Ok(other));
    }
}

#[test]
fn messages_come_back_whole_and_damage_is_never_a_panic() {
    for mut rng in random::seeds() {
        survives(Request::Create(random::spec(&mut rng)), &mut rng);
        survives(Reply::Events(vec![random::event(&mut rng), random::event(&mut rng)]), &mut rng);
    }
}

/// Programs that were built on an older library send and expect just these bytes.
#[test]
fn version_1_keeps_its_layout() {
    let spec = Spec::new(!Processes::Pid(7)).name("n").rule(Rule::tree("/a", Ops::WRITE).droppable()).seal();
    let request =
        b"\0\x01\0\x01\0\0\0n\x08\x03\x07\0\0\0\x01\0\0\0\0\x02\0\0\0/a\x02\x02\0\0\0\x7f\0\0\0\0\x01\
        \0\x10\0\0\0\xe1\xf5\x05\0\0\0\0\x01\0";
    assert_eq!(encoded(&Request::Create(spec)), request);
    let mut event = Event::new(Action::Write, 2);
    (event.ops, event.pid, event.path) = (Ops::WRITE, Some(7), Some("/a".into()));
    let reply = b"\x02\x01\0\0\0\x03\x02\0\0\0\x02\0\0\0\0\0\x02\x01\0\0\x07\0\0\0\x02\0\0\0/a";
    assert_eq!(encoded(&Reply::Events(vec![event])), reply);
}

#[test]
fn another_version_is_named_before_the_rest_is_read() {
    assert_eq!(decode::<Request>(b"\0\x09\0anything"), Err(Malformed::Version(9)));
}

#[test]
fn endless_nesting_is_refused_before_it_fills_the_stack() {
    let not = encoded(&!Processes::All)[0];
    let error = decode::<Processes>(&vec![not; wire::MAX_REQUEST]).unwrap_err();
    assert!(error.to_string().contains("too deep"), "{error}");
}

#[test]
fn frames_are_found_however_the_stream_is_cut() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut sent: Vec<_> = (0..200).map(|_| Reply::Events(vec![random::event(&mut rng)])).collect();
    sent.insert(100, Reply::Notice("long".repeat(50_000)));
    let mut stream = Vec::new();
    sent.iter().for_each(|reply| wire::frame(reply, &mut stream));
    let (mut near, far) = UnixStream::pair().unwrap();
    let (mut inbox, mut rest, mut received) = (Inbox::new(wire::MAX_REPLY), &stream[..], Vec::new());
    while !rest.is_empty() {
        near.write_all(rest.split_off(..rng.usize(1..300).min(rest.len())).unwrap()).unwrap();
        inbox.fill(&far).unwrap();
        received.extend(std::iter::from_fn(|| inbox.take::<Reply>().unwrap()));
    }
    assert_eq!(received, sent);
}

#[test]
fn a_frame_past_the_limit_is_refused_by_its_header() {
    let (mut near, far) = UnixStream::pair().unwrap();
    near.write_all(&101u32.to_le_bytes()).unwrap();
    let mut inbox = Inbox::new(100);
    inbox.fill(&far).unwrap();
    assert!(inbox.take::<Request>().is_err());
}

#[test]
fn descriptors_cannot_pile_up() {
    let (near, far) = UnixStream::pair().unwrap();
    let mut inbox = Inbox::new(wire::MAX_REQUEST);
    wire::send(&near, &Request::Flush, &[near.as_fd(); wire::MAX_DESCRIPTORS]).unwrap();
    inbox.fill(&far).unwrap();
    wire::send(&near, &Request::Flush, &[near.as_fd()]).unwrap();
    assert!(inbox.fill(&far).is_err());
}
