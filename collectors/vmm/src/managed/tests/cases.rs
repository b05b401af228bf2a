//! Stories whose answers are known.

use sealtrace_events::probe::{Entry, Fact};

use super::guest::{Guest, file, pipe};
use super::server::Views;
use crate::managed::Logging;
use crate::managed::bounds::{MOST_CLASSIFIED, MOST_HOLDERS};
use crate::managed::unfinished::{MOST_UNFINISHED, Unfinished};

fn guest(logging: Logging, is_cached: bool) -> Guest {
    Guest::new(&["/secret", "/bin/cp", "/plain"], &["/secret"], logging, is_cached)
}

fn copy(guest: &mut Guest, from: &str, to: &str) {
    let pid = guest.fork(1);
    guest.exec(pid, "cp", &guest.at("/bin/cp"));
    let made = guest.create(pid, to);
    guest.call(pid, "copy_file_range", [0, 0, 1, 0], 9, &[&guest.at(from), &made], Vec::new());
    guest.exit(pid);
}

fn views(guest: &Guest) -> Views {
    guest.agreed_views(&["/secret"], "").remove(0)
}

fn sealed_calls(guest: &Guest) -> usize {
    guest.tracers[0].log.iter().filter(|(entry, _)| matches!(entry, Entry::Call(_))).count()
}

#[test]
fn five_copies_give_five_processes_and_six_files_in_ten_calls() {
    for is_cached in [true, false] {
        let mut guest = guest(Logging::Changes, is_cached);
        for number in 1..=5 {
            copy(&mut guest, "/secret", &format!("/copy{number}"));
            copy(&mut guest, "/plain", &format!("/other{number}"));
        }
        let Views { ever, current } = views(&guest);
        assert_eq!((ever.iter().filter(|it| it.ends_with(" cp")).count(), ever.len()), (5, 11));
        assert_eq!((current.len(), sealed_calls(&guest)), (6, 10));
    }
}

#[test]
fn calls_that_change_nothing_cost_no_path_and_no_record() {
    let mut guest = guest(Logging::Changes, true);
    let made = guest.create(1, "/copy");
    for _ in 0..50 {
        guest.transfer(1, "read", &guest.at("/plain"));
        guest.transfer(1, "read", &guest.at("/secret"));
        guest.transfer(1, "write", &made);
    }
    assert_eq!((guest.tracers[0].paths_built, sealed_calls(&guest)), (2, 2));
    let modes = guest.tracers[0].log.iter().filter_map(|(entry, _)| match entry {
        Entry::Note(note) if let Fact::File { object, .. } = &note.fact => Some(object.mode),
        _ => None,
    });
    assert!(modes.eq([0o100644; 2]));
    assert_eq!(views(&guest).current, ["1 init", "file /copy", "file /secret"]);
}

#[test]
fn the_whole_list_follows_each_change_if_asked() {
    let mut guest = guest(Logging::Lists, true);
    copy(&mut guest, "/secret", "/copy");
    let lists = guest.tracers[0].log.iter().filter_map(|(entry, _)| match entry {
        Entry::Note(note) if let Fact::List { items } = &note.fact => Some(items.join("; ")),
        _ => None,
    });
    let lists: Vec<_> = lists.collect();
    assert_eq!(lists.len(), 3);
    assert_eq!(lists[2], "file /secret inode=1; process cp pid=2 gone; file /copy inode=4 pid=2");
    assert_eq!(views(&guest).current.len(), 2);
}

#[test]
fn a_child_that_is_older_than_its_parents_secret_does_not_get_it() {
    let mut guest = Guest::new(&["/a", "/b"], &["/a", "/b"], Logging::Changes, true);
    let child = guest.fork(1);
    guest.transfer(1, "read", &guest.at("/a"));
    guest.attach(true, true);
    guest.transfer(child, "read", &guest.at("/b"));
    let views = guest.agreed_views(&["/a", "/b"], "");
    assert_eq!([&views[0].ever, &views[1].ever], [&["1 init", "file /a"], &["2 init", "file /b"]]);
}

#[test]
fn a_write_that_fails_unread_passes_nothing_on() {
    let mut guest = guest(Logging::Changes, true);
    let reader = guest.fork(1);
    guest.transfer(1, "read", &guest.at("/secret"));
    let write = guest.make(1, "write", [0; 4], -11, &[&pipe(5)]);
    guest.give(&write, true);
    guest.transfer(reader, "read", &pipe(6));
    guest.give(&write, false);
    guest.transfer(reader, "read", &pipe(5));
    assert_eq!(views(&guest).ever, ["1 init", "file /secret"]);
}

