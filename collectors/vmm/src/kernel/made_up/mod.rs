//! A small guest in a buffer, for the tests and the fuzz targets to damage.
//!
//! It has two processes, `init` and `cat`, and these names:
//! `/bin/cat`, `/home/secret`, `/home/gone` (known not to exist), `/link` (to `home`), `/loop` (to itself) and
//! `/run/note` (in a mount).

mod image;
mod scene;
mod tables;

use std::collections::BTreeMap;

pub use image::Symbols;
use tables::Tables;

use super::layout::Layout;
use super::{Kernel, Lookup, TaskRef};
use crate::memory::{PAGE, Paging, Ram, Result};

pub const TEXT: u64 = 0xffff_ffff_9a00_0000;
/// All of RAM is mapped here.
pub const DIRECT: u64 = 0xffff_8880_0000_0000;
/// Where `cat` has its one page.
pub const USER: u64 = 0x7fff_0000_0000;

/// The image is at the start of RAM: constants, and then data.
pub const CONSTANTS: u64 = 8 * PAGE;
const IMAGE: u64 = 16 * PAGE;
const SIZE: u64 = 96 * PAGE;
/// Between fields, so that a name or an inner structure has room.
const SPACING: u64 = 80;

#[derive(Clone)]
pub struct Guest {
    pub bytes: Vec<u8>,
    pub paging: Paging,
    /// The addresses of the structures, by name.
    pub things: BTreeMap<&'static str, u64>,
    /// Where in RAM a field or an entry of a page table was set.
    pub written: Vec<usize>,
    used: u64,
}

/// No real kernel's: each field gets the next place in its structure. Structures that overlap are shifted.
pub fn offset(structure: &str, field: &str) -> u64 {
    let mut fields = Layout::FIELDS.iter().filter(|(name, _)| *name == structure);
    let position = fields.position(|(_, names)| names.split('|').any(|name| name == field));
    let shift = match structure {
        "vfsmount" | "socket" | "sock" => 8,
        "unix_sock" => 16,
        _ => 0,
    };
    (position.unwrap_or_else(|| panic!("{structure} has no {field}")) as u64 + 1) * SPACING + shift
}

impl Guest {
    pub fn new(levels: u32, form: Symbols) -> Self {
        let paging = Paging { cr3: CONSTANTS, cr4: if levels == 5 { 0x1020 } else { 0x20 } };
        let (bytes, things, written) = (vec![0; SIZE as usize], BTreeMap::new(), Vec::new());
        let mut guest = Self { bytes, paging, things, written, used: IMAGE };
        let tables = Tables { root: CONSTANTS, levels };
        for page in (0..IMAGE).step_by(PAGE as usize) {
            guest.map(tables, TEXT + page, page, PAGE, if page < CONSTANTS { 0 } else { tables::WRITABLE });
        }
        guest.map(tables, DIRECT, 0, 1 << 30, tables::WRITABLE);
        guest.set_scene(levels);
        guest.write_constants(form);
        guest
    }

    pub fn kernel(&self) -> Result<Kernel> {
        Kernel::find(Ram::from_bytes(self.bytes.clone()), self.paging)
    }

    pub fn task(&self, name: &str) -> TaskRef {
        TaskRef(self.things[name])
    }

    /// Zeroed memory, by its address in the direct map.
    pub fn allocate(&mut self, size: u64, alignment: u64) -> u64 {
        let start = self.used.next_multiple_of(alignment);
        self.used = start + size;
        DIRECT + start
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) {
        let at = (address - if address >= TEXT { TEXT } else { DIRECT }) as usize;
        self.bytes[at..][..bytes.len()].copy_from_slice(bytes);
        self.written.push(at);
    }

    pub fn put(&mut self, address: u64, value: u64) {
        self.write(address, &value.to_le_bytes());
    }

    pub fn set(&mut self, address: u64, structure: &str, fields: &[(&str, u64)]) {
        fields.iter().for_each(|&(field, value)| self.put(address + offset(structure, field), value));
    }

    pub fn make(&mut self, structure: &str, fields: &[(&str, u64)]) -> u64 {
        let count = Layout::FIELDS.iter().filter(|(name, _)| *name == structure).count() as u64;
        let address = self.allocate((count + 2) * SPACING, 8);
        self.set(address, structure, fields);
        address
    }

    /// Changes one of the words that matter: to the number itself, or to the address of a structure or a field.
    pub fn damage(&mut self, which: usize, how: u8, number: u64) {
        let at = self.written[which % self.written.len()];
        let old = self.bytes[at..].first_chunk().copied().map_or(0, u64::from_le_bytes);
        let other = self.written[number as usize % self.written.len()];
        let new = match how % 6 {
            0 => number,
            1 => old ^ 1 << (number % 64),
            2 => u64::MAX - number % PAGE,
            3 => DIRECT + other as u64,
            4 => self.bytes[other..].first_chunk().copied().map_or(0, u64::from_le_bytes),
            _ => 0,
        };
        self.bytes[at..].iter_mut().zip(new.to_le_bytes()).for_each(|(byte, new)| *byte = new);
    }

    /// Runs every reader, whatever it answers, and checks the bounds on what they return.
    pub fn read_everything(&self, kernel: &Kernel) {
        let view = kernel.view();
        let _ = (kernel.is_running(self.paging), view.processes(), view.current_task(self.things["cpu"]));
        for task in [self.task("init"), self.task("cat")] {
            let _ = (view.saved_registers(task), view.is_last_thread(task), view.threads(task));
            let _ = (view.task_by_pid(task, 70), view.shared_mappings(task), view.arguments(task));
            assert!(view.task(task).map_or(0, |task| task.cgroup.len().max(task.executable.len())) <= 4096);
            assert!(
                view.user(task).and_then(|user| user.string(USER, 99)).map_or(0, |text| text.len()) <= 99
            );
            let held = (0..6).filter_map(|number| Some(view.descriptor(task, number).ok()??.0));
            let named =
                ["/link/../run/note", "../link/secret", "/loop", "gone"].iter().filter_map(|name| match view
                    .look_up(task, view.working_directory(task).ok()?, name.as_bytes(), true)
                {
                    Ok(Lookup::Found(place)) => Some(place),
                    _ => None,
                });
            for place in held.chain(named) {
                assert!(view.path(task, place).map_or(0, |path| path.text.len()) <= 4096);
            }
        }
        for process in view.snapshots(1 << 60).unwrap_or_default().list {
            assert!(process.descriptors.len().max(process.mappings.len()) <= 128);
            assert!((0..=process.taken).contains(&process.started));
        }
    }
}
