//! Finds what each monitor was set to watch, for an exhibit that shows its events.

use std::collections::HashMap;

use pyo3::prelude::*;
use sealtrace_events::monitor::{Report, Sealed};
use sealtrace_evidence::Kind;
use sealtrace_store::LogReader;

use super::Reporter;
use super::survey::{Place, is_lost};
use crate::convert::store_error;

/// A specification is sealed again each day, and no host closes over eleven blocks a second.
const MOST_BLOCKS_BACK: u64 = 1_000_000;

/// Where each monitor's first shown record is, by its id.
#[derive(Default)]
pub struct Unexplained(HashMap<String, Place>);

impl Unexplained {
    /// Records come in order.
    pub fn note(&mut self, place: Place, kind: Kind, bytes: &[u8]) {
        if let Some(sealed) = Sealed::decode(kind.0, bytes) {
            self.0.entry(sealed.tag().id.clone()).or_insert(place);
        }
    }

    /// The latest report with a specification at or before each of those, unless it is lost or pruned.
    pub fn specifications(mut self, reader: &LogReader, reporter: &mut Reporter) -> PyResult<Vec<Place>> {
        let (mut found, mut number) = (Vec::new(), u64::MAX);
        while let Some(latest) = self.0.values().map(|&(block, _)| block).max().filter(|_| number > 0) {
            number = latest.min(number - 1);
            reporter.advance()?;
            let block = match reader.block(number) {
                Ok(block) if latest - number <= MOST_BLOCKS_BACK => block,
                Err(error) if !is_lost(&error) => return Err(store_error(error)),
                _ => {
                    self.0.retain(|_, &mut (block, _)| block < number);
                    continue;
                }
            };
            let reports: Vec<_> = block.records().filter(|&(_, kind, _)| kind == Kind::MONITOR).collect();
            for (index, kind, bytes) in reports.into_iter().rev() {
                if let Some(Sealed::Report(Report { monitor, specification: Some(_), .. })) =
                    Sealed::decode(kind.0, bytes)
                    && self.0.get(&monitor.id).is_some_and(|&(_, shown)| index <= shown)
                {
                    self.0.remove(&monitor.id);
                    found.push((number, index));
                }
            }
        }
        Ok(found)
    }
}
