//! Logs that count all at once or not at all, as an import does.
//!
//! A staged log is written in its final place, beside a marker file `<log id>.staged` that is made first and
//! removed last. Committing the head is the one step that makes it count. After a crash, a marked log whose
//! head was committed is [`publish`]ed, and any other marked log is [`discard`]ed. A log without a marker
//! is never deleted.

use std::path::{Path, PathBuf};

use sealtrace_evidence::{LogId, SealedBlock};

use crate::error::At;
use crate::segment::{self, LogDir};
use crate::writer::Writer;
use crate::{Error, Head, Result, durable};

const MARKER_SUFFIX: &str = ".staged";

/// A log being written. Dropping it before [`Self::finish`] discards it.
pub struct StagedLog {
    evidence: PathBuf,
    log: LogId,
    writer: Writer,
    finished: bool,
}

impl StagedLog {
    pub fn create(evidence_dir: impl AsRef<Path>, log: LogId) -> Result<Self> {
        let evidence = evidence_dir.as_ref();
        let dir = LogDir::new(evidence, log);
        // A marker beside a log that already counts would get it discarded.
        if dir.path.exists() {
            return Err(Error::Io { path: dir.path, source: std::io::ErrorKind::AlreadyExists.into() });
        }
        durable::create_dir(evidence).at(evidence)?;
        let marker = marker(evidence, log);
        durable::open(&marker).at(&marker)?;
        Ok(Self {
            evidence: evidence.to_owned(),
            log,
            writer: Writer::new(dir, Head::empty(log)),
            finished: false,
        })
    }

    /// Writes the next block.
    pub fn append(&mut self, block: &SealedBlock) -> Result<()> {
        self.writer.append(block)
    }

    /// Syncs the log, which a [`crate::LogReader`] can now read. The caller then commits the head and
    /// calls [`publish`], or calls [`discard`].
    pub fn finish(mut self) -> Result<Head> {
        let head = self.writer.sync()?;
        self.finished = true;
        Ok(head)
    }
}

impl Drop for StagedLog {
    fn drop(&mut self) {
        if !self.finished {
            // If this fails the marker stays, and the next start tries again.
            let _ = discard(&self.evidence, self.log);
        }
    }
}

/// The logs that are staged.
pub fn staged(evidence_dir: impl AsRef<Path>) -> Result<Vec<LogId>> {
    let names = segment::list(evidence_dir.as_ref())?;
    Ok(names.iter().filter_map(|name| name.strip_suffix(MARKER_SUFFIX)?.parse().ok()).collect())
}

/// Makes a staged log permanent. Call it only once the log's head is committed.
pub fn publish(evidence_dir: impl AsRef<Path>, log: LogId) -> Result<()> {
    let marker = marker(evidence_dir.as_ref(), log);
    durable::remove(&marker).at(&marker)
}

/// Deletes a staged log. One that is not staged is left alone.
pub fn discard(evidence_dir: impl AsRef<Path>, log: LogId) -> Result<()> {
    let (dir, marker) = (LogDir::new(evidence_dir.as_ref(), log), marker(evidence_dir.as_ref(), log));
    if marker.exists() {
        durable::remove(&dir.path).at(&dir.path)?;
        durable::remove(&marker).at(&marker)?;
    }
    Ok(())
}

fn marker(evidence: &Path, log: LogId) -> PathBuf {
    evidence.join(format!("{log}{MARKER_SUFFIX}"))
}
