//! Passes a log through the reducer, and counts what comes of it.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use sealtrace_events::{Event, Line};
use sealtrace_indexer::Result;
use sealtrace_indexer::replay::{Replay, Text};
use sealtrace_templates::{Counts, Reducer, TemplateSet};
use serde_json::{Value, json};

use super::source::{Bar, Period, Sighting};

const REWRITTEN: &str = "The input is not one file of auditd's own lines, so its events were put in order and \
                         written as such lines, with unparsed ones last; the byte counts are of that text.";

pub struct Trial<'a> {
    set: &'a TemplateSet,
    merge: bool,
    reducer: Reducer,
    /// The reducer's counts as the period began; `None` until then.
    before: Option<Counts>,
    total: Counts,
    /// An agent's blocks close about once a second, and merged matches end with them.
    second: i64,
    /// After a failure, nothing more is written.
    output: Option<io::Result<BufWriter<File>>>,
}

impl<'a> Trial<'a> {
    pub fn new(set: &'a TemplateSet, merge: bool, reduced: Option<&Path>) -> io::Result<Self> {
        let output = reduced.map(File::create).transpose()?.map(|file| Ok(BufWriter::new(file)));
        let reducer = Reducer::new(set, merge);
        Ok(Self { set, merge, total: reducer.counts(), reducer, before: None, second: 0, output })
    }

    /// May return a remark for the user.
    pub fn run(
        &mut self,
        replay: &Replay<'_>,
        period: Period,
        is_history: bool,
        bar: &mut Bar,
    ) -> Result<Option<String>> {
        let is_verbatim = !is_history && replay.is_one_plain_file(&mut bar.pass())?;
        if !is_verbatim {
            period.events(replay, bar, |sighting| match sighting {
                Sighting::Earlier(event, node) => self.push_event(event, node),
                Sighting::Within(event, node) => {
                    self.begin();
                    self.push_event(event, node);
                }
                Sighting::EndOfHost => self.end(),
            })?;
        }
        if is_history {
            return Ok(None);
        }
        self.begin();
        replay.texts(&mut bar.pass(), &mut |text| match text {
            Text::Plain(line) | Text::Unparsed(line) if is_verbatim => self.push(line),
            Text::Unparsed(line) => self.push(&[line.strip_suffix(b"\n").unwrap_or(line), b"\n"].concat()),
            Text::Part(part) => {
                self.reducer.push_part(part);
                self.drain();
            }
            Text::Plain(_) | Text::Converted => {}
        })?;
        self.end();
        Ok((!is_verbatim).then(|| REWRITTEN.into()))
    }

    pub fn finish(self) -> io::Result<Value> {
        self.output.transpose()?.map(|mut output| output.flush()).transpose()?;
        let Counts { events, records, matches, deviations, bytes_in, bytes_out, instances } = self.total;
        let hits = self.set.templates.iter().zip(instances);
        let hits: Vec<_> =
            hits.map(|(entry, count)| json!({"id": entry.id.to_string(), "instances": count})).collect();
        Ok(json!({
            "events": events, "records": records, "bytes_before": bytes_in, "bytes_after": bytes_out,
            "matches": matches, "deviations": deviations, "templates": hits,
        }))
    }

    fn begin(&mut self) {
        if self.before.is_none() {
            self.reducer.finish();
            self.drain();
            self.reducer.begin_block();
            self.before = Some(self.reducer.counts());
        }
    }

    /// Adds what the reducer did within the period, and takes a new one for the next host.
    fn end(&mut self) {
        self.reducer.finish();
        self.drain();
        let after = std::mem::replace(&mut self.reducer, Reducer::new(self.set, self.merge)).counts();
        let (Some(before), total) = (self.before.take(), &mut self.total) else { return };
        total.events += after.events - before.events;
        total.records += after.records - before.records;
        total.matches += after.matches - before.matches;
        total.deviations += after.deviations - before.deviations;
        total.bytes_in += after.bytes_in - before.bytes_in;
        total.bytes_out += after.bytes_out - before.bytes_out;
        for (index, instances) in total.instances.iter_mut().enumerate() {
            *instances += after.instances[index] - before.instances[index];
        }
    }

    fn push_event(&mut self, event: &Event<'_>, node: Option<&[u8]>) {
        let mut text = Vec::new();
        for &record in event.records {
            text.clear();
            Line { node, stamp: event.stamp, record }.write(&mut text);
            self.push(&text);
        }
    }

    fn push(&mut self, line: &[u8]) {
        self.reducer.push(line);
        if std::mem::replace(&mut self.second, self.reducer.latest() / 1000) != self.second {
            self.reducer.cut();
        }
        self.drain();
    }

    fn drain(&mut self) {
        while let Some(piece) = self.reducer.pop() {
            if let Some(Ok(output)) = &mut self.output
                && let Err(error) =
                    output.write_all(&piece.added).and_then(|()| output.write_all(&piece.original))
            {
                self.output = Some(Err(error));
            }
        }
    }
}
