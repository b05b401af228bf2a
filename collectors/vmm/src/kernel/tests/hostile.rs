use super::guest;
use crate::kernel::Lookup;
use crate::kernel::made_up::{CONSTANTS, Guest, Symbols, offset};
use crate::memory::Error;

#[test]
fn a_ring_of_folders_or_of_cgroups_gives_a_cut_path() {
    let mut guest = guest();
    guest.set(guest.things["home"], "dentry", &[("d_parent", guest.things["secret"])]);
    guest.set(guest.things["slice"], "kernfs_node", &[("parent", guest.things["slice"]), ("name", 0)]);
    let (kernel, cat) = (guest.kernel().unwrap(), guest.task("cat"));
    let path = kernel.view().path(cat, guest.place("disk", "secret")).unwrap();
    assert!(path.is_cut && path.text.ends_with(b"secret/home/secret") && path.text[0] != b'/');
    assert_eq!(kernel.view().task(cat).unwrap().cgroup, b"");
}

#[test]
fn a_mount_on_top_of_itself_ends() {
    let mut guest = guest();
    let (mount, root) = (guest.things["memory"], guest.things["tmpfs"]);
    guest.set(
        mount,
        "mount",
        &[("mnt_mountpoint", root), ("mnt_mounts", mount + offset("mount", "mnt_child"))],
    );
    let kernel = guest.kernel().unwrap();
    let found = kernel.view().look_up(guest.task("cat"), guest.place("memory", "note"), b"", true);
    assert_eq!(found, Ok(Lookup::Found(guest.place("memory", "note"))));
    let above = kernel.view().look_up(guest.task("cat"), guest.place("memory", "tmpfs"), b"..", true);
    assert_eq!(above, Err(Error::Damaged("mounts are stacked too high")));
}

#[test]
fn a_costly_look_up_spoils_no_other_reading() {
    let guest = guest();
    let (kernel, cat) = (guest.kernel().unwrap(), guest.task("cat"));
    let (view, name) = (kernel.view(), "/home/..".repeat(100_000));
    let found = view.look_up(cat, view.root(cat).unwrap(), name.as_bytes(), true);
    assert_eq!(found, Err(Error::Damaged("it takes too many steps")));
    assert!(view.task(cat).is_ok());
}

#[test]
fn a_list_of_processes_without_an_end_keeps_its_start_and_says_so() {
    let mut guest = guest();
    let link = guest.things["cat"] + offset("task_struct", "tasks");
    guest.put(link, link);
    let kernel = guest.kernel().unwrap();
    assert!(matches!(kernel.view().processes(), Err(Error::Damaged(_))));
    let snapshots = kernel.view().snapshots(5000).unwrap();
    assert_eq!((snapshots.list.len(), snapshots.unread), (2, 1));
}

#[test]
fn huge_lengths_are_refused_or_cut() {
    let mut guest = guest();
    guest.set(guest.things["secret"], "dentry", &[("d_name.len", u64::MAX)]);
    guest.set(guest.things["address"], "unix_address", &[("len", u64::MAX)]);
    let (kernel, cat) = (guest.kernel().unwrap(), guest.task("cat"));
    let view = kernel.view();
    assert_eq!(view.path(cat, guest.place("disk", "secret")), Err(Error::Damaged("a name is too long")));
    assert_eq!(view.descriptor(cat, 4).unwrap().unwrap().1.socket.unwrap().remote.len(), 128);
    assert_eq!(view.bytes(cat.0, usize::MAX), Err(Error::Damaged("a length is too great")));
}

#[test]
fn a_tree_of_mappings_with_endless_leaves_uses_up_the_allowance() {
    let mut guest = guest();
    let nodes = [guest.things["branch"]].into_iter().chain((0..14).map(|_| guest.allocate(256, 256)));
    let nodes: Vec<_> = nodes.collect();
    // Each slot leads to the next node, and its limits rise so that no slot is the last.
    for (depth, pair) in (0..).zip(nodes.windows(2)) {
        let kind = if pair[1] == nodes[14] { 1 } else { 3 };
        (0..9).for_each(|slot| guest.put(pair[0] + 8 + slot * 8, 100 - depth));
        (0..10).for_each(|slot| guest.put(pair[0] + 80 + slot * 8, pair[1] | kind << 3));
    }
    let kernel = guest.kernel().unwrap();
    let mappings = kernel.view().shared_mappings(guest.task("cat"));
    assert_eq!(mappings, Err(Error::Damaged("it takes too many steps")));
    let snapshots = kernel.view().snapshots(5000).unwrap();
    assert_eq!((snapshots.list[1].descriptors.len(), snapshots.unread), (3, 2));
}

#[test]
fn no_damage_makes_a_reader_panic_or_overrun() {
    let sound = guest();
    let mut read = 0;
    for seed in 0..1500 {
        let (mut random, mut guest) = (fastrand::Rng::with_seed(seed), sound.clone());
        (0..random.u8(1..12)).for_each(|_| guest.damage(random.usize(..), random.u8(..), random.u64(..)));
        if let Ok(kernel) = guest.kernel() {
            guest.read_everything(&kernel);
            read += 1;
        }
    }
    assert!(read > 500, "only {read} guests reached the readers");
}

#[test]
fn no_damage_to_symbols_or_types_makes_discovery_panic() {
    let sound = Symbols::ALL.map(|form| Guest::new(4, form));
    for seed in 0..1000 {
        let (mut random, mut guest) = (fastrand::Rng::with_seed(seed), sound[seed as usize % 5].clone());
        (0..random.u8(1..8)).for_each(|_| guest.bytes[random.usize(..CONSTANTS as usize)] = random.u8(..));
        if let Ok(kernel) = guest.kernel() {
            guest.read_everything(&kernel);
        }
    }
}
