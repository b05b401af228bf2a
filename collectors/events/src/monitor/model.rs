//! The two records. They come from a host that may be an intruder's.
//!
//! Times are microseconds since 1970 by the host's clock. Names and paths are [`crate::text::lossless`].

use std::net::SocketAddr;
use std::ops::Not;

use serde::{Deserialize, Serialize};

use super::{LONGEST_RECORD, VERSION, kind};
use crate::Stamp;
use crate::text::unhex;

/// Every reader of JSON takes the numbers below this exactly.
const EXACT_BELOW: u64 = 1 << 53;
const LONGEST_WORD: usize = 64;

/// Which monitor a record is of. Each record has it, so that it can be read when all others are pruned.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tag {
    pub id: String,
    /// The owner's own word.
    pub name: String,
    /// The kernel's word.
    pub owner: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner_name: Option<String>,
    pub alert: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    #[default]
    Started,
    Running,
    Ended,
}

/// A monitor's state. Its counts are totals, but for `lost` and `unlisted`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    pub version: u32,
    pub time: i64,
    pub monitor: Tag,
    pub state: State,
    pub started: i64,
    pub pid: u32,
    pub executable: String,
    pub seal: bool,
    pub enabled: bool,
    pub hits: u64,
    /// Events that the monitor itself never got.
    pub dropped: u64,
    /// Hits that were to be sealed, and were not.
    pub unsealed: u64,
    /// By how much `dropped` and `unsealed` grew since the monitor's last sealed report.
    pub lost: u64,
    /// Monitors of any owner that came and went without a record, and that no earlier report counts.
    pub unlisted: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub specification: Option<Specification>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Specification {
    /// In words.
    pub processes: String,
    pub rules: Vec<Rule>,
    /// How many further rules found no room.
    pub more_rules: u32,
}

/// Of files if it has a `path`, of sockets if it has a `network`, and otherwise of the processes' lives.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rule {
    pub ops: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub network: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ports: Option<[u16; 2]>,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub data: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub synchronous: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub droppable: bool,
}

macro_rules! hit {
    ($($(#[$about:meta])* $member:ident: $type:ty,)*) => {
        /// One event. It has only the fields that its rule picked.
        #[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        pub struct Hit {
            pub version: u32,
            pub time: i64,
            pub monitor: Tag,
            pub rule: u32,
            pub action: String,
            pub ops: Vec<String>,
            /// A path, the arguments or the data are given only in part.
            #[serde(default, skip_serializing_if = "Not::not")]
            pub truncated: bool,
            /// The kernel kept one of those back, as the monitor's owner may not see it.
            #[serde(default, skip_serializing_if = "Not::not")]
            pub withheld: bool,
            $($(#[$about])* #[serde(skip_serializing_if = "Option::is_none")] pub $member: Option<$type>,)*
        }
    };
}

hit! {
    pid: u32,
    tid: u32,
    /// Real, effective, saved and file system.
    uids: [u32; 4],
    gids: [u32; 4],
    /// The name of the real user.
    user_name: String,
    command: String,
    /// A device as `major:minor` in hex, a space, and an inode in decimal.
    program: String,
    file: String,
    path: String,
    new_path: String,
    size: u64,
    mode: u32,
    address: SocketAddr,
    protocol: u16,
    other_pid: u32,
    signal: u32,
    exit_code: u32,
    arguments: Vec<String>,
    /// In hex.
    data: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(clippy::large_enum_variant, reason = "the larger is the common one")]
pub enum Sealed {
    Report(Report),
    Hit(Hit),
}

impl Sealed {
    /// `None` for a record of another kind, of another version, or that is malformed.
    pub fn decode(kind: u16, bytes: &[u8]) -> Option<Self> {
        let bytes = Some(bytes).filter(|bytes| bytes.len() <= LONGEST_RECORD && bytes.starts_with(b"{"))?;
        let sealed = match kind {
            kind::REPORT => Self::Report(serde_json::from_slice(bytes).ok().filter(Report::is_sound)?),
            kind::HIT => Self::Hit(serde_json::from_slice(bytes).ok().filter(Hit::is_sound)?),
            _ => return None,
        };
        sealed.tag().is_sound().then_some(sealed)
    }

    pub fn encode(&self) -> (u16, Vec<u8>) {
        let (kind, bytes) = match self {
            Self::Report(report) => (kind::REPORT, serde_json::to_vec(report)),
            Self::Hit(hit) => (kind::HIT, serde_json::to_vec(hit)),
        };
        (kind, bytes.expect("a record is plain data"))
    }

    pub fn tag(&self) -> &Tag {
        let (Self::Report(Report { monitor, .. }) | Self::Hit(Hit { monitor, .. })) = self;
        monitor
    }

    /// Reports that only bring the count of hits up to date would drown the events in a search.
    pub fn is_event(&self) -> bool {
        let Self::Report(report) = self else { return true };
        report.state != State::Running || report.specification.is_some() || report.lost + report.unlisted > 0
    }

    /// No counter numbers these records but the log's own, so the serial is the record's `index`.
    pub fn stamp(&self, index: u64) -> Stamp {
        let (Self::Report(Report { time, .. }) | Self::Hit(Hit { time, .. })) = self;
        Stamp { millis: time / 1000, serial: index as u32 }
    }
}

impl Tag {
    pub fn is_roots(&self) -> bool {
        self.owner == 0
    }

    /// With no quote or bracket in it, a name cannot end itself in a sentence and go on as another owner's.
    fn is_sound(&self) -> bool {
        let is_short = |name: &String| name.len() <= 4 * LONGEST_WORD;
        is_word(&self.id, "-") && is_word(&self.name, " ._-") && self.owner_name.as_ref().is_none_or(is_short)
    }
}

impl Report {
    fn is_sound(&self) -> bool {
        let counts = [self.hits, self.dropped, self.unsealed, self.lost, self.unlisted];
        self.version == VERSION
            && [self.time, self.started].into_iter().all(is_possible)
            && counts.iter().all(|&count| count < EXACT_BELOW)
    }
}

impl Hit {
    fn is_sound(&self) -> bool {
        self.version == VERSION
            && is_possible(self.time)
            && self.ops.iter().chain([&self.action]).all(|word| is_word(word, "-"))
            && self.data.as_ref().is_none_or(|data| unhex(data.as_bytes()).is_some())
    }
}

fn is_possible(micros: i64) -> bool {
    Stamp::new(micros.div_euclid(1000), 0).is_some()
}

fn is_word(text: &str, marks: &str) -> bool {
    (1..=LONGEST_WORD).contains(&text.len())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || marks.contains(letter))
}
