//! From a match back to the records of its calls, with only what is known of them.

use std::io::Write;

use sealtrace_events::probe::{OBJECT, TASK, THREAD};
use sealtrace_events::reduced::{MATCH, MatchRecord};
use sealtrace_events::vocabulary::{logged_syscall_name, syscall_number};
use sealtrace_events::{Event, Fields, OwnedRecord, Record};

use crate::template::{Outcome, Step, Template};
use crate::{calls, keys};

/// Each step repeats what the match gives once, so a larger match than any that is ever written is refused.
const MOST_RECORDS: usize = 256;
const MOST_STEP_BYTES: usize = 16 << 10;

/// The records of each step of one instance. Where the match replaced auditd's text, the wait is the last.
///
/// `None` if the event holds no match, or one that does not fit the template. The caller checks the id.
/// A THREAD record has the times of the whole match, between which the call lies.
pub fn expand(template: &Template, event: &Event<'_>) -> Option<Vec<Vec<OwnedRecord>>> {
    let matched = MatchRecord::parse(event.record(MATCH).filter(|_| event.records.len() <= MOST_RECORDS)?)?;
    let mut fields = Fields::new(matched.caller);
    let arch = u32::try_from(fields.next().filter(|(key, _)| *key == b"arch")?.1.hex()?).ok()?;
    let personality = fields.rest().starts_with(b" per=").then(|| fields.next()?.1.hex()).flatten();
    let caller = Caller { arch, personality, rest: fields.rest(), enriched: matched.enriched };
    if *Fields::new(caller.rest).value("exe")?.string()? != *template.program {
        return None;
    }
    let steps = if matched.has_waits() { &template.steps[..] } else { template.calls() };
    let (keys, title) = matched.replaced.map(|replaced| (replaced.keys, replaced.title)).unwrap_or_default();
    let keys = keys::unpack(keys, steps.len())?;
    let title = (!title.is_empty()).then(|| OwnedRecord::plain("PROCTITLE", [b"proctitle=", title].concat()));
    // Finding a number means a search of the architecture's table.
    let mut numbers: Vec<(&str, u32)> = Vec::new();
    let records = steps.iter().zip(keys).map(|(step, key)| {
        let number = match numbers.iter().find(|(call, _)| *call == step.call) {
            Some(&(_, number)) => number,
            None => numbers.push_mut((step.call, syscall_number(arch, step.call)?)).1,
        };
        let shared = event.records.iter().filter(|record| belongs_to(step, record)).copied();
        let shared = shared.chain(title.iter().map(OwnedRecord::as_record)).map(Record::to_owned);
        let records: Vec<_> = [caller.record(step, number, key)].into_iter().chain(shared).collect();
        let size =
            |record: &OwnedRecord| size_of::<OwnedRecord>() + record.body.len() + record.enriched.len();
        (records.iter().map(size).sum::<usize>() <= MOST_STEP_BYTES).then_some(records)
    });
    records.collect()
}

fn belongs_to(step: &Step, record: &Record<'_>) -> bool {
    if record.is(OBJECT) {
        return step.descriptor.is_some()
            && step.descriptor == record.value("fd").and_then(|fd| fd.decimal());
    }
    [THREAD, TASK, "PROCTITLE"].iter().any(|kind| record.is(kind))
}

struct Caller<'a> {
    arch: u32,
    personality: Option<u64>,
    /// From ` ppid=` on.
    rest: &'a [u8],
    enriched: &'a [u8],
}

impl Caller<'_> {
    fn record(&self, step: &Step, number: u32, key: &[u8]) -> OwnedRecord {
        let mut body = Vec::with_capacity(self.rest.len() + 128);
        let mut put = |text: std::fmt::Arguments<'_>| body.write_fmt(text).expect("a vector has room");
        put(format_args!("arch={:x} syscall={number}", self.arch));
        if let Some(personality) = self.personality {
            put(format_args!(" per={personality:x}"));
        }
        match (step.descriptor, step.outcome) {
            (None, _) if calls::always_fails(step.call) => put(format_args!(" success=no")),
            (None, _) | (_, Outcome::Positive) => put(format_args!(" success=yes")),
            (_, Outcome::Exactly(error @ ..0)) => put(format_args!(" success=no exit={error}")),
            (_, Outcome::Exactly(count)) => put(format_args!(" success=yes exit={count}")),
        }
        if let Some(descriptor) = step.descriptor {
            put(format_args!(" a0={descriptor:x}"));
            if let Some(size) = step.size {
                put(format_args!(" a2={size:x}"));
            }
        }
        put(format_args!(" items=0"));
        body.extend_from_slice(self.rest);
        if !key.is_empty() {
            body.extend_from_slice(b" key=");
            body.extend_from_slice(key);
        }
        OwnedRecord { kind: "SYSCALL".into(), body, enriched: self.enriched_for(step) }
    }

    /// auditd names the call after the architecture; a match leaves that name out.
    fn enriched_for(&self, step: &Step) -> Vec<u8> {
        if !self.enriched.starts_with(b"ARCH=") {
            return self.enriched.into();
        }
        let end = self.enriched.iter().position(|&byte| byte == b' ').unwrap_or(self.enriched.len());
        let (arch, names) = self.enriched.split_at(end);
        [arch, b" SYSCALL=", logged_syscall_name(self.arch, step.call).as_bytes(), names].concat()
    }
}
