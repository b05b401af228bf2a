//! Takes in the files of one import.

use std::io::Read;
use std::path::{Path, PathBuf};

use sealtrace_events::forms::Survey;
use sealtrace_evidence::Kind;
use sha2::{Digest, Sha256};

use crate::containers::Place;
use crate::error::{Error, Result};
use crate::format::{Format, HEAD};
use crate::limits::{Account, MAX_RECORD};
use crate::manifest::{Manifest, Options, ReceivedFile, Remark, SealedAs, VERSION};
use crate::sink::Sink;
use crate::spool::Spool;
use crate::text::{Encoding, Layout};
use crate::unpack::Unpacker;
use crate::window::{Tap, Window, drain};

const CHUNK_SIZE: usize = 256 << 10;

/// After an error, the sink holds part of a file and must be thrown away.
pub struct Intake<S> {
    sink: S,
    scratch: PathBuf,
    /// Has seen nothing; each source gets a copy.
    survey: Survey,
    manifest: Manifest,
}

impl<S: Sink> Intake<S> {
    /// `scratch` is a folder for nameless files, which hold bytes that may yet have to be sealed.
    pub fn new(sink: S, options: Options, scratch: &Path) -> Result<Self> {
        let date_order = options.date_order.as_deref().map(str::parse).transpose()?;
        let survey = Survey::new(options.timezone.as_deref(), date_order)?;
        let manifest = Manifest { version: VERSION, options, ..Manifest::default() };
        Ok(Self { sink, scratch: scratch.to_owned(), survey, manifest })
    }

    /// Seals a file if there is an audit record anywhere in it, and lists it as skipped otherwise.
    pub fn add(&mut self, path: &str, content: &mut dyn Read) -> Result<()> {
        let mut content = Window::new(content);
        let head = content.peek(HEAD)?;
        let is_plain = Format::of(head) == Format::Text(Encoding::Bytes) && !Layout::of(head).has_documents;

        let (mut hash, mut size, mut original) = (Sha256::new(), 0, Spool::new(&self.scratch));
        let mut received = Tap {
            source: &mut content,
            observer: |bytes: &[u8]| {
                hash.update(bytes);
                size += bytes.len() as u64;
                if is_plain { Ok(()) } else { original.append(bytes) }
            },
        };
        let account = Account::new(path);
        let (mut start, sources_before) = (self.sink.position(), self.manifest.sources.len());
        let remarks_before = self.manifest.skipped.len();
        let mut unpacker = Unpacker {
            sink: &mut self.sink,
            manifest: &mut self.manifest,
            survey: &self.survey,
            scratch: &self.scratch,
        };
        unpacker.read(Place { path, account: &account, layers: 0, expanded: false }, &mut received)?;
        self.manifest.warnings.extend(account.into_warnings());
        if self.manifest.sources.len() == sources_before {
            if self.manifest.skipped[remarks_before..].last().is_none_or(|last| last.path != path) {
                self.skip(path, "is an archive with no audit record in any member");
            }
            return Ok(());
        }
        drain(&mut received)?;

        if !is_plain {
            start = self.sink.position();
            seal_chunks(&mut original.replay()?, Kind::CHUNK, &mut self.sink)?;
        }
        self.manifest.files.push(ReceivedFile {
            path: path.to_owned(),
            sha256: hex::encode(hash.finalize()),
            size,
            sealed_as: if is_plain { SealedAs::Lines } else { SealedAs::Chunks },
            records: start..self.sink.position(),
        });
        Ok(())
    }

    /// Lists a file that could not be offered. `reason` continues a sentence that starts with the path.
    pub fn skip(&mut self, path: &str, reason: &str) {
        self.manifest.skipped.push(Remark::new(path, reason));
    }

    /// Seals the manifest, or refuses an import that has no audit record at all.
    pub fn finish(mut self) -> Result<(Manifest, S)> {
        if self.manifest.sources.is_empty() {
            return Err(Error::NoAuditRecords(why_nothing_was_found(&self.manifest)));
        }
        seal_chunks(&mut &self.manifest.to_json()[..], Kind::MANIFEST, &mut self.sink)?;
        Ok((self.manifest, self.sink))
    }
}

fn seal_chunks(content: &mut dyn Read, kind: Kind, sink: &mut impl Sink) -> Result<()> {
    const { assert!(CHUNK_SIZE <= MAX_RECORD) };
    let mut content = Window::new(content);
    loop {
        match content.peek(CHUNK_SIZE)?.len().min(CHUNK_SIZE) {
            0 => return Ok(()),
            length => sink.push(kind, content.consume(length))?,
        }
    }
}

fn why_nothing_was_found(manifest: &Manifest) -> String {
    const ADVICE: &str = "give a Linux audit log, such as /var/log/audit/audit.log";
    // Reasons that say what to do tell the user most.
    let advising = manifest.skipped.iter().find(|remark| remark.reason.contains("; "));
    match (manifest.warnings.first(), advising.or(manifest.skipped.first()), manifest.skipped.len()) {
        (Some(Remark { path, reason }), ..) => {
            let damage = reason.split("; ").next().unwrap_or(reason);
            format!("No audit record could be read, and {path} {damage}; get a sound copy of it")
        }
        (None, None, _) => format!("There is no file to import; {ADVICE}"),
        (None, Some(Remark { path, reason }), count) => {
            let lead = if count > 1 { "No file holds an audit record: for one, " } else { "The file " };
            let advice = if advising.is_some() { String::new() } else { format!("; {ADVICE}") };
            format!("{lead}{path} {reason}{advice}")
        }
    }
}

/// What [`read_in_memory`] found.
pub struct Reading {
    pub manifest: Manifest,
    pub records: Vec<(Kind, Vec<u8>)>,
}

/// Takes in one file exactly as an import does, but keeps the records instead of sealing them.
pub fn read_in_memory(mut content: &[u8]) -> Result<Reading> {
    let mut intake = Intake::new(Vec::new(), Options::default(), &std::env::temp_dir())?;
    intake.add("input", &mut content)?;
    let (manifest, records) = intake.finish()?;
    Ok(Reading { manifest, records })
}
