use std::sync::Arc;

use fastrand::Rng;
use serde_json::{Value, json};

use super::*;
use crate::ecs::{self, Derived};
use crate::reduced::{Definition, MatchRecord, Reason, TemplateId};
use crate::{Event, Line, NameType, OwnedLine};

const X86_64: u32 = 0xc000_003e;
const NOON: i64 = 1_800_000_000_000_000_000;

type Records = Vec<(u16, Vec<u8>)>;

fn bytes(random: &mut Rng) -> Vec<u8> {
    let length = random.usize(1..12);
    (0..length)
        .map(|_| if random.u8(..9) == 0 { random.u8(..) } else { random.alphanumeric() as u8 })
        .collect()
}

fn task(random: &mut Rng) -> Arc<Task> {
    Arc::new(Task {
        pid: random.u32(..),
        tid: random.u32(..),
        uids: [random.u32(..); 4],
        terminal: bytes(random),
        name: bytes(random),
        executable: bytes(random),
        title: bytes(random),
        cgroup: bytes(random),
        host_name: bytes(random),
        ..Task::default()
    })
}

fn object(random: &mut Rng) -> Arc<Object> {
    let socket = random.bool().then(|| Socket {
        family: random.u16(..),
        style: random.u16(..),
        local: bytes(random),
        remote: bytes(random),
        peer: random.u64(..),
    });
    Arc::new(Object {
        device: Device { major: random.u32(..), minor: random.u32(..) },
        inode: random.u64(..),
        mode: random.u32(..),
        owner: random.u32(..),
        path: if socket.is_some() { Vec::new() } else { bytes(random) },
        socket,
        ..Object::default()
    })
}

/// Entries that share a few tasks, objects and templates.
fn history(random: &mut Rng) -> Vec<Entry> {
    let tasks: Vec<_> = (0..3).map(|_| task(random)).collect();
    let objects: Vec<_> = (0..5).map(|_| object(random)).collect();
    let entry = |_| {
        let (task, began) =
            (tasks[random.usize(..3)].clone(), NOON + random.i64(-9_000_000_000..9_000_000_000));
        let descriptors: Vec<_> =
            (0..random.usize(..3)).map(|_| (random.i32(0..), objects[random.usize(..5)].clone())).collect();
        let number = random.u8(..2);
        let template = Arc::new(Definition { id: TemplateId([number; 32]), text: format!("[{number}]") });
        let mut details = vec![
            Detail::Path { name: bytes(random), role: NameType::Create, object: Some(object(random)) },
            Detail::Path { name: bytes(random), role: NameType::Unknown, object: None },
            Detail::WorkingDirectory(bytes(random)),
            Detail::Arguments { count: 3, list: vec![bytes(random), Vec::new()] },
            Detail::Address(bytes(random)),
            Detail::Pair(3, 4),
            Detail::Mapping { descriptor: 3, flags: random.u64(..) },
            Detail::OpenHow { flags: 1, mode: 2, resolve: 3 },
            Detail::SocketCall([random.u64(..); 4]),
            Detail::Child { pid: 5, tid: 6, flags: 7 },
            Detail::Target { pid: 8 },
            Detail::Incomplete("path".into()),
            Detail::Deviation { template: template.clone(), step: 2, reason: Reason::Slow },
        ];
        details.retain(|_| random.u8(..5) == 0);
        match random.u8(..6) {
            0 => Entry::Snapshot(Snapshot {
                task,
                taken: began,
                started: 5,
                arguments: vec![bytes(random)],
                working_directory: bytes(random),
                program: Some(object(random)),
                descriptors: descriptors.into_iter().map(|binding| (binding, random.u32(..))).collect(),
                mappings: Vec::new(),
            }),
            1 => {
                let (count, ended) = (random.u32(1..99), began + 7_000_000);
                Entry::Match(Match {
                    task,
                    arch: X86_64,
                    template,
                    count,
                    calls: 14,
                    began,
                    ended,
                    descriptors,
                })
            }
            _ => Entry::Call(SystemCall {
                task,
                arch: X86_64,
                number: random.u32(..400),
                entered: began,
                exited: began + random.i64(0..1 << 40),
                args: [random.u64(..), 0, u64::MAX, random.u64(..9)],
                result: random.bool().then(|| random.i64(-200..200)),
                after_wait: random.bool().then_some(Wait { number: 230, entered: began - 20_000_000 }),
                descriptors,
                details,
            }),
        }
    };
    (0..30).map(entry).collect()
}

