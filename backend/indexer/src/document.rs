//! Makes an event's document from the evidence that its row cites.

use std::collections::VecDeque;

use sealtrace_events::ecs::{self, Derived};
use sealtrace_events::forms::unwrap;
use sealtrace_events::text::lossless;
use sealtrace_events::{Event, Stamp};
use sealtrace_evidence::Block;
use serde_json::{Map, Value, json};

use crate::catalog::{Catalog, lines};
use crate::citation::cited_records;
use crate::error::{Error, Result};

const CACHED_BLOCKS: usize = 64;

/// What the index knows of an event beyond its records.
pub struct EventRow {
    pub time: i64,
    pub serial: u32,
    pub log: u32,
    pub record: u64,
    pub more_records: Vec<u8>,
    /// The process, then the objects.
    pub nodes: [Option<u64>; 3],
    pub host: String,
    pub file_path: Option<String>,
    pub new_path: Option<String>,
    pub descriptor: Option<String>,
}

pub struct Renderer<'a> {
    catalog: &'a Catalog,
    /// The most recently used comes last.
    blocks: VecDeque<(u32, Block)>,
}

impl<'a> Renderer<'a> {
    pub fn new(catalog: &'a Catalog) -> Self {
        Self { catalog, blocks: VecDeque::new() }
    }

    /// A record's bytes, without its line ending.
    pub fn text(&mut self, log: u32, record: u64) -> Result<&[u8]> {
        let bytes = self.bytes(log, record)?;
        let line = bytes.strip_suffix(b"\n").unwrap_or(bytes);
        Ok(line.strip_suffix(b"\r").unwrap_or(line))
    }

    fn bytes(&mut self, log: u32, record: u64) -> Result<&[u8]> {
        let holds =
            |(number, block): &(u32, Block)| *number == log && block.header().records().contains(&record);
        let entry = match self.blocks.iter().rposition(holds).and_then(|at| self.blocks.remove(at)) {
            Some(cached) => cached,
            None => {
                let reader = &self.catalog.log(log)?.reader;
                (log, reader.block(reader.block_of(record)?)?)
            }
        };
        if self.blocks.len() == CACHED_BLOCKS {
            self.blocks.pop_front();
        }
        self.blocks.push_back(entry);
        let found = self.blocks.back().and_then(|(_, block)| block.record(record));
        found.map(|(_, bytes)| bytes).ok_or_else(|| Error::Mismatch(format!("it cites record {record}")))
    }

    /// The nested ECS document, in JSON.
    pub fn document(&mut self, row: &EventRow) -> Result<Vec<u8>> {
        let (catalog, stamp) = (self.catalog, Stamp { millis: row.time, serial: row.serial });
        let (mut sealed, mut original) = (Vec::new(), Vec::new());
        for (log, record) in cited_records(row.log, row.record, &row.more_records) {
            original.push(lossless(self.text(log, record)?).into_owned());
            if let Some((_, source)) = catalog.log(log)?.source_of(record)? {
                sealed.push((self.bytes(log, record)?.to_vec(), &source.clock));
            }
        }
        let unwrapped: Vec<_> = sealed.iter().map(|(bytes, clock)| unwrap(bytes, clock)).collect();
        let own_lines = || unwrapped.iter().flat_map(lines).filter(|line| line.stamp == stamp);
        let records: Vec<_> = own_lines().map(|line| line.record).collect();
        if records.is_empty() {
            return Err(Error::Mismatch(format!("record {} is not the event that it lists", row.record)));
        }

        let derived = Derived {
            file_path: row.file_path.as_deref(),
            new_path: row.new_path.as_deref(),
            descriptor: row.descriptor.as_deref(),
        };
        let mut document = ecs::document(&Event::new(stamp, &records), derived);
        let info = &catalog.log(row.log)?.info;
        let log_id = info.id.to_string();
        let mut set = |group: &str, name: &str, value: Value| {
            let group = document.entry(group).or_insert_with(|| Value::Object(Map::new()));
            group[name] = value;
        };
        set("host", "name", json!(row.host));
        set("event", "id", json!(format!("{}-{}", &log_id[..16], row.record)));
        set("event", "original", json!(original));
        set("sealtrace", "assurance", json!(info.assurance));
        set("sealtrace", "log", json!(log_id));
        let hex = |node: &u64| format!("{node:016x}");
        if let Some(process) = &row.nodes[0] {
            set("process", "entity_id", json!(hex(process)));
            set("sealtrace", "node", row.nodes.iter().flatten().map(hex).collect());
        }
        Ok(serde_json::to_vec(&document).expect("a document's keys are strings"))
    }
}
