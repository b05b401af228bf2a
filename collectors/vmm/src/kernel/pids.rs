//! Finding tasks: by number, and all of them.

use super::{TaskRef, View};
use crate::memory::{Error, Result};

/// A `struct upid` is a number and, a word later, its namespace.
const UPID_BYTES: u64 = 16;
const DEEPEST_NAMESPACE: u32 = 32;
pub(super) const MOST_TASKS: usize = 1 << 17;

impl View<'_> {
    /// The thread's id as it sees it, and that namespace. Zeros once it has been reaped.
    pub(super) fn innermost_id(&self, task: TaskRef) -> Result<(u32, u64)> {
        let numbers = self.word(task.0, self.layout.task_numbers)?;
        if numbers == 0 {
            return Ok((0, 0));
        }
        let level = self.int(numbers, self.layout.pid_level)?;
        if level > DEEPEST_NAMESPACE {
            return Err(Error::Damaged("pid namespaces nest too deeply"));
        }
        let offset = self.layout.pid_numbers + u64::from(level) * UPID_BYTES;
        Ok((self.int(numbers, offset)?, self.word(numbers, offset + 8)?))
    }

    /// The thread that `caller` knows by this number.
    pub fn task_by_pid(&self, caller: TaskRef, number: u32) -> Result<Option<TaskRef>> {
        const NODE_TAG: u64 = 2;
        const DEEPEST_NODE: usize = 6;
        let layout = self.layout;
        let (mut entry, mut index) = (self.word(self.innermost_id(caller)?.1, layout.pid_tree)?, number);
        for _ in 0..DEEPEST_NODE {
            if entry & 3 != NODE_TAG {
                break;
            }
            let [shift] = self.array(entry - NODE_TAG, layout.node_shift)?;
            let slot = index >> (shift % 32);
            if slot >= 64 {
                return Ok(None);
            }
            index -= slot << (shift % 32);
            entry = self.word(entry - NODE_TAG, layout.node_slots + u64::from(slot) * 8)?;
        }
        if entry & 3 != 0 || index != 0 {
            return Ok(None);
        }
        let link = self.word_if(entry, layout.pid_tasks)?;
        Ok((link != 0).then(|| TaskRef(link.wrapping_sub(layout.task_pid_links))))
    }

    /// Pid 1.
    pub fn init_task(&self) -> Result<TaskRef> {
        self.task_by_pid(TaskRef(self.kernel.anchors.idle_task), 1)?.ok_or(Error::NotBooted)
    }

    /// A thread of each user process, the oldest first.
    pub fn processes(&self) -> Result<Vec<TaskRef>> {
        self.each_process().collect()
    }

    pub(super) fn each_process(&self) -> impl Iterator<Item = Result<TaskRef>> {
        let head = self.kernel.anchors.idle_task.wrapping_add(self.layout.task_list);
        let leaders = self.list(head, self.layout.task_list, MOST_TASKS);
        leaders.filter_map(|leader| leader.and_then(|leader| self.live_thread(TaskRef(leader))).transpose())
    }

    /// The leader may have ended before the others.
    fn live_thread(&self, leader: TaskRef) -> Result<Option<TaskRef>> {
        if self.is_kernel_thread(leader)? {
            return Ok(None);
        }
        if self.word(leader.0, self.layout.task_memory)? != 0 {
            return Ok(Some(leader));
        }
        for thread in self.threads(leader)? {
            if self.word(thread.0, self.layout.task_memory)? != 0 {
                return Ok(Some(thread));
            }
        }
        Ok(None)
    }

    /// All threads of its process.
    pub fn threads(&self, task: TaskRef) -> Result<Vec<TaskRef>> {
        let head = self.word(task.0, self.layout.task_signal)?.wrapping_add(self.layout.signal_threads);
        self.list(head, self.layout.task_thread_node, MOST_TASKS).map(|thread| thread.map(TaskRef)).collect()
    }
}
