//! The descriptors that a call is given, and those that it makes.

use std::sync::Arc;

use sealtrace_events::probe::{Binding, Detail, Object, SystemCall};
use sealtrace_probe::shared::{MAKES, incomplete};

use super::reading::Seen;
use super::request::UNREADABLE;
use super::{Begun, Reading, Request};
use crate::kernel::FileRef;
use crate::memory::Result;

pub struct Bound {
    number: i32,
    file: FileRef,
    /// It is the very file that the kernel uses.
    is_certain: bool,
    seen: Seen,
}

impl Bound {
    pub fn object(&self) -> &Object {
        &self.seen.defined.object
    }
}

pub struct Made {
    pub seen: Seen,
    pub was_created: bool,
}

impl Reading<'_> {
    pub(super) fn bind(&mut self, request: &Request, witnessed: [Option<FileRef>; 2]) -> Result<Vec<Bound>> {
        let mut bound = Vec::new();
        for (number, witnessed) in request.plan.descriptors(&request.args).zip(witnessed) {
            bound.extend(self.bound_to(number, witnessed)?);
        }
        Ok(bound)
    }

    fn bound_to(&mut self, number: i32, witnessed: Option<FileRef>) -> Result<Option<Bound>> {
        let Some(file) = witnessed.or(self.view.file(self.task, number)?) else { return Ok(None) };
        let seen = self.see(self.view.place_of(file)?)?;
        Ok(seen.map(|seen| Bound { number, file, is_certain: witnessed.is_some(), seen }))
    }

    pub(super) fn binding(&mut self, bound: &Bound) -> Binding {
        (bound.number, self.cite(&bound.seen))
    }

    /// Where another thread has swapped one during the call, both of its objects are given.
    pub(super) fn add_descriptors(&mut self, call: &mut SystemCall, begun: &Begun) -> Result<()> {
        let request = &begun.request;
        for number in request.plan.descriptors(&request.args) {
            let before = begun.bound.iter().find(|bound| bound.number == number);
            let file = self.view.file(self.task, number)?;
            let is_same = before.map(|bound| bound.file) == file;
            if let Some(before) = before {
                let object = self.cite(&before.seen);
                call.descriptors
                    .push((number, if is_same { self.refreshed(before, object)? } else { object }));
                if before.seen.defined.is_cut {
                    incomplete(call, "path");
                }
            }
            let is_settled =
                is_same || request.name == "close" || before.is_some_and(|bound| bound.is_certain);
            if !is_settled || number == UNREADABLE {
                let other = self.bound_to(number, None)?;
                call.descriptors.extend(other.map(|other| self.binding(&other)));
                incomplete(call, "descriptor");
            }
        }
        Ok(())
    }

    /// A socket can gain its addresses during the call, and lose its peer.
    fn refreshed(&self, bound: &Bound, before: Arc<Object>) -> Result<Arc<Object>> {
        let Some(old) = &before.socket else { return Ok(before) };
        let Some(mut object) = self.view.object(bound.seen.place)? else { return Ok(before) };
        let Some(new) = &mut object.socket else { return Ok(before) };
        for (new, old) in [(&mut new.local, &old.local), (&mut new.remote, &old.remote)] {
            if new.is_empty() {
                new.clone_from(old);
            }
        }
        if new.peer == 0 {
            new.peer = old.peer;
        }
        Ok(Arc::new(object))
    }

    pub(super) fn add_new(&mut self, call: &mut SystemCall, number: i32) -> Result<Option<Made>> {
        let Some(bound) = self.bound_to(number, None)? else {
            incomplete(call, "descriptor");
            return Ok(None);
        };
        call.descriptors.push(self.binding(&bound));
        Ok(Some(Made { was_created: self.view.was_created(bound.file)?, seen: bound.seen }))
    }

    /// The one that is its result.
    pub(super) fn add_made(&mut self, call: &mut SystemCall, request: &Request) -> Result<Option<Made>> {
        let Some(number) = call.result.filter(|&result| result >= 0 && request.plan.has(MAKES)) else {
            return Ok(None);
        };
        let made = self.add_new(call, number as i32)?;
        if let Some(socket) = made.as_ref().and_then(|made| made.seen.defined.object.socket.as_ref())
            && request.operation.starts_with("accept")
            && !socket.remote.is_empty()
        {
            call.details.push(Detail::Address(socket.remote.clone()));
        }
        Ok(made)
    }
}
