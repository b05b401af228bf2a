//! The instances that one match stands for.

use std::sync::Arc;

use sealtrace_events::probe::{OBJECT, TASK, THREAD};
use sealtrace_events::reduced::{MatchRecord, Replaced, TemplateId};
use sealtrace_events::{Event, OwnedRecord, Stamp};

use crate::keys;
use crate::observer::{Context, NANOS_PER_MILLI, Seen, ThreadKey, split_key};

/// Far more than a name that a template can hold takes. A match keeps the record until it goes out.
const LONGEST_OBJECT: usize = 2048;

/// One instance as it is held, and then all those that were merged with it.
#[derive(Default)]
pub(super) struct Instances {
    pub lines: Vec<u64>,
    /// The first event's stamp, and its last line.
    pub first: Option<(Stamp, u64)>,
    /// In one instance.
    events: u64,
    began: i64,
    ended: i64,
    last_serial: u32,
    pub is_probed: bool,
    keys: keys::Packer,
    /// The bodies of the OBJECT records, by descriptor.
    objects: Vec<(i32, Vec<u8>)>,
}

impl Instances {
    /// Whether a match would say all that the event does, apart from what every match leaves out.
    pub fn can_hold(&self, event: &Event<'_>) -> bool {
        let Some((call, [first, rest @ ..])) = event.call.zip(Some(event.records)) else { return false };
        let is_probed = event.record(THREAD).is_some();
        let expected: &[&str] =
            if is_probed { &[THREAD, TASK, OBJECT, "PROCTITLE"] } else { &["PROCTITLE", "EOE"] };
        let mut expected = expected.iter();
        let is_plain = rest.iter().all(|record| {
            expected.any(|kind| record.is(kind))
                && record.enriched.is_empty()
                && record.body.is_empty() == record.is("EOE")
        });
        let is_same_object =
            |body| self.objects.iter().all(|(number, known)| call.int(0) != Some(*number) || known == body);
        let key = split_key(call.context).1;
        first.is("SYSCALL")
            && first.value("items").is_none_or(|paths| paths.bytes == b"0")
            && is_plain
            && (if is_probed { key.is_empty() } else { keys::can_pack(key) })
            && (self.first.is_none() || self.is_probed == is_probed)
            && event
                .record(OBJECT)
                .is_none_or(|it| it.body.len() <= LONGEST_OBJECT && is_same_object(it.body))
    }

    pub fn hold(&mut self, event: &Event<'_>, seen: &Seen<'_>, lines: &[u64]) {
        if self.first.is_none() {
            self.first = lines.last().map(|&last| (event.stamp, last));
            (self.began, self.is_probed) = (seen.entered, event.record(THREAD).is_some());
        }
        self.lines.extend(lines);
        self.events += 1;
        (self.ended, self.last_serial) = (self.ended.max(seen.exited), event.stamp.serial);
        let Some(call) = event.call else { return };
        self.keys.push(split_key(call.context).1);
        if let Some((number, object)) = call.int(0).zip(event.record(OBJECT))
            && self.objects.iter().all(|(known, _)| *known != number)
        {
            self.objects.push((number, object.body.into()));
        }
    }
}

pub(super) struct Run {
    pub thread: ThreadKey,
    pub context: Arc<Context>,
    pub template: usize,
    pub stamp: Stamp,
    pub count: u32,
    pub bytes: u64,
    /// A further instance may still join it.
    pub is_open: bool,
    pub instances: Instances,
}

impl Run {
    pub fn events(&self) -> u64 {
        u64::from(self.count) * self.instances.events
    }

    pub fn can_take(&self, next: &Instances) -> bool {
        let own = &self.instances;
        (own.is_probed, &own.keys, &own.objects) == (next.is_probed, &next.keys, &next.objects)
    }

    pub fn take(&mut self, next: &Instances, bytes: u64) {
        self.instances.ended = self.instances.ended.max(next.ended);
        self.instances.last_serial = next.last_serial;
        self.count += 1;
        self.bytes += bytes;
    }

    pub fn records(&self, template: TemplateId) -> Vec<OwnedRecord> {
        let Instances { began, ended, last_serial, is_probed, .. } = self.instances;
        let caller = self.context.caller(self.thread.pid).expect("no other thread is given a matcher");
        let (keys, (task, title)) = (self.instances.keys.packed(), self.context.task_and_title());
        // A line of its own would be a tenth of the match's size.
        let is_inlined = |value: &&[u8]| !(is_probed || value.is_empty() || value.contains(&b' '));
        let inlined = title.strip_prefix(b"proctitle=").filter(is_inlined);
        let title = if inlined.is_some() { &[] } else { title };
        let matched = MatchRecord {
            template,
            count: self.count,
            end: ended / NANOS_PER_MILLI,
            replaced: Some(Replaced {
                last_serial,
                bytes: self.bytes,
                keys: &keys,
                has_waits: !is_probed,
                title: inlined.unwrap_or_default(),
            }),
            caller: &caller,
            enriched: &self.context.enriched(),
        };
        let mut records = vec![matched.record()];
        if is_probed {
            let tid = self.thread.tid;
            records.push(OwnedRecord::plain(THREAD, format!("tid={tid} entered={began} exited={ended}")));
        }
        let objects = self.instances.objects.iter().map(|(_, body)| (OBJECT, &body[..]));
        let shared = [(TASK, task)].into_iter().chain(objects).chain([("PROCTITLE", title)]);
        let present = shared.filter(|(_, body)| !body.is_empty());
        records.extend(present.map(|(kind, body)| OwnedRecord::plain(kind, body)));
        records
    }
}
