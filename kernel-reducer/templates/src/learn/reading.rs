//! One pass over a log: events in, instances out.

use std::collections::HashMap;

use sealtrace_events::probe::OBJECT;
use sealtrace_events::reduced::{Definition, MATCH, MatchRecord, TEMPLATE, TemplateId};
use sealtrace_events::text::original_bytes;
use sealtrace_events::{Event, Line, Record};

use super::instances::{Amount, Matched, Sink, Splitter};
use crate::observer::{Observer, What};
use crate::template::Template;

/// A definition is given again before long, so these can be forgotten.
const MOST_DEFINITIONS: usize = 1024;

#[derive(Default)]
pub struct Reading {
    observer: Observer,
    splitter: Splitter,
    breaks: u64,
    /// Paths or file names; empty for all.
    programs: Vec<Vec<u8>>,
    definitions: HashMap<TemplateId, Template>,
    text: Vec<u8>,
    pub total: Amount,
    pub has_calls: bool,
    pub has_transfers: bool,
    pub has_waits: bool,
}

impl Reading {
    pub fn new(programs: &[String]) -> Self {
        Self { programs: programs.iter().map(|name| original_bytes(name)).collect(), ..Self::default() }
    }

    /// An event that is not `counted` only shows what descriptors and templates stand for.
    pub fn take(&mut self, event: &Event<'_>, is_counted: bool, sink: Sink<'_>) {
        event.records.iter().filter(|record| record.is(TEMPLATE)).for_each(|record| self.define(record));
        let seen = self.observer.observe(event);
        if std::mem::replace(&mut self.breaks, self.observer.breaks()) != self.breaks {
            self.splitter.end_all(sink);
        }
        if !is_counted {
            return;
        }
        let is_match = event.record(MATCH).is_some();
        let bytes = self.text_bytes(event, is_match);
        let matched = event.record(MATCH).and_then(MatchRecord::parse).and_then(|record| {
            let template = self.definitions.get(&record.template)?;
            let instances = u64::from(record.count);
            let events = instances * (template.calls().len() as u64 + u64::from(record.has_waits()));
            // From the probe there never was a text. Each call's would be much like the match's.
            let bytes = record.replaced.map_or(events.saturating_mul(bytes), |replaced| replaced.bytes);
            let amount = Amount { instances, events, bytes };
            Some(Matched { template, amount, is_from_probe: !record.has_waits() })
        });
        self.total += matched.as_ref().map_or(Amount { instances: 0, events: 1, bytes }, |it| it.amount);
        let Some(seen) = seen.filter(|seen| self.is_wanted(&seen.context.program)) else { return };
        self.has_calls = true;
        self.has_transfers |= is_match || matches!(seen.what, What::Transfer(..));
        self.has_waits |= is_match || seen.after_wait.is_some() || matches!(seen.what, What::Wait(_));
        self.splitter.take(&seen, bytes, matched, sink);
    }

    pub fn end_host(&mut self, sink: Sink<'_>) {
        self.splitter.end_all(sink);
        (self.observer, self.breaks) = (Observer::default(), 0);
    }

    fn is_wanted(&self, program: &[u8]) -> bool {
        let file_name = program.rsplit(|&byte| byte == b'/').next();
        let is_named = |name: &Vec<u8>| name == program || Some(&name[..]) == file_name;
        self.programs.is_empty() || self.programs.iter().any(is_named)
    }

    fn define(&mut self, record: &Record<'_>) {
        let new = Definition::parse(record).filter(|(id, _)| !self.definitions.contains_key(id));
        let Some((id, text)) = new else { return };
        if self.definitions.len() == MOST_DEFINITIONS {
            self.definitions.clear();
        }
        self.definitions.extend(Template::from_definition(id, text).map(|template| (id, template)));
    }

    fn text_bytes(&mut self, event: &Event<'_>, is_match: bool) -> u64 {
        self.text.clear();
        for &record in
            event.records.iter().filter(|record| !(record.is(TEMPLATE) || is_match && record.is(OBJECT)))
        {
            Line { node: None, stamp: event.stamp, record }.write(&mut self.text);
        }
        self.text.len() as u64
    }
}
