//! Sealed blocks on the host's disk: all that the server lacks, and for a while those that it has.

mod reader;
mod segment;

use std::collections::VecDeque;
use std::fs::{self, DirBuilder, File};
use std::io::ErrorKind;
use std::os::unix::fs::{DirBuilderExt, FileExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

pub use reader::{Batch, Reader};
use sealtrace_evidence::SealedBlock;
use segment::Cursor;

use crate::error::{Error, OnPath, Result};
use crate::state::{private_options, sync_folder};

/// Whole segments are pruned, so each is kept small beside the spool's limits.
const SEGMENT_BYTES: u64 = 4 << 20;
const FEWEST_SEGMENTS: u64 = 8;
const SEGMENT_SPAN: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub bytes: u64,
    /// How long acknowledged blocks stay, room permitting.
    pub keep: Duration,
}

struct Segment {
    first: u64,
    bytes: u64,
    written: SystemTime,
}

pub struct Spool {
    path: PathBuf,
    limits: Limits,
    segments: VecDeque<Segment>,
    bytes: u64,
    /// The last segment, and when this run began it. A run never appends to an earlier run's.
    open: Option<(File, SystemTime)>,
}

impl Spool {
    /// Opens the spool of a log whose signer stands at block `next`.
    ///
    /// A crash can leave blocks from `next` on. Each whole one is offered to `adopt`; a torn one is cut off,
    /// which loses nothing: it was never shipped, and its lines are read again.
    pub fn open(
        path: &Path,
        limits: Limits,
        next: u64,
        mut adopt: impl FnMut(&SealedBlock) -> Result<()>,
    ) -> Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(path).on("make", path)?;
        sync_folder(&path.join(".."))?;
        let firsts = segment::list(path)?;
        let mut segments = VecDeque::new();
        for (index, &first) in firsts.iter().enumerate() {
            let file = segment::path_of(path, first);
            if firsts.get(index + 1).is_none_or(|&following| following > next) {
                recover(path, first, next, &mut adopt)?;
            }
            let metadata = fs::metadata(&file).on("read", &file)?;
            match metadata.len() {
                0 => fs::remove_file(&file).on("remove", &file)?,
                bytes => segments.push_back(Segment {
                    first,
                    bytes,
                    written: metadata.modified().on("read", &file)?,
                }),
            }
        }
        let bytes = segments.iter().map(|segment| segment.bytes).sum();
        Ok(Self { path: path.to_owned(), limits, segments, bytes, open: None })
    }

    /// The block is on disk on return. After a failure, the same block may be appended again.
    pub fn append(&mut self, block: &SealedBlock) -> Result<()> {
        let (bytes, now) = (block.encode(), SystemTime::now());
        let has_room = |last: &Segment| last.bytes < SEGMENT_BYTES.min(self.limits.bytes / FEWEST_SEGMENTS);
        if let (Some((file, begun)), Some(last)) = (&self.open, self.segments.back_mut())
            && has_room(last)
            && now.duration_since(*begun).is_ok_and(|span| span < SEGMENT_SPAN)
        {
            write_synced(file, &bytes, last.bytes).on("write", &segment::path_of(&self.path, last.first))?;
            (last.bytes, last.written) = (last.bytes + bytes.len() as u64, now);
        } else {
            let first = block.header().number;
            let path = segment::path_of(&self.path, first);
            let file = private_options().open(&path).on("write", &path)?;
            write_synced(&file, &bytes, 0).on("write", &path)?;
            sync_folder(&self.path)?;
            self.segments.push_back(Segment { first, bytes: bytes.len() as u64, written: now });
            self.open = Some((file, now));
        }
        self.bytes += bytes.len() as u64;
        Ok(())
    }

    pub fn is_at_limit(&self) -> bool {
        self.bytes >= self.limits.bytes
    }

    /// Deletes acknowledged segments that are old, or whose room is needed.
    pub fn prune(&mut self, acknowledged: u64) -> Result<()> {
        while let Some(oldest) = self.segments.front()
            && (self.is_at_limit() || oldest.written.elapsed().is_ok_and(|age| age >= self.limits.keep))
            && self.remove_oldest(acknowledged)?
        {}
        Ok(())
    }

    /// Deletes the oldest segment if it is acknowledged. The last one stays: it holds the read position.
    pub fn remove_oldest(&mut self, acknowledged: u64) -> Result<bool> {
        if self.segments.get(1).is_none_or(|second| second.first > acknowledged) {
            return Ok(false);
        }
        let path = segment::path_of(&self.path, self.segments[0].first);
        match fs::remove_file(&path) {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                return Err(Error::io("remove", &path, &error));
            }
            _ => self.bytes -= self.segments.pop_front().map_or(0, |segment| segment.bytes),
        }
        Ok(true)
    }
}

fn write_synced(file: &File, bytes: &[u8], offset: u64) -> std::io::Result<()> {
    file.write_all_at(bytes, offset)?;
    file.sync_data()
}

fn recover(
    spool: &Path,
    first: u64,
    next: u64,
    adopt: &mut impl FnMut(&SealedBlock) -> Result<()>,
) -> Result<()> {
    let Some(mut cursor) = Cursor::open(spool, first)? else { return Ok(()) };
    let (mut whole_bytes, mut lacking) = (0, first);
    for extent in cursor.remaining()? {
        if extent.number >= next {
            let Some(block) = cursor.read_checked(&extent)? else { break };
            adopt(&block)?;
        }
        (whole_bytes, lacking) = (extent.end(), extent.number + 1);
    }
    // Damage to a block whose key is already erased is no torn write, and is left for examination.
    if lacking < next {
        return Ok(());
    }
    let path = segment::path_of(spool, first);
    let file = private_options().open(&path).on("open", &path)?;
    if file.metadata().on("read", &path)?.len() > whole_bytes {
        file.set_len(whole_bytes).on("repair", &path)?;
    }
    // After `kill -9`, an adopted block may be only in the page cache, and its key is about to go.
    file.sync_all().on("sync", &path)?;
    sync_folder(spool)
}
