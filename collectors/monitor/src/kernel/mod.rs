//! The kernel's half of the monitors: it loads the programs of `bpf/`, tells them what each monitor wants, and
//! reads what they find. Who may see what is decided there, at each event.

mod compile;
mod decode;
mod error;
mod hooks;
mod layout;
mod programs;
mod reading;
mod stops;
mod tables;

use std::collections::VecDeque;
use std::os::fd::{AsFd, BorrowedFd};
use std::time::{Instant, SystemTime};

use aya::maps::{HashMap as BpfHashMap, IterableMap, MapData, RingBuf};
use foldhash::HashMap;
use sealtrace_monitor_client::{Ops, Spec};

use compile::{DataOf, Watched, compile};
pub use error::{Error, Result};
use hooks::Needs;
use layout::{Credit, InodeId, Switches};
pub use programs::Identifier;
use programs::Programs;
pub use reading::{Hit, Item};
pub use stops::Stops;
use tables::Tables;

pub const MOST_MONITORS: usize = layout::MONITORS;

/// How many reliable events may pass a monitor's credit while their threads are being stopped.
pub const OVERDRAFT: u64 = 4096;

#[derive(Clone, Debug)]
pub struct Owner {
    pub uid: u32,
    pub gid: u32,
    pub groups: Vec<u32>,
    pub pid: u32,
}

/// A monitor in the kernel. No two are ever equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot {
    index: u32,
    serial: u32,
}

/// A file, as the kernel knows it. It is not `Debug`, since it holds a kernel address.
#[derive(Clone, Copy)]
pub struct Inode {
    id: InodeId,
    dentry: u64,
    is_folder: bool,
}

impl Inode {
    pub fn is_folder(&self) -> bool {
        self.is_folder
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub produced: u64,
    pub dropped: u64,
}

struct Live {
    slot: Slot,
    files: HashMap<InodeId, Watched>,
    needs: Needs,
    credit: Credit,
    is_enabled: bool,
}

pub struct Kernel {
    identifier: Identifier,
    tables: Tables,
    ring: RingBuf<MapData>,
    stops: BpfHashMap<MapData, u32, u32>,
    monitors: [Option<Live>; MOST_MONITORS],
    newest: u32,
    pending: VecDeque<Item>,
    booted: Option<SystemTime>,
    last_chores: Instant,
    misses: u64,
}

impl Kernel {
    /// Attaches nothing yet. No monitor ever watches the calling process.
    pub fn load() -> Result<Self> {
        let mut programs = Programs::load()?;
        let mut kernel = Self {
            tables: Tables::take(&mut programs)?,
            ring: programs.take_map("ring")?,
            stops: programs.take_map("stops")?,
            identifier: Identifier::new(programs)?,
            monitors: [const { None }; MOST_MONITORS],
            newest: 0,
            pending: VecDeque::new(),
            booted: None,
            last_chores: Instant::now(),
            misses: 0,
        };
        kernel.spare(&[])?;
        Ok(kernel)
    }

    pub fn identifier(&self) -> Identifier {
        self.identifier.clone()
    }

    pub fn stops(&self) -> Result<Stops> {
        Stops::from_fd(self.stops.map().fd().as_fd().try_clone_to_owned().map_err(Error::refused("stops"))?)
    }

    /// Replaces the other processes that no monitor watches. Their children are watched.
    pub fn spare(&mut self, pids: &[u32]) -> Result<()> {
        self.tables.exclude(MOST_MONITORS as u32, &[&[std::process::id()], pids].concat())?;
        self.switch()
    }

    /// `inodes` has one for each of the specification's paths, and then the files below its folders that have
    /// several names. A pid stands for the process that has it now. The monitor starts enabled.
    pub fn add(&mut self, owner: &Owner, spec: &Spec, inodes: &[Inode], excluded: &[u32]) -> Result<Slot> {
        let mut inodes = inodes.iter();
        let mut compiled = compile(owner, spec, data_of(owner), &mut inodes)?;
        // A slot rests for as long as it can, so that no program is still at work for its last monitor.
        let mut indexes = (1..=MOST_MONITORS as u32).map(|step| (self.newest + step) % MOST_MONITORS as u32);
        let index = indexes.find(|&index| self.monitors[index as usize].is_none()).ok_or(Error::Full)?;
        self.identifier.programs().provide(self.needs().and(compiled.needs))?;

        let slot = Slot { index, serial: self.tables.next_serial() };
        let filled = self.tables.fill(slot, &mut compiled);
        let credit = Credit { allowed: spec.buffer.into(), holds: 1 };
        self.newest = index;
        self.monitors[index as usize] =
            Some(Live { slot, files: compiled.files, needs: compiled.needs, credit, is_enabled: true });
        if let Err(error) = filled.and_then(|()| self.start(slot, inodes.as_slice(), excluded)) {
            self.remove(slot)?;
            return Err(error);
        }
        Ok(slot)
    }

