//! Random specifications, events and damage.

use std::ffi::OsString;
use std::net::{IpAddr, SocketAddr};
use std::os::unix::ffi::OsStringExt;
use std::time::{Duration, UNIX_EPOCH};

use fastrand::Rng;
use sealtrace_monitor_client::{Action, Event, Fields, FileId, Id, Ids, Network, Object, Ops};
use sealtrace_monitor_client::{Processes, Rule, Scope, Spec};

pub fn seeds() -> impl Iterator<Item = Rng> {
    (0..1000).map(Rng::with_seed)
}

fn text(rng: &mut Rng) -> String {
    let odd = ['"', '\\', '\n', '\0', '\u{1b}', '\u{7f}', '\u{9b}', '\u{202e}', 'é', '😀', '/', 'a', ' '];
    (0..rng.usize(1..12)).map(|_| rng.choice(odd).unwrap()).collect()
}

pub fn bytes(rng: &mut Rng) -> Vec<u8> {
    if rng.bool() { text(rng).into() } else { (0..rng.usize(..20)).map(|_| rng.u8(..)).collect() }
}

fn address(rng: &mut Rng) -> IpAddr {
    if rng.bool() { rng.u32(..).to_be_bytes().into() } else { rng.u128(..).to_be_bytes().into() }
}

fn processes(rng: &mut Rng, depth: u8) -> Processes {
    let id = rng.choice([Id::Real, Id::Effective, Id::Saved, Id::FileSystem]).unwrap();
    let parts = |rng: &mut Rng| (0..rng.u8(..4)).map(|_| processes(rng, depth - 1)).collect();
    match rng.u8(..if depth == 0 { 6 } else { 12 }) {
        0 => Processes::All,
        1 => Processes::User(id, rng.u32(..)),
        2 => Processes::Group(id, rng.u32(..)),
        3 => Processes::Pid(rng.u32(..)),
        4 => Processes::DescendantsOf(rng.u32(..)),
        5 => Processes::executable(text(rng)),
        6 | 7 => Processes::And(parts(rng)),
        8 | 9 => Processes::Or(parts(rng)),
        _ => !processes(rng, depth - 1),
    }
}

fn rule(rng: &mut Rng) -> Rule {
    let scope = rng.choice([Scope::Itself, Scope::Below, Scope::Tree, Scope::Ignore]).unwrap();
    let (object, all, one) = match rng.u8(..3) {
        0 => (Object::File(text(rng).into(), scope), Ops::FILE, Ops::READ),
        1 => {
            let network = Network::new(address(rng), rng.u8(..=32)).unwrap();
            (Object::Socket(network, rng.u16(..=80)..=rng.u16(80..)), Ops::SOCKET, Ops::BIND)
        }
        _ => (Object::Process, Ops::PROCESS, Ops::EXIT),
    };
    let ops = Ops::from_bits(rng.u32(..) & all.bits()).unwrap() | one;
    let rule = Rule::new(object, ops).fields(Fields::from_bits(rng.u32(..256)).unwrap());
    match rng.u8(..3) {
        0 => rule.synchronous(),
        1 => rule.droppable(),
        _ => rule,
    }
}

pub fn spec(rng: &mut Rng) -> Spec {
    let mut spec = Spec::new(processes(rng, 3)).name(format!("m {}", rng.u32(..))).buffer(rng.u32(1..9999));
    spec.timeout = Duration::from_millis(rng.u64(..9999));
    spec.seal = rng.bool();
    spec.alert = spec.seal && rng.bool();
    (0..rng.u8(1..6)).fold(spec, |spec, _| spec.rule(rule(rng)))
}

pub fn event(rng: &mut Rng) -> Event {
    fn maybe<T>(rng: &mut Rng, make: impl FnOnce(&mut Rng) -> T) -> Option<T> {
        rng.bool().then(|| make(rng))
    }
    let number = |rng: &mut Rng| rng.u32(..);
    let name = |rng: &mut Rng| OsString::from_vec(bytes(rng));
    let file = |rng: &mut Rng| FileId { device: rng.u64(..), inode: rng.u64(..) };
    let ids = |rng: &mut Rng| Ids { real: rng.u32(..), effective: 1, saved: 2, file_system: 3 };
    let action = std::iter::repeat_with(|| Action::from_code(rng.u8(..))).flatten().next().unwrap();
    let mut event = Event::new(action, rng.usize(..128));
    event.ops = Ops::from_bits(rng.u32(..64)).unwrap();
    (event.truncated, event.withheld) = (rng.bool(), rng.bool());
    event.time = maybe(rng, |rng| UNIX_EPOCH + Duration::from_nanos(rng.u64(..)));
    (event.pid, event.tid, event.other_pid) = (maybe(rng, number), maybe(rng, number), maybe(rng, number));
    (event.mode, event.signal, event.exit_code) =
        (maybe(rng, number), maybe(rng, number), maybe(rng, number));
    (event.user, event.group) = (maybe(rng, ids), maybe(rng, ids));
    (event.program, event.file) = (maybe(rng, file), maybe(rng, file));
    (event.command, event.data) = (maybe(rng, name), maybe(rng, bytes));
    (event.path, event.new_path) = (maybe(rng, name).map(Into::into), maybe(rng, name).map(Into::into));
    (event.size, event.protocol) = (maybe(rng, |rng| rng.u64(..)), maybe(rng, |rng| rng.u16(..)));
    event.address = maybe(rng, |rng| SocketAddr::new(address(rng), rng.u16(..)));
    event
}

pub fn damage(rng: &mut Rng, bytes: &mut Vec<u8>) {
    let at = rng.usize(..bytes.len());
    match rng.u8(..4) {
        0 => bytes.truncate(at),
        1 => _ = bytes.remove(at),
        2 => bytes[at] = bytes[rng.usize(..bytes.len())],
        _ => bytes[at] = rng.u8(..),
    }
}