fn block(encoder: &mut Encoder, entries: &[Entry], first_serial: u32) -> Records {
    let mut records = Records::new();
    encoder.begin_block();
    for (entry, offset) in entries.iter().zip(0..) {
        let serial = first_serial.wrapping_add(offset);
        encoder.encode(entry, serial, &mut |kind, bytes| records.push((kind, bytes.to_vec())));
    }
    records
}

fn decoder(records: &Records, keep: impl Fn(u64) -> bool) -> Decoder {
    let all = records.iter().zip(0..).map(|((kind, bytes), index)| (index, *kind, &bytes[..]));
    Decoder::of(all.filter(|&(index, ..)| keep(index)))
}

fn with_event<T>(lines: &[OwnedLine], look: impl FnOnce(&Event<'_>) -> T) -> T {
    let mut text = Vec::new();
    lines.iter().for_each(|line| line.write(&mut text));
    let parsed =
        text.split_inclusive(|&byte| byte == b'\n').map(|line| Line::parse(line.trim_ascii_end()).unwrap());
    let records: Vec<_> = parsed.map(|line| line.record).collect();
    assert_eq!(records.len(), lines.len());
    look(&Event::new(lines[0].stamp, &records))
}

#[test]
fn each_block_reads_back_alone_and_each_entry_needs_exactly_its_referents() {
    let (mut random, mut encoder) = (Rng::with_seed(1), Encoder::default());
    for first_serial in [1, u32::MAX - 9].repeat(10) {
        for entries in history(&mut random).chunks(15) {
            let records = block(&mut encoder, entries, first_serial);
            let whole = decoder(&records, |_| true);
            let sealed: Vec<_> = records.iter().filter(|(kind, _)| is_entry(*kind)).collect();
            assert_eq!(sealed.len(), entries.len());
            for (((kind, bytes), entry), offset) in sealed.into_iter().zip(entries).zip(0..) {
                let referents = whole.referents(*kind, bytes);
                let read = decoder(&records, |index| referents.contains(&index)).entry(*kind, bytes);
                assert_eq!(read, Some((entry.clone(), first_serial.wrapping_add(offset))));
                let missing = referents[random.usize(..referents.len())];
                assert_eq!(decoder(&records, |index| index != missing).entry(*kind, bytes), None);
            }
        }
    }
}

#[test]
fn lines_hold_what_the_entry_held_whatever_its_bytes() {
    let mut random = Rng::with_seed(2);
    for entry in (0..30).flat_map(|_| history(&mut random)) {
        with_event(&lines(&entry, 7), |event| {
            let thread = Thread::of(event).unwrap();
            let objects: Vec<_> =
                descriptors(event).map(|(number, object, _)| (number, Arc::new(object))).collect();
            assert_eq!(thread.entered, entry.began());
            match &entry {
                Entry::Call(call) => {
                    let read = event.call.unwrap();
                    assert_eq!(
                        (read.pid, read.exit, read.args),
                        (Some(call.task.pid), call.result, call.args.map(Some))
                    );
                    assert_eq!(read.value("exe").unwrap().string().unwrap(), call.task.executable);
                    assert_eq!(
                        (thread.tid, thread.exited, thread.after_wait),
                        (call.task.tid, call.exited, call.after_wait)
                    );
                    assert_eq!(objects, call.descriptors);
                }
                Entry::Snapshot(process) => {
                    assert_eq!(event.arguments(), process.arguments);
                    assert!(objects.iter().eq(process.descriptors.iter().map(|(binding, _)| binding)));
                }
                Entry::Match(matched) => {
                    let read = MatchRecord::parse(event.record("SEALTRACE_MATCH").unwrap()).unwrap();
                    assert_eq!((read.template, read.count), (matched.template.id, matched.count));
                    assert_eq!(objects, matched.descriptors);
                }
                Entry::Note(_) => unreachable!("the probe makes no notes"),
            }
        });
    }
}

#[test]
fn a_damaged_record_is_refused_or_gives_whole_lines() {
    let (mut random, mut refused, mut read) = (Rng::with_seed(3), 0, 0);
    for _ in 0..60 {
        let mut records = block(&mut Encoder::default(), &history(&mut random), 1);
        for (_, bytes) in &mut records {
            let at = random.usize(..bytes.len());
            match random.u8(..12) {
                0 => bytes.truncate(at),
                1 => bytes.insert(at, random.u8(..)),
                2..5 => bytes[at] = random.u8(..),
                _ => {}
            }
        }
        let decoder = decoder(&records, |_| true);
        for (kind, bytes) in records.iter().filter(|(kind, _)| is_entry(*kind)) {
            let Some((entry, serial)) = decoder.entry(*kind, bytes) else {
                refused += 1;
                continue;
            };
            with_event(&lines(&entry, serial), |event| ecs::document(event, Derived::default()));
            read += 1;
        }
    }
    assert!(refused > 100 && read > 100, "{refused} refused and {read} read");
}

fn write_in_a_container() -> Entry {
    let cgroup = format!("/system.slice/docker-{}.scope", "3f".repeat(32)).into();
    let (name, host_name) = (b"ctrl".into(), b"pump".into());
    let task = Task { pid: 129, tid: 130, inner_pid: 1, name, cgroup, host_name, ..Task::default() };
    let file = Object { inode: 77, mode: 0o100644, path: b"/out 0".into(), ..Object::default() };
    Entry::Call(SystemCall {
        task: task.into(),
        arch: X86_64,
        number: 1,
        entered: NOON,
        exited: NOON + 900,
        args: [3, 0x1000, 8, 0],
        result: Some(8),
        after_wait: Some(Wait { number: 230, entered: NOON - 50 }),
        descriptors: vec![(3, file.into())],
        details: Vec::new(),
    })
}

#[test]
fn a_calls_document_names_its_thread_object_and_container() {
    let document: Value =
        with_event(&lines(&write_in_a_container(), 7), |event| ecs::document(event, Derived::default()))
            .into();
    assert_eq!(document["message"], "ctrl wrote 8 bytes to /out 0");
    assert_eq!(document["process"]["thread"]["id"], 130);
    assert_eq!(document["process"]["vpid"], 1);
    assert_eq!(document["event"]["duration"], 900);
    assert_eq!(document["file"], json!({"path": "/out 0", "inode": "77", "type": "file"}));
    assert_eq!(document["container"], json!({"id": "3f".repeat(32), "runtime": "docker"}));
    assert_eq!(document["sealtrace"]["after_wait"], "clock_nanosleep");
}

/// Sealed evidence must stay readable: these bytes never change. `docs/probe-format.md` explains them.
#[test]
fn the_layout_is_pinned() {
    let records = block(&mut Encoder::default(), &[write_in_a_container()], 7);
    let hex = |at: usize| records[at].1.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    assert_eq!(records.iter().map(|(kind, _)| *kind).collect::<Vec<_>>(), [11, 11, 11, 12]);
    assert_eq!(
        [hex(0), hex(1)[..42].into(), hex(2), hex(3)],
        [
            "0001078080a0bbd29df1fa31",
            "010081018201000100000000000000000000000463",
            "020000004da4830200000000062f6f7574203000",
            "0000880e00be8080800c0101e601640106000680401000011000"
        ]
    );
}

#[test]
fn any_terminal_is_shown_and_makes_up_no_field() {
    for (name, shown) in [("", "(none)"), ("sclp_line0", "sclp_line0"), ("a b", "612062")] {
        let task = Arc::new(Task { terminal: name.into(), ..Task::default() });
        let lines = lines(&Entry::Call(SystemCall { task, ..SystemCall::default() }), 1);
        assert_eq!(lines[0].record.as_record().value("tty").unwrap().bytes, shown.as_bytes());
    }
}
