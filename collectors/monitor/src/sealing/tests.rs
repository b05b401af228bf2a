use std::io::{Read, pipe};
use std::os::unix::ffi::OsStringExt;

use sealtrace_events::monitor::Hit;
use sealtrace_monitor_client::{Action, Id, Ops, Processes, Rule};

use super::*;

fn create(sealing: &mut Sealing, number: u64, uid: u32, spec: &Spec) {
    sealing.created(number, Owner { uid, pid: 40, executable: "/usr/bin/watcher".into() }, spec);
}

fn spec() -> Spec {
    Spec::new(Processes::All).rule(Rule::tree("/srv", Ops::READ))
}

/// What the agent gets, if it reads only once `act` is done.
fn sealed(act: impl FnOnce(&mut Sealing)) -> (Vec<Report>, Vec<Hit>) {
    let (mut reader, writer) = pipe().unwrap();
    let mut sealing = Sealing::to(writer);
    act(&mut sealing);
    let closing = std::thread::spawn(move || drop(sealing));
    let (mut text, mut reports, mut hits) = (String::new(), Vec::new(), Vec::new());
    reader.read_to_string(&mut text).unwrap();
    closing.join().unwrap();
    for (kind, json) in text.lines().map(|line| line.split_once(' ').unwrap()) {
        match Sealed::decode(kind.parse().unwrap(), json.as_bytes()).unwrap() {
            Sealed::Report(report) => reports.push(report),
            Sealed::Hit(hit) => hits.push(hit),
        }
    }
    (reports, hits)
}

#[test]
fn a_monitor_that_is_not_sealed_is_only_counted() {
    let (reports, hits) = sealed(|sealing| {
        let processes = Processes::User(Id::Effective, 0) & !Processes::tree(9);
        create(sealing, 1, 0, &Spec::new(processes).rule(Rule::tree("/srv", Ops::READ)));
        sealing.hit(1, &Event::new(Action::Read, 0));
        sealing.counted(1, Counters { hits: 5, dropped: 2, enabled: true });
        (1..4).for_each(|minutes| sealing.tick_at(Instant::now() + Duration::from_secs(60 * minutes)));
        sealing.ended(1, "its owner closed it");
    });
    let told: Vec<_> = reports.iter().map(|it| (it.state, it.hits, it.dropped, it.unsealed)).collect();
    assert_eq!(told, [(State::Started, 0, 0, 0), (State::Running, 5, 2, 0), (State::Ended, 5, 2, 0)]);
    assert_eq!(
        reports[0].specification.as_ref().unwrap().processes,
        "processes of effective user root, but not (process 9 or descendants of process 9)"
    );
    assert!(hits.is_empty() && reports[1].specification.is_none());
}

#[test]
fn a_flood_by_many_users_is_counted_and_costs_root_nothing() {
    let (reports, hits) = sealed(|sealing| {
        for uid in (1000..1010).chain([0]) {
            create(sealing, uid.into(), uid, &spec().seal());
            (0..8000).for_each(|_| sealing.hit(uid.into(), &Event::new(Action::Read, 0)));
        }
    });
    let of = |uid| hits.iter().filter(|hit| hit.monitor.owner == uid).count() as u64;
    let ends: Vec<_> = reports.iter().filter(|report| report.state == State::Ended).collect();
    ends.iter().for_each(|end| assert_eq!(of(end.monitor.owner) + end.unsealed, 8000));
    assert_eq!(ends.len(), 11);
    assert_eq!(of(0), 8000);
    assert!(of(1000) < 8000 && of(1001) > 0 && hits.len() < 8000 + 40_000, "{}", hits.len());
}

#[test]
fn monitors_that_come_and_go_too_fast_are_counted() {
    let (reports, _) = sealed(|sealing| {
        for number in 0..5000 {
            create(sealing, number, 1000, &spec());
            sealing.ended(number, "its owner closed it");
        }
        create(sealing, 5000, 1001, &spec());
    });
    let ends = reports.iter().filter(|report| report.state == State::Ended).count() as u64;
    assert_eq!(ends + reports.iter().map(|report| report.unlisted).sum::<u64>(), 5001);
    assert!(ends < 1000 && reports.iter().any(|it| it.monitor.owner == 1001 && it.state == State::Started));
}

#[test]
fn the_largest_specification_and_event_still_make_records() {
    let name = || std::ffi::OsString::from_vec(vec![1; 5000]);
    let programs = Processes::Or(vec![Processes::executable(name()); 60]);
    let spec = (0..128).fold(Spec::new(programs).seal(), |spec, _| spec.rule(Rule::tree(name(), Ops::FILE)));
    let mut event = Event::new(Action::Exec, 0);
    (event.path, event.new_path, event.command) = (Some(name().into()), Some(name().into()), Some(name()));
    event.data = Some([b"sh\0".as_slice(), &[1; 20_000]].concat());
    let (reports, hits) = sealed(|sealing| {
        sealing.created(1, Owner { uid: 0, pid: 1, executable: name().into() }, &spec);
        sealing.hit(1, &event);
    });
    let Specification { rules, more_rules, .. } = reports[0].specification.clone().unwrap();
    assert_eq!(rules.len() + more_rules as usize, 128);
    assert!(hits[0].truncated && hits[0].arguments.as_ref().unwrap()[0] == "sh");
}
