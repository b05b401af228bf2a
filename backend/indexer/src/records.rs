//! Reads single records of the evidence, as text and as audit lines.

use std::cell::OnceCell;
use std::collections::VecDeque;

use sealtrace_events::OwnedLine;
use sealtrace_events::forms::unwrap;
use sealtrace_events::monitor;
use sealtrace_events::probe::{self, Decoder, kind};
use sealtrace_events::text::push_hex;
use sealtrace_evidence::{Block, Kind};

use crate::catalog::{Catalog, decoder};
use crate::error::{Error, Result};

const CACHED_BLOCKS: usize = 64;

pub struct Records<'a> {
    pub(crate) catalog: &'a Catalog,
    /// The most recently used comes last.
    blocks: VecDeque<Cached>,
}

struct Cached {
    log: u32,
    block: Block,
    decoder: OnceCell<Decoder>,
}

/// A record, and the block that it is in.
pub(crate) struct Sealed<'a> {
    kind: Kind,
    bytes: &'a [u8],
    cached: &'a Cached,
}

impl<'a> Records<'a> {
    pub fn new(catalog: &'a Catalog) -> Self {
        Self { catalog, blocks: VecDeque::new() }
    }

    /// A line without its ending, or a binary record's kind and its bytes in hex.
    pub fn text(&mut self, log: u32, record: u64) -> Result<Vec<u8>> {
        Ok(self.get(log, record)?.text())
    }

    /// Each of these records that is binary, and those that it refers to, in the form of [`Self::text`].
    pub fn binary(&mut self, log: u32, records: &[u64]) -> Result<Vec<(u64, Vec<u8>)>> {
        let mut found = Vec::new();
        for &record in records {
            let sealed = self.get(log, record)?;
            if sealed.is_binary() {
                found.extend(
                    sealed.decoder().referents(sealed.kind.0, sealed.bytes).into_iter().chain([record]),
                );
            }
        }
        found.into_iter().map(|record| Ok((record, self.text(log, record)?))).collect()
    }

    pub(crate) fn lines(&mut self, log: u32, record: u64) -> Result<Vec<OwnedLine>> {
        let source = self.catalog.log(log)?.source_of(record)?;
        let sealed = self.get(log, record)?;
        Ok(if sealed.is_binary() {
            let entry = sealed.decoder().entry(sealed.kind.0, sealed.bytes);
            entry.map(|(entry, serial)| probe::lines(&entry, serial)).unwrap_or_default()
        } else if let Some(of_monitor) = monitor::Sealed::decode(sealed.kind.0, sealed.bytes) {
            monitor::lines(&of_monitor, record)
        } else {
            source.map(|(_, source)| unwrap(sealed.bytes, &source.clock).into_lines()).unwrap_or_default()
        })
    }

    pub(crate) fn get(&mut self, log: u32, record: u64) -> Result<Sealed<'_>> {
        let holds = |cached: &Cached| cached.log == log && cached.block.header().records().contains(&record);
        let cached = match self.blocks.iter().rposition(holds).and_then(|at| self.blocks.remove(at)) {
            Some(cached) => cached,
            None => {
                let reader = &self.catalog.log(log)?.reader;
                Cached { log, block: reader.block(reader.block_of(record)?)?, decoder: OnceCell::new() }
            }
        };
        if self.blocks.len() == CACHED_BLOCKS {
            self.blocks.pop_front();
        }
        self.blocks.push_back(cached);
        let cached = self.blocks.back().expect("it was just put there");
        let found = cached.block.record(record).map(|(kind, bytes)| Sealed { kind, bytes, cached });
        found.ok_or_else(|| Error::Mismatch(format!("it cites record {record}")))
    }
}

impl Sealed<'_> {
    pub fn is_binary(&self) -> bool {
        (kind::REFERENT..=kind::MATCH).contains(&self.kind.0) || self.kind.0 == kind::GUEST
    }

    pub fn text(&self) -> Vec<u8> {
        if self.is_binary() {
            let mut text = format!("binary record of kind {}: ", self.kind.0).into_bytes();
            push_hex(&mut text, self.bytes);
            return text;
        }
        let line = self.bytes.strip_suffix(b"\n").unwrap_or(self.bytes);
        line.strip_suffix(b"\r").unwrap_or(line).into()
    }

    fn decoder(&self) -> &Decoder {
        self.cached.decoder.get_or_init(|| decoder(&self.cached.block))
    }
}
