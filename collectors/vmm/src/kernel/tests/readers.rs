use sealtrace_events::probe::Device;

use super::guest;
use crate::kernel::Lookup;
use crate::kernel::made_up::{DIRECT, USER};
use crate::memory::{Error, PAGE};

#[test]
fn a_task_has_its_paths_only_on_demand() {
    let guest = guest();
    let (kernel, cat) = (guest.kernel().unwrap(), guest.task("cat"));
    let view = kernel.view();
    let (bare, whole) = (view.task_without_paths(cat).unwrap(), view.task(cat).unwrap());
    assert_eq!((bare.pid, bare.inner_pid, bare.uids, bare.cgroup_id), (70, 70, [0, 7, 0, 0], 9));
    assert_eq!(
        [bare.name, bare.title, bare.executable, bare.cgroup],
        [&b"cat"[..], b"cat\0secret", b"", b""]
    );
    assert_eq!([whole.executable, whole.cgroup], [&b"/bin/cat"[..], b"/user.slice"]);
    assert_eq!(view.saved_registers(cat).unwrap().arguments()[0], 1070);
}

#[test]
fn descriptors_lead_to_objects() {
    let guest = guest();
    let (kernel, cat) = (guest.kernel().unwrap(), guest.task("cat"));
    let view = kernel.view();
    let [file, socket, event] = [3, 4, 5].map(|number| view.descriptor(cat, number).unwrap().unwrap());
    assert_eq!(
        (file.1.device, file.1.mode, file.1.path.len()),
        (Device { major: 259, minor: 3 }, 0o100_600, 0)
    );
    let paths = [file.0, socket.0, event.0].map(|place| view.path(cat, place).unwrap().text);
    assert_eq!(paths, [&b"/home/secret"[..], b"", b"[eventfd]"]);
    let (near, far) = (socket.1.socket.unwrap(), view.object(guest.place("disk", "far")).unwrap().unwrap());
    assert_eq!((near.local.len(), &near.remote[..], near.peer), (0, &b"\x01\0/far"[..], far.inode));
    assert_eq!([-1, 0, 64, i32::MAX].map(|number| view.file(cat, number).unwrap()), [None; 4]);
}

#[test]
fn names_are_followed_through_links_and_mounts() {
    let guest = guest();
    let (kernel, cat) = (guest.kernel().unwrap(), guest.task("cat"));
    let view = kernel.view();
    let found = |mount, entry| Lookup::Found(guest.place(mount, entry));
    for (name, follows, expected) in [
        ("secret", true, found("disk", "secret")),
        ("", true, found("disk", "home")),
        ("../../link//./secret", false, found("disk", "secret")),
        ("/link", false, found("disk", "link")),
        ("/link/", false, found("disk", "home")),
        ("/run/note", true, found("memory", "note")),
        ("/run/../bin", true, found("disk", "bin")),
        ("gone", true, Lookup::Missing),
        ("secret/..", true, Lookup::Missing),
        ("/loop", true, Lookup::Missing),
        ("secre", true, Lookup::Unknown),
    ] {
        let base = view.working_directory(cat).unwrap();
        assert_eq!(view.look_up(cat, base, name.as_bytes(), follows), Ok(expected), "{name}");
    }
    assert_eq!(view.path(cat, guest.place("memory", "note")).unwrap().text, b"/run/note");
}

#[test]
fn a_process_shows_only_memory_that_it_could_read_itself() {
    let guest = guest();
    let kernel = guest.kernel().unwrap();
    let view = kernel.view();
    let (user, end) = (view.user(guest.task("cat")).unwrap(), USER + PAGE);
    assert_eq!(user.string(end - 7, 4096).unwrap(), b"one");
    assert_eq!(user.string(USER + 4, 3).unwrap(), b"sec");
    assert_eq!(user.string(end - 3, 4096), Err(Error::Absent(end)));
    for address in [USER - PAGE, DIRECT, 0, 1 << 50 | USER] {
        assert_eq!(user.u64(address), Err(Error::Absent(address)));
    }
}

#[test]
fn a_command_line_that_is_partly_swapped_out_says_so() {
    let mut guest = guest();
    let (start, stack) = (USER + PAGE - 7, USER + 10);
    let fields = [("arg_start", start), ("arg_end", u64::MAX), ("start_stack", stack)];
    guest.set(guest.things["mm"], "mm_struct", &fields);
    let arguments = guest.kernel().unwrap().view().arguments(guest.task("cat")).unwrap();
    assert_eq!(
        (arguments.list, arguments.count, arguments.is_cut),
        (vec![b"one".into(), b"two".into()], 2, true)
    );
}

#[test]
fn tasks_are_found_by_their_whole_number() {
    let guest = guest();
    let kernel = guest.kernel().unwrap();
    let find = |number| kernel.view().task_by_pid(guest.task("init"), number).unwrap();
    assert_eq!([70, 71, 70 + 4096, u32::MAX].map(find), [Some(guest.task("cat")), None, None, None]);
}

#[test]
fn snapshots_have_descriptors_and_shared_mappings() {
    let snapshots = guest().kernel().unwrap().view().snapshots(5000).unwrap();
    let started: Vec<_> = snapshots.list.iter().map(|process| (process.task.pid, process.started)).collect();
    assert_eq!((started, snapshots.unread), (vec![(1, 4001), (70, 4070)], 0));
    let cat = &snapshots.list[1];
    let flags: Vec<_> = cat.descriptors.iter().map(|((number, _), flags)| (*number, *flags)).collect();
    assert_eq!(flags, [(3, 0o2_000_002), (4, 2), (5, 2)]);
    assert_eq!(cat.mappings, [(cat.descriptors[0].0.1.clone(), true)]);
    assert_eq!((&cat.working_directory[..], cat.arguments.len()), (&b"/home"[..], 2));
}
