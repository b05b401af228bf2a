//! What a match could misstate, hide or invent.

use sealtrace_events::{Event, Line, OwnedRecord};

use super::logs::{Log, calls_of, reduce, templates};
use crate::{Name, Observer, What, expand};

fn looping() -> Log {
    let mut log = Log { is_enriched: true, ..Log::default() };
    log.start(7);
    log.repeat(7, 2);
    log
}

/// The objects of the log's transfers.
fn names(log: &Log) -> Vec<Name> {
    let mut observer = Observer::default();
    let named = log.events.iter().filter_map(|event| {
        let lines: Vec<_> = event.iter().filter_map(|line| Line::parse(line.trim_end().as_bytes())).collect();
        let records: Vec<_> = lines.iter().map(|line| line.record).collect();
        match observer.observe(&Event::new(lines[0].stamp, &records))?.what {
            What::Transfer(step, _) => Some(step.object),
            _ => None,
        }
    });
    named.collect()
}

#[test]
fn a_call_that_expansion_would_not_restore_stays_in_full() {
    let text = looping().text();
    assert_eq!(reduce(&text, false).1, 2);
    for (usual, odd) in [
        ("syscall=1 ", "syscall=1073741825 "),
        ("arch=c000003e", "arch=c0001234"),
        ("a1=7000 a2=8 a3=0 items=0", "a1=7000 a2=8 a3=0 items=1"),
    ] {
        let text = text.replace(usual, odd);
        assert_eq!(reduce(&text, false), (text, 0));
    }
}

#[test]
fn a_child_has_its_parents_names_only_by_a_logged_fork() {
    let mut log = Log { parent: Some(6), ..Log::default() };
    log.open(6, "/a", 1, 3);
    log.write(7, 3);
    log.call(7, "dup2", [3, 4], 4, &[]);
    log.write(7, 4);
    log.call(6, "vfork", [0, 0], 7, &[]);
    log.write(7, 4);
    assert_eq!(names(&log), [Name::Unknown, Name::Unknown, Name::Path("/a".into())]);
}

#[test]
fn a_new_peer_is_that_of_the_sockets_duplicates_too() {
    let mut log = Log::default();
    log.call(7, "socket", [2, 2], 3, &[]);
    log.call(7, "connect", [3, 0], 0, &[("SOCKADDR", "saddr=02000035C00002010000000000000000")]);
    log.call(7, "dup", [3, 0], 4, &[]);
    log.call(7, "connect", [4, 0], 0, &[("SOCKADDR", "saddr=02000035C00002090000000000000000")]);
    log.write(7, 3);
    assert_eq!(names(&log), [Name::Peer("192.0.2.9:53".parse().unwrap())]);
}

#[test]
fn no_match_reaches_across_an_unnoticed_siblings_dup2() {
    for place in 0..9 {
        let mut log = Log::default();
        log.start(7);
        log.open(7, "/secret", 9, 5);
        log.sleep(7);
        for step in 0..9 {
            if step == place {
                log.call(7, "dup2", [5, 4], 4, &[]);
            }
            if step % 3 == 2 { log.sleep(7) } else { log.write(7, 3 + step % 3) }
        }
        let (reduced, instances) = reduce(&log.text(), true);
        assert_eq!(instances, place / 3);
        assert_eq!(calls_of(&reduced), calls_of(&log.text()));
    }
}

#[test]
fn a_boot_within_the_same_minute_has_its_own_definition() {
    let mut log = looping();
    log.repeat(7, 5);
    (log.serial, log.millis) = (4, 5000);
    log.start(7);
    log.repeat(7, 1);
    assert_eq!(reduce(&log.text(), true).0.matches("SEALTRACE_TEMPLATE").count(), 2);
}

#[test]
fn each_step_gets_the_title_unless_the_match_is_oversized() {
    let (reduced, _) = reduce(&looping().text(), true);
    let text = reduced.lines().find(|line| line.contains("SEALTRACE_MATCH")).unwrap();
    let expanded = |text: &str| {
        let line = Line::parse(text.as_bytes()).unwrap();
        expand(&templates().templates[0].template, &Event::new(line.stamp, &[line.record]))
    };
    let titles: Vec<_> =
        expanded(text).unwrap().into_iter().flat_map(|step| step.into_iter().skip(1)).collect();
    assert_eq!(titles, vec![OwnedRecord::plain("PROCTITLE", "proctitle=\"ctrl\""); 3]);
    for field in ["proctitle=", "auid=", "UID="] {
        assert_eq!(expanded(&text.replace(field, &format!("{field}{}", "0".repeat(20_000)))), None);
    }
}
