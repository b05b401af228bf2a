//! The processes that are there when the capture starts, as the iterators of `bpf/snapshot.h` list them.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::sync::Arc;

use sealtrace_events::probe::{Object, Snapshot, Task};

use crate::clock::Clock;
use crate::error::{Error, Result};
use crate::messages::{ObjectMessage, Reader, kind, read_thread, split_arguments, title};

const ARGUMENT_BYTES: u64 = 1 << 17;
/// So that an entry and its objects fit in a block, however long their paths.
const OBJECTS_A_SNAPSHOT: usize = 128;

/// The listing has the processes first, and then what they hold.
pub fn snapshots(listing: &[u8], clock: &Clock, taken: u64) -> Result<Vec<Snapshot>> {
    let mut processes = BTreeMap::<u32, Snapshot>::new();
    let (mut objects, mut task) = (Vec::new(), Task::default());
    let mut listing = Reader::new(listing);
    while !listing.is_empty() {
        let length = listing.u32()?;
        let message = listing.bytes(length as usize)?;
        let mut fields = Reader::new(message);
        let (kind, _unused) = (fields.u8()?, fields.bytes(3)?);
        match kind {
            kind::OBJECT => objects.push(ObjectMessage::read(message)?.object),
            kind::THREAD => task = read_thread(message)?.0,
            kind::PROCESS => {
                let (visible_pid, started) = (fields.u32()?, clock.wall(fields.u64()?));
                let (folder, program) = objects.pop().zip(objects.pop()).ok_or(Error::Malformed)?;
                let process = process(std::mem::take(&mut task), visible_pid, program, folder);
                let taken = clock.wall(taken).max(started);
                processes.entry(process.task.pid).or_insert(Snapshot { started, taken, ..process });
            }
            kind::HELD => {
                let (pid, number, flags) = (fields.u32()?, fields.u32()?.cast_signed(), fields.u32()?);
                let object = Arc::new(objects.pop().ok_or(Error::Malformed)?);
                processes.entry(pid).and_modify(|process| hold(process, number, object, flags));
            }
            _ => return Err(Error::Malformed),
        }
    }
    let mut processes: Vec<_> = processes.into_values().collect();
    // Parents come before their children.
    processes.sort_by_key(|process| process.started);
    Ok(processes.into_iter().flat_map(split).collect())
}

fn process(task: Task, visible_pid: u32, program: Object, folder: Object) -> Snapshot {
    let mut command_line = Vec::new();
    // A process that has just ended has none.
    let _ = File::open(format!("/proc/{visible_pid}/cmdline"))
        .and_then(|file| file.take(ARGUMENT_BYTES).read_to_end(&mut command_line));
    Snapshot {
        task: Arc::new(Task { executable: program.path.clone(), title: title(&command_line), ..task }),
        arguments: split_arguments(&command_line),
        working_directory: folder.path,
        program: Some(Arc::new(program)),
        ..Snapshot::default()
    }
}

fn hold(process: &mut Snapshot, number: i32, object: Arc<Object>, flags: u32) {
    if number < 0 {
        let mapping = (object, flags != 0);
        if process.mappings.last() != Some(&mapping) {
            process.mappings.push(mapping);
        }
    // Once its first thread has ended, each of the others lists the process's table again.
    } else if process.descriptors.last().is_none_or(|((last, _), _)| *last < number) {
        process.descriptors.push(((number, object), flags));
    }
}

fn split(mut process: Snapshot) -> Vec<Snapshot> {
    let mut descriptors = std::mem::take(&mut process.descriptors).into_iter();
    let mut mappings = std::mem::take(&mut process.mappings).into_iter();
    let pieces = descriptors.len().max(mappings.len()).div_ceil(OBJECTS_A_SNAPSHOT).max(1);
    let piece = |_| Snapshot {
        descriptors: descriptors.by_ref().take(OBJECTS_A_SNAPSHOT).collect(),
        mappings: mappings.by_ref().take(OBJECTS_A_SNAPSHOT).collect(),
        ..process.clone()
    };
    (0..pieces).map(piece).collect()
}
