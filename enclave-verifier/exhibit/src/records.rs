//! What disclosed records say: the probe's decoded, and matches expanded from shown definitions alone.

use std::collections::{HashMap, HashSet};

use memchr::memmem;
use sealtrace_events::forms::{self, Clock};
use sealtrace_events::monitor::{self, Sealed};
use sealtrace_events::probe::{self, Decoder, Entry, Observer};
use sealtrace_events::reduced::{Definition, MATCH, MatchRecord, TemplateId};
use sealtrace_events::{Event, OwnedLine, OwnedRecord, Stamp};
use sealtrace_evidence::{Header, Kind};
use sealtrace_templates::{Template, expand};

use crate::log::{Disclosure, Shown};
use crate::manifest::LogClaim;

/// Past this, definitions are forgotten. A log repeats each one in the blocks that use it.
const MOST_DEFINITION_BYTES: usize = 64 << 20;
/// No match that is ever written has more lines beside its own.
const MOST_LINES_OF_A_MATCH: usize = 256;

/// A block whose seal and proof hold. The rest of the exhibit may yet fail: believe it only once the
/// verdict is sound.
pub struct DisclosedBlock<'a> {
    pub log: &'a LogClaim,
    pub header: &'a Header,
    pub disclosures: &'a [Disclosure],
    decoder: Decoder,
    templates: &'a Templates,
}

