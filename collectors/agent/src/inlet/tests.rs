use sealtrace_events::monitor::{Hit, Report, Specification, State, Tag, VERSION};

use super::*;

fn tag(id: u32, owner: u32) -> Tag {
    Tag { id: id.to_string(), name: "watch".into(), owner, ..Tag::default() }
}

fn report(monitor: Tag, state: State) -> Report {
    let specification = (state == State::Started).then(Specification::default);
    Report { version: VERSION, monitor, state, seal: true, specification, ..Report::default() }
}

fn hit(monitor: Tag) -> Hit {
    Hit { version: VERSION, monitor, action: "read".into(), ..Hit::default() }
}

fn reports(roll: &mut Roll) -> Vec<Report> {
    let report = |sealed| if let Sealed::Report(report) = sealed { Some(report) } else { None };
    roll.take_ready().into_iter().filter_map(report).collect()
}

#[test]
fn a_broker_that_dies_ends_its_monitors_and_only_roots_make_a_gap() {
    for owner in [1000, 0] {
        let mut lines = [b"junk\n".as_slice(), &vec![b'x'; 2 * LONGEST_RECORD], b"\n"].concat();
        for sealed in [Sealed::Report(report(tag(1, owner), State::Started)), Sealed::Hit(hit(tag(1, owner)))]
        {
            let (kind, bytes) = sealed.encode();
            lines.extend([format!("{kind} ").as_bytes(), &bytes, b"\n"].concat());
        }
        let (feeder, mut inlet) = channel();
        feeder.read_to_end(&lines[..]);
        while inlet.take(Ending::BrokerDied) == Taken::One {}
        let told: Vec<_> = reports(&mut inlet.roll).iter().map(|it| (it.state, it.hits)).collect();
        assert_eq!((told, inlet.roll.unreadable), (vec![(State::Started, 0), (State::Ended, 1)], 2));
        assert_eq!(inlet.roll.take_gap().map(|gap| gap.lost), (owner == 0).then_some(None));
    }
}

#[test]
fn each_loss_is_counted_once() {
    let mut roll = Roll::default();
    for (owner, dropped, unsealed) in [(0, 2, 3), (1000, 50, 50), (0, 2, 4), (0, 2, 4)] {
        roll.report(Report { dropped, unsealed, ..report(tag(owner, owner), State::Running) });
    }
    assert_eq!(reports(&mut roll).iter().map(|it| it.lost).collect::<Vec<_>>(), [5, 100, 1, 0]);
    assert_eq!(roll.take_gap().unwrap().lost, Some(6));
    assert_eq!(roll.take_gap(), None);
}

#[test]
fn a_crowded_spool_takes_only_roots_records_and_hears_of_the_rest_later() {
    let mut roll = Roll::default();
    roll.set_crowded(true);
    for id in 0..1000 {
        roll.report(report(tag(id, id), State::Started));
        (0..3).for_each(|_| roll.hit(hit(tag(id, id))));
        roll.report(report(tag(id, id), State::Ended));
    }
    assert!(roll.take_ready().iter().map(|sealed| sealed.tag().owner).eq([0; 5]));
    roll.set_crowded(false);
    let later = reports(&mut roll);
    assert_eq!(later.len() as u64 + later[0].unlisted, 999);
    assert!(later.len() < 300 && later.iter().all(|it| it.unsealed == 3 && it.specification.is_some()));
    assert_eq!(roll.take_gap(), None);
}
