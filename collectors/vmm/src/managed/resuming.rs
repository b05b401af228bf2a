//! Takes the set from one tracer to the next.

use std::sync::Arc;

use sealtrace_events::probe::{Fact, Object, Observer};
use sealtrace_events::text::original_bytes;
use sealtrace_graph::Builder;

use super::holder::S_IFREG;
use super::{Logging, Managed, Memory, NANOS_PER_MILLI, Set};

impl Memory {
    /// The time keeps its ids apart from those of an earlier builder, which the set may still have.
    pub(super) fn new(time: i64) -> Self {
        let (applied, serial, boot, tasks, shown, told, channels) = Default::default();
        Self {
            builder: Builder::new(&[&time.to_le_bytes()]),
            applied,
            serial,
            boot,
            tasks,
            shown,
            told,
            channels,
        }
    }
}

impl Managed {
    /// `memory` is from [`Self::memory`], of the same set and the same version of this program. Without it
    /// only files stay managed, as after a reboot.
    pub fn new(mut set: Set, memory: Option<&[u8]>, hypervisor: &str, logging: Logging, time: i64) -> Self {
        set.rebuild(|_| {});
        let changes_only = logging != Logging::Calls && !set.is_abandoned;
        let observer = Arc::new(Observer { hypervisor: hypervisor.into(), changes_only });
        let memory: Option<Memory> = memory.and_then(|bytes| postcard::from_bytes(bytes).ok());
        let is_lost = memory.is_none();
        let memory = memory.unwrap_or_else(|| Memory::new(time));
        let (sealed, unfinished, late_writes, found, compared, attributes) = Default::default();
        let checked_at = memory.applied;
        let mut managed = Self {
            set,
            memory,
            logging,
            observer,
            time,
            checked_at,
            sealed,
            unfinished,
            late_writes,
            found,
            compared,
            attributes,
        };
        if is_lost {
            managed.learn_files_again();
        }
        managed
    }

    pub fn memory(&self) -> Vec<u8> {
        postcard::to_stdvec(&self.memory).expect("the memory is plain data")
    }

    fn learn_files_again(&mut self) {
        let mut set = std::mem::take(&mut self.set);
        set.end_processes(self.time / NANOS_PER_MILLI);
        set.rebuild(|holder| {
            let Some(inode) = holder.inode.filter(|_| holder.holds()) else { return };
            let object =
                Object { device: inode.device, inode: inode.number, mode: S_IFREG, ..Object::default() };
            let names = holder.paths.iter().map(|path| original_bytes(path)).collect();
            self.apply(
                &self.note(
                    None,
                    Fact::File { object: object.clone(), names, is_new: true, is_deleted: false },
                ),
            );
            holder.node = self.memory.builder.file_at(&object).expect("the note made it").version;
            holder.arrivals.values_mut().for_each(|tick| *tick = 0);
            self.memory.told.insert(inode, holder.node);
        });
        self.set = set;
    }
}
