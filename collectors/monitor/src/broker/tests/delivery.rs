use super::*;

fn next_number(monitor: &mut client::Monitor) -> u64 {
    match monitor.receive().unwrap() {
        Report::Event(event) => event.size.unwrap(),
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_batch_waits_for_its_timeout_or_half_the_buffer() {
    let rig = Rig::start("");
    let mut patient = rig.monitor(&watching(reads()).buffer(6));
    let mut prompt = rig.monitor(&watching(reads()).timeout(Duration::from_millis(10)));
    (0..2).for_each(|number| _ = rig.probe.emit(patient.id(), NOBODY, number));
    rig.probe.emit(prompt.id(), NOBODY, 9);
    assert_eq!(next_number(&mut prompt), 9);
    assert_eq!(patient.receive_within(Duration::ZERO).unwrap(), None);
    rig.probe.emit(patient.id(), NOBODY, 2);
    assert_eq!([(); 3].map(|()| next_number(&mut patient)), [0, 1, 2]);
}

#[test]
fn a_producer_that_keeps_to_its_credit_loses_none_of_100_000_events() {
    let rig = Rig::start("");
    let mut monitor = rig.monitor(&watching(reads()).buffer(64).timeout(Duration::from_millis(10)));
    let (probe, id) = (rig.probe.clone(), monitor.id());
    let producer = thread::spawn(move || {
        for number in 0..100_000 {
            if !probe.emit(id, NOBODY, number) {
                until(|| probe.tables().monitors[&id].allowed > number + 1);
            }
        }
    });
    until(|| rig.probe.tables().monitors[&id].counts.produced > 30_000);
    (0..100_000).for_each(|number| assert_eq!(next_number(&mut monitor), number));
    producer.join().unwrap();
    assert_eq!(flushed(&mut monitor), (Vec::new(), 0));
}

#[test]
fn droppable_events_past_the_buffer_are_counted_even_beside_a_reliable_rule() {
    let rig = Rig::start("");
    let alone = watching(reads().droppable()).buffer(10);
    for spec in [alone.clone(), alone.rule(Rule::process(Ops::EXEC))] {
        let mut monitor = rig.monitor(&spec);
        (0..100).for_each(|number| _ = rig.probe.emit(monitor.id(), NOBODY, number));
        assert_eq!(flushed(&mut monitor), ((0..10).collect(), 90));
    }
}

#[test]
fn a_disabled_monitor_gets_nothing() {
    let rig = Rig::start("");
    let mut monitor = rig.monitor(&watching(reads()));
    rig.probe.emit(monitor.id(), NOBODY, 1);
    monitor.disable().unwrap();
    rig.probe.emit(monitor.id(), NOBODY, 2);
    monitor.enable().unwrap();
    rig.probe.emit(monitor.id(), NOBODY, 3);
    assert_eq!(flushed(&mut monitor), (vec![1, 3], 0));
}

#[test]
fn a_full_buffer_holds_its_producer_until_the_monitor_reads_or_is_gone() {
    let (rig, producer) = (Rig::start(""), Sleeper::start());
    let mut monitor = rig.monitor(&watching(reads()).buffer(4));
    let fill = |id| {
        (0..4).for_each(|number| _ = rig.probe.emit(id, producer.pid(), number));
        until(|| producer.is_held());
    };
    fill(monitor.id());
    until(|| monitor.receive_within(Duration::ZERO).unwrap().is_none() && producer.runs_free());
    fill(monitor.id());
    drop(monitor);
    until(|| producer.runs_free() && rig.probe.tables().monitors.is_empty());
}

#[test]
fn a_synchronous_event_holds_its_process_until_it_is_handled_even_if_the_stop_is_not_announced() {
    let (rig, producer) = (Rig::start(""), Sleeper::start());
    let mut monitor = rig.monitor(&watching(reads().synchronous()));
    rig.probe.emit(monitor.id(), producer.pid(), 5);
    rig.stops.stop(&producer);
    assert_eq!(next_number(&mut monitor), 5);
    until(|| !rig.stops.contains(producer.pid()));
    assert!(producer.is_held());
    monitor.receive_within(Duration::ZERO).unwrap();
    until(|| producer.shows("(sleeping)"));
}

#[test]
fn a_monitor_that_does_not_read_loses_its_holds_until_it_does() {
    let mut policy = Policy::default();
    policy.patience = Duration::from_millis(100);
    let (rig, producer) = (Rig::with(policy, Sealing::none()), Sleeper::start());
    let mut monitor = rig.monitor(&watching(reads()).buffer(1));
    let id = monitor.id();
    rig.probe.emit(id, producer.pid(), 0);
    until(|| !rig.probe.tables().monitors[&id].holds && producer.runs_free());
    assert_eq!(next_number(&mut monitor), 0);
    assert!(matches!(monitor.receive(), Ok(Report::Notice(text)) if text.contains("read nothing")));
    monitor.receive_within(Duration::ZERO).unwrap();
    until(|| rig.probe.tables().monitors[&id].holds);
}

#[test]
fn a_stopping_broker_sends_the_last_events_and_says_why() {
    let rig = Rig::start("");
    let mut monitor = rig.monitor(&watching(reads()));
    assert_eq!(rig.probe.tables().monitors[&monitor.id()].excluded[0], std::process::id());
    rig.probe.emit(monitor.id(), NOBODY, 1);
    drop(rig);
    assert_eq!(next_number(&mut monitor), 1);
    assert!(matches!(monitor.receive(), Err(client::Error::Ended(why)) if why == "the broker stopped"));
}

#[test]
fn events_past_the_quota_of_seals_are_delivered_and_counted() {
    let (reader, writer) = io::pipe().unwrap();
    let records = thread::spawn(move || io::read_to_string(reader).unwrap());
    let rig = Rig::sealing("sealed_per_second = 1", Sealing::to(writer));
    let mut monitor = rig.monitor(&watching(reads()).seal());
    (0..500).for_each(|number| _ = rig.probe.emit(monitor.id(), NOBODY, number));
    assert_eq!(flushed(&mut monitor), ((0..500).collect(), 0));
    drop(rig);
    let records = records.join().unwrap();
    let sealed = records.lines().filter(|line| line.starts_with("21 ")).count();
    let end: serde_json::Value = serde_json::from_str(&records.lines().last().unwrap()[3..]).unwrap();
    assert!((1..250).contains(&sealed));
    assert_eq!(end["unsealed"], 500 - sealed);
}
