//! Descriptors and what they stand for, as the probe's `describe.h` has it.

use sealtrace_events::probe::{Device, Object};

use super::{TaskRef, View};
use crate::memory::Result;

pub(super) const TYPE: u32 = 0o170_000;
pub(super) const FOLDER: u32 = 0o040_000;
pub(super) const LINK: u32 = 0o120_000;
const SOCKET: u32 = 0o140_000;

/// The address of a `struct file`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileRef(pub u64);

/// A `struct path`: the addresses of a `vfsmount` and a `dentry`. Good only while the guest holds them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub mount: u64,
    pub dentry: u64,
}

impl View<'_> {
    /// Zero in a task that is ending.
    pub(super) fn descriptor_table(&self, task: TaskRef) -> Result<u64> {
        self.word_if(self.word(task.0, self.layout.task_files)?, self.layout.files_table)
    }

    pub fn file(&self, task: TaskRef, descriptor: i32) -> Result<Option<FileRef>> {
        let (table, Ok(number)) = (self.descriptor_table(task)?, u32::try_from(descriptor)) else {
            return Ok(None);
        };
        if table == 0 || number >= self.int(table, self.layout.table_size)? {
            return Ok(None);
        }
        let file = self.word(self.word(table, self.layout.table_files)?, u64::from(number) * 8)?;
        Ok((file != 0).then_some(FileRef(file)))
    }

    /// The `struct path` at this address.
    pub fn place_at(&self, address: u64) -> Result<Place> {
        Ok(Place { mount: self.word(address, 0)?, dentry: self.word(address, 8)? })
    }

    pub fn place_of(&self, file: FileRef) -> Result<Place> {
        self.place_at(file.0.wrapping_add(self.layout.file_place))
    }

    /// Whether opening it made it.
    pub fn was_created(&self, file: FileRef) -> Result<bool> {
        const FMODE_CREATED: u32 = 1 << 20;
        Ok(self.int(file.0, self.layout.file_mode)? & FMODE_CREATED != 0)
    }

    pub fn root(&self, task: TaskRef) -> Result<Place> {
        self.place_at(self.word(task.0, self.layout.task_places)?.wrapping_add(self.layout.root))
    }

    pub fn working_directory(&self, task: TaskRef) -> Result<Place> {
        self.place_at(self.word(task.0, self.layout.task_places)?.wrapping_add(self.layout.working_directory))
    }

    /// Where a relative name starts from, in a call such as `openat`.
    pub fn base(&self, task: TaskRef, descriptor: i32) -> Result<Option<Place>> {
        const AT_FDCWD: i32 = -100;
        match descriptor {
            AT_FDCWD => self.working_directory(task).map(Some),
            _ => self.file(task, descriptor)?.map(|file| self.place_of(file)).transpose(),
        }
    }

    pub fn program(&self, task: TaskRef) -> Result<Option<Place>> {
        let file = self.word_if(self.word(task.0, self.layout.task_memory)?, self.layout.memory_program)?;
        (file != 0).then(|| self.place_of(FileRef(file))).transpose()
    }

    /// Its object has no path yet.
    pub fn descriptor(&self, task: TaskRef, descriptor: i32) -> Result<Option<(Place, Object)>> {
        let Some(file) = self.file(task, descriptor)? else { return Ok(None) };
        let place = self.place_of(file)?;
        Ok(self.object(place)?.map(|object| (place, object)))
    }

    /// The address and the mode of an entry's inode, unless it is a name that leads to nothing.
    pub(super) fn inode(&self, dentry: u64) -> Result<Option<(u64, u32)>> {
        match self.word(dentry, self.layout.entry_inode)? {
            0 => Ok(None),
            inode => Ok(Some((inode, self.short(inode, self.layout.inode_mode)?.into()))),
        }
    }

    /// A socket's name in a folder has the same type, but only an inode.
    pub(super) fn is_socket(&self, dentry: u64, mode: u32) -> Result<bool> {
        Ok(mode & TYPE == SOCKET && self.word(dentry, self.layout.entry_parent)? == dentry)
    }

    /// Without its path.
    pub fn object(&self, place: Place) -> Result<Option<Object>> {
        let layout = self.layout;
        let Some((inode, mode)) = self.inode(place.dentry)? else { return Ok(None) };
        let device = |number: u32| Device { major: number >> 20, minor: number & 0xf_ffff };
        Ok(Some(Object {
            device: device(self.int(self.word(inode, layout.inode_filesystem)?, layout.filesystem_device)?),
            inode: self.word(inode, layout.inode_number)?,
            mode,
            special_device: device(self.int(inode, layout.inode_device)?),
            owner: self.int(inode, layout.inode_owner)?,
            group: self.int(inode, layout.inode_group)?,
            path: Vec::new(),
            socket: self.is_socket(place.dentry, mode)?.then(|| self.socket(inode)).transpose()?,
        }))
    }

    pub fn object_with_path(&self, task: TaskRef, place: Place) -> Result<Option<Object>> {
        let Some(object) = self.object(place)? else { return Ok(None) };
        Ok(Some(Object { path: self.path(task, place)?.text, ..object }))
    }
}
