//! The clients against scripted servers, and command lines.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

use super::command_line::CommandLine;
use super::stub::packet;
use super::{Monitor, Registers, Status, Stop, Stub, Trap};
use crate::error::TraceError;
use crate::intercept::Breakpoints;

const INTRODUCTION: [&str; 4] = ["m<target><architecture>i386:x86-64</architecture>", "m01", "m02", "l"];

/// The server has said all of this already.
fn scripted(said: &str) -> (UnixStream, UnixStream) {
    let (ours, mut theirs) = UnixStream::pair().unwrap();
    theirs.write_all(said.as_bytes()).unwrap();
    (ours, theirs)
}

fn answers(texts: &[&str]) -> String {
    texts.iter().map(|text| format!("+{}", packet(text))).collect()
}

/// With two vCPUs.
fn stub(then: &str) -> (Stub, UnixStream) {
    let (ours, mut theirs) = scripted(&[&packet("T02thread:01;"), &answers(&INTRODUCTION), then].concat());
    let mut stub = Stub::on(ours.into());
    stub.introduce().unwrap();
    heard(&mut theirs);
    (stub, theirs)
}

fn heard(server: &mut UnixStream) -> String {
    let mut bytes = Vec::new();
    server.set_nonblocking(true).unwrap();
    server.read_to_end(&mut bytes).unwrap_err();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn a_fifth_hardware_breakpoint_is_refused_before_qemu_hears_of_it() {
    let (mut stub, mut server) = stub(&answers(&["OK"; 6]));
    let mut breakpoints = Breakpoints::new(Trap::Hardware);
    breakpoints.make(&mut stub, (1..=4).collect()).unwrap();
    assert_eq!(heard(&mut server).matches("$Z1,").count(), 4);

    let refusal = breakpoints.make(&mut stub, (1..=5).collect()).unwrap_err();
    assert!(refusal.to_string().starts_with("5 hardware breakpoints are needed"));
    assert_eq!(heard(&mut server), "");

    breakpoints.make(&mut stub, (2..=5).collect()).unwrap();
    assert_eq!(heard(&mut server), [packet("z1,1,1"), packet("Z1,5,1")].concat());
}

#[test]
fn a_nop_is_skipped_also_under_kvms_int3_and_anything_else_is_stepped() {
    let trap = packet("T05thread:02;");
    let script = [
        trap.as_str(),
        &answers(&["OK", "cc1f440000", "OK", "cc00000000", "OK"]),
        "+",
        &trap,
        &answers(&["OK"]),
    ];
    let (mut stub, mut server) = stub(&script.concat());
    assert_eq!(stub.wait(Duration::ZERO).unwrap(), Some(Stop::Trapped(1)));
    let mut breakpoints = Breakpoints::new(Trap::Software);
    breakpoints.make(&mut stub, [0x10].into()).unwrap();
    assert!(breakpoints.skip(&mut stub, 1, 0x10).unwrap());
    assert!(!breakpoints.skip(&mut stub, 1, 0x10).unwrap());
    assert_eq!(breakpoints.step_over(&mut stub, 1, 0x10).unwrap(), Stop::Trapped(1));
    let expected = ["Z0,10,1", "m10,5", "P10=1500000000000000", "m10,5", "z0,10,1", "vCont;s:02", "Z0,10,1"];
    assert_eq!(heard(&mut server), expected.map(packet).concat());
}

#[test]
fn a_stop_in_place_of_a_receipt_means_that_the_guest_has_run() {
    let (mut stub, _server) = stub(&packet("T02thread:01;"));
    assert!(matches!(stub.registers(0), Err(TraceError::Disturbed)));
}

#[test]
fn any_bytes_from_the_stub_end_in_an_error_or_an_answer() {
    let mut random = fastrand::Rng::with_seed(1);
    let good = [packet("T05thread:01;"), answers(&["OK", &"00".repeat(220)])].concat();
    let mut failures = 0;
    for _ in 0..500 {
        let mut bytes = good.clone().into_bytes();
        let position = random.usize(..bytes.len());
        bytes[position] = *random.choice(b"$#+T0\xff").unwrap();
        let (mut stub, mut server) = stub("");
        server.write_all(&bytes).unwrap();
        server.shutdown(std::net::Shutdown::Write).unwrap();
        let outcome =
            stub.wait(Duration::ZERO).and_then(|_| stub.jump(0, 0)).and_then(|()| stub.registers(0));
        assert!(outcome.is_ok() == (bytes == good.as_bytes()), "{}", bytes.escape_ascii());
        failures += usize::from(outcome.is_err());
    }
    assert!(failures > 300);
    assert_eq!(Registers::parse(&"é".repeat(500)), None);
}

#[test]
fn events_between_answers_are_kept_even_if_qemu_then_ends() {
    let (ours, theirs) = scripted(
        "{\"return\": {}, \"id\": \"the last client's\"}\n{\"QMP\": {}}\n{\"return\": {}, \"id\": \"qmp_capabilities\"}\n\
         {\"event\": \"RESET\"}\n{\"return\": {\"status\": \"debug\"}, \"id\": \"query-status\"}\n{\"event\": \"SHUTDOWN\"}\n",
    );
    let mut monitor = Monitor::greeted(ours.into(), Duration::ZERO).unwrap();
    assert_eq!(monitor.status().unwrap(), Status::Trapped);
    drop(theirs);
    let news = monitor.news().unwrap();
    assert!(news.was_reset && news.was_shut_down);
    assert!(monitor.news().is_err());
}

fn command_line(words: &str) -> CommandLine {
    CommandLine::parse(words.replace(' ', "\0").as_bytes())
}

#[test]
fn monitors_are_found_in_each_spelling() {
    let line = command_line(
        "qemu -qmp unix:/a,,b,server=on --qmp unix:path=c,server -qmp tcp::4444 -qmp stdio \
         -chardev socket,id=d,path=/d,server=on -mon d,mode=control -chardev socket,id=e,path=/e -mon chardev=e \
         -chardev socket,id=charmonitor,fd=7 -mon chardev=charmonitor,id=monitor,mode=control",
    );
    assert_eq!(line.monitors(), ["/a,b", "c", "/d"].map(PathBuf::from));
}

#[test]
fn advice_names_just_what_is_missing() {
    let advice = |words, has_monitor| command_line(words).advice(7, has_monitor, false).to_string();
    let bare = advice("qemu -s", false);
    assert!(["-qmp unix:", "-gdb unix:", "share=on"].iter().all(|option| bare.contains(option)), "{bare}");
    let nearly = advice("qemu -gdb unix:/g,server=on -object memory-backend-memfd,id=ram,size=1G", false);
    assert!(nearly.contains("lacks a QMP socket; start it with -qmp unix:FOLDER/qmp,server=on,wait=off, "));
    let domain = advice("qemu -chardev socket,id=charmonitor,fd=7 -object {\"share\":true}", true);
    assert!(
        domain.contains("<arg value='-gdb'/>")
            && !domain.contains("qmp")
            && !domain.contains("memoryBacking")
    );
}
