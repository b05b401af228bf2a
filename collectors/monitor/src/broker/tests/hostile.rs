use std::fs::File;
use std::io::Write;
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;

use rustix::fs::{Mode, OFlags};
use sealtrace_monitor_client::Object;
use sealtrace_monitor_client::wire::{self, Inbox, Request};

use super::*;

fn connect(rig: &Rig) -> UnixStream {
    UnixStream::connect(rig.socket()).unwrap()
}

/// Why the broker hung up.
fn last_word(socket: &UnixStream) -> String {
    let (mut inbox, mut word) = (Inbox::new(wire::MAX_REPLY), String::new());
    while inbox.fill(socket).is_ok_and(|bytes| bytes > 0) {
        while let Some(reply) = inbox.take().unwrap() {
            if let Reply::Refused(reason) | Reply::Ended(reason) = reply {
                word = reason;
            }
        }
    }
    word
}

fn create() -> Request {
    Request::Create(watching(Rule::process(Ops::EXEC)))
}

#[test]
fn a_bad_request_is_answered_with_the_reason() {
    let rig = Rig::start("");
    let answer = |requests: &[Request], files: &[BorrowedFd<'_>]| {
        let socket = connect(&rig);
        requests.iter().for_each(|request| _ = wire::send(&socket, request, files));
        last_word(&socket)
    };
    let (opened, of_file) = (File::open("/").unwrap(), [Request::Create(watching(reads()))]);
    assert!(answer(&[Request::Flush], &[]).contains("no specification"));
    assert!(answer(&[Request::Create(Spec::new(Processes::All))], &[]).contains("watches nothing"));
    assert!(answer(&of_file, &[]).contains("0 descriptors came for 1"));
    assert!(answer(&of_file, &[opened.as_fd()]).contains("O_PATH"));
    assert!(answer(&[create(), create()], &[]).contains("second specification"));
    assert!(answer(&[create(), Request::Handled(1)], &[]).contains("was not sent"));
    rig.assert_serves();
}

#[test]
fn a_path_is_named_by_its_descriptor() {
    let rig = Rig::start("");
    let socket = connect(&rig);
    let real = rustix::fs::open("/proc", OFlags::PATH, Mode::empty()).unwrap();
    wire::send(&socket, &Request::Create(watching(Rule::file("/etc/shadow", Ops::READ))), &[real.as_fd()])
        .unwrap();
    until(|| !rig.probe.tables().monitors.is_empty());
    let object = rig.probe.tables().monitors[&1].spec.rules[0].object.clone();
    assert!(matches!(object, Object::File(path, _) if path.as_os_str() == "/proc"));
}

#[test]
fn damaged_and_half_frames_harm_nobody_else() {
    let (rig, mut random) = (Rig::start("connections = 400"), fastrand::Rng::with_seed(10));
    let mut sound = Vec::new();
    [create(), Request::Disable, Request::Handled(0)]
        .iter()
        .for_each(|request| wire::frame(request, &mut sound));
    let mut unfinished = connect(&rig);
    unfinished.write_all(&sound[..9]).unwrap();
    let mut huge = connect(&rig);
    huge.write_all(&[0xff; 64]).unwrap();
    assert!(last_word(&huge).contains("longer than the limit"));
    for _ in 0..25 {
        let mut bytes = sound[..random.usize(1..=sound.len())].to_vec();
        let place = random.usize(..bytes.len());
        bytes[place] = random.u8(..);
        let mut socket = connect(&rig);
        let _ = socket.write_all(&bytes).and_then(|()| socket.shutdown(Shutdown::Write));
        assert_ne!(last_word(&socket), "");
    }
    rig.assert_serves();
}

#[test]
fn connections_past_the_quota_are_refused_until_one_closes() {
    let rig = Rig::start("connections = 2");
    let kept = [connect(&rig), connect(&rig)];
    (0..50).for_each(|_| assert!(last_word(&connect(&rig)).contains("quota of connections is 2")));
    drop(kept);
    until(|| client::Monitor::create_at(rig.socket(), &watching(reads())).is_ok());
}

#[test]
fn a_descriptor_that_hangs_when_closed_stalls_nobody_else() {
    let rig = Rig::start("");
    let deaf = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut lingering = TcpStream::connect(deaf.local_addr().unwrap()).unwrap();
    lingering.set_nonblocking(true).unwrap();
    while lingering.write(&[0; 1 << 16]).is_ok() {}
    rustix::net::sockopt::set_socket_linger(&lingering, Some(Duration::from_secs(600))).unwrap();
    let mut socket = connect(&rig);
    wire::send(&socket, &create(), &[]).unwrap();
    until(|| !rig.probe.tables().monitors.is_empty());
    // The descriptor comes with the start of a frame, so that the broker's copy is the last.
    let mut space = [std::mem::MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let (mut control, files) = (rustix::net::SendAncillaryBuffer::new(&mut space), [lingering.as_fd()]);
    control.push(rustix::net::SendAncillaryMessage::ScmRights(&files));
    rustix::net::sendmsg(
        &socket,
        &[io::IoSlice::new(&[0xff])],
        &mut control,
        rustix::net::SendFlags::empty(),
    )
    .unwrap();
    drop(lingering);
    socket.write_all(&[0xff; 3]).unwrap();
    assert!(last_word(&socket).contains("longer than the limit"));
    rig.assert_serves();
}

#[test]
fn a_monitor_that_never_reads_stalls_nobody_else() {
    let rig = Rig::start("");
    let deaf = rig.monitor(&watching(reads()));
    (0..30_000).for_each(|number| _ = rig.probe.emit(deaf.id(), NOBODY, number));
    rig.assert_serves();
}
