//! The managed set in the state folder: a line of JSON for the header, one for the set, and then the rest of
//! the tracer's memory, which only the same version of the agent reads.
//!
//! It is written before its changes are sealed, and holds those that may not be yet. So after a crash the
//! tracer knows exactly what its log shows.

use std::path::PathBuf;

use sealtrace_events::probe::{Decoder, Encoder, Entry};
use sealtrace_vmm::managed::{Managed, Set};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::state::{State, files};

const FORMAT: u32 = 1;
const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Serialize, Deserialize)]
struct Header {
    format: u32,
    agent: String,
    /// How many entries came before these records'.
    earlier: u64,
    /// Each one's kind, and its bytes in hex.
    records: Vec<(u16, String)>,
}

#[derive(Default)]
pub struct Saved {
    pub set: Set,
    pub memory: Option<Vec<u8>>,
    pub earlier: u64,
    pub entries: Vec<(Entry, u32)>,
}

/// All of the file but its header.
pub struct Body(Vec<u8>);

impl Body {
    pub fn of(managed: &Managed) -> Self {
        let set = serde_json::to_vec(managed.set()).expect("the set is plain data");
        Self([set, vec![b'\n'], managed.memory()].concat())
    }

    pub fn save<'e>(
        &self,
        state: &State,
        earlier: u64,
        entries: impl Iterator<Item = &'e (Entry, u32)>,
    ) -> Result<()> {
        let (mut encoder, mut records) = (Encoder::default(), Vec::new());
        for (entry, serial) in entries {
            encoder.encode(entry, *serial, &mut |kind, bytes| records.push((kind, hex::encode(bytes))));
        }
        let header = Header { format: FORMAT, agent: VERSION.into(), earlier, records };
        let header = serde_json::to_vec(&header).expect("the header is plain data");
        files::replace(&path(state), &[&header, &b"\n"[..], &self.0].concat())
    }
}

impl Saved {
    pub fn read(state: &State) -> Result<Option<Self>> {
        let path = path(state);
        let Some(bytes) = files::read(&path)? else { return Ok(None) };
        let mut parts = bytes.splitn(3, |&byte| byte == b'\n');
        let mut next = || parts.next().unwrap_or_default();
        let header: Header = serde_json::from_slice(next()).map_err(|fault| Error::damaged(&path, fault))?;
        if header.format > FORMAT {
            let format = header.format;
            return Err(Error::new(format!(
                "{} has format {format}, which is newer than this agent's {FORMAT}; upgrade the agent.",
                path.display()
            )));
        }
        let set = serde_json::from_slice(next()).map_err(|fault| Error::damaged(&path, fault))?;
        let records = header.records.iter().map(|(kind, text)| Ok((*kind, hex::decode(text)?)));
        let records: Vec<_> = records
            .collect::<Result<_, hex::FromHexError>>()
            .map_err(|fault| Error::damaged(&path, fault))?;
        let decoder = Decoder::of(records.iter().map(|(kind, bytes)| (0, *kind, bytes.as_slice())));
        let entries = records.iter().filter_map(|(kind, bytes)| decoder.entry(*kind, bytes)).collect();
        let memory = Some(next().to_vec()).filter(|_| header.agent == VERSION);
        Ok(Some(Self { set, memory, earlier: header.earlier, entries }))
    }
}

fn path(state: &State) -> PathBuf {
    state.path().join("managed-set")
}
