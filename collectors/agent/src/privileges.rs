//! Gives up all that a process no longer needs. Linux keeps privileges for each thread, so this comes before
//! the first thread is made.

use std::fs::{self, DirBuilder, Metadata};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, lchown};
use std::path::Path;

use rustix::io::Errno;
use rustix::process::{self, DumpableBehavior, Gid, Uid};
use rustix::thread::{self, CapabilitySet, CapabilitySets};

use crate::error::{Error, OnPath, Result, reason};
use crate::templates;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Account {
    uid: u32,
    gid: u32,
}

impl Account {
    /// Reads the file itself, as a static binary has no name service.
    pub fn find(name: &str) -> Result<Self> {
        let path = Path::new("/etc/passwd");
        let accounts = fs::read(path).on("read", path)?;
        Self::find_in(&String::from_utf8_lossy(&accounts), name).ok_or_else(|| {
            Error::new(format!("There is no user {name} in /etc/passwd; add one, or leave `user` out."))
        })
    }

    /// The owner of `folder`, if this process is root and the folder is someone else's.
    pub fn to_become_in(folder: &Path) -> Option<Self> {
        let owned =
            fs::metadata(folder).ok().filter(|owned| owned.uid() != 0 && process::geteuid().is_root())?;
        Some(Self { uid: owned.uid(), gid: owned.gid() })
    }

    fn find_in(accounts: &str, name: &str) -> Option<Self> {
        let id = |text: &str| text.parse().ok().filter(|&id| id != u32::MAX);
        accounts.lines().find_map(|line| match line.split(':').collect::<Vec<_>>()[..] {
            [found, _, uid, gid, ..] if found == name => Some(Self { uid: id(uid)?, gid: id(gid)? }),
            _ => None,
        })
    }

    /// Hands over a state folder that root has enrolled, or is about to.
    pub fn give(self, folder: &Path) -> Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(folder).on("make the state folder", folder)?;
        let folder = &folder.canonicalize().on("read", folder)?;
        let is_empty = fs::read_dir(folder).on("read", folder)?.next().is_none();
        // Any other folder is a mistake in `state`, which opening it will name.
        if is_empty || folder.join("sealtrace-agent-format").exists() {
            self.give_tree(folder, false).on("change the owner of", folder)?;
        }
        Ok(())
    }

    /// Stays out of folders that the account has already, where it could lay a link in root's way.
    /// The templates stay root's.
    fn give_tree(self, path: &Path, is_inside: bool) -> io::Result<()> {
        let metadata = fs::symlink_metadata(path)?;
        if metadata.uid() == self.uid || is_inside && path.ends_with(templates::FOLDER) {
            return Ok(());
        }
        if metadata.is_dir() {
            fs::read_dir(path)?.try_for_each(|entry| self.give_tree(&entry?.path(), true))?;
        }
        lchown(path, Some(self.uid), Some(self.gid))
    }
}

/// Whether nobody else can have written it.
pub fn is_roots_alone(metadata: &Metadata) -> bool {
    metadata.uid() == 0 && metadata.mode() & 0o022 == 0
}

/// Becomes `account`, keeps at most the capabilities in `keep`, and can never gain any. No core file or
/// debugger of the same user gets at the signing key.
pub fn confine(account: Option<Account>, keep: CapabilitySet) -> Result<()> {
    try_confine(account, keep).map_err(|errno| {
        Error::new(format!(
            "Cannot give up privileges ({}); with `user`, start the agent as root with CAP_SETUID and CAP_SETGID.",
            reason(&errno.into())
        ))
    })
}

fn try_confine(account: Option<Account>, keep: CapabilitySet) -> Result<(), Errno> {
    let held = thread::capabilities(None)?;
    if held.effective.contains(CapabilitySet::SETPCAP) {
        // The kernel may know more capabilities than this program, and refuses the first that it does not.
        let mut all = (0..u64::BITS).map(|bit| CapabilitySet::from_bits_retain(1 << bit));
        let _ = all.try_for_each(thread::remove_capability_from_bounding_set);
    }
    if let Some(Account { uid, gid }) = account.filter(|account| account.uid != process::geteuid().as_raw()) {
        let (uid, gid) = (Uid::from_raw(uid), Gid::from_raw(gid));
        thread::set_keep_capabilities(true)?;
        thread::set_thread_groups(&[])?;
        thread::set_thread_res_gid(gid, gid, gid)?;
        thread::set_thread_res_uid(uid, uid, uid)?;
    }
    let kept = held.permitted & keep;
    // With nothing inheritable, nothing is ambient either.
    let sets = CapabilitySets { effective: kept, permitted: kept, inheritable: CapabilitySet::empty() };
    thread::set_capabilities(None, sets)?;
    thread::set_no_new_privs(true)?;
    process::set_dumpable_behavior(DumpableBehavior::NotDumpable)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_account_is_found_by_its_whole_name() {
        let accounts = "seal:x:1:2::/:\n\nsealtrace:x:998:997::/:/bin/false\nodd:x:4294967295:1::/:\n";
        assert_eq!(Account::find_in(accounts, "sealtrace"), Some(Account { uid: 998, gid: 997 }));
        assert_eq!(["sealt", "odd", ""].map(|name| Account::find_in(accounts, name)), [None; 3]);
    }
}
