//! What can be asked of the guest while it stands at an event.

use sealtrace_events::probe::{Object, SystemCall};

use super::Tracer;
use crate::calls::now;
use crate::error::Result;
use crate::kernel::{Kernel, Lookup, Place, Snapshots, View};
use crate::managed::Inode;
use crate::memory::Error::NotBooted;

impl Tracer {
    /// Gives the regular files in the latest event their paths.
    pub fn add_paths(&mut self, call: &mut SystemCall) {
        if let Some(watch) = &self.watch {
            watch.interceptor.add_paths(&watch.kernel, &mut self.memo, call);
        }
    }

    fn kernel(&self) -> Result<&Kernel> {
        Ok(&self.watch.as_ref().ok_or(NotBooted)?.kernel)
    }

    pub fn snapshots(&self) -> Result<Snapshots> {
        Ok(self.kernel()?.view().snapshots(now())?)
    }

    /// From the root of pid 1. A file that nobody has used lately is not in the guest's memory.
    pub fn look_up(&self, path: &[u8]) -> Result<Option<Object>> {
        Ok(find(&self.kernel()?.view(), path)?.map(|(_, object)| object))
    }

    /// The files behind the latest call's descriptors that pid 1 has at this path or below it, each with that
    /// path. The caller may know them by others, through a bind mount or from a root of its own.
    pub fn used_at(&self, path: &[u8]) -> Result<Vec<(Vec<u8>, Object)>> {
        let (view, mut used) = (self.kernel()?.view(), Vec::new());
        let Some((top, found)) = find(&view, path)? else { return Ok(used) };
        for (place, file) in &self.memo.unnamed {
            let is_it = |object: &Object| Inode::of(object) == Inode::of(file);
            if is_it(&found) {
                used.push((path.to_vec(), found.clone()));
            } else if found.path == path
                && let Some(rest) = view.path_below(top.dentry, place.dentry)?
                // Another thread may have closed it since the call began.
                && let Some(file) = view.object(*place)?.filter(is_it)
            {
                used.push(([path, &rest].concat(), file));
            }
        }
        Ok(used)
    }
}

fn find(view: &View<'_>, path: &[u8]) -> Result<Option<(Place, Object)>> {
    let init = view.init_task()?;
    Ok(match view.look_up(init, view.root(init)?, path, true)? {
        Lookup::Found(place) => view.object_with_path(init, place)?.map(|object| (place, object)),
        Lookup::Missing | Lookup::Unknown => None,
    })
}
