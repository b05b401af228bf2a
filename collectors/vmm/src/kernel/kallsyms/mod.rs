//! The kernel's own symbol table, which `scripts/kallsyms.c` puts among its constants.

mod tables;

use std::ops::Range;

use foldhash::HashMap;
use tables::Tables;

use super::Image;
use crate::memory::{Error, Ram, Result};

const LONGEST_NAME: usize = 512;
const MOST_NAME_BYTES: usize = 64 << 20;

pub struct Symbols {
    /// In ascending order.
    addresses: Vec<u64>,
    positions: HashMap<Box<[u8]>, u32>,
}

impl Symbols {
    /// The constants follow the code, and nothing else that is read-only comes near their size.
    pub fn find(ram: &Ram, image: &Image) -> Result<Self> {
        let mut runs = image.read_only().to_vec();
        runs.sort_by_key(|run| std::cmp::Reverse(run.end - run.start));
        runs.truncate(2);
        runs.sort_by_key(|run| std::cmp::Reverse(run.start));
        for run in runs {
            let bytes = image.read_only_bytes(ram, run.clone())?;
            let tables = Tables::all_in(&bytes).max_by_key(|tables| tables.names.len());
            if let Some(symbols) = tables.and_then(|tables| Self::decode(&tables, run.start, image.start())) {
                return Ok(symbols);
            }
        }
        Err(Error::lacking("has no symbol table of a known form", "that has CONFIG_KALLSYMS_ALL=y"))
    }

    fn decode(tables: &Tables<'_>, origin: u64, text: u64) -> Option<Self> {
        let mut positions = HashMap::with_capacity_and_hasher(tables.names.len(), Default::default());
        let (mut expanded, mut total) = (Vec::new(), 0);
        for (position, codes) in (0..).zip(&tables.names) {
            expanded.clear();
            codes.iter().for_each(|&code| expanded.extend(tables.tokens[usize::from(code)]));
            total += expanded.len();
            if total > MOST_NAME_BYTES {
                return None;
            }
            let (kind, name) = expanded.split_first()?;
            // Each function has a `__pfx_` twin. Of several with one name, the global one is meant.
            if name.len() <= LONGEST_NAME
                && !name.starts_with(b"__pfx_")
                && (kind.is_ascii_uppercase() || !positions.contains_key(name))
            {
                positions.insert(Box::from(name), position);
            }
        }
        let first = *positions.get(b"_text".as_slice())? as usize;
        let addresses = tables.readings(origin).find(|all| all[first] == text && all.is_sorted())?;
        Some(Self { addresses, positions })
    }

    pub fn address(&self, name: &str) -> Option<u64> {
        self.positions.get(name.as_bytes()).map(|&position| self.addresses[position as usize])
    }

    pub fn needed(&self, name: &str) -> Result<u64> {
        self.address(name)
            .ok_or_else(|| Error::lacking(&format!("has no symbol {name}"), "that has CONFIG_KALLSYMS_ALL=y"))
    }

    pub fn span(&self, name: &str) -> Option<Range<u64>> {
        self.span_at(self.address(name)?)
    }

    pub fn span_at(&self, start: u64) -> Option<Range<u64>> {
        self.addresses.binary_search(&start).ok()?;
        Some(start..*self.addresses.get(self.addresses.partition_point(|&other| other <= start))?)
    }
}
