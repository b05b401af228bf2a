//! Builds a path by climbing from its end.

use std::collections::VecDeque;

use super::{Place, TaskRef, View};
use crate::memory::{Error, Result};

pub(super) const LONGEST_PATH: usize = 4096;
pub(super) const LONGEST_NAME: usize = 255;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Path {
    /// An object outside any folder has the kernel's word for it; a pipe or a socket has nothing.
    pub text: Vec<u8>,
    /// Its start is missing.
    pub is_cut: bool,
}

#[derive(Default)]
pub(super) struct Backwards(VecDeque<u8>);

impl Backwards {
    /// False if there is no room.
    pub fn prepend(&mut self, name: &[u8]) -> bool {
        let fits = self.0.len() + name.len() < LONGEST_PATH;
        if fits {
            name.iter().rev().chain(b"/").for_each(|&byte| self.0.push_front(byte));
        }
        fits
    }

    pub fn absolute(self) -> Vec<u8> {
        if self.0.is_empty() { b"/".into() } else { self.0.into() }
    }

    /// Neither the end of a path nor a nameless entry, which the kernel calls "/", may seem absolute.
    pub fn relative(self) -> Vec<u8> {
        self.0.into_iter().skip_while(|&byte| byte == b'/').collect()
    }
}

impl View<'_> {
    /// As the task sees it.
    pub fn path(&self, task: TaskRef, place: Place) -> Result<Path> {
        if let Some((_, mode)) = self.inode(place.dentry)?
            && self.is_socket(place.dentry, mode)?
        {
            return Ok(Path::default());
        }
        // A task that is ending has no root of its own any more.
        let has_root = self.word(task.0, self.layout.task_places)? != 0;
        let root = has_root.then(|| self.root(task)).transpose()?;
        let (mut at, mut path) = (place, Backwards::default());
        for step in 0..LONGEST_PATH {
            if Some(at) == root {
                return Ok(Path { text: path.absolute(), is_cut: false });
            }
            if self.is_mount_root(at)? {
                match self.covered_by(at)? {
                    Some(covered) => at = covered,
                    None => return Ok(Path { text: path.absolute(), is_cut: false }),
                }
                continue;
            }
            let parent = self.word(at.dentry, self.layout.entry_parent)?;
            if parent == at.dentry && step == 0 {
                let is_cut = !path.prepend(&self.name(at.dentry)?);
                return Ok(Path { text: path.relative(), is_cut });
            }
            if parent == at.dentry || !path.prepend(&self.name(at.dentry)?) {
                break;
            }
            at.dentry = parent;
        }
        Ok(Path { text: path.relative(), is_cut: true })
    }

    /// From a folder down to an entry of the same filesystem, whatever is mounted where. `None` if it is not there.
    pub fn path_below(&self, folder: u64, mut dentry: u64) -> Result<Option<Vec<u8>>> {
        let mut path = Backwards::default();
        loop {
            let parent = self.word(dentry, self.layout.entry_parent)?;
            if parent == dentry || !path.prepend(&self.name(dentry)?) {
                return Ok(None);
            }
            if parent == folder {
                return Ok(Some(path.absolute()));
            }
            dentry = parent;
        }
    }

    pub(super) fn name(&self, dentry: u64) -> Result<Vec<u8>> {
        // FUSE allows longer names than the others do.
        match self.int(dentry, self.layout.entry_length)? as usize {
            length @ ..=LONGEST_PATH => self.bytes(self.word(dentry, self.layout.entry_name)?, length),
            _ => Err(Error::Damaged("a name is too long")),
        }
    }

    pub(super) fn is_mount_root(&self, place: Place) -> Result<bool> {
        Ok(self.word(place.mount, self.layout.mount_root)? == place.dentry)
    }

    /// The folder that a place's mount covers. None at the top of the tree of mounts.
    pub(super) fn covered_by(&self, place: Place) -> Result<Option<Place>> {
        let mount = place.mount.wrapping_sub(self.layout.mount_inner);
        let parent = self.word(mount, self.layout.mount_parent)?;
        if parent == mount || parent == 0 {
            return Ok(None);
        }
        let dentry = self.word(mount, self.layout.mount_point)?;
        Ok(Some(Place { mount: parent.wrapping_add(self.layout.mount_inner), dentry }))
    }
}
