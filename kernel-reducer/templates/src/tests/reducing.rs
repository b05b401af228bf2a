use std::sync::Arc;

use sealtrace_events::probe::{Entry, Object, SystemCall, Task, lines};

use super::logs::{Log, calls_of, popped, reduce, templates};
use crate::Reducer;

/// Two good instances, something, and two more.
fn around(something: impl FnOnce(&mut Log)) -> (String, u64) {
    let mut log = Log::default();
    log.start(7);
    log.repeat(7, 2);
    something(&mut log);
    log.repeat(7, 2);
    reduce(&log.text(), true)
}

#[test]
fn consecutive_instances_merge_under_one_definition() {
    let (reduced, instances) = around(|log| log.write(9, 1));
    assert_eq!((instances, reduced.matches("SEALTRACE_").count()), (4, 2));
    assert!(reduced.contains(r#"count=4 end=1000016 last=16 bytes="#), "{reduced}");
    assert!(reduced.contains(r#" keys=2*"write",1*"nanosleep" proctitle="ctrl" arch=c000003e ppid=1 "#));
}

#[test]
fn another_object_behind_a_descriptor_hides_no_write() {
    let (reduced, instances) = around(|log| {
        log.open(7, "/secret", 9, 5);
        log.call(7, "dup2", [5, 4], 4, &[]);
        log.sleep(7);
    });
    assert_eq!((instances, reduced.matches("a0=4 a1=7000").count()), (2, 2));
    assert_eq!(reduced.matches("step=1 reason=call").count(), 2);
    let (reduced, instances) = around(|log| {
        log.open(7, "/b", 9, 4);
        log.sleep(7);
    });
    assert_eq!((instances, reduced.matches("step=1 reason=object").count()), (3, 1));
}

#[test]
fn threads_and_shared_tables_end_reduction() {
    let after = |call, flags| {
        let cloned = |log: &mut Log| {
            log.call(7, call, [flags, 0], 8, &[]);
            log.sleep(7);
        };
        around(cloned).1
    };
    assert_eq!(
        [after("clone", 0x11), after("clone", 0x3d0f00), after("clone", 0x411), after("clone3", 0)],
        [4, 2, 2, 2]
    );
    let overlapping = around(|log| {
        log.millis -= 5;
        log.sleep(7);
    });
    assert_eq!(overlapping.1, 2);
}

#[test]
fn a_gap_or_a_reboot_makes_descriptors_unknown_but_disorder_does_not() {
    assert_eq!(around(|log| log.serial += 1).1, 2);
    assert_eq!(around(|log| (log.serial, log.millis) = (0, 60_000)).1, 2);
    let disordered = around(|log| {
        (8..10).for_each(|pid| log.write(pid, 1));
        log.events.swap(9, 10);
    });
    assert_eq!(disordered.1, 4);
}

#[test]
fn a_thread_that_stalls_holds_the_log_back_only_for_a_while() {
    let (mut log, mut reducer) = (Log::default(), Reducer::new(&templates(), true));
    log.start(7);
    log.write(7, 3);
    log.millis += 3000;
    log.write(8, 1);
    log.text().split_inclusive('\n').for_each(|line| reducer.push(line.as_bytes()));
    assert_eq!(popped(&mut reducer), log.text());
}

#[test]
fn the_probes_lines_are_reduced_for_each_thread() {
    let mut text = Vec::new();
    for serial in 0..16u32 {
        let (tid, fd) = (7 + serial % 2, 3 + serial / 2 % 2);
        let task = Task { pid: 7, tid, executable: "/ctrl".into(), ..Task::default() };
        let object =
            Object { inode: fd.into(), path: if fd == 3 { "/a" } else { "/b" }.into(), ..Object::default() };
        let call = SystemCall {
            task: Arc::new(task),
            arch: 0xc000_003e,
            number: 1,
            entered: i64::from(serial) * 1_000_000,
            exited: i64::from(serial) * 1_000_000 + 5,
            args: [fd.into(), 0, 8, 0],
            result: Some(8),
            after_wait: (fd == 3).then_some(sealtrace_events::probe::Wait {
                number: 35,
                entered: i64::from(serial) * 1_000_000,
            }),
            descriptors: vec![(fd.cast_signed(), Arc::new(object))],
            details: Vec::new(),
        };
        lines(&Entry::Call(call), serial).iter().for_each(|line| line.write(&mut text));
    }
    let text = String::from_utf8(text).unwrap();
    let (reduced, instances) = reduce(&text, true);
    assert_eq!((instances, reduced.matches("count=3 ").count()), (6, 2));
    // With the calls that are left, the two matches account for each serial once.
    for last in [10, 11] {
        assert!(reduced.contains(&format!(" last={last} bytes=")), "{reduced}");
    }
    assert_eq!(
        (reduced.matches(" keys=2* waits=no arch=").count(), reduced.matches("=SYSCALL").count()),
        (2, 4)
    );
    let sorted = |text| {
        let mut calls = calls_of(text).into_values().flatten().collect::<Vec<_>>();
        calls.sort();
        calls
    };
    assert_eq!(sorted(&reduced), sorted(&text));
}
