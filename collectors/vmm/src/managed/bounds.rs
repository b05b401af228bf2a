//! Keeps a busy or hostile guest from filling the tracer's memory.

use std::sync::Arc;

use foldhash::HashSet;
use sealtrace_events::probe::Observer;

use super::holder::{Holder, Inode};
use super::{Managed, Memory};

const BETWEEN_CHECKS: u32 = 256;
/// Past this, the builder forgets the files that are not managed.
const USUAL_BUILDER_BYTES: usize = 4 << 20;
const MOST_BUILDER_BYTES: usize = 64 << 20;
/// A trace on the server stops at as many nodes.
pub const MOST_HOLDERS: usize = 50_000;
const MOST_SET_BYTES: usize = 64 << 20;
pub const MOST_CLASSIFIED: usize = 4096;

impl Managed {
    pub(super) fn keep_within_bounds(&mut self) {
        let has_too_many = self.set.classified.len() > MOST_CLASSIFIED;
        let is_due = has_too_many || self.memory.applied.wrapping_sub(self.checked_at) >= BETWEEN_CHECKS;
        if self.set.is_abandoned || !is_due {
            return;
        }
        self.checked_at = self.memory.applied;
        let Memory { tasks, builder, .. } = &mut self.memory;
        tasks.retain(|&pid, _| builder.process_at(pid).is_some());
        if self.is_set_too_large() {
            self.set.forget(self.set.ever().len() / 4);
            let inodes = self.inodes();
            self.memory.told.retain(|inode, _| inodes.contains(inode));
        }
        let mut is_too_large = has_too_many || self.is_set_too_large();
        if self.memory.builder.weight() > USUAL_BUILDER_BYTES {
            self.forget_unmanaged_files(usize::MAX);
            is_too_large |= self.memory.builder.weight() > MOST_BUILDER_BYTES;
        }
        if is_too_large {
            self.abandon();
        }
    }

    fn is_set_too_large(&self) -> bool {
        let holders = self.set.ever();
        holders.len() > MOST_HOLDERS || holders.iter().map(Holder::weight).sum::<usize>() > MOST_SET_BYTES
    }

    /// Forgets those with at most so many names.
    ///
    /// The inode of a file that is gone stays known too: if it were seen afresh, it could get that file's id.
    pub(super) fn forget_unmanaged_files(&mut self, most_names: usize) {
        let inodes = self.inodes();
        self.memory
            .builder
            .forget_files(|file| file.names.len() > most_names || inodes.contains(&Inode::of(&file.object)));
    }

    fn inodes(&self) -> HashSet<Inode> {
        self.set.ever().iter().filter_map(|holder| holder.inode).collect()
    }

    /// Dropping what still holds the data would lose its later copies. Sealing every call loses nothing.
    fn abandon(&mut self) {
        self.set.is_abandoned = true;
        self.observer = Arc::new(Observer { changes_only: false, ..Observer::clone(&self.observer) });
        self.memory = Memory { serial: self.memory.serial, boot: self.memory.boot, ..Memory::new(self.time) };
        (self.unfinished, self.late_writes, self.compared) = Default::default();
    }
}
