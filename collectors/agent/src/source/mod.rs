//! Where events come from. A source gives each line or entry once and in order, or a gap where it would have been.

mod file;
mod multicast;
pub mod plugin;
mod probe;
mod queue;
mod stream;

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::ValueEnum;
pub use multicast::Multicast;
pub use probe::{ProbePosition, ProbeSource};
use sealtrace_events::probe::Entry;
use sealtrace_evidence::Gap;
use sealtrace_templates::TemplateSet;
use serde::{Deserialize, Serialize};
pub use stream::StreamPosition;

use crate::config::Config;
use crate::error::{OnPath, Result};
use crate::follow::Position;
use crate::kernel::LossCount;

pub const SYSTEM_LOG: &str = "/var/log/audit/audit.log";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum SourceKind {
    /// Follow a log file
    #[default]
    File,
    /// Take what auditd gives to `sealtrace-agent plugin`
    Plugin,
    /// Listen to the kernel's audit multicast socket
    Multicast,
    /// Capture system calls with the eBPF probe, without auditd
    Probe,
}

impl SourceKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::File => "file",
            Self::Plugin => "plugin",
            Self::Multicast => "multicast",
            Self::Probe => "probe",
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Item<'a> {
    /// A line with its terminator, if it had one.
    Line(&'a [u8]),
    /// A piece of an oversized line, which continues in the next item.
    LinePart(&'a [u8]),
    /// What the probe saw, and its serial.
    Entry(Entry, u32),
    /// So many events did not fit in the probe's ring.
    Overflow(u64),
    Gap(Gap),
    /// Something moved, but there is no item yet.
    Stirring,
    /// There is nothing more for now.
    End,
}

/// What is sealed first for a source that has no log to fill in from.
pub struct Start {
    /// The time in which nothing was watching, in words.
    pub unwatched: String,
    /// What is watched now, as a `RULES` record.
    pub rules: Vec<u8>,
}

pub trait Source {
    /// Never waits for input.
    fn next(&mut self) -> Result<Item<'_>>;

    /// Notes where the next item begins, so that a later run can continue there.
    fn note_position(&self, positions: &mut Positions);

    /// Whether what is left unread now will still be there later.
    fn can_wait(&self) -> bool;

    /// Called several times a second, even while nothing is being read.
    fn watch(&mut self) -> Result<()>;

    /// All that was given out before the last [`Self::note_position`] is on disk.
    fn block_is_durable(&mut self) {}

    /// Takes in nothing new, and says whether items remain that would be lost with this process.
    fn wind_down(&mut self) -> bool {
        false
    }

    /// Whether the [`Item::End`] just given is a proper end for `--once`.
    fn check_end(&self) -> Result<()> {
        Ok(())
    }

    /// Sleeps after an [`Item::End`].
    fn wait(&self, longest: Duration) {
        std::thread::sleep(longest);
    }

    fn start(&self) -> Option<Start> {
        None
    }

    /// Ends the capture, and says whether items remain. Unlike after [`Self::wind_down`], they soon run out.
    fn detach(&mut self) -> Result<bool> {
        Ok(false)
    }

    /// Whether it matches templates itself. Only then are the next two called.
    fn reduces(&self) -> bool {
        false
    }

    fn set_templates(&mut self, _templates: Option<&TemplateSet>, _merge: bool) -> Result<()> {
        Ok(())
    }

    /// Lets go of all that need not be held back any longer.
    fn sweep(&mut self) -> Result<()> {
        Ok(())
    }
}

/// The JSON of a `POSITION` record, which has a member for each thing that is read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Positions {
    pub file: Option<Position>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stream: Option<StreamPosition>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kernel: Option<LossCount>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub probe: Option<ProbePosition>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub templates: Option<SealedAct>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub guest: Option<GuestPosition>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct GuestPosition {
    /// How many the guest's tracers have given out, in all its boots.
    pub entries: u64,
    /// In nanoseconds since 1970. The log holds all that a tracer saw up to then.
    pub watched_until: Option<i64>,
}

/// The last act on the templates that the log holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SealedAct {
    pub made: i64,
    pub loaded: bool,
}

/// The log that is followed, or that fills in for a stream. `files` are the known positions, latest first,
/// and `stream` is the last run's, if that had one.
pub fn log_path(config: &Config, files: &[Position], stream: Option<&StreamPosition>) -> Result<PathBuf> {
    let last = stream.map(|stream| &stream.log).or(files.first().map(|position| &position.path));
    let default =
        || last.filter(|_| config.source == SourceKind::File).map_or(Path::new(SYSTEM_LOG), Path::new);
    let path = config.follow.as_deref().unwrap_or_else(default);
    std::path::absolute(path).on("follow", path)
}

/// Continues where `files` and `stream` say that earlier runs stopped, whichever source those had.
pub fn open(
    config: &Config,
    multicast: Option<Multicast>,
    log: &Path,
    files: &[Position],
    stream: Option<StreamPosition>,
) -> Result<Box<dyn Source>> {
    let queue = match (multicast, config.source) {
        (Some(socket), _) => socket.listen(log)?,
        (None, SourceKind::Plugin) => plugin::listen(&config.state)?,
        (None, _) => return Ok(Box::new(file::open(log, files, stream)?)),
    };
    let boot = crate::kernel::boot_id()?;
    Ok(Box::new(stream::Stream::new(config.source, queue, log, boot, files, stream)))
}
