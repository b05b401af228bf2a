//! The caller finds each file with its own rights, so that the broker never follows a user's path.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags, open};

use crate::wire::MAX_DESCRIPTORS;
use crate::{Error, Object, Scope, Spec};

const MOST_ENTRIES: usize = 20_000;

pub(crate) struct Files {
    /// One for each of `Spec::paths`, then one for each file in a watched folder that has a name
    /// elsewhere too. The kernel cannot tell from that other name that the file is in the folder.
    pub(crate) descriptors: Vec<OwnedFd>,
    pub(crate) caveat: Option<String>,
}

impl Files {
    pub(crate) fn open(spec: &Spec) -> Result<Self, Error> {
        let flags = OFlags::PATH | OFlags::CLOEXEC;
        let named = |path: &Path| {
            open(path, flags, Mode::empty()).map_err(|cause| Error::File(path.into(), cause.into()))
        };
        let mut descriptors = spec.paths().map(named).collect::<Result<Vec<_>, _>>()?;
        let (linked, is_whole) = linked_from_outside(spec);
        let room = MAX_DESCRIPTORS - descriptors.len();
        let still_there =
            linked.iter().filter_map(|path| open(path, flags | OFlags::NOFOLLOW, Mode::empty()).ok());
        descriptors.extend(still_there.take(room));
        let caveat = (!is_whole || linked.len() > room).then(|| {
            format!(
                "the watched folders hold over {MOST_ENTRIES} names or {room} hard-linked files, so the use of \
                 an older hard link from outside may be missed; watch smaller folders to rule that out"
            )
        });
        Ok(Self { descriptors, caveat })
    }
}

fn identity(file: &Metadata) -> (u64, u64) {
    (file.dev(), file.ino())
}

/// Also says whether the search reached its end.
fn linked_from_outside(spec: &Spec) -> (Vec<PathBuf>, bool) {
    let (mut folders, mut passed) = (Vec::new(), BTreeSet::new());
    // Nothing lies outside the root.
    passed.extend(fs::metadata("/").as_ref().map(identity));
    for rule in &spec.rules {
        match &rule.object {
            Object::File(path, Scope::Tree | Scope::Below) => folders.push(path.clone()),
            Object::File(path, Scope::Ignore) => passed.extend(fs::metadata(path).as_ref().map(identity)),
            _ => {}
        }
    }
    let (mut unseen_names, mut entries) = (BTreeMap::new(), 0);
    while entries <= MOST_ENTRIES
        && let Some(path) = folders.pop()
    {
        let Ok(folder) = fs::metadata(&path) else { continue };
        if !folder.is_dir() || !passed.insert(identity(&folder)) {
            continue;
        }
        for entry in fs::read_dir(path).into_iter().flatten().flatten().take(MOST_ENTRIES + 1 - entries) {
            entries += 1;
            let Ok(file) = entry.metadata() else { continue };
            if file.is_dir() {
                folders.extend((file.dev() == folder.dev()).then(|| entry.path()));
            } else if file.nlink() > 1 && !passed.contains(&identity(&file)) {
                let (_, names) =
                    unseen_names.entry(identity(&file)).or_insert_with(|| (entry.path(), file.nlink()));
                *names = names.saturating_sub(1);
            }
        }
    }
    let linked = unseen_names.into_values().filter(|(_, names)| *names > 0).map(|(path, _)| path);
    (linked.collect(), entries <= MOST_ENTRIES)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Ops, Processes, Rule};

    #[test]
    fn a_search_for_hard_links_that_is_cut_off_says_so() {
        let home = tempfile::tempdir().unwrap();
        let folder = home.path().join("watched");
        fs::create_dir(&folder).unwrap();
        let spec = Spec::new(Processes::All).rule(Rule::tree(&folder, Ops::READ));
        let found =
            || Files::open(&spec).map(|files| (files.descriptors.len(), files.caveat.is_some())).unwrap();
        let link = |number: usize| {
            fs::write(folder.join(number.to_string()), "").unwrap();
            fs::hard_link(folder.join(number.to_string()), home.path().join(number.to_string())).unwrap();
        };
        (1..MAX_DESCRIPTORS).for_each(link);
        assert_eq!(found(), (MAX_DESCRIPTORS, false));
        link(0);
        assert_eq!(found(), (MAX_DESCRIPTORS, true));

        fs::remove_file(folder.join("0")).unwrap();
        (0..MOST_ENTRIES)
            .for_each(|number| fs::hard_link(folder.join("1"), folder.join(format!("x{number}"))).unwrap());
        assert!(found().1);
    }
}
