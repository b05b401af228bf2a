//! The files that a process has mapped shared.

use super::{FileRef, TaskRef, View};
use crate::memory::{Error, Result};

const MOST_AREAS: usize = 1 << 18;
const DEEPEST_NODE: u32 = 16;

impl View<'_> {
    /// Each with whether the process can write there, in the order of their addresses.
    pub fn shared_mappings(&self, task: TaskRef) -> Result<Vec<(FileRef, bool)>> {
        const VM_SHARED: u64 = 0x08;
        const VM_MAYSHARE: u64 = 0x80;
        let mut mappings = Vec::new();
        for area in self.areas(self.word(task.0, self.layout.task_memory)?)? {
            let (flags, file) =
                (self.word(area, self.layout.area_flags)?, self.word(area, self.layout.area_file)?);
            // The kernel keeps VM_SHARED only where the file was opened for writing.
            if file != 0 && flags & VM_MAYSHARE != 0 {
                mappings.push((FileRef(file), flags & VM_SHARED != 0));
            }
        }
        mappings.dedup();
        Ok(mappings)
    }

    /// They are in a maple tree since Linux 6.1, and were in a list before.
    fn areas(&self, memory: u64) -> Result<Vec<u64>> {
        let mut areas = Vec::new();
        if self.layout.area_tree.is_some() {
            match self.word_if(memory, self.layout.area_tree)? {
                root if root & 3 == 2 => self.add_node(root, u64::MAX, DEEPEST_NODE, &mut areas)?,
                only => add(only, &mut areas)?,
            }
            return Ok(areas);
        }
        let mut area = self.word_if(memory, self.layout.first_area)?;
        while area != 0 {
            add(area, &mut areas)?;
            area = self.word_if(area, self.layout.next_area)?;
        }
        Ok(areas)
    }

    /// A node is its parent, then the highest address under each slot but the last, then the slots. The low
    /// byte of a pointer to it has its type.
    fn add_node(&self, pointer: u64, highest: u64, depth: u32, areas: &mut Vec<u64>) -> Result<()> {
        let (slots, is_leaf) = match pointer >> 3 & 0xf {
            _ if depth == 0 => return Err(Error::Damaged("a tree of mappings is too deep")),
            1 => (16, true),
            2 => (16, false),
            3 => (10, false),
            _ => return Err(Error::Damaged("a tree of mappings has an unknown node")),
        };
        let node = pointer & !0xff;
        for slot in 0..slots {
            let limit = if slot + 1 < slots { self.word(node, 8 + slot * 8)? } else { highest };
            if limit == 0 && slot > 0 {
                break;
            }
            match self.word(node, (slots + slot) * 8)? {
                area if is_leaf => add(area, areas)?,
                child => self.add_node(child, limit, depth - 1, areas)?,
            }
            if limit >= highest {
                break;
            }
        }
        Ok(())
    }
}

/// A gap is null, and the tree's own marks are small numbers.
fn add(area: u64, areas: &mut Vec<u64>) -> Result<()> {
    if areas.len() >= MOST_AREAS {
        return Err(Error::Damaged("a process has too many mappings"));
    }
    areas.extend((area.cast_signed() < 0).then_some(area));
    Ok(())
}
