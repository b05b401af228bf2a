//! Looks a name up in the kernel's cache of directory entries. The guest's disks are never read.

use super::objects::{FOLDER, LINK, TYPE};
use super::paths::LONGEST_PATH;
use super::view::MOST_READS;
use super::{Place, TaskRef, View};
use crate::memory::{Error, Result};

/// As in the kernel.
const MOST_LINKS: u32 = 40;
const MOST_MOUNTS: usize = 100_000;
const HIGHEST_STACK: usize = 256;
const LONGEST_CHAIN: usize = 4096;
const NEWEST_CHILDREN: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lookup {
    Found(Place),
    /// The kernel knows that it leads to nothing.
    Missing,
    /// It is not in the cache, or it leads through a link whose text is not.
    Unknown,
}

impl View<'_> {
    /// `follows` is about a link at the very end. An empty name leads to `base`.
    pub fn look_up(&self, task: TaskRef, base: Place, name: &[u8], follows: bool) -> Result<Lookup> {
        // Any user can make this long, with links and mounts. That must not use up the rest of the stop's reads.
        let before = self.reader.allow(MOST_READS / 4);
        let found = self.walk(task, base, name, follows);
        self.reader.allow(before);
        found
    }

    fn walk(&self, task: TaskRef, base: Place, name: &[u8], follows: bool) -> Result<Lookup> {
        let root = self.root(task)?;
        let (mut at, mut links) = (if name.starts_with(b"/") { root } else { base }, 0);
        let mut pending = components(name);
        while let Some(component) = pending.pop() {
            if self.inode(at.dentry)?.is_none_or(|(_, mode)| mode & TYPE != FOLDER) {
                return Ok(Lookup::Missing);
            }
            let next = match &component[..] {
                b"." => continue,
                b".." => self.above(at, root)?,
                _ => match self.child(at.dentry, &component)? {
                    Some(dentry) => Place { dentry, ..at },
                    None => return Ok(Lookup::Unknown),
                },
            };
            let next = self.uppermost(next)?;
            let Some((inode, mode)) = self.inode(next.dentry)? else { return Ok(Lookup::Missing) };
            if mode & TYPE != LINK || (pending.is_empty() && !follows) {
                at = next;
                continue;
            }
            let text = self.string_if(self.word(inode, self.layout.inode_link)?, 0, LONGEST_PATH)?;
            links += 1;
            match text.first() {
                None => return Ok(Lookup::Unknown),
                _ if links > MOST_LINKS => return Ok(Lookup::Missing),
                Some(b'/') => at = root,
                Some(_) => {}
            }
            pending.extend(components(&text));
        }
        Ok(Lookup::Found(at))
    }

    fn above(&self, mut at: Place, root: Place) -> Result<Place> {
        for _ in 0..HIGHEST_STACK {
            if at == root {
                return Ok(at);
            }
            if !self.is_mount_root(at)? {
                return Ok(Place { dentry: self.word(at.dentry, self.layout.entry_parent)?, ..at });
            }
            let Some(covered) = self.covered_by(at)? else { return Ok(at) };
            at = covered;
        }
        Err(Error::Damaged("mounts are stacked too high"))
    }

    /// The root of whatever is mounted there, or the place itself.
    fn uppermost(&self, mut at: Place) -> Result<Place> {
        let layout = self.layout;
        'stack: for _ in 0..HIGHEST_STACK {
            let children = at.mount.wrapping_sub(layout.mount_inner).wrapping_add(layout.mount_children);
            for child in self.list(children, layout.mount_sibling, MOST_MOUNTS) {
                let child = child?;
                if self.word(child, layout.mount_point)? == at.dentry {
                    let mount = child.wrapping_add(layout.mount_inner);
                    at = Place { mount, dentry: self.word(mount, layout.mount_root)? };
                    continue 'stack;
                }
            }
            return Ok(at);
        }
        Err(Error::Damaged("mounts are stacked too high"))
    }

    /// By the kernel's hash table, so that a crowded folder hides nothing. A few filesystems hash in a way of
    /// their own, and there only a folder's newest entries are found.
    fn child(&self, folder: u64, name: &[u8]) -> Result<Option<u64>> {
        let layout = self.layout;
        let chain = self.chain(folder, name)?.map(|head| self.list(head, layout.entry_chain, LONGEST_CHAIN));
        let children =
            self.list(folder.wrapping_add(layout.entry_children), layout.entry_sibling, usize::MAX);
        for entry in chain.into_iter().flatten().chain(children.take(NEWEST_CHILDREN)) {
            let entry = entry?;
            if self.int(entry, layout.entry_length)? as usize == name.len()
                && self.word(entry, layout.entry_parent)? == folder
                // An entry that was removed while in use is still a child, but on no chain.
                && self.word(entry, layout.entry_chain + 8)? != 0
                && self.name(entry)? == name
            {
                return Ok(Some(entry));
            }
        }
        Ok(None)
    }

    fn chain(&self, folder: u64, name: &[u8]) -> Result<Option<u64>> {
        let Some((table, shift)) = self.kernel.anchors.dentry_table else { return Ok(None) };
        let bucket = name_hash(folder, name).checked_shr(self.u32(shift)?).unwrap_or(0);
        Ok(Some(self.u64(table)?.wrapping_add(u64::from(bucket) * 8)))
    }
}

/// The last comes first. A slash at the end asks for a folder, as `/.` does.
fn components(name: &[u8]) -> Vec<Vec<u8>> {
    let parts = name.rsplit(|&byte| byte == b'/').filter(|part| !part.is_empty());
    name.ends_with(b"/").then_some(&b"."[..]).into_iter().chain(parts).map(Vec::from).collect()
}

/// What the kernel's `full_name_hash` gives on x86-64.
fn name_hash(folder: u64, name: &[u8]) -> u32 {
    const GOLDEN_RATIO: u64 = 0x61c8_8646_80b5_83eb;
    let (words, rest) = name.as_chunks();
    let (x, y) = words.iter().fold((0, folder), |(x, y), word| {
        let x = x ^ u64::from_le_bytes(*word);
        (x.rotate_left(12).wrapping_add(x ^ y), (x ^ y).rotate_left(45).wrapping_mul(9))
    });
    let x = x ^ rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
    ((y ^ x.wrapping_mul(GOLDEN_RATIO)).wrapping_mul(GOLDEN_RATIO) >> 32) as u32
}
