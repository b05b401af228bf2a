//! A process's own memory. A page that is swapped out, or that it has not touched yet, is `Absent`.

use super::{TaskRef, View};
use crate::memory::{Error, PAGE, Reader, Result, Space};

/// These are the probe's limits.
const TITLE_BYTES: usize = 128;
const ARGUMENT_BYTES: usize = 24576;

pub struct User<'a> {
    reader: &'a Reader<'a>,
    space: Space,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Arguments {
    /// Greater than the list's length if some were left out.
    pub count: u32,
    pub list: Vec<Vec<u8>>,
    pub is_cut: bool,
}

impl User<'_> {
    /// The kernel would refuse a pointer into itself, and its memory must not get into the log that way.
    fn own(address: u64) -> Result<u64> {
        if address.cast_signed() < 0 { Err(Error::Absent(address)) } else { Ok(address) }
    }

    pub fn bytes(&self, address: u64, length: usize) -> Result<Vec<u8>> {
        self.reader.bytes(self.space, Self::own(address)?, length)
    }

    pub fn u32(&self, address: u64) -> Result<u32> {
        self.reader.array(self.space, Self::own(address)?).map(u32::from_le_bytes)
    }

    pub fn u64(&self, address: u64) -> Result<u64> {
        self.reader.array(self.space, Self::own(address)?).map(u64::from_le_bytes)
    }

    /// A pointer or a size, which is narrow in a 32-bit call.
    pub fn word(&self, address: u64, is_compat: bool) -> Result<u64> {
        if is_compat { self.u32(address).map(u64::from) } else { self.u64(address) }
    }

    /// Without its NUL, and cut at `most` bytes.
    pub fn string(&self, address: u64, most: usize) -> Result<Vec<u8>> {
        self.reader.string(self.space, Self::own(address)?, most)
    }
}

impl View<'_> {
    pub fn user(&self, task: TaskRef) -> Result<User<'_>> {
        let tables = self.word(self.word(task.0, self.layout.task_memory)?, self.layout.memory_tables)?;
        let root = self.reader.physical(self.kernel.space, tables)? / PAGE * PAGE;
        Ok(User { reader: &self.reader, space: Space { root, ..self.kernel.space } })
    }

    /// As much of its start as is in memory, and whether there is more.
    fn command_line(&self, task: TaskRef, most: usize) -> Result<(Vec<u8>, bool)> {
        let memory = self.word(task.0, self.layout.task_memory)?;
        let start = self.word_if(memory, self.layout.arguments_start)?;
        let whole = self.word_if(memory, self.layout.arguments_end)?.saturating_sub(start);
        if whole == 0 {
            return Ok((Vec::new(), false));
        }
        let (user, length) = (self.user(task)?, whole.min(most as u64));
        let text = match user.bytes(start, length as usize) {
            Err(Error::Absent(hole)) if hole > start => user.bytes(start, (hole - start) as usize)?,
            Err(Error::Absent(_)) => Vec::new(),
            read => read?,
        };
        let is_cut = whole > text.len() as u64;
        Ok((text, is_cut))
    }

    pub(super) fn title(&self, task: TaskRef) -> Result<Vec<u8>> {
        let (mut title, _) = self.command_line(task, TITLE_BYTES)?;
        title.truncate(title.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1));
        Ok(title)
    }

    /// Those of the program that it runs now.
    pub fn arguments(&self, task: TaskRef) -> Result<Arguments> {
        let (text, is_cut) = self.command_line(task, ARGUMENT_BYTES)?;
        let pieces = text.split_inclusive(|&byte| byte == 0);
        let list: Vec<_> = pieces.map(|piece| piece.strip_suffix(b"\0").unwrap_or(piece).to_vec()).collect();
        let mut count = list.len() as u32;
        if is_cut {
            // A program starts with `argc` on top of its stack.
            let stack = self.word(self.word(task.0, self.layout.task_memory)?, self.layout.memory_stack)?;
            count = count.max(self.user(task)?.u32(stack).unwrap_or(0));
        }
        Ok(Arguments { count, list, is_cut })
    }
}