/// How to read a record.
pub enum Content<'a> {
    Withheld,
    /// Logged text, as it was sealed.
    Text(&'a [u8]),
    /// One of the probe's entries, or a monitor's record, as audit lines without their endings.
    Decoded(Vec<Vec<u8>>),
    /// Not an event (such as a gap, rules or a referent), or an entry that cannot be decoded.
    Other(&'a [u8]),
}

/// The events that a match stands for. None of them was observed as it is given here.
pub struct Reconstruction {
    pub template: TemplateId,
    /// How often `steps` happened, in their order.
    pub instances: u32,
    /// Each began between these times by the host's clock, in milliseconds since 1970.
    pub start: i64,
    pub end: i64,
    /// Each step's records, as `type=TYPE FIELDS`: without a stamp, as its time and serial are not known.
    pub steps: Vec<Vec<Vec<u8>>>,
}

/// What a record needs in order to be read, and the exhibit does not show.
pub(crate) enum Shortfall {
    Template,
    Referent,
}

/// The true definitions that a log has shown so far.
#[derive(Default)]
pub(crate) struct Templates {
    known: HashMap<TemplateId, Template>,
    bytes: usize,
}

impl Templates {
    fn learn(&mut self, id: TemplateId, text: &str) {
        if !self.known.contains_key(&id)
            && let Ok(template) = Template::from_definition(id, text)
        {
            self.bytes += text.len();
            self.known.insert(id, template);
        }
    }
}

impl<'a> DisclosedBlock<'a> {
    pub(crate) fn new(
        log: &'a LogClaim,
        header: &'a Header,
        disclosures: &'a [Disclosure],
        templates: &'a mut Templates,
    ) -> Self {
        let shown = || disclosures.iter().filter_map(|it| Some((it.index, it.shown.as_ref()?)));
        let decoder = Decoder::of(shown().map(|(index, shown)| (index, shown.kind.0, &*shown.bytes)));
        if templates.bytes > MOST_DEFINITION_BYTES {
            *templates = Templates::default();
        }
        let mut tried = HashSet::new();
        for (_, shown) in shown() {
            for line in reduction_lines(shown) {
                if let Some((id, text)) = Definition::parse(&line.record.as_record()) {
                    templates.learn(id, text);
                }
            }
            if shown.kind == Kind::MATCH
                && let Some((Entry::Match(matched), _)) = decoder.entry(shown.kind.0, &shown.bytes)
                && tried.insert(matched.template.id)
            {
                templates.learn(matched.template.id, &matched.template.text);
            }
        }
        Self { log, header, disclosures, decoder, templates }
    }

    pub fn content(&self, disclosure: &'a Disclosure) -> Content<'a> {
        let Some(shown) = &disclosure.shown else { return Content::Withheld };
        if matches!(shown.kind, Kind::LINE | Kind::LINE_PART | Kind::DOCUMENT) {
            return Content::Text(&shown.bytes);
        }
        let written = |line: &OwnedLine| {
            let mut text = Vec::new();
            line.as_line().write(&mut text);
            text.pop();
            text
        };
        let of_monitor = Sealed::decode(shown.kind.0, &shown.bytes);
        let of_monitor = of_monitor.map(|sealed| monitor::lines(&sealed, disclosure.index));
        match of_monitor.or_else(|| self.probe_lines(shown)) {
            Some(lines) => Content::Decoded(lines.iter().map(written).collect()),
            None => Content::Other(&shown.bytes),
        }
    }

    /// `None` unless the record is a match, and fits a shown definition whose hash it cites.
    pub fn reconstruction(&self, disclosure: &Disclosure) -> Option<Reconstruction> {
        let shown = disclosure.shown.as_ref()?;
        let mut lines =
            if shown.kind == Kind::MATCH { self.probe_lines(shown)? } else { reduction_lines(shown) };
        let (stamp, id, instances, end) = lines.iter().find_map(|line| {
            let matched = match_in(line)?;
            Some((line.stamp, matched.template, matched.count, matched.end))
        })?;
        let template = self.templates.known.get(&id)?;
        if shown.kind != Kind::MATCH {
            lines.extend(self.lines_after(disclosure.index, stamp));
        }
        let records: Vec<_> = lines.iter().map(|line| line.record.as_record()).collect();
        let steps = expand(template, &Event::new(stamp, &records))?;
        let steps = steps.iter().map(|step| step.iter().map(without_stamp).collect()).collect();
        Some(Reconstruction {
            template: id,
            instances,
            start: stamp.millis,
            end: end.max(stamp.millis),
            steps,
        })
    }

    /// Who saw it from outside a guest, if the record says so: a guest's thread does, and a tracer's note.
    pub(crate) fn observer(&self, shown: &Shown) -> Option<Observer> {
        match shown.kind {
            Kind::REFERENT => probe::observer_of_task(&shown.bytes),
            Kind::GUEST => match self.decoder.entry(shown.kind.0, &shown.bytes)? {
                (Entry::Note(note), _) => Some(Observer::clone(&note.observer)),
                _ => None,
            },
            _ => None,
        }
    }

    pub(crate) fn shortfall(&self, shown: &Shown) -> Option<Shortfall> {
        let cited =
            match probe::is_entry(shown.kind.0).then(|| self.decoder.entry(shown.kind.0, &shown.bytes)) {
                Some(None) => return Some(Shortfall::Referent),
                Some(Some((Entry::Match(matched), _))) => matched.template.id,
                Some(Some(_)) => return None,
                None => reduction_lines(shown).iter().find_map(match_in)?.template,
            };
        (!self.templates.known.contains_key(&cited)).then_some(Shortfall::Template)
    }

    fn probe_lines(&self, shown: &Shown) -> Option<Vec<OwnedLine>> {
        self.decoder.entry(shown.kind.0, &shown.bytes).map(|(entry, serial)| probe::lines(&entry, serial))
    }

    /// The further lines of a match in a text, which follow it under its stamp.
    fn lines_after(&self, index: u64, stamp: Stamp) -> impl Iterator<Item = OwnedLine> {
        let later = &self.disclosures[self.disclosures.partition_point(|it| it.index <= index)..];
        let shown = later.iter().take(MOST_LINES_OF_A_MATCH).filter_map(|it| it.shown.as_ref());
        shown.flat_map(text_lines).take_while(move |line| line.stamp == stamp && match_in(line).is_none())
    }
}

fn text_lines(shown: &Shown) -> Vec<OwnedLine> {
    match shown.kind {
        Kind::LINE | Kind::DOCUMENT => forms::unwrap(&shown.bytes, &Clock::default()).into_lines(),
        _ => Vec::new(),
    }
}

/// The lines of a text record, if it may be a definition or a match. Most are not, and are never parsed.
fn reduction_lines(shown: &Shown) -> Vec<OwnedLine> {
    if memmem::find(&shown.bytes, b"SEALTRACE_").is_some() { text_lines(shown) } else { Vec::new() }
}

fn match_in(line: &OwnedLine) -> Option<MatchRecord<'_>> {
    MatchRecord::parse(&Some(line.record.as_record()).filter(|record| record.is(MATCH))?)
}

fn without_stamp(record: &OwnedRecord) -> Vec<u8> {
    let separator: &[u8] = if record.enriched.is_empty() { b"" } else { b" " };
    [b"type=", &record.kind[..], b" ", &record.body, separator, &record.enriched].concat()
}

/// A kind's name in the evidence format.
pub fn kind_name(kind: Kind) -> Option<&'static str> {
    let names = "LINE LINE_PART DOCUMENT CHUNK MANIFEST KEY POSITION GAP LIFECYCLE RULES REFERENT CALL \
                 SNAPSHOT TEMPLATE MATCH REDUCTION QUOTE AUDIT ANCHOR MONITOR MONITOR_EVENT GUEST";
    names.split(' ').nth(usize::from(kind.0).checked_sub(1)?)
}