#[test]
fn files_stay_managed_through_a_reboot_and_through_an_upgrade() {
    let mut guest = guest(Logging::Changes, true);
    copy(&mut guest, "/secret", "/first");
    guest.transfer(1, "read", &guest.at("/secret"));
    guest.reboot(false);
    copy(&mut guest, "/first", "/second");
    guest.attach(false, false);
    copy(&mut guest, "/second", "/third");
    assert_eq!(views(&guest).current, ["file /first", "file /second", "file /secret", "file /third"]);
}

#[test]
fn each_file_in_a_registered_folder_is_followed_apart() {
    let mut guest = Guest::new(&["/hr/a", "/bin/cp", "/hr/b", "/hrx"], &["/hr"], Logging::Changes, false);
    for name in ["/a", "/b", "x"] {
        copy(&mut guest, &format!("/hr{name}"), &format!("/tmp{name}"));
    }
    let views = guest.agreed_views(&["/hr/a", "/hr/b"], "");
    assert_eq!(views[1].current, ["file /hr/b", "file /tmp/b"]);
    assert_eq!(guest.tracers[0].managed.set().ever().len(), 6);
}

#[test]
fn a_file_whose_path_was_cut_does_not_pass_for_an_eventfd() {
    let mut guest = guest(Logging::Changes, true);
    copy(&mut guest, "/secret", "[deep/copy");
    copy(&mut guest, "[deep/copy", "/second");
    assert!(views(&guest).current.contains(&"file /second".into()));
}

#[test]
fn each_of_thousands_of_writes_that_wait_on_one_pipe_feeds_its_reader_once() {
    let (mut guest, mut unfinished) = (guest(Logging::Changes, true), Unfinished::default());
    let mut write = guest.make(1, "splice", [0, 0, 1, 0], 9, &[&guest.at("/plain"), &pipe(5)]);
    for tid in 0..MOST_UNFINISHED as u32 {
        std::sync::Arc::make_mut(&mut write.task).tid = tid;
        assert!(unfinished.begin(write.clone()).is_none());
    }
    assert_eq!(unfinished.feeding(&guest.make(1, "read", [0; 4], 9, &[&pipe(5)])).len(), MOST_UNFINISHED);
}

/// Gives the first tracer alone one call, made anew for each number.
fn flood(
    guest: &mut Guest,
    count: usize,
    name: &str,
    object: impl Fn(u64) -> sealtrace_events::probe::Object,
) {
    let mut call = guest.make(1, name, [0; 4], 9, &[]);
    for number in 100..100 + count as u64 {
        (call.descriptors, call.exited) = (vec![(0, object(number).into())], call.exited + 1000);
        guest.tracers[0].managed.call(call.clone(), &mut |_| {});
        guest.tracers[0].managed.take_sealed();
    }
}

#[test]
fn unmanaged_files_and_old_pipes_are_forgotten_and_the_copies_are_not() {
    let mut guest = guest(Logging::Changes, true);
    copy(&mut guest, "/secret", "/copy");
    flood(&mut guest, 3000, "read", |inode| file(inode, &format!("/{inode:0>3000}")));
    assert!(guest.tracers[0].managed.memory().len() < 12 << 20);
    guest.attach(true, true);
    guest.transfer(1, "read", &guest.at("/copy"));
    flood(&mut guest, MOST_HOLDERS + 500, "write", pipe);
    let set = guest.tracers[0].managed.set();
    assert!(set.ever().len() <= MOST_HOLDERS && set.forgotten > 0 && !set.is_abandoned);
    assert_eq!(set.current().count(), 3);
}

#[test]
fn a_set_that_outgrows_its_bounds_gives_way_to_every_call() {
    let mut guest = Guest::new(&["/plain"], &["/hr"], Logging::Changes, true);
    flood(&mut guest, MOST_CLASSIFIED + 500, "read", |inode| file(inode, &format!("/hr/{inode}")));
    assert!(guest.tracers[0].managed.set().is_abandoned);
    guest.transfer(1, "read", &guest.at("/plain"));
    let Some((Entry::Call(call), _)) = guest.tracers[0].log.last() else { panic!("the call was left out") };
    assert_eq!(call.descriptors[0].1.path, b"/plain");
    assert!(!call.task.observer.as_ref().unwrap().changes_only);
}
