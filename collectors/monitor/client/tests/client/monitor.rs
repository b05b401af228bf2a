//! The client against a broker that the test plays.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::time::Duration;

use sealtrace_monitor_client::wire::{self, Inbox, Reply, Request};
use sealtrace_monitor_client::{Action, Error, Event, Monitor, Ops, Processes, Report, Rule, Spec};

struct Broker {
    socket: UnixStream,
    inbox: Inbox,
}

impl Broker {
    fn say(&self, reply: Reply) {
        wire::send(&self.socket, &reply, &[]).unwrap();
    }

    /// What the monitor has sent by now.
    fn heard(&mut self) -> Vec<Request> {
        self.socket.set_nonblocking(true).unwrap();
        while self.inbox.fill(&self.socket).is_ok_and(|bytes| bytes > 0) {}
        std::iter::from_fn(|| self.inbox.take().unwrap()).collect()
    }
}

fn create(spec: &Spec, answer: Reply) -> (Result<Monitor, Error>, Broker) {
    let folder = tempfile::tempdir().unwrap();
    let listener = UnixListener::bind(folder.path().join("socket")).unwrap();
    let accepting = std::thread::spawn(move || {
        let broker = Broker { socket: listener.accept().unwrap().0, inbox: Inbox::new(wire::MAX_REQUEST) };
        broker.say(answer);
        broker
    });
    (Monitor::create_at(folder.path().join("socket"), spec), accepting.join().unwrap())
}

fn created() -> Reply {
    Reply::Created { id: 7, narrowed: vec!["no data".into()] }
}

fn execs() -> Spec {
    Spec::new(Processes::All).rule(Rule::process(Ops::EXEC))
}

fn running() -> (Monitor, Broker) {
    let (monitor, mut broker) = create(&execs(), created());
    assert_eq!(broker.heard(), [Request::Create(execs())]);
    (monitor.unwrap(), broker)
}

const EXEC: Event = Event::new(Action::Exec, 0);

#[test]
fn events_count_as_handled_only_when_more_is_asked_for() {
    let (mut monitor, mut broker) = running();
    assert_eq!((monitor.id(), monitor.narrowed()), (7, &["no data".to_owned()][..]));
    broker.say(Reply::Dropped(3));
    broker.say(Reply::Events(vec![EXEC]));
    for expected in [Report::Dropped(3), Report::Event(EXEC)] {
        assert_eq!(monitor.receive().unwrap(), expected);
    }
    assert_eq!(broker.heard(), []);
    assert_eq!(monitor.receive_within(Duration::ZERO).unwrap(), None);
    assert_eq!(broker.heard(), [Request::Handled(1)]);
}

#[test]
fn a_slow_monitor_reports_progress_within_a_batch() {
    let (mut monitor, mut broker) = running();
    broker.say(Reply::Events(vec![EXEC, EXEC, EXEC]));
    monitor.receive().unwrap();
    std::thread::sleep(Duration::from_secs(1));
    monitor.receive().unwrap();
    assert_eq!(broker.heard(), [Request::Handled(1)]);
}

#[test]
fn events_that_come_before_an_answer_are_kept() {
    let (mut monitor, mut broker) = running();
    broker.say(Reply::Events(vec![EXEC]));
    broker.say(Reply::Done);
    monitor.disable().unwrap();
    assert_eq!((monitor.pending(), broker.heard()), (1, vec![Request::Disable]));
}

#[test]
fn the_end_comes_after_the_last_event_and_says_why() {
    let (mut monitor, broker) = running();
    broker.say(Reply::Events(vec![EXEC]));
    broker.say(Reply::Ended("over quota".into()));
    drop(broker);
    assert_eq!(monitor.receive_within(Duration::MAX).unwrap(), Some(Report::Event(EXEC)));
    assert!(matches!(monitor.receive(), Err(Error::Ended(why)) if why == "over quota"));
    assert!(monitor.flush().is_err());
}

#[test]
fn a_broker_that_dies_or_babbles_ends_the_monitor() {
    for (last_words, why) in [(&b"\x09\0"[..], "has stopped"), (b"\x01\0\0\0\xff", "malformed")] {
        let (mut monitor, mut broker) = running();
        broker.socket.write_all(last_words).unwrap();
        drop(broker);
        assert!(monitor.receive().unwrap_err().to_string().contains(why));
    }
}

#[test]
fn each_failure_to_start_has_its_own_error() {
    let (refused, _broker) = create(&execs(), Reply::Refused("too many".into()));
    assert!(matches!(refused, Err(Error::Refused(why)) if why == "too many"));
    let folder = tempfile::tempdir().unwrap();
    let nothing = folder.path().join("nothing");
    let attempt = |spec| Monitor::create_at(&nothing, &spec).unwrap_err();
    assert!(matches!(attempt(execs()), Error::NoBroker(..)));
    assert!(matches!(attempt(execs().rule(Rule::file(&nothing, Ops::READ))), Error::File(..)));
    assert!(matches!(attempt(execs().rule(Rule::process(Ops::READ))), Error::Invalid { .. }));
}

#[test]
fn files_go_as_descriptors_and_then_those_with_a_name_outside() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    fs::create_dir_all(at("watched/deep")).unwrap();
    fs::create_dir(at("watched/ignored")).unwrap();
    for (name, other) in [
        ("watched/deep/key", "key"),
        ("watched/twin", "watched/deep/twin"),
        ("watched/ignored/junk", "program"),
    ] {
        fs::write(at(name), "").unwrap();
        fs::hard_link(at(name), at(other)).unwrap();
    }
    let spec = Spec::new(Processes::executable(at("program")))
        .rule(Rule::tree(at("watched"), Ops::READ))
        .rule(Rule::ignore(at("watched/ignored")));
    let (_monitor, mut broker) = create(&spec, created());
    broker.heard();
    let passed =
        broker.inbox.descriptors().into_iter().map(|file| File::from(file).metadata().unwrap().ino());
    let expected =
        ["program", "watched", "watched/ignored", "key"].map(|name| at(name).metadata().unwrap().ino());
    assert_eq!(passed.collect::<Vec<_>>(), expected);
}
