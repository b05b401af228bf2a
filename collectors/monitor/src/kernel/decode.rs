//! Turns the ring's hits into events.

use std::ffi::OsString;
use std::net::{Ipv6Addr, SocketAddr};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use sealtrace_monitor_client::{Action, Event, Fields, FileId, Ids, Ops};

use super::layout::{HitHead, InodeId, flag, verdict};

/// `booted` is when the wall clock, as it is set now, says that the host booted.
pub fn event(head: &HitHead, tail: &[u8], booted: SystemTime) -> Option<Event> {
    let action = Action::from_code(head.action.try_into().ok()?)?;
    let picked = |field: Fields| head.verdict & field.bits() != 0;
    let has = |flags: u16| head.flags & flags != 0;
    let (names, rest) = tail.split_at_checked(head.lengths[0].into())?;
    let (new_names, rest) = rest.split_at_checked(head.lengths[1].into())?;
    let data = rest.get(..head.lengths[2].into())?;

    let mut event = Event::new(action, (head.verdict >> verdict::RULE_SHIFT) as usize);
    event.ops = Ops::from_bits(head.ops)?;
    event.truncated = has(flag::PATH_CUT | flag::NEW_PATH_CUT | flag::DATA_CUT);
    event.withheld = has(flag::WITHHELD);
    event.time = picked(Fields::TIME).then(|| booted + Duration::from_nanos(head.time));
    event.pid = picked(Fields::PID).then_some(head.pid);
    event.tid = picked(Fields::PID).then_some(head.tid);
    event.user = picked(Fields::IDS).then(|| ids(&head.ids[..4]));
    event.group = picked(Fields::IDS).then(|| ids(&head.ids[4..]));
    event.command = picked(Fields::COMMAND).then(|| command(&head.command));
    event.program = (picked(Fields::PROGRAM) && head.program.number != 0).then(|| file_id(head.program));
    event.file = has(flag::FILE).then(|| file_id(head.file));
    event.path = has(flag::PATH).then(|| path(names, has(flag::PATH_CUT)));
    event.new_path = has(flag::NEW_PATH).then(|| path(new_names, has(flag::NEW_PATH_CUT)));
    let wants_size = action == Action::Truncate || (picked(Fields::DATA) && action != Action::Exec);
    event.size = (has(flag::SIZE) && wants_size).then_some(head.size);
    event.data = has(flag::DATA).then(|| data.to_vec());
    event.mode = has(flag::MODE).then_some(head.mode);
    let address = || SocketAddr::new(Ipv6Addr::from(head.address).to_canonical(), head.port);
    event.address = has(flag::ADDRESS).then(address);
    event.protocol = event.ops.intersects(Ops::SOCKET).then_some(head.protocol);
    event.other_pid = matches!(action, Action::Fork | Action::Signal).then_some(head.other_pid);
    match (action, head.code & 0x7f) {
        (Action::Signal, _) => event.signal = Some(head.code),
        (Action::Exit, 0) => event.exit_code = Some(head.code >> 8 & 0xff),
        (Action::Exit, signal) => event.signal = Some(signal),
        // They are what this event is about.
        (Action::Identity, _) => {
            (event.user, event.group) = (Some(ids(&head.ids[..4])), Some(ids(&head.ids[4..])))
        }
        _ => {}
    }
    Some(event)
}

fn ids(ids: &[u32]) -> Ids {
    Ids { real: ids[0], effective: ids[1], saved: ids[2], file_system: ids[3] }
}

fn command(padded: &[u8]) -> OsString {
    OsString::from_vec(padded.split(|&byte| byte == 0).next().unwrap_or_default().to_vec())
}

/// The kernel keeps a device's minor number in 20 bits, and `stat` splits it.
fn file_id(inode: InodeId) -> FileId {
    FileId { device: rustix::fs::makedev(inode.device >> 20, inode.device & 0xf_ffff), inode: inode.number }
}

/// The names come from the last up. A path that has lost its start does not begin with a slash.
fn path(names: &[u8], is_cut: bool) -> PathBuf {
    let mut path = Vec::with_capacity(names.len().max(1));
    for name in names.rsplit(|&byte| byte == 0).filter(|name| !matches!(name, [] | [b'/'])) {
        if !is_cut || !path.is_empty() {
            path.push(b'/');
        }
        path.extend_from_slice(name);
    }
    if path.is_empty() {
        path.push(b'/');
    }
    OsString::from_vec(path).into()
}

#[cfg(test)]
mod tests {
    use super::super::layout::split;
    use super::*;

    #[test]
    fn names_are_put_back_in_order() {
        assert_eq!(path(b"key\0.gnupg\0home\0", false).as_os_str(), "/home/.gnupg/key");
        assert_eq!(path(b"key\0.gnupg\0", true).as_os_str(), ".gnupg/key");
        assert_eq!(path(b"", false).as_os_str(), "/");
    }

    #[test]
    fn only_the_picked_fields_are_given() {
        let head = HitHead {
            action: Action::Exit as u32,
            ops: Ops::EXIT.bits(),
            verdict: 3 << verdict::RULE_SHIFT | Fields::PID.bits(),
            pid: 7,
            tid: 8,
            ids: [1000; 8],
            code: 0x80 | 11,
            ..HitHead::default()
        };
        let mut expected = Event::new(Action::Exit, 3);
        (expected.ops, expected.pid, expected.tid, expected.signal) = (Ops::EXIT, Some(7), Some(8), Some(11));
        assert_eq!(event(&head, &[], SystemTime::UNIX_EPOCH), Some(expected));
    }

    #[test]
    fn lengths_are_checked_whatever_the_rest_says() {
        let mut random = fastrand::Rng::with_seed(10);
        for _ in 0..2000 {
            let message: Vec<u8> = (0..random.usize(168..260)).map(|_| random.u8(..)).collect();
            let (mut head, tail) = split::<HitHead>(&message).unwrap();
            (head.action, head.ops) = (random.u32(1..=18), Ops::READ.bits());
            head.lengths = head.lengths.map(|length| length % 32);
            let fits = usize::from(head.lengths.iter().sum::<u16>()) <= tail.len();
            assert_eq!(event(&head, tail, SystemTime::UNIX_EPOCH).is_some(), fits);
        }
    }
}
