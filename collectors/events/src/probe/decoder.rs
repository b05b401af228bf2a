//! Records to entries. The records come from a host that may be an intruder's.

use std::cell::RefCell;
use std::sync::Arc;

use foldhash::HashMap;
use serde::de::DeserializeOwned;

use super::guest::{Note, Observer};
use super::model::{Binding, Detail, Entry, Match, Object, Snapshot, SystemCall, Task, Wait};
use super::wire::{self, Base, LONGEST_REFERENT, MOST_REFERENCES, Place, Reference, Referent, kind};
use crate::line::Stamp;
use crate::reduced::{Definition, MOST_INSTANCES, TemplateId};

/// Whether a record of this kind is an event or a match, and not merely something that those refer to.
pub fn is_entry(kind: u16) -> bool {
    matches!(kind, kind::CALL | kind::SNAPSHOT | kind::MATCH | kind::GUEST)
}

/// `None` unless this referent is a guest's thread that was seen from outside.
pub fn observer_of_task(referent: &[u8]) -> Option<Observer> {
    match whole(referent).filter(|_| referent.len() <= LONGEST_REFERENT)? {
        Referent::GuestTask(_, _, observer) => Some(observer.into_owned()),
        _ => None,
    }
}

/// Each thing is kept with the index of the record that defines it.
type Defined<T> = (u64, T);

/// What one block's records refer to. Of two definitions under one number, the first counts.
#[derive(Default)]
pub struct Decoder {
    base: Option<Defined<Base>>,
    tasks: HashMap<Reference, Defined<Arc<Task>>>,
    objects: HashMap<Reference, Defined<Arc<Object>>>,
    templates: HashMap<TemplateId, Defined<Arc<Definition>>>,
}

impl Decoder {
    /// Takes the index, kind and bytes of a block's records: all of them, or an entry's [referents](Self::referents).
    pub fn of<'a>(records: impl Iterator<Item = (u64, u16, &'a [u8])>) -> Self {
        let mut decoder = Self::default();
        for (index, kind, bytes) in records {
            decoder.define(index, kind, bytes);
        }
        decoder
    }

    fn define(&mut self, index: u64, kind: u16, bytes: &[u8]) -> Option<()> {
        if kind == kind::TEMPLATE {
            // The text ends up in a line, where a control character would end it.
            let template =
                whole::<Definition>(bytes).filter(|read| read.text.bytes().all(|byte| byte >= b' '))?;
            self.templates.entry(template.id).or_insert((index, Arc::new(template)));
        } else if kind == kind::REFERENT && bytes.len() <= LONGEST_REFERENT {
            match whole(bytes)? {
                Referent::Base(base) => _ = self.base.get_or_insert((index, base)),
                Referent::Task(number, task) => {
                    self.tasks.entry(number).or_insert((index, Arc::new(task.into_owned())));
                }
                Referent::GuestTask(number, task, observer) => {
                    let task = Task { observer: Some(Arc::new(observer.into_owned())), ..task.into_owned() };
                    self.tasks.entry(number).or_insert((index, Arc::new(task)));
                }
                Referent::Object(number, object) => {
                    self.objects.entry(number).or_insert((index, Arc::new(object.into_owned())));
                }
            }
        }
        Some(())
    }

    /// `None` wherever [`Self::entry`] gives none.
    pub fn stamp(&self, kind: u16, bytes: &[u8]) -> Option<Stamp> {
        let (entry, serial) = self.entry(kind, bytes)?;
        Some(entry.stamp(serial))
    }

    /// An entry and its serial, unless the record is malformed or refers to what is not there.
    pub fn entry(&self, kind: u16, bytes: &[u8]) -> Option<(Entry, u32)> {
        Reading { decoder: self, used: None }.entry(kind, bytes)
    }

    /// The indexes of the other records that an entry needs, in order.
    pub fn referents(&self, kind: u16, bytes: &[u8]) -> Vec<u64> {
        let used = RefCell::default();
        Reading { decoder: self, used: Some(&used) }.entry(kind, bytes);
        let mut used = used.into_inner();
        used.sort_unstable();
        used.dedup();
        used
    }
}

struct Reading<'d> {
    decoder: &'d Decoder,
    used: Option<&'d RefCell<Vec<u64>>>,
}

