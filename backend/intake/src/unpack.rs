//! Opens containers layer by layer, and seals the records of each text that is an audit log.

use std::io::Read;
use std::path::Path;

use sealtrace_events::forms::Survey;
use sealtrace_evidence::Kind;

use crate::containers::{Decompressor, Place, Visitor, tar, zip};
use crate::error::Result;
use crate::format::{Format, HEAD};
use crate::limits::MAX_JSON_NESTING;
use crate::manifest::{Manifest, Remark, Source};
use crate::sink::Sink;
use crate::spool::Spool;
use crate::text::{Cutter, Encoding, Layout, LineEnds, Transcoder, UTF8_MARK};
use crate::window::{Tap, Window, drain};

pub(crate) struct Unpacker<'a, S> {
    pub sink: &'a mut S,
    pub manifest: &'a mut Manifest,
    pub survey: &'a Survey,
    pub scratch: &'a Path,
}

impl<S: Sink> Visitor for Unpacker<'_, S> {
    fn member(&mut self, place: Place, content: &mut dyn Read) -> Result<()> {
        self.read(place, content)
    }

    fn skip(&mut self, path: &str, reason: &str) {
        self.manifest.skipped.push(Remark::new(path, reason));
    }
}

impl<S: Sink> Unpacker<'_, S> {
    pub fn read(&mut self, place: Place, content: &mut dyn Read) -> Result<()> {
        place.account.check_nesting(place.layers)?;
        let inside = Place { layers: place.layers + 1, ..place };
        let mut input = Window::new(content);
        match Format::of(input.peek(HEAD)?) {
            Format::Empty => self.skip(place.path, "is empty"),
            Format::Foreign(reason) => self.skip(place.path, reason),
            Format::Compressed(compression) => {
                let mut expanded = Decompressor::new(&mut input, compression, place)?;
                self.read(Place { expanded: true, ..inside }, &mut expanded)?;
                // The checksum comes last.
                drain(&mut expanded)?;
            }
            Format::Tar => tar::read(&mut input, inside, self)?,
            Format::Zip => zip::read(&mut input, inside, self)?,
            Format::Text(Encoding::Bytes | Encoding::Utf8WithMark) => {
                self.read_text(place, &mut input, None)?
            }
            Format::Text(Encoding::Wide(units)) => {
                let mut text = Transcoder::new(&mut input, units);
                let assumption = format!("The text was read as {}.", units.name());
                self.read_text(place, &mut Window::new(&mut text), Some(assumption))?;
            }
        }
        Ok(())
    }

    /// In a syslog file the first audit record may come very late, so the text is held back until then.
    fn read_text(&mut self, place: Place, text: &mut Window, assumption: Option<String>) -> Result<()> {
        if text.peek(UTF8_MARK.len())?.starts_with(UTF8_MARK) {
            text.consume(UTF8_MARK.len());
        }
        let layout = Layout::of(text.peek(HEAD)?);
        let mut held = Spool::new(self.scratch);
        let mut searched = Tap { source: text, observer: |bytes: &[u8]| held.append(bytes) };
        if let Some(reason) = self.reason_to_skip(&mut Window::new(&mut searched), layout)? {
            self.skip(place.path, &reason);
            return Ok(());
        }
        let mut source = self.seal(place, &mut Window::new(&mut held.replay()?.chain(text)), layout)?;
        source.assumptions.extend(assumption);
        if layout.line_ends == LineEnds::Return {
            source.assumptions.push("A lone carriage return was taken to end a line.".to_owned());
        }
        self.manifest.sources.push(source);
        Ok(())
    }

    fn reason_to_skip(&self, text: &mut Window, layout: Layout) -> Result<Option<String>> {
        let (mut cutter, mut survey) = (Cutter::new(text, layout), self.survey.clone());
        let has_audit_records = |survey: &Survey| survey.clone().finish().audit_records > 0;
        let (mut count, mut continuing) = (0u64, false);
        while let Some((kind, record)) = cutter.next_record()? {
            if !std::mem::replace(&mut continuing, kind == Kind::LINE_PART) {
                survey.observe(record);
            }
            count += 1;
            if (count.is_power_of_two() || count % 4096 == 0) && has_audit_records(&survey) {
                return Ok(None);
            }
        }
        Ok(match has_audit_records(&survey) {
            true => None,
            false if cutter.met_deep_json => {
                Some(format!("holds no audit record, and JSON nested past the limit of {MAX_JSON_NESTING}"))
            }
            false if layout.has_documents => {
                Some("holds no audit record, as its JSON is invalid or has no audit event".to_owned())
            }
            false => Some("holds no audit record".to_owned()),
        })
    }

    fn seal(&mut self, place: Place, text: &mut Window, layout: Layout) -> Result<Source> {
        let (mut cutter, mut survey) = (Cutter::new(text, layout), self.survey.clone());
        let start = self.sink.position();
        let (mut continuing, mut has_nul_runs, mut last_byte) = (false, false, 0);
        while let Some((kind, record)) = cutter.next_record()? {
            let is_continued = std::mem::replace(&mut continuing, kind == Kind::LINE_PART);
            let content = if is_continued { None } else { survey.observe(record) };
            last_byte = record[record.len() - 1];
            has_nul_runs |= last_byte == 0 && kind == Kind::LINE;
            self.sink.push(kind, record)?;
            self.sink.note_text(self.manifest.sources.len(), content.as_ref().filter(|_| !continuing));
        }
        if has_nul_runs {
            place.warn("has runs of NUL bytes, as a crash leaves them, so records may be cut or lost there");
        }
        if !matches!(last_byte, b'\n' | b'\r' | b'}' | 0) {
            place.warn("does not end with a line end, so its last line may be incomplete");
        }
        if cutter.met_deep_json {
            place.warn(format!(
                "has JSON nested past the limit of {MAX_JSON_NESTING}, which was kept as lines"
            ));
        }
        let findings = survey.finish();
        Ok(Source {
            path: place.path.to_owned(),
            records: start..self.sink.position(),
            host: self.manifest.options.host.clone(),
            clock: findings.clock,
            assumptions: findings.assumptions,
        })
    }
}
