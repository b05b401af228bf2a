//! What is remembered of each thread. In auditd's text, a process counts as one.

use std::sync::Arc;

use foldhash::HashMap;
use sealtrace_events::Call;
use sealtrace_events::vocabulary::arch_name;

use super::table::Table;
use super::{Context, Obstacle};

const MOST_THREADS: usize = 4096;
const CLONE_FILES: u64 = 0x400;
const CLONE_THREAD: u64 = 0x10000;

#[derive(Default)]
pub(super) struct State {
    pub context: Arc<Context>,
    /// That of its latest call.
    pub exited: i64,
    pub table: Table,
    /// Lasts until it starts a program.
    pub obstacle: Option<Obstacle>,
    /// When one of its calls was last seen to begin before an earlier one had.
    pub overlapped: Option<i64>,
    /// Its parent, while the fork that made it may still be logged.
    awaited_parent: Option<u32>,
    pub has_executed: bool,
    last_seen: u64,
}

#[derive(Default)]
pub(super) struct Threads {
    by_id: HashMap<(u32, u32), State>,
    /// By parent and pid, until their first call: a fork's result may be a pid of another namespace.
    children: HashMap<(u32, u32), State>,
}

impl Threads {
    /// `parent` is given where descriptors are followed.
    pub fn get(&mut self, pid: u32, tid: u32, parent: Option<u32>, now: u64) -> &mut State {
        if self.by_id.len() >= MOST_THREADS {
            let recent = now.saturating_sub(MOST_THREADS as u64 / 2);
            self.by_id.retain(|_, state| state.last_seen > recent);
        }
        if let Some(child) = parent.and_then(|parent| self.children.remove(&(parent, pid))) {
            self.by_id.insert((pid, tid), child);
        } else if !self.by_id.contains_key(&(pid, tid)) {
            let inherited = parent.and_then(|parent| self.by_id.get(&(parent, parent)));
            let table = inherited.map_or_else(|| Table::unknown(now), |it| it.table.perhaps_inherited(now));
            self.by_id.insert((pid, tid), State { table, awaited_parent: parent, ..State::default() });
        }
        let state = self.by_id.entry((pid, tid)).or_default();
        state.last_seen = now;
        state
    }

    pub fn remove(&mut self, pid: u32, tid: u32) {
        self.by_id.remove(&(pid, tid));
    }

    /// Takes note of a call in auditd's text, if it made a thread or a process.
    pub fn follow_fork(&mut self, pid: u32, call: &Call<'_>) -> Option<()> {
        let flags = match call.name? {
            "fork" | "vfork" => Some(0),
            "clone" => call.args[usize::from(arch_name(call.arch)?.starts_with("s390"))],
            "clone3" => None,
            _ => return None,
        };
        let child = u32::try_from(call.exit.filter(|_| !call.failed())?).ok()?;
        let obstacle = match flags {
            None => Some(Obstacle::UnknownClone),
            Some(flags) if flags & CLONE_THREAD != 0 => Some(Obstacle::Threads),
            Some(flags) => (flags & CLONE_FILES != 0).then_some(Obstacle::SharedTable),
        };
        let parent = self.by_id.get_mut(&(pid, pid))?;
        // Whoever shares the parent's table may have changed it.
        let table = parent.obstacle.is_none().then(|| parent.table.clone());
        parent.obstacle = parent.obstacle.or(obstacle);
        match self.by_id.get_mut(&(child, child)) {
            _ if obstacle == Some(Obstacle::Threads) => {}
            Some(early) if early.awaited_parent == Some(pid) => {
                early.awaited_parent = None;
                if let Some(table) = &table {
                    early.table.confirm_inherited(table);
                }
                early.obstacle = early.obstacle.or(obstacle.filter(|_| !early.has_executed));
            }
            _ => {
                if self.children.len() >= MOST_THREADS {
                    self.children.clear();
                }
                let table = table.unwrap_or_default();
                self.children.insert((pid, child), State { table, obstacle, ..State::default() });
            }
        }
        Some(())
    }

    pub fn forget_descriptors(&mut self, now: u64) {
        let unknown = Table::unknown(now);
        self.by_id
            .values_mut()
            .chain(self.children.values_mut())
            .for_each(|state| state.table = unknown.clone());
    }
}