impl Reading<'_> {
    fn entry(&self, kind: u16, bytes: &[u8]) -> Option<(Entry, u32)> {
        let base = self.take(self.decoder.base.as_ref()).filter(|base| base.version == wire::VERSION)?;
        let (place, body): (Place, _) = postcard::take_from_bytes(bytes).ok()?;
        let began = base.time.checked_add(place.began).filter(|&time| is_possible(time))?;
        let ended = began.checked_add(place.duration).filter(|&time| is_possible(time))?;
        let entry = match kind {
            kind::CALL => Entry::Call(self.call(whole(body)?, began, ended)?),
            kind::SNAPSHOT => Entry::Snapshot(self.snapshot(whole(body)?, began)?),
            kind::MATCH => Entry::Match(self.matched(whole(body)?, began, ended)?),
            kind::GUEST => Entry::Note(Box::new(self.note(whole(body)?, began)?)),
            _ => return None,
        };
        Some((entry, base.serial.wrapping_add(place.serial)))
    }

    fn call(&self, call: wire::Call<'_>, entered: i64, exited: i64) -> Option<SystemCall> {
        let deviations =
            call.details.iter().filter(|detail| matches!(detail, wire::Detail::Deviation { .. }));
        if call.descriptors.len() + call.details.len() > MOST_REFERENCES || deviations.count() > 1 {
            return None;
        }
        Some(SystemCall {
            task: self.task(call.task)?,
            arch: call.arch,
            number: call.number,
            entered,
            exited,
            args: call.args.map(i64::cast_unsigned),
            result: call.result,
            after_wait: (call.after_wait)
                .map(|(number, earlier)| Wait { number, entered: entered.wrapping_sub(earlier) }),
            descriptors: self.bindings(&call.descriptors)?,
            details: call.details.into_iter().map(|detail| self.detail(detail)).collect::<Option<_>>()?,
        })
    }

    fn detail(&self, detail: wire::Detail<'_>) -> Option<Detail> {
        Some(match detail {
            wire::Detail::Path { name, role, object } => {
                Detail::Path { name: name.into(), role, object: self.optional_object(object)? }
            }
            wire::Detail::WorkingDirectory(path) => Detail::WorkingDirectory(path.into()),
            wire::Detail::Arguments { count, list } => Detail::Arguments { count, list: list.into() },
            wire::Detail::Address(address) => Detail::Address(address.into()),
            wire::Detail::Pair(first, second) => Detail::Pair(first, second),
            wire::Detail::Mapping { descriptor, flags } => Detail::Mapping { descriptor, flags },
            wire::Detail::OpenHow { flags, mode, resolve } => Detail::OpenHow { flags, mode, resolve },
            wire::Detail::SocketCall(args) => Detail::SocketCall(args),
            wire::Detail::Child { pid, tid, flags } => Detail::Child { pid, tid, flags },
            wire::Detail::Target { pid } => Detail::Target { pid },
            wire::Detail::Incomplete(what) => Detail::Incomplete(what.into()),
            wire::Detail::Deviation { template, step, reason } => {
                Detail::Deviation { template: self.template(template)?, step, reason }
            }
        })
    }

    fn snapshot(&self, process: wire::Snapshot<'_>, taken: i64) -> Option<Snapshot> {
        if process.descriptors.len() + process.mappings.len() > MOST_REFERENCES {
            return None;
        }
        Some(Snapshot {
            task: self.task(process.task)?,
            taken,
            started: process.started,
            arguments: process.arguments.into(),
            working_directory: process.working_directory.into(),
            program: self.optional_object(process.program)?,
            descriptors: (process.descriptors.into_iter())
                .map(|(number, object, flags)| Some(((number, self.object(object)?), flags)))
                .collect::<Option<_>>()?,
            mappings: (process.mappings.into_iter())
                .map(|(object, writable)| Some((self.object(object)?, writable)))
                .collect::<Option<_>>()?,
        })
    }

    fn matched(&self, matched: wire::Match<'_>, began: i64, ended: i64) -> Option<Match> {
        if matched.descriptors.len() > MOST_REFERENCES || !(1..=MOST_INSTANCES).contains(&matched.count) {
            return None;
        }
        Some(Match {
            task: self.task(matched.task)?,
            arch: matched.arch,
            template: self.template(matched.template)?,
            count: matched.count,
            calls: matched.calls,
            began,
            ended,
            descriptors: self.bindings(&matched.descriptors)?,
        })
    }

    fn note(&self, note: wire::Note<'_>, time: i64) -> Option<Note> {
        let task = note.task.map_or(Some(None), |task| self.task(task).map(Some))?;
        let (observer, fact) = (Arc::new(note.observer.into_owned()), note.fact.into_owned());
        (fact.items() <= MOST_REFERENCES).then_some(Note { time, observer, task, fact })
    }

    fn bindings(&self, descriptors: &[(i32, Reference)]) -> Option<Vec<Binding>> {
        descriptors.iter().map(|&(number, object)| Some((number, self.object(object)?))).collect()
    }

    fn task(&self, reference: Reference) -> Option<Arc<Task>> {
        self.take(self.decoder.tasks.get(&reference))
    }

    fn object(&self, reference: Reference) -> Option<Arc<Object>> {
        self.take(self.decoder.objects.get(&reference))
    }

    fn optional_object(&self, reference: Option<Reference>) -> Option<Option<Arc<Object>>> {
        reference.map_or(Some(None), |reference| self.object(reference).map(Some))
    }

    fn template(&self, id: TemplateId) -> Option<Arc<Definition>> {
        self.take(self.decoder.templates.get(&id))
    }

    fn take<T: Clone>(&self, defined: Option<&Defined<T>>) -> Option<T> {
        let (index, thing) = defined?;
        if let Some(used) = self.used {
            used.borrow_mut().push(*index);
        }
        Some(thing.clone())
    }
}

fn is_possible(nanos: i64) -> bool {
    Stamp::new(nanos.div_euclid(super::NANOS_PER_MILLI), 0).is_some()
}

/// Bytes left over would be sealed, yet never shown.
fn whole<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    postcard::take_from_bytes(bytes).ok().filter(|(_, rest)| rest.is_empty()).map(|(value, _)| value)
}
