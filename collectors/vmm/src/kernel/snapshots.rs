//! The processes that are there when tracing starts, as the probe's `snapshot.h` lists them.

use std::sync::Arc;

use foldhash::HashMap;
use sealtrace_events::probe::{Object, Snapshot};

use super::view::MOST_READS;
use super::{FileRef, Place, TaskRef, View};
use crate::memory::{Error, Result};

/// So that an entry and its objects fit in a block, however long their paths.
const OBJECTS_A_SNAPSHOT: usize = 128;
/// For all processes together. One of them may take a share, so that it cannot crowd the others out.
const ALL_READS: u64 = 16 * MOST_READS;
const ALL_BYTES: usize = 128 << 20;
const SHARE_OF_BYTES: usize = ALL_BYTES / 8;
/// What an allocation or a structure costs beside its text, roughly.
const OVERHEAD: usize = 64;

#[derive(Debug, Default)]
pub struct Snapshots {
    /// Parents come before their children.
    pub list: Vec<Snapshot>,
    /// How many processes were left out or cut short. A list of processes that breaks off counts as one.
    pub unread: u32,
}

struct Census<'a> {
    view: &'a View<'a>,
    /// By the root that the path is from, and the place.
    objects: HashMap<(Place, Place), Option<Arc<Object>>>,
    bytes: usize,
    /// Where the share of the process in hand ends.
    most_bytes: usize,
}

impl View<'_> {
    /// `taken` is now, on the clock that the log uses.
    pub fn snapshots(&self, taken: i64) -> Result<Snapshots> {
        let (booted, before) = (self.booted(taken)?, self.reader.allow(4 * MOST_READS));
        let tasks: Vec<_> = self.each_process().collect();
        let mut census = Census { view: self, objects: HashMap::default(), bytes: 0, most_bytes: 0 };
        let (mut snapshots, mut reads) = (Snapshots::default(), ALL_READS);
        for task in tasks {
            let share = reads.min(MOST_READS);
            self.reader.allow(share);
            census.most_bytes = ALL_BYTES.min(census.bytes + SHARE_OF_BYTES);
            let read = task.and_then(|task| {
                let mut process = census.process(task, booted, taken)?;
                let held = census.add_held(task, &mut process);
                snapshots.list.extend(split(process));
                held
            });
            snapshots.unread += u32::from(read.is_err());
            reads -= share - self.reader.allow(before);
        }
        self.reader.allow(before);
        snapshots.list.sort_by_key(|process| process.started);
        Ok(snapshots)
    }

    /// The guest's monotonic clock at its last tick, in nanoseconds, and how far its wall clock is ahead.
    pub fn clock(&self) -> Result<(u64, i64)> {
        let layout = self.layout;
        let reading = self.kernel.anchors.clock.wrapping_add(layout.clock_reading);
        let (base, shift) = (self.word(reading, layout.clock_base)?, self.int(reading, layout.clock_shift)?);
        let fraction = self.word(reading, layout.clock_fraction)?.checked_shr(shift).unwrap_or(0);
        let ahead = self.word(reading, layout.clock_real_base)?.wrapping_sub(base);
        Ok((base.wrapping_add(fraction), ahead.cast_signed()))
    }

    /// It errs on the early side: a process that seems to have started after it was last seen would be taken
    /// for another with the same pid. Counting back from now is too late by as long as the guest has been
    /// stopped, and the guest's wall clock is set from one that has only whole seconds.
    fn booted(&self, now: i64) -> Result<i64> {
        const SECOND: i64 = 1_000_000_000;
        let (uptime, by_its_own_clock) = self.clock()?;
        Ok(now.saturating_sub_unsigned(uptime).min(by_its_own_clock.saturating_sub(SECOND)).max(0))
    }
}

impl Census<'_> {
    fn spend(&mut self, bytes: usize) -> Result<()> {
        if self.bytes + bytes > self.most_bytes {
            return Err(Error::Damaged("the processes hold too much"));
        }
        self.bytes += bytes;
        Ok(())
    }

    fn object(&mut self, task: TaskRef, place: Place) -> Result<Option<Arc<Object>>> {
        let key = (self.view.root(task)?, place);
        if let Some(known) = self.objects.get(&key) {
            return Ok(known.clone());
        }
        let object = self.view.object_with_path(task, place)?.map(Arc::new);
        self.spend(4 * OVERHEAD + object.as_ref().map_or(0, |object| object.path.len()))?;
        self.objects.insert(key, object.clone());
        Ok(object)
    }

    fn process(&mut self, task: TaskRef, booted: i64, taken: i64) -> Result<Snapshot> {
        let view = self.view;
        let process = Snapshot {
            task: Arc::new(view.task(task)?),
            taken,
            started: booted.saturating_add_unsigned(view.started(task)?).min(taken),
            arguments: view.arguments(task)?.list,
            working_directory: view.path(task, view.working_directory(task)?)?.text,
            program: view.program(task)?.map(|place| self.object(task, place)).transpose()?.flatten(),
            ..Snapshot::default()
        };
        let task = &process.task;
        self.spend(piece_bytes(&process) + 8 * OVERHEAD + task.executable.len() + task.cgroup.len())?;
        Ok(process)
    }

    fn add_held(&mut self, task: TaskRef, process: &mut Snapshot) -> Result<()> {
        const O_CLOEXEC: u32 = 0o2_000_000;
        let (view, layout) = (self.view, self.view.layout);
        let each = OVERHEAD + piece_bytes(process) / OBJECTS_A_SNAPSHOT;
        let table = view.descriptor_table(task)?;
        let (files, closing) =
            (view.word(table, layout.table_files)?, view.word(table, layout.table_closing)?);
        // The table's size is a multiple of 64, and most of a large one is empty.
        for group in 0..u64::from(view.int(table, layout.table_size)?.min(1 << 30)) / 64 {
            let slots = view.array::<512>(files, group * 512)?;
            for (bit, slot) in (0..).zip(slots.as_chunks().0) {
                let file = FileRef(u64::from_le_bytes(*slot));
                if file.0 == 0 {
                    continue;
                }
                let closes = view.word(closing, group * 8)? >> bit & 1 != 0;
                let flags =
                    view.int(file.0, layout.file_flags)? & !O_CLOEXEC | if closes { O_CLOEXEC } else { 0 };
                self.spend(each)?;
                let object = self.object(task, view.place_of(file)?)?;
                process.descriptors.extend(object.map(|object| (((group * 64 + bit) as i32, object), flags)));
            }
        }
        for (file, can_write) in view.shared_mappings(task)? {
            self.spend(each)?;
            process
                .mappings
                .extend(self.object(task, view.place_of(file)?)?.map(|object| (object, can_write)));
        }
        process.mappings.dedup();
        Ok(())
    }
}

/// What each piece of a process repeats.
fn piece_bytes(process: &Snapshot) -> usize {
    process.working_directory.len()
        + process.arguments.iter().map(|text| OVERHEAD + text.len()).sum::<usize>()
}

fn split(mut process: Snapshot) -> impl Iterator<Item = Snapshot> {
    let mut descriptors = std::mem::take(&mut process.descriptors).into_iter();
    let mut mappings = std::mem::take(&mut process.mappings).into_iter();
    let pieces = descriptors.len().max(mappings.len()).div_ceil(OBJECTS_A_SNAPSHOT).max(1);
    (0..pieces).map(move |_| Snapshot {
        descriptors: descriptors.by_ref().take(OBJECTS_A_SNAPSHOT).collect(),
        mappings: mappings.by_ref().take(OBJECTS_A_SNAPSHOT).collect(),
        ..process.clone()
    })
}
