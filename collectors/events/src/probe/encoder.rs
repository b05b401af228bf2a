//! Entries to records.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::model::{Binding, Detail, Entry, Object, Task};
use super::wire::{self, Base, Place, Reference, Referent, kind};
use crate::reduced::{Definition, TemplateId};

/// Each block defines afresh all that it refers to, so it can be read when the others are lost or pruned.
#[derive(Default)]
pub struct Encoder {
    base: Option<Base>,
    /// By address. The value keeps the address from being used again.
    tasks: HashMap<usize, (Reference, Arc<Task>)>,
    objects: HashMap<usize, (Reference, Arc<Object>)>,
    templates: HashSet<TemplateId>,
    bindings: Vec<(i32, Reference)>,
    bytes: Vec<u8>,
}

impl Encoder {
    pub fn begin_block(&mut self) {
        self.base = None;
        self.tasks.clear();
        self.objects.clear();
        self.templates.clear();
    }

    /// Gives `out` the kind and the bytes of each record. They must all go into one block.
    pub fn encode(&mut self, entry: &Entry, serial: u32, out: &mut impl FnMut(u16, &[u8])) {
        let base = self.base.unwrap_or_else(|| {
            let base = Base { version: wire::VERSION, serial, time: entry.began() };
            self.put(kind::REFERENT, &Referent::Base(base), out);
            *self.base.insert(base)
        });
        let place = |ended: i64| Place {
            serial: serial.wrapping_sub(base.serial),
            began: entry.began().wrapping_sub(base.time),
            duration: ended.wrapping_sub(entry.began()),
        };
        let mut bindings = std::mem::take(&mut self.bindings);
        match entry {
            Entry::Call(call) => {
                let body = wire::Call {
                    task: self.task(&call.task, out),
                    arch: call.arch,
                    number: call.number,
                    after_wait: call
                        .after_wait
                        .map(|wait| (wait.number, call.entered.wrapping_sub(wait.entered))),
                    descriptors: self.bind(&call.descriptors, &mut bindings, out),
                    args: call.args.map(u64::cast_signed),
                    result: call.result,
                    details: call.details.iter().map(|detail| self.detail(detail, out)).collect(),
                };
                self.put(kind::CALL, &(place(call.exited), body), out);
            }
            Entry::Snapshot(process) => {
                let body = wire::Snapshot {
                    task: self.task(&process.task, out),
                    started: process.started,
                    arguments: process.arguments.as_slice().into(),
                    working_directory: process.working_directory.as_slice().into(),
                    program: process.program.as_ref().map(|program| self.object(program, out)),
                    descriptors: (process.descriptors.iter())
                        .map(|((number, object), flags)| (*number, self.object(object, out), *flags))
                        .collect(),
                    mappings: (process.mappings.iter())
                        .map(|(object, writable)| (self.object(object, out), *writable))
                        .collect(),
                };
                self.put(kind::SNAPSHOT, &(place(process.taken), body), out);
            }
            Entry::Match(matched) => {
                let body = wire::Match {
                    task: self.task(&matched.task, out),
                    arch: matched.arch,
                    template: self.template(&matched.template, out),
                    calls: matched.calls,
                    descriptors: self.bind(&matched.descriptors, &mut bindings, out),
                    count: matched.count,
                };
                self.put(kind::MATCH, &(place(matched.ended), body), out);
            }
            Entry::Note(note) => {
                let body = wire::Note {
                    task: note.task.as_ref().map(|task| self.task(task, out)),
                    observer: Cow::Borrowed(&note.observer),
                    fact: Cow::Borrowed(&note.fact),
                };
                self.put(kind::GUEST, &(place(note.time), body), out);
            }
        }
        self.bindings = bindings;
    }

    fn detail<'a>(&mut self, detail: &'a Detail, out: &mut impl FnMut(u16, &[u8])) -> wire::Detail<'a> {
        match *detail {
            Detail::Path { ref name, role, ref object } => {
                let object = object.as_ref().map(|object| self.object(object, out));
                wire::Detail::Path { name: name.into(), role, object }
            }
            Detail::WorkingDirectory(ref path) => wire::Detail::WorkingDirectory(path.into()),
            Detail::Arguments { count, ref list } => wire::Detail::Arguments { count, list: list.into() },
            Detail::Address(ref address) => wire::Detail::Address(address.into()),
            Detail::Pair(first, second) => wire::Detail::Pair(first, second),
            Detail::Mapping { descriptor, flags } => wire::Detail::Mapping { descriptor, flags },
            Detail::OpenHow { flags, mode, resolve } => wire::Detail::OpenHow { flags, mode, resolve },
            Detail::SocketCall(args) => wire::Detail::SocketCall(args),
            Detail::Child { pid, tid, flags } => wire::Detail::Child { pid, tid, flags },
            Detail::Target { pid } => wire::Detail::Target { pid },
            Detail::Incomplete(ref what) => wire::Detail::Incomplete(what.into()),
            Detail::Deviation { ref template, step, reason } => {
                wire::Detail::Deviation { template: self.template(template, out), step, reason }
            }
        }
    }

    fn bind<'b>(
        &mut self,
        descriptors: &[Binding],
        bindings: &'b mut Vec<(i32, Reference)>,
        out: &mut impl FnMut(u16, &[u8]),
    ) -> Cow<'b, [(i32, Reference)]> {
        bindings.clear();
        bindings.extend(descriptors.iter().map(|(number, object)| (*number, self.object(object, out))));
        Cow::Borrowed(bindings)
    }

    fn task(&mut self, task: &Arc<Task>, out: &mut impl FnMut(u16, &[u8])) -> Reference {
        let (reference, is_new) = refer(&mut self.tasks, task);
        if is_new {
            let referent = match &task.observer {
                Some(observer) => {
                    Referent::GuestTask(reference, Cow::Borrowed(task), Cow::Borrowed(observer))
                }
                None => Referent::Task(reference, Cow::Borrowed(task)),
            };
            self.put(kind::REFERENT, &referent, out);
        }
        reference
    }

    fn object(&mut self, object: &Arc<Object>, out: &mut impl FnMut(u16, &[u8])) -> Reference {
        let (reference, is_new) = refer(&mut self.objects, object);
        if is_new {
            self.put(kind::REFERENT, &Referent::Object(reference, Cow::Borrowed(object)), out);
        }
        reference
    }

    fn template(&mut self, template: &Definition, out: &mut impl FnMut(u16, &[u8])) -> TemplateId {
        if self.templates.insert(template.id) {
            self.put(kind::TEMPLATE, template, out);
        }
        template.id
    }

    fn put(&mut self, kind: u16, value: &impl Serialize, out: &mut impl FnMut(u16, &[u8])) {
        self.bytes.clear();
        self.bytes = postcard::to_extend(value, std::mem::take(&mut self.bytes)).expect("a vector has room");
        out(kind, &self.bytes);
    }
}

/// Its number, and whether it has only now been given one.
#[inline]
fn refer<T>(known: &mut HashMap<usize, (Reference, Arc<T>)>, shared: &Arc<T>) -> (Reference, bool) {
    let next = known.len() as Reference;
    let (reference, _) = known.entry(Arc::as_ptr(shared).addr()).or_insert_with(|| (next, shared.clone()));
    (*reference, *reference == next)
}
