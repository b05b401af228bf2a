//! One thread at one stop: its description, and those of its objects. Paths wait until they are wanted.

use std::sync::Arc;

use foldhash::HashMap;
use sealtrace_events::probe::{Detail, Object, SystemCall, Task};
use sealtrace_probe::shared::{Defined, incomplete};

use crate::kernel::{Place, TaskRef, View};
use crate::memory::Result;

const MOST_CALLERS: usize = 4096;

/// What outlasts a stop.
#[derive(Default)]
pub struct Memo {
    /// How many paths of objects have been built.
    pub paths: u64,
    /// The objects in the latest call that have no path yet.
    pub unnamed: Vec<(Place, Arc<Object>)>,
    callers: HashMap<TaskRef, Caller>,
}

struct Caller {
    without_paths: Task,
    program: Option<Place>,
    whole: Arc<Task>,
}

pub struct Reading<'r> {
    pub view: &'r View<'r>,
    pub task: TaskRef,
    pub memo: &'r mut Memo,
}

pub struct Seen {
    pub place: Place,
    pub defined: Defined,
}

impl Reading<'_> {
    /// Its paths are built again only when something else about it has changed.
    pub(super) fn caller(&mut self) -> Result<Arc<Task>> {
        let (without_paths, program) =
            (self.view.task_without_paths(self.task)?, self.view.program(self.task)?);
        let callers = &mut self.memo.callers;
        if let Some(known) = callers.get(&self.task)
            && (&known.without_paths, known.program) == (&without_paths, program)
        {
            return Ok(known.whole.clone());
        }
        if callers.len() >= MOST_CALLERS {
            callers.clear();
        }
        let whole = Arc::new(self.view.task(self.task)?);
        callers.insert(self.task, Caller { without_paths, program, whole: whole.clone() });
        Ok(whole)
    }

    pub(super) fn see_with_path(&mut self, place: Place) -> Result<Option<Seen>> {
        self.view.object(place)?.map(|object| self.with_path(place, object)).transpose()
    }

    /// Only a regular file goes without its path: the graph tells the other kinds apart by theirs.
    pub(super) fn see(&mut self, place: Place) -> Result<Option<Seen>> {
        match self.view.object(place)? {
            Some(object) if is_regular(&object) => Ok(Some(seen(place, object, false))),
            object => object.map(|object| self.with_path(place, object)).transpose(),
        }
    }

    fn with_path(&mut self, place: Place, object: Object) -> Result<Seen> {
        let path = self.view.path(self.task, place)?;
        self.memo.paths += u64::from(!path.text.is_empty());
        Ok(seen(place, Object { path: path.text, ..object }, path.is_cut))
    }

    /// For an object that goes into the current call.
    pub(super) fn cite(&mut self, seen: &Seen) -> Arc<Object> {
        let object = &seen.defined.object;
        if is_regular(object) && object.path.is_empty() {
            self.memo.unnamed.push((seen.place, object.clone()));
        }
        object.clone()
    }

    /// For the latest call, while the guest is still stopped.
    pub fn add_paths(&mut self, call: &mut SystemCall) {
        for (place, bare) in self.memo.unnamed.clone() {
            let is_it = |object: &Object| (object.device, object.inode) == (bare.device, bare.inode);
            let lacks_path = |object: &Object| is_it(object) && object.path.is_empty();
            if !call.descriptors.iter().any(|(_, object)| lacks_path(object)) {
                continue;
            }
            // Another thread may have closed it since the call began.
            let named = self.see_with_path(place).ok().flatten().filter(|seen| is_it(&seen.defined.object));
            if named.as_ref().is_none_or(|named| named.defined.is_cut) {
                incomplete(call, "path");
            }
            let Some(Seen { defined: Defined { object: named, .. }, .. }) = named else { continue };
            for (_, object) in call.descriptors.iter_mut().filter(|(_, object)| lacks_path(object)) {
                *object = named.clone();
            }
            for detail in &mut call.details {
                if let Detail::Path { name, object: Some(object), .. } = detail
                    && lacks_path(object)
                {
                    (*name, *object) = (named.path.clone(), named.clone());
                }
            }
        }
    }
}

fn seen(place: Place, object: Object, is_cut: bool) -> Seen {
    Seen { place, defined: Defined { object: Arc::new(object), is_cut, is_absent: false } }
}

pub fn is_regular(object: &Object) -> bool {
    object.mode & 0o170_000 == 0o100_000
}