    fn start(&mut self, slot: Slot, linked: &[Inode], excluded: &[u32]) -> Result<()> {
        self.change_credit(slot, |_| {})?;
        self.exclude(slot, excluded)?;
        let mut programs = self.identifier.programs();
        for inode in linked {
            programs.request("follow_linked", &[slot.index.into(), inode.dentry])?;
        }
        programs.place_threads()
    }

    pub fn remove(&mut self, slot: Slot) -> Result<()> {
        let has_files = !self.live(slot)?.files.is_empty();
        self.monitors[slot.index as usize] = None;
        self.switch()?;
        self.tables.retire(slot)?;
        let mut programs = self.identifier.programs();
        if has_files {
            programs.request("sweep", &[])?;
        }
        programs.provide(self.needs())
    }

    /// A disabled monitor still follows its processes' children and its files.
    pub fn set_enabled(&mut self, slot: Slot, is_enabled: bool) -> Result<()> {
        self.live(slot)?.is_enabled = is_enabled;
        self.switch()
    }

    /// Without holds, each of the monitor's rules acts as a droppable one.
    pub fn set_holds(&mut self, slot: Slot, holds: bool) -> Result<()> {
        self.change_credit(slot, |credit| credit.holds = holds.into())
    }

    /// How many events the monitor may have produced since it began.
    pub fn allow(&mut self, slot: Slot, total: u64) -> Result<()> {
        self.change_credit(slot, |credit| credit.allowed = total.min(u64::MAX - OVERDRAFT))
    }

    /// Replaces the processes that this monitor leaves out. Their children are watched.
    pub fn exclude(&mut self, slot: Slot, pids: &[u32]) -> Result<()> {
        self.live(slot)?;
        self.tables.exclude(slot.index, pids)?;
        self.switch()
    }

    /// While an event is being dropped, `produced` can be too high for a moment.
    pub fn counts(&self, slot: Slot) -> Result<Counts> {
        let counters = self.tables.counters.get(slot.index)?;
        Ok(Counts { produced: counters.produced, dropped: counters.dropped })
    }

    fn live(&mut self, slot: Slot) -> Result<&mut Live> {
        self.monitors[slot.index as usize].as_mut().filter(|live| live.slot == slot).ok_or(Error::Ended)
    }

    fn change_credit(&mut self, slot: Slot, change: impl FnOnce(&mut Credit)) -> Result<()> {
        let live = self.live(slot)?;
        change(&mut live.credit);
        let credit = live.credit;
        self.tables.credits.set(slot.index, &credit)
    }

    fn needs(&self) -> Needs {
        self.monitors.iter().flatten().fold(Needs::default(), |needs, live| needs.and(live.needs))
    }

    fn switch(&mut self) -> Result<()> {
        let those = |test: &dyn Fn(&Live) -> bool| {
            self.monitors.iter().flatten().filter(|live| test(live)).map(|live| 1 << live.slot.index).sum()
        };
        self.tables.switch(Switches {
            generation: 0,
            newest_slot: self.newest,
            live: those(&|_| true),
            with_files: those(&|live| !live.files.is_empty()),
            with_folders: those(&|live| live.needs.has_folders),
            with_data: those(&|live| live.needs.data.intersects(Ops::FILE)),
            wanted: std::array::from_fn(|op| {
                those(&|live| live.is_enabled && live.needs.ops.bits() >> op & 1 == 1)
            }),
        })
    }
}

impl AsFd for Kernel {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.ring.as_fd()
    }
}

/// A monitor has the data only of processes that Yama would let it trace.
fn data_of(owner: &Owner) -> DataOf {
    let scope = std::fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope");
    match scope.as_deref().map(str::trim) {
        _ if owner.uid == 0 => DataOf::All,
        Ok("0") => DataOf::All,
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => DataOf::All,
        Ok("1") => DataOf::Descendants,
        _ => DataOf::None,
    }
}
